"""A batch of docs as arrays: its words without whitespace, their types, and its sentences."""

from collections.abc import Iterable, Sequence
from itertools import accumulate
from typing import Any, NamedTuple

import numpy as np
from spacy.attrs import ENT_IOB, IDX, LENGTH, ORTH, SENT_START
from spacy.tokens import Doc

from ..base.iob import IOB_INSIDE
from ..base.jit import kernel
from ..base.keys import SEED, KeyIndex, first_positions
from ..crf.sums import WINDOW
from ..representations.words import Words, plain

# What lies before a token. Features stop at any break, entities only at a SENTENCE or DOC.
NO_BREAK, GUESSED, SENTENCE, DOC = range(4)

# Flags of a word type.
LINE_BREAKS = 3  # two bits: how many a whitespace token holds
SPACE, CAPITALISED, HAS_UPPER, HAS_LOWER, INITIAL, TERMINAL, PERIOD, CLOSER, LOWERED_NAME = (
    4 << bit for bit in range(9)
)

# In `kept_iob` while training. No hard break may fall inside a gold entity, but a wrong guess may,
# as it will when tagging.
INSIDE_GOLD = 4
_ATTRIBUTES = [ORTH, SENT_START, ENT_IOB, IDX, LENGTH]
# This many words in capitals, followed by an ordinary capitalised word, were a headline.
_HEADLINE_WORDS = 3
_OFFSETS = np.array(WINDOW)


@kernel
def _flags(shapes: np.ndarray, bounds: np.ndarray) -> np.ndarray:
    flags = np.zeros(len(bounds) - 1, np.int32)
    for word in range(len(flags)):
        start, length = bounds[word], bounds[word + 1] - bounds[word]
        if length == 0:
            continue
        first, found, stops = shapes[start], 0, 0
        for char in shapes[start : start + length]:
            found |= HAS_UPPER if char == ord("X") else HAS_LOWER if char == ord("x") else 0
            stops += char == ord(".") or char == ord("!") or char == ord("?")
        if first == ord("X"):
            found |= CAPITALISED | (INITIAL if length == 1 else 0)
        elif first == ord(" ") or first == ord("\n"):
            found |= SPACE | (length if first == ord("\n") else 0)
        elif stops == length:
            found |= TERMINAL | CLOSER | (PERIOD if length == 1 and first == ord(".") else 0)
        elif first == ord(")") or first == ord("]") or first == ord(",") or first == ord(";"):
            found |= CLOSER
        flags[word] = found
    return flags


def word_flags(words: Words) -> np.ndarray:
    return _flags(*words.shape)


@kernel
def _lay_out(
    flags: np.ndarray, sentence_starts: np.ndarray, iob: np.ndarray, doc_bounds: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """The positions of the tokens that are not whitespace, and the break before each."""
    positions = np.empty(len(flags), np.int64)
    breaks = np.empty(len(flags), np.uint8)
    size = 0
    for doc in range(len(doc_bounds) - 1):
        pending, line_breaks, last, before_last, shouted = DOC, 0, 0, 0, 0
        for token in range(doc_bounds[doc], doc_bounds[doc + 1]):
            flag = flags[token]
            line_breaks += flag & LINE_BREAKS
            if sentence_starts[token] == 1 or line_breaks > 1:
                pending = max(pending, SENTENCE)
            if flag & SPACE:
                continue
            if iob[token] == INSIDE_GOLD and pending != DOC:
                pending = NO_BREAK
            if sentence_starts[token] == 0 and last & TERMINAL and not flag & CLOSER:
                lower_case = flag & HAS_LOWER and not flag & CAPITALISED
                if (not before_last & INITIAL) if last & PERIOD else not lower_case:
                    pending = max(pending, GUESSED)
            case = flag & (CAPITALISED | HAS_LOWER)
            if case == CAPITALISED | HAS_LOWER and shouted >= _HEADLINE_WORDS:
                pending = max(pending, GUESSED)
            shouted = 0 if pending or flag & HAS_LOWER else shouted
            shouted += case == CAPITALISED
            positions[size] = token
            breaks[size] = NO_BREAK if iob[token] == IOB_INSIDE and pending != DOC else pending
            size += 1
            pending, line_breaks, last, before_last = NO_BREAK, 0, flag, last
    return positions[:size], breaks[:size]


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


class DocBatch:
    """Docs laid end to end. A position is a token's place among all their tokens."""

    def __init__(self, docs: Sequence[Doc], keep_entities: bool = False) -> None:
        self.docs = docs
        self.bounds = np.array(list(accumulate(map(len, docs), initial=0)))
        arrays = [doc.to_array(_ATTRIBUTES) for doc in docs]
        columns = (arrays[0] if len(docs) == 1 else np.concatenate(arrays)).T.copy()
        self.vocabs = {doc.vocab for doc in docs}
        self.orths, self.sentence_starts, self.iob, self.characters, self.lengths = columns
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
            texts += self._texts(firsts if positions is None else positions[firsts])
        return types, texts

    def _texts(self, positions: np.ndarray) -> Iterable[str]:
        orths = self.orths.take(positions).tolist()
        if len(self.vocabs) == 1:
            return map(self.docs[0].vocab.strings.__getitem__, orths)
        docs = self.doc_numbers(positions).tolist()
        return [self.docs[doc].vocab.strings[orth] for doc, orth in zip(docs, orths, strict=True)]


class TypeFacts(NamedTuple):
    """What is known of each word type. The last two are the CRF's."""

    flags: np.ndarray
    folded_keys: np.ndarray
    paired_keys: np.ndarray = np.empty(0)  # (types, the word columns that pairs use)
    rows: np.ndarray = np.empty(0)  # see `Weights.word_rows`


class Tokens:
    def __init__(
        self,
        batch: DocBatch,
        positions: np.ndarray,
        breaks: np.ndarray,
        types: np.ndarray,
        facts: TypeFacts,
    ) -> None:
        self.batch = batch
        self.positions = positions
        self.breaks = breaks
        self.types = types
        self.facts = facts
        self.window = windows(types, breaks)
        self.flags = facts.flags.take(types)
        self.folded_keys = facts.folded_keys.take(types)

    @classmethod
    def of(cls, batch: DocBatch, types: np.ndarray, facts: TypeFacts) -> "Tokens":
        flags = facts.flags.take(types)
        positions, breaks = _lay_out(flags, batch.sentence_starts, batch.kept_iob, batch.bounds)
        return cls(batch, positions, breaks, types.take(positions), facts)

    def __len__(self) -> int:
        return len(self.positions)

    def text(self, token: int) -> str:
        position = self.positions[token]
        doc = int(self.batch.doc_numbers(position))
        return plain(self.batch.docs[doc][position - self.batch.bounds[doc]].text)

    def select(self, chosen: np.ndarray) -> "Tokens":
        """The tokens under a mask, with a sentence break wherever some were left out."""
        numbers = np.flatnonzero(chosen)
        breaks = self.breaks[numbers]
        breaks[np.diff(numbers, prepend=-2) > 1] = SENTENCE
        breaks[np.diff(self.batch.doc_numbers(self.positions[numbers]), prepend=-1) > 0] = DOC
        return Tokens(self.batch, self.positions[numbers], breaks, self.types[numbers], self.facts)
