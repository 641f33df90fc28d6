"""A batch of docs as arrays: its words without whitespace, their types, and its sentences."""

from collections.abc import Callable, Sequence
from itertools import accumulate
from typing import Any, NamedTuple

import numpy as np
from spacy.attrs import ENT_IOB, IDX, LENGTH, ORTH, SENT_START
from spacy.strings import get_string_id
from spacy.tokens import Doc

from ..base.jit import kernel
from ..base.keys import SEED, KeyIndex, first_positions
from ..crf.sums import WINDOW
from ..representations.words import plain
from ..text.flags import REJOINED
from ..text.layout import DOC, SENTENCE, Layout, find_words, hyphenated_words, rejoined

_ATTRIBUTES = [ORTH, SENT_START, ENT_IOB, IDX, LENGTH]
_NO_CAUSES = np.empty(0, np.uint8)
_OFFSETS = np.array(WINDOW)


@kernel
def windows(values: np.ndarray, breaks: np.ndarray) -> np.ndarray:
    """(tokens, 5): the value at each offset of `WINDOW`, or 0 beyond a break."""
    around = np.zeros((len(values), len(_OFFSETS)), values.dtype)
    start = 0
    for end in range(1, len(values) + 1):
        if end == len(values) or breaks[end]:
            for token in range(start, end):
                for slot, offset in enumerate(_OFFSETS):
                    if start <= token + offset < end:
                        around[token, slot] = values[token + offset]
            start = end
    return around


@kernel
def bounds_of(breaks: np.ndarray, least: int) -> np.ndarray:
    """The edges of the stretches between breaks of at least this strength."""
    bounds = np.empty(len(breaks) + 1, np.int64)
    size = 0
    for token in range(len(breaks) + 1):
        if token == 0 or token == len(breaks) or breaks[token] >= least:
            bounds[size] = token
            size += 1
    return bounds[:size]


@kernel
def _to_positions(spans: np.ndarray, positions: np.ndarray) -> None:
    for span in range(len(spans)):
        spans[span, 0] = positions[spans[span, 0]]
        spans[span, 1] = positions[spans[span, 1] - 1] + 1


@kernel
def count_docs(numbers: np.ndarray, items: np.ndarray, breaks: np.ndarray, size: int) -> np.ndarray:
    """In how many docs each number occurs. Token t has those in `numbers[items[t]]`; -1 is none."""
    counts, last_doc = np.zeros(size, np.int32), np.zeros(size, np.int32)
    doc = 0
    for token in range(len(items)):
        doc += breaks[token] == DOC
        for number in numbers[items[token]]:
            if number >= 0 and last_doc[number] != doc:
                last_doc[number] = doc
                counts[number] += 1
    return counts


class DocBatch:
    """Docs laid end to end. A position is a token's place among all their tokens."""

    def __init__(self, docs: Sequence[Doc], layout: Layout, keep_entities: bool = False) -> None:
        self.docs, self.layout = docs, layout
        self.bounds = np.array(list(accumulate(map(len, docs), initial=0)))
        arrays = [doc.to_array(_ATTRIBUTES) for doc in docs]
        columns = (arrays[0] if len(docs) == 1 else np.concatenate(arrays)).T.copy()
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
        # I and B are odd. A preset O binds nothing, since rulers mark all that they don't match.
        return self.annotated and bool(np.count_nonzero(self.kept_iob & 1))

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

    def rejoin_split_words(self, flags: np.ndarray) -> bool:
        """Let the first token of each stand for the whole word. Says whether any token changed."""
        if self.split_words is not None or not self.layout.aware:
            return False
        edges = hyphenated_words(flags, self.characters, self.lengths, self.kept_iob)
        self.split_words = dict(edges.tolist())
        if self.split_words:
            words = list(map(rejoined, self.texts(edges[:, 0]), self.texts(edges[:, 1])))
            orths = list(map(get_string_id, words))
            self._rejoined = dict(zip(orths, words, strict=True))
            self.orths[edges[:, 0]] = orths
        return bool(self.split_words)


class TypeFacts(NamedTuple):
    """What is known of each word type. The last two are the CRF's."""

    flags: np.ndarray
    folded_keys: np.ndarray
    paired_keys: np.ndarray = np.empty(0)  # (types, the word columns that pairs use)
    rows: np.ndarray = np.empty(0)  # see `Weights.word_rows`, or a component's own facts


class Tokens:
    def __init__(
        self,
        batch: DocBatch,
        positions: np.ndarray,
        breaks: np.ndarray,
        types: np.ndarray,
        facts: TypeFacts,
        causes: np.ndarray = _NO_CAUSES,
    ) -> None:
        self.batch = batch
        self.causes = causes
        self.positions = positions
        self.breaks = breaks
        self.types = types
        self.facts = facts
        self.window = windows(types, breaks)
        self.flags = facts.flags.take(types)
        self.folded_keys = facts.folded_keys.take(types)

    @classmethod
    def of(
        cls, batch: DocBatch, look_up: Callable[[DocBatch], tuple[np.ndarray, TypeFacts]]
    ) -> "Tokens":
        types, facts = look_up(batch)
        flags = facts.flags.take(types)
        if batch.rejoin_split_words(flags):
            return cls.of(batch, look_up)
        for first, last in (batch.split_words or {}).items():
            flags[first + 1 : last + 1] |= REJOINED
        columns = batch.sentence_starts, batch.kept_iob, batch.characters, batch.lengths
        positions, breaks, causes = find_words(flags, columns, batch.bounds, batch.layout.settings)
        return cls(batch, positions, breaks, types.take(positions), facts, causes)

    def to_positions(self, spans: np.ndarray) -> None:
        """Turn spans of words into spans of positions, which count whitespace and markup too."""
        _to_positions(spans, self.positions)
        if split := self.batch.split_words:
            spans[:, 1] = [split.get(end - 1, end - 1) + 1 for end in spans[:, 1].tolist()]

    def __len__(self) -> int:
        return len(self.positions)

    def text(self, token: int) -> str:
        return plain(self.batch.layout.spellings(self.batch.texts(self.positions[[token]]))[0])

    def select(self, chosen: np.ndarray) -> "Tokens":
        """The tokens under a mask, with a sentence break wherever some were left out."""
        numbers = np.flatnonzero(chosen)
        breaks = self.breaks[numbers]
        breaks[np.diff(numbers, prepend=-2) > 1] = SENTENCE
        breaks[np.diff(self.batch.doc_numbers(self.positions[numbers]), prepend=-1) > 0] = DOC
        return Tokens(self.batch, self.positions[numbers], breaks, self.types[numbers], self.facts)

    def doc_counts(self, keys: np.ndarray) -> np.ndarray:
        """For a key at each token, the number of docs that have it."""
        index = KeyIndex()
        numbers = index.add(keys)
        return count_docs(numbers[:, None], np.arange(len(self)), self.breaks, index.size)[numbers]
