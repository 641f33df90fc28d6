"""What all tables share: they never change, and are known by a hash of their saved form."""

import hashlib
from collections.abc import Callable, Sequence
from functools import cached_property, lru_cache
from typing import Any, ClassVar, TypeVar
from weakref import WeakValueDictionary

import numpy as np
from spacy.tokens import Token

from ..base.errors import ModelFileError
from ..base.jit import kernel
from ..base.keys import KeyIndex, number_of
from ..base.strings import Strings, code_points, utf8_hashes
from ..saving import archive
from ..text.words import Words, plain

AnyTable = TypeVar("AnyTable", bound="Table")

# Docs name their pipeline's tables by digest, and each digest has one table in a process.
_LIVE_TABLES: "WeakValueDictionary[str, Table]" = WeakValueDictionary()
_REMEMBERED_WORDS = 50_000


class Table:
    kind: ClassVar[str]
    kinds: ClassVar[dict[str, type["Table"]]] = {}

    def __init_subclass__(cls) -> None:
        if "kind" in vars(cls):
            Table.kinds[cls.kind] = cls

    def __init__(self, digest: str) -> None:
        self.digest = digest
        # None until the component that holds it is loaded.
        self.data: bytes | None = None
        # The other tables that this one reads.
        self.needs: tuple[Table, ...] = ()

    @classmethod
    def known_as(
        cls: type[AnyTable], digest: str, data: bytes | None, needs: tuple["Table", ...] = ()
    ) -> AnyTable:
        table = _LIVE_TABLES.setdefault(digest, cls(digest))
        table.data, table.needs = table.data or data, table.needs or needs
        return table  # type: ignore[return-value]

    @classmethod
    def from_bytes(cls: type[AnyTable], data: bytes) -> AnyTable:
        return cls.known_as(hashlib.sha256(data).hexdigest()[:16], data)

    @classmethod
    def from_content(
        cls: type[AnyTable], content: dict[str, Any], needs: tuple["Table", ...] = ()
    ) -> AnyTable:
        table = cls.from_bytes(archive.pack(f"{cls.kind} table", content))
        table.content, table.needs = content, needs
        table.check()
        return table

    @cached_property
    def content(self) -> dict[str, Any]:
        if self.data is None:
            raise ModelFileError(
                f"A {self.kind} table is stored with a component that was not loaded. Load the "
                "whole pipeline, and disable what you do not need."
            )
        return archive.unpack(f"{self.kind} table", self.data)

    def check(self) -> None:
        """Refuse content that the kernels could not read safely."""

    def __reduce__(self) -> tuple[Any, ...]:
        return self.known_as, (self.digest, self.data, self.needs)


def live_table(digest: str) -> Table | None:
    """Return the table of that digest, if anything in this process still uses it."""
    return _LIVE_TABLES.get(digest)


@kernel
def _look_up(variants: np.ndarray, buckets: np.ndarray, entries: np.ndarray) -> np.ndarray:
    found = np.full(len(variants), -1, np.int32)
    for word in range(len(variants)):
        for key in variants[word]:
            row = number_of(buckets, key)
            if row >= 0 and entries[row] >= 0:
                found[word] = entries[row]
                break
    return found


class AttributeTable(Table):
    """A table that gives a token attribute its values."""

    def value(self, token: Token) -> Any:
        raise NotImplementedError


class WordTable(AttributeTable):
    """Maps each word to an entry, which words may share, or to -1."""

    @staticmethod
    def word_content(words: Sequence[str], **per_word: np.ndarray) -> dict[str, Any]:
        """Return the words and their arrays to save, sorted.

        Of two alike, the plainer spelling wins.
        """
        row_of: dict[str, int] = {}
        for row, word in enumerate(words):
            spelling = plain(word)
            if spelling not in row_of or (word == spelling and words[row_of[spelling]] != spelling):
                row_of[spelling] = row
        texts = sorted(word for word in row_of if word.strip())
        rows = np.array([row_of[word] for word in texts], np.int64)
        return {"words": archive.pack_texts(texts)} | {
            name: values[rows] for name, values in per_word.items()
        }

    @property
    def entries(self) -> np.ndarray:
        return self.content["entries"]

    def words(self) -> Strings:
        saved = self.content["words"]
        bounds = np.concatenate([[0], np.cumsum(saved["lengths"], dtype=np.int64)])
        return Strings(code_points(saved["utf8"].tobytes().decode()), bounds)

    @cached_property
    def _index(self) -> KeyIndex:
        return KeyIndex.of(utf8_hashes(**self.content["words"]))

    def look_up(self, words: Words) -> np.ndarray:
        """Return each word's entry as written, or else in title, lower or upper case, or -1."""
        return _look_up(words.variants, self._index.buckets, self.content["entries"])

    def value(self, token: Token) -> Any:
        return self._entry_value(self._entry_of(token.text))

    @cached_property
    def _entry_of(self) -> Callable[[str], int]:
        index, entries = self._index, self.entries

        @lru_cache(maxsize=_REMEMBERED_WORDS)
        def entry_of(word: str) -> int:
            return int(_look_up(Words([word]).variants, index.buckets, entries)[0])

        return entry_of

    def _entry_value(self, entry: int) -> Any:
        raise NotImplementedError
