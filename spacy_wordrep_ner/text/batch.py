"""A batch of docs as arrays with a row for each token."""

from collections.abc import Sequence
from itertools import accumulate, pairwise
from typing import Any

import numpy as np
from spacy.attrs import ENT_IOB, IDX, LENGTH, ORTH, SENT_START
from spacy.strings import get_string_id
from spacy.tokens import Doc

from ..base.iob import in_entity
from ..base.keys import SEED, KeyIndex, first_positions
from .layout import Layout, hyphenated_words, rejoined

_ATTRIBUTES = [ORTH, SENT_START, ENT_IOB, IDX, LENGTH]


class PackedDoc:
    """Stands in for a doc in a `DocBatch`, in a fraction of the memory."""

    def __init__(self, doc: Doc) -> None:
        columns = doc.to_array(_ATTRIBUTES)
        self.vocab = doc.vocab
        self._orths, self._rest = columns[:, 0].copy(), columns[:, 1:].astype(np.int32)

    def __len__(self) -> int:
        return len(self._orths)

    def to_array(self, attributes: list[int]) -> np.ndarray:
        assert attributes == _ATTRIBUTES
        return np.column_stack([self._orths, self._rest.astype(np.uint64)])


class DocBatch:
    """Docs laid end to end. A position is a token's place among all their tokens."""

    def __init__(self, docs: Sequence[Doc], layout: Layout, keep_entities: bool = False) -> None:
        self.docs, self.layout = docs, layout
        edges = list(accumulate(map(len, docs), initial=0))
        self.bounds = np.array(edges)
        columns = np.empty((len(_ATTRIBUTES), edges[-1]), np.uint64)
        for doc, (start, end) in zip(docs, pairwise(edges), strict=True):
            columns[:, start:end] = doc.to_array(_ATTRIBUTES).T
        self.vocabs = {doc.vocab for doc in docs}
        self.orths = columns[0]
        self.sentence_starts, self.iob, self.characters, self.lengths = columns[1:].view(np.int64)
        # The first and last position of each word that is split over two lines, and their texts.
        self.split_words: dict[int, int] | None = None
        self._rejoined: dict[int, str] = {}
        self.annotated = bool(np.count_nonzero(self.iob))
        self.kept_iob = self.iob if keep_entities else np.zeros_like(self.iob)
        # For work on the batch that more than one reader needs.
        self.memo: dict[str, Any] = {}

    @property
    def has_presets(self) -> bool:
        # A preset O binds nothing, since rulers mark all that they don't match.
        return self.annotated and bool(in_entity(self.kept_iob).any())

    def doc_numbers(self, positions: np.ndarray) -> np.ndarray:
        return self.bounds.searchsorted(positions, side="right") - 1

    def attribute(self, name: int | str) -> np.ndarray:
        return np.concatenate([doc.to_array(name) for doc in self.docs])

    def number_types(
        self, index: KeyIndex, positions: np.ndarray | None = None
    ) -> tuple[np.ndarray, list[str]]:
        """Each token's type in `index`, and the texts of the types that it did not have.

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

    def texts(self, positions: np.ndarray) -> list[str]:
        orths = self.orths.take(positions).tolist()
        if len(self.vocabs) == 1 and not self._rejoined:
            return list(map(self.docs[0].vocab.strings.__getitem__, orths))
        docs = self.doc_numbers(positions).tolist()
        return [
            self._rejoined.get(orth) or self.docs[doc].vocab.strings[orth]
            for doc, orth in zip(docs, orths, strict=True)
        ]

    def text_of(self, start: int, end: int) -> str:
        """Return the words from one position up to another, with single spaces where they part."""
        texts, ends = self.texts(np.arange(start, end)), self.characters + self.lengths
        gaps = [0, *(self.characters[start + 1 : end] - ends[start : end - 1]).tolist()]
        return " ".join("".join(" " * gap + t for gap, t in zip(gaps, texts, strict=True)).split())

    def rejoin_split_words(self, flags: np.ndarray) -> bool:
        """Let the first token of each stand for the whole word. Says whether any token changed."""
        if (
            self.split_words is not None
            or not self.layout.aware
            or self.layout.line_breaks == "break"
        ):
            return False
        edges = hyphenated_words(flags, self.characters, self.lengths, self.kept_iob)
        self.split_words = dict(edges.tolist())
        if self.split_words:
            words = list(map(rejoined, self.texts(edges[:, 0]), self.texts(edges[:, 1])))
            orths = list(map(get_string_id, words))
            self._rejoined = dict(zip(orths, words, strict=True))
            self.orths[edges[:, 0]] = orths
        return bool(self.split_words)


class TextBatch(DocBatch):
    """The same arrays for texts that have no docs, and so no annotations."""

    def __init__(
        self,
        joined: str,
        text_bounds: np.ndarray,
        columns: tuple[np.ndarray, ...],
        layout: Layout,
    ) -> None:
        self.docs, self.layout = (), layout
        self.orths, self.characters, self.lengths, self.bounds = columns
        self.sentence_starts = self.iob = self.kept_iob = np.zeros(len(self.orths), np.int64)
        self.split_words, self._rejoined, self.annotated, self.memo = None, {}, False, {}
        self.joined, self.text_bounds = joined, text_bounds

    def texts(self, positions: np.ndarray) -> list[str]:
        starts = self.text_bounds[self.doc_numbers(positions)] + self.characters[positions]
        edges = zip(starts.tolist(), (starts + self.lengths[positions]).tolist(), strict=True)
        texts = [self.joined[start:end] for start, end in edges]
        if not self._rejoined:
            return texts
        return list(map(self._rejoined.get, self.orths[positions].tolist(), texts))
