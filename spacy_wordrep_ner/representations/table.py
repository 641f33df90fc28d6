"""What all tables share: they never change, and are known by a hash of their saved form."""

import hashlib
from collections.abc import Callable, Sequence
from functools import cached_property, lru_cache
from typing import Any, ClassVar, TypeVar
from weakref import WeakValueDictionary

import numpy as np

from ..base import archive
from ..base.jit import kernel
from ..base.keys import KeyIndex, number_of
from ..base.strings import Strings, code_points, utf8_hashes
from .words import Words, plain

AnyTable = TypeVar("AnyTable", bound="Table")

# Docs name their pipeline's tables by digest, and each digest has one table in a process.
LIVE_TABLES: "WeakValueDictionary[str, Table]" = WeakValueDictionary()
_REMEMBERED_WORDS = 50_000


def _digest(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()[:16]


class Table:
    kind: ClassVar[str]
    kinds: ClassVar[dict[str, type["Table"]]] = {}

    def __init_subclass__(cls) -> None:
        if "kind" in vars(cls):
            Table.kinds[cls.kind] = cls

    def __init__(self, data: bytes, content: dict[str, Any]) -> None:
        self.data = data
        self.digest = _digest(data)
        self.content = content

    @classmethod
    def from_content(cls: type[AnyTable], content: dict[str, Any]) -> AnyTable:
        return cls(archive.pack(f"{cls.kind} table", content), content)._interned()

    @classmethod
    def from_bytes(cls: type[AnyTable], data: bytes) -> AnyTable:
        if isinstance(known := LIVE_TABLES.get(_digest(data)), cls):
            return known
        return cls(data, archive.unpack(f"{cls.kind} table", data))._interned()

    def _interned(self: AnyTable) -> AnyTable:
        return LIVE_TABLES.setdefault(self.digest, self)  # type: ignore[return-value]

    def __reduce__(self) -> tuple[Callable[[bytes], "Table"], tuple[bytes]]:
        return self.from_bytes, (self.data,)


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


class WordTable(Table):
    """Maps each word to an entry, which words may share, or to -1."""

    @staticmethod
    def word_content(words: Sequence[str], **per_word: np.ndarray) -> dict[str, Any]:
        """Sorted words compress well. Of two with one plain spelling, the plainer wins."""
        row_of: dict[str, int] = {}
        for row, word in enumerate(words):
            spelling = plain(word)
            if spelling not in row_of or words[row_of[spelling]] != spelling == word:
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
        """The entry of each word as written, or else in title, lower or upper case, or -1."""
        return _look_up(words.variants, self._index.buckets, self.content["entries"])

    def value(self, word: str) -> Any:
        """What the token attribute shows."""
        return self._entry_value(self._entry_of(word))

    @cached_property
    def _entry_of(self) -> Callable[[str], int]:
        index, entries = self._index, self.entries

        @lru_cache(maxsize=_REMEMBERED_WORDS)
        def entry_of(word: str) -> int:
            return int(_look_up(Words([word]).variants, index.buckets, entries)[0])

        return entry_of

    def _entry_value(self, entry: int) -> Any:
        raise NotImplementedError
