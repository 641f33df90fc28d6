"""A batch of texts as arrays with a row for each token. Our components annotate it in turn."""

import copy
from collections.abc import Collection, Sequence
from itertools import accumulate
from typing import Any

import numpy as np
from spacy.attrs import ENT_IOB, IDX, LENGTH, ORTH, SENT_START
from spacy.strings import get_string_id
from spacy.tokens import Doc
from spacy.vocab import Vocab

from ..base.iob import in_entity
from ..base.keys import SEED, KeyIndex, first_positions
from .entity_tags import EntityTags
from .layout import Layout, hyphenated_words, rejoined

ATTRIBUTES = [ORTH, SENT_START, ENT_IOB, IDX, LENGTH]

# All the texts as one string, and the character at which each starts.
JoinedTexts = tuple[str, np.ndarray]
_NO_TEXTS = "", np.zeros(1, np.int64)


class Batch:
    """Texts laid end to end. A *position* is a token's place among all their tokens.

    It is made from Docs by `of_docs`, or from strings by a `ChunkTokenizer`. Then it has no `docs`.
    """

    def __init__(
        self,
        columns: Sequence[np.ndarray],
        bounds: np.ndarray,
        layout: Layout,
        vocabs: Collection[Vocab] = (),
        docs: Sequence[Doc] = (),
        joined: JoinedTexts = _NO_TEXTS,
    ) -> None:
        """Hold the arrays.

        columns: A row of values for each of the `ATTRIBUTES`.
        bounds: The position at which each text starts, and then the number of tokens.
        layout: How to read the tokens.
        vocabs: Those that know how the tokens are spelled, if they came from Docs.
        docs: Those Docs, if anything will read or write them.
        joined: The strings, if the tokens came from strings.
        """
        self._written, self.sentence_starts, iob, self.characters, self.lengths = columns
        self.bounds, self.vocabs, self.docs, self._joined = bounds, vocabs, docs, joined
        self.tags = EntityTags(iob, docs)
        # The digest of the table behind each attribute that an earlier component has set.
        self.tables: dict[str, str] = {}
        self.start_reading(layout)

    @classmethod
    def of_docs(cls, docs: Sequence[Doc], layout: Layout) -> "Batch":
        arrays = [doc.to_array(ATTRIBUTES) for doc in docs]
        return cls.of_arrays(arrays, {doc.vocab for doc in docs}, layout, docs)

    @classmethod
    def of_arrays(
        cls,
        arrays: Sequence[np.ndarray],
        vocabs: set[Vocab],
        layout: Layout,
        docs: Sequence[Doc] = (),
    ) -> "Batch":
        """Return a batch from each doc's `ATTRIBUTES`, which take far less memory than the doc."""
        edges = list(accumulate(map(len, arrays), initial=0))
        columns = np.empty((len(ATTRIBUTES), edges[-1]), np.uint64)
        if arrays:
            np.concatenate(arrays, out=columns.T)
        signed = columns.view(np.int64)
        # Quicker than unpacking, which matters to a single sentence.
        rows = columns[0], signed[1], signed[2], signed[3], signed[4]
        return cls(rows, np.array(edges), layout, vocabs, docs)

    def followed_by(self, other: "Batch") -> "Batch":
        """Return the tokens of both batches, which were made from Docs."""
        own, more = (
            (b._written, b.sentence_starts, b.tags.iob, b.characters, b.lengths)
            for b in (self, other)
        )
        columns = list(map(np.append, own, more))
        bounds = np.append(self.bounds, other.bounds[1:] + len(self))
        docs = [*self.docs, *other.docs] if self.docs else ()
        return Batch(columns, bounds, self.layout, {*self.vocabs, *other.vocabs}, docs)

    def start_reading(self, layout: Layout, keep_entities: bool = False) -> None:
        """Set the layout, and drop what an earlier component worked out from its own.

        keep_entities: Whether the entities that are there stay, and so shape the reading.
        """
        self.layout, self.orths = layout, self._written
        self.kept_iob = self.tags.iob if keep_entities else np.zeros(len(self), np.int64)
        # The first and last position of each word that is split over two lines, and their texts.
        self.split_words: dict[int, int] | None = None
        self._rejoined: dict[int, str] = {}
        # For work on the batch that more than one reader needs.
        self.memo: dict[str, Any] = {}

    def read_as(self, layout: Layout, keep_entities: bool = False) -> "Batch":
        """Return a copy that is read in another way."""
        other = copy.copy(self)
        other.start_reading(layout, keep_entities)
        return other

    def __len__(self) -> int:
        return len(self._written)

    @property
    def has_presets(self) -> bool:
        # A preset O binds nothing, since rulers mark all that they don't match.
        return self.tags.any and bool(in_entity(self.kept_iob).any())

    def doc_numbers(self, positions: np.ndarray) -> np.ndarray:
        return self.bounds.searchsorted(positions, side="right") - 1

    def number_types(
        self, index: KeyIndex, positions: np.ndarray | None = None
    ) -> tuple[np.ndarray, list[str]]:
        """Return each token's type in `index`, and the texts of the types that it did not have.

        Type 0 is the empty word.
        """
        orths = self.orths if positions is None else self.orths[positions]
        texts = []
        if not index.size:
            index.add(np.array([SEED]))
            texts.append("")
        known = index.size
        types = index.add(orths)
        if index.size > known:
            firsts = first_positions(types, known, index.size)
            found = self.texts(firsts if positions is None else positions[firsts])
            texts += self.layout.spellings(found)
        return types, texts

    def stretches(self, firsts: np.ndarray, lasts: np.ndarray) -> list[str]:
        """Return the text from each first position to each last one."""
        numbers = self.doc_numbers(firsts)
        if self.docs:
            edges = np.column_stack([firsts, lasts + 1]) - self.bounds[numbers, None]
            pairs = zip(numbers.tolist(), edges.tolist(), strict=True)
            return [self.docs[number][start:end].text for number, (start, end) in pairs]
        joined, text_starts = self._joined
        offsets = text_starts[numbers]
        starts = offsets + self.characters[firsts]
        ends = offsets + self.characters[lasts] + self.lengths[lasts]
        return [
            joined[start:end] for start, end in zip(starts.tolist(), ends.tolist(), strict=True)
        ]

    def texts(self, positions: np.ndarray) -> list[str]:
        """Return the tokens' texts. The first token of a split word gives the whole word."""
        if not self.vocabs:
            texts = self.stretches(positions, positions)
        else:
            stores = [vocab.strings for vocab in self.vocabs]
            orths = self._written.take(positions).tolist()
            if len(stores) == 1:
                texts = list(map(stores[0].__getitem__, orths))
            else:
                texts = [next(own[orth] for own in stores if orth in own) for orth in orths]
        if not self._rejoined:
            return texts
        return list(map(self._rejoined.get, self.orths[positions].tolist(), texts))

    def text_of(self, start: int, end: int) -> str:
        """Return the words from one position up to another, with single spaces where they part."""
        ends = self.characters[start : end - 1] + self.lengths[start : end - 1]
        gaps = [0, *(self.characters[start + 1 : end] - ends).tolist()]
        pairs = zip(gaps, self.texts(np.arange(start, end)), strict=True)
        return " ".join("".join(" " * gap + text for gap, text in pairs).split())

    def rejoin_split_words(self, flags: np.ndarray) -> bool:
        """Let the first token of each stand for the whole word, and return whether any changed."""
        is_done = self.split_words is not None
        if is_done or not self.layout.aware or self.layout.line_breaks == "break":
            return False
        edges = hyphenated_words(flags, self.characters, self.lengths, self.kept_iob)
        self.split_words = dict(edges.tolist())
        if self.split_words:
            words = list(map(rejoined, self.texts(edges[:, 0]), self.texts(edges[:, 1])))
            orths = list(map(get_string_id, words))
            self._rejoined = dict(zip(orths, words, strict=True))
            self.orths = self._written.copy()
            self.orths[edges[:, 0]] = orths
        return bool(self.split_words)
