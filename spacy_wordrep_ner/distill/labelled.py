"""Labelled text as the flat arrays that the encoder trains on."""

from collections.abc import Iterable, Sequence
from itertools import chain
from pathlib import Path
from typing import NamedTuple

import numpy as np
from spacy.language import Language
from spacy.util import minibatch

from ..base.files import write_bytes
from ..base.keys import KeyIndex
from ..base.strings import hash_texts
from ..saving import archive
from ..text.batch import Batch
from ..text.chunks import batch_maker
from ..text.layout import DOC, Layout
from ..text.tokens import Tokens, count_docs
from ..text.type_cache import TypeFacts, basic_facts

# Start, end, label and confidence.
Found = list[tuple[int, int, str, float]]

_KIND = "labelled text"
_BATCH_DOCS = 2000


class Passage(NamedTuple):
    text: str
    found: Found
    source: str = ""  # the same for all passages of a file or record. By default its own text.


class Labelled(NamedTuple):
    words: list[str]  # each type's text; the first is the edge of a sentence
    labels: list[str]
    types: np.ndarray  # (tokens,)
    breaks: np.ndarray  # (tokens,)
    spans: np.ndarray  # (spans, 3): start, end and label number, in order
    confidences: np.ndarray  # (spans,) 0 if the span ends inside a token
    sources: np.ndarray  # (docs,) a key for each one's file or record

    def save(self, path: Path) -> None:
        content = self._asdict() | {"words": archive.pack_texts(self.words)}
        write_bytes(path, archive.pack(_KIND, content))

    @classmethod
    def load(cls, path: Path) -> "Labelled":
        saved = archive.unpack(_KIND, path.read_bytes())
        saved["words"] = archive.unpack_texts(saved["words"])
        return cls(**saved)

    def doc_bounds(self) -> np.ndarray:
        return np.append(np.flatnonzero(self.breaks == DOC), len(self.breaks))

    def count_sources(self, by_type: Iterable[np.ndarray], size: int) -> list[np.ndarray]:
        """Count the files or records that have each number in each (types, columns) array."""
        numbers = np.unique(self.sources, return_inverse=True)[1].astype(np.int32)
        sources = np.repeat(numbers, np.diff(self.doc_bounds()))
        order = np.argsort(sources, kind="stable")
        types, sources = self.types[order], sources[order]
        return [count_docs(own, types, sources, size) for own in by_type]


def _of_batch(batch: Batch, records: Sequence[Passage]) -> Labelled:
    words: list[str] = []

    def look_up(batch: Batch) -> tuple[np.ndarray, TypeFacts]:
        types, words[:] = batch.number_types(KeyIndex())
        return types, basic_facts(words)

    tokens = Tokens.of(batch, look_up)
    every = np.arange(len(tokens))
    places = np.column_stack([every, every + 1])
    tokens.to_positions(places)
    # Characters are counted as if the texts were laid end to end.
    offsets = np.cumsum([0, *(len(text) + 1 for text, _, _ in records)])
    starts = batch.characters + np.repeat(offsets[:-1], np.diff(batch.bounds))
    starts, ends = starts[places[:, 0]], (starts + batch.lengths)[places[:, 1] - 1]

    found = [
        (at + a, at + b, label, confidence)
        for at, (_, own, _) in zip(offsets.tolist(), records, strict=False)
        for a, b, label, confidence in sorted(own)
    ]
    labels = sorted({span[2] for span in found})
    spans = np.array([(a, b, labels.index(label)) for a, b, label, _ in found], np.int32).reshape(
        -1, 3
    )
    firsts, stops = ends.searchsorted(spans[:, 0], side="right"), starts.searchsorted(spans[:, 1])
    kept = (stops > firsts) & (firsts >= np.maximum.accumulate(np.append(0, stops))[:-1])
    spans, firsts, stops = spans[kept], firsts[kept], stops[kept]
    aligned = (starts[firsts] == spans[:, 0]) & (ends[stops - 1] == spans[:, 1])
    confidences = np.array([span[3] for span in found], np.float16)[kept] * aligned
    spans[:, 0], spans[:, 1] = firsts, stops
    docs = batch.doc_numbers(tokens.positions[tokens.breaks == DOC])
    sources = hash_texts([passage.source or passage.text for passage in records])[docs]
    return Labelled(words, labels, tokens.types, tokens.breaks, spans, confidences, sources)


def joined(parts: Sequence[Labelled]) -> Labelled:
    number_of: dict[str, int] = {}
    labels = sorted({label for part in parts for label in part.labels})
    types, spans, offset = [], [], 0
    for part in parts:
        numbers = [number_of.setdefault(word, len(number_of)) for word in part.words]
        types.append(np.array(numbers, np.int32)[part.types])
        own = np.array([labels.index(label) for label in part.labels], np.int32)
        spans.append(np.column_stack([part.spans[:, :2] + offset, own[part.spans[:, 2]]]))
        offset += len(part.types)
    breaks, confidences = [p.breaks for p in parts], [p.confidences for p in parts]
    columns = types, breaks, spans, confidences, [part.sources for part in parts]
    return Labelled(list(number_of), labels, *map(np.concatenate, columns))


def labelled(nlp: Language, records: Iterable[Passage], layout: Layout | None = None) -> Labelled:
    """Tokenise the texts, and read them as a model will when it tags."""
    make_batch, groups = batch_maker(nlp), minibatch(records, _BATCH_DOCS)
    groups = chain([next(groups, [Passage("", [])])], groups)
    layout = layout or Layout()
    return joined([_of_batch(make_batch([p.text for p in own], layout), own) for own in groups])
