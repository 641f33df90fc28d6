"""The words of a batch, without whitespace and markup: their types, and the breaks between them."""

from collections.abc import Callable, Iterator
from functools import cached_property
from itertools import pairwise, starmap

import numpy as np

from ..base.jit import kernel
from ..base.keys import KeyIndex
from ..crf.sums import WINDOW
from .batch import Batch
from .flags import REJOINED
from .layout import DOC, SENTENCE, find_words
from .type_cache import TypeFacts
from .words import may_be_private, plain

_NO_CAUSES = np.empty(0, np.uint8)
_OFFSETS = np.array(WINDOW)


@kernel
def windows(values: np.ndarray, breaks: np.ndarray) -> np.ndarray:
    """Return (tokens, 5): the value at each offset of `WINDOW`, or 0 beyond a break."""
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
    """Return the edges of the stretches between breaks of at least this strength."""
    bounds = np.empty(len(breaks) + 1, np.int64)
    size = 0
    for token in range(len(breaks) + 1):
        if token == 0 or token == len(breaks) or breaks[token] >= least:
            bounds[size] = token
            size += 1
    return bounds[:size]


@kernel
def bounds_among(tokens: np.ndarray, breaks: np.ndarray) -> np.ndarray:
    """Return the edges of the runs of neighbours among rising tokens. A sentence ends one too."""
    bounds = np.empty(len(tokens) + 1, np.int64)
    size = 0
    for at, token in enumerate(tokens):
        if at == 0 or token > tokens[at - 1] + 1 or breaks[token] >= SENTENCE:
            bounds[size] = at
            size += 1
    bounds[size] = len(tokens)
    return bounds[: size + 1]


@kernel
def renumber(spans: np.ndarray, positions: np.ndarray) -> None:
    """Turn spans of some items into spans of the `positions` at which those stand."""
    for span in range(len(spans)):
        spans[span, 0] = positions[spans[span, 0]]
        spans[span, 1] = positions[spans[span, 1] - 1] + 1


@kernel
def count_docs(numbers: np.ndarray, items: np.ndarray, docs: np.ndarray, size: int) -> np.ndarray:
    """Return in how many docs each number occurs. Token t has those in `numbers[items[t]]`.

    `docs` has each token's doc, whose tokens come together. In either array, -1 is none.
    """
    counts, last_doc = np.zeros(size, np.int32), np.full(size, -1, np.int32)
    for token, doc in enumerate(docs):
        for number in numbers[items[token]]:
            if number >= 0 and doc >= 0 and last_doc[number] != doc:
                last_doc[number] = doc
                counts[number] += 1
    return counts


class Tokens:
    def __init__(
        self,
        batch: Batch,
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
        self.folded_keys = facts.folded_keys.take(types)

    @cached_property
    def flags(self) -> np.ndarray:
        return self.facts.flags.take(self.types)

    @classmethod
    def of(cls, batch: Batch, look_up: Callable[[Batch], tuple[np.ndarray, TypeFacts]]) -> "Tokens":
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
        renumber(spans, self.positions)
        if split := self.batch.split_words:
            spans[:, 1] = [split.get(end - 1, end - 1) + 1 for end in spans[:, 1].tolist()]

    def __len__(self) -> int:
        return len(self.positions)

    def text(self, token: int) -> str:
        return plain(self.batch.layout.spellings(self.batch.texts(self.positions[[token]]))[0])

    def select(self, chosen: np.ndarray) -> "Tokens":
        """Return the tokens under a mask, with a sentence break wherever some were left out."""
        numbers = np.flatnonzero(chosen)
        breaks = self.breaks[numbers]
        breaks[np.diff(numbers, prepend=-2) > 1] = SENTENCE
        breaks[np.diff(self.batch.doc_numbers(self.positions[numbers]), prepend=-1) > 0] = DOC
        return Tokens(self.batch, self.positions[numbers], breaks, self.types[numbers], self.facts)

    def counted_docs(self, min_docs: int) -> np.ndarray:
        """Return each token's doc, or -1 if its word must not be saved however many docs have it.

        With `min_docs` at 1 the text is public, and every word may be saved.
        """
        docs = np.cumsum(self.breaks == DOC, dtype=np.int32) - 1
        if min_docs > 1:
            _, firsts, types = np.unique(self.types, return_index=True, return_inverse=True)
            texts = self.batch.layout.spellings(self.batch.texts(self.positions[firsts]))
            docs[np.array([may_be_private(plain(text)) for text in texts], bool)[types]] = -1
        return docs

    def are_rare(self, keys: np.ndarray, min_docs: int) -> np.ndarray:
        """Mark the tokens whose key too few docs have for a model to save it."""
        index, docs = KeyIndex(), self.counted_docs(min_docs)
        numbers = index.add(keys)
        counts = count_docs(numbers[:, None], np.arange(len(self)), docs, index.size)
        return counts[numbers] < min_docs

    def in_parts(self, size: int) -> Iterator[tuple[slice, "Tokens"]]:
        """Yield runs of whole docs, each with its place."""
        starts = np.flatnonzero(self.breaks == DOC)
        edges = starts[np.unique(starts // size, return_index=True)[1]].tolist()
        for place in starmap(slice, pairwise([*edges, len(self)])):
            own = self.positions[place], self.breaks[place], self.types[place]
            yield place, Tokens(self.batch, *own, self.facts)
