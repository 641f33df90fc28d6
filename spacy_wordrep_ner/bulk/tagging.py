"""Tagging texts of any length in flat memory."""

import gc
import re
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from spacy.language import Language

from ..components.shared.entities import entity_records
from ..pipelines.loading import load_pipeline

# A longer text is tagged in pieces, cut at the best kind of place that there is.
PIECE_CHARACTERS = 100_000
_CUTS = [
    re.compile(pattern, re.DOTALL)
    for pattern in (
        r".*\n[^\S\n]*\n",
        r".*[.!?][^\S\n]*\n",
        r".*[^\W\d_]{3}[.!?]\s",
        r".*\n",
        r".*\s",
    )
]
# spaCy keeps every word that it has seen. A memory zone would stop that, but it also turns off
# the tokeniser's cache, which is most of our speed. So the pipeline is loaded afresh instead.
_MOST_WORDS = 600_000


class Entity(NamedTuple):
    start: int
    end: int
    label: str
    text: str
    confidence: float | None


def pieces(blocks: Iterable[str], size: int | None = None) -> Iterator[str]:
    """Cut a text that arrives in blocks into pieces that join up to it. Gives at least one."""
    rest, size = "", size or PIECE_CHARACTERS
    for block in blocks:
        rest += block
        start = 0
        while len(rest) - start > size:
            stop = start + size
            cuts = (cut.match(rest, start + size // 2, stop) for cut in _CUTS)
            end = next((cut.end() for cut in cuts if cut), stop)
            yield rest[start:end]
            start = end
        rest = rest[start:]
    yield rest


class EntityFinder:
    def __init__(self, model: str | None, language: str | None = None) -> None:
        self._source = model, language
        self._nlp = load_pipeline(*self._source)
        self._words_at_start = len(self._nlp.vocab)

    @property
    def nlp(self) -> Language:
        if len(self._nlp.vocab) - self._words_at_start > _MOST_WORDS:
            self._nlp = load_pipeline(*self._source)
            gc.collect()  # a pipeline and its saver refer to each other
        return self._nlp

    def __call__(self, texts: Sequence[str]) -> list[list[Entity]]:
        """The entities of each text, with offsets into it."""
        numbered = [
            (number, piece) for number, text in enumerate(texts) for piece in pieces([text])
        ]
        found: list[list[Entity]] = [[] for _ in texts]
        offsets = [0] * len(texts)
        docs = self.nlp.pipe(storable(piece) for _, piece in numbered)
        for (number, piece), doc in zip(numbered, docs, strict=True):
            offset = offsets[number]
            found[number] += [
                Entity(offset + start, offset + end, label, piece[start:end], confidence)
                for start, end, label, confidence in entity_records(doc)
            ]
            offsets[number] += len(piece)
        return found


def storable(text: str) -> str:
    """JSON can hold half an emoji, which spaCy cannot. It becomes one question mark."""
    return text if text.isascii() else text.encode(errors="replace").decode()
