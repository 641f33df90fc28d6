"""From many strings to their entities, without Docs wherever the pipeline allows."""

import gc
from collections.abc import Iterable, Iterator, Sequence
from itertools import pairwise
from pathlib import Path
from typing import Any

import numpy as np
from spacy.language import Language
from spacy.tokens import Doc, Span

from ..base.errors import UserError
from ..base.forking import delaying_forks
from ..base.text_files import is_missing, storable
from ..components.crf_ner import crfs_of
from ..pipelines.loading import PipelineSpec, with_details
from ..text.batch import Batch
from ..text.chunks import ChunkTokenizer
from ..text.doc_entities import read_confidence
from ..text.layout import Layout
from . import pieces
from .tagged import Entity, Tagged

_PACKAGE = __name__.partition(".")[0]
BATCH_CHARACTERS = 200_000
_TEXT_CHARACTERS = 100  # what a text counts for besides its length
# spaCy keeps every word that it has seen. A memory zone would stop that, but it also turns off
# the tokeniser's cache. So a pipeline that needs Docs is loaded afresh instead.
_MOST_WORDS = 600_000


def _needs_docs(nlp: Language) -> bool:
    """Return whether any component needs Docs. Another package's does, even a subclass of ours."""
    pipes: list[Any] = [pipe for _, pipe in nlp.pipeline]
    return any(not type(pipe).__module__.startswith(_PACKAGE) or pipe.needs_docs for pipe in pipes)


def _in_text(
    batch: Batch, firsts: np.ndarray, lasts: np.ndarray, labels: list[str], confidences: np.ndarray
) -> Tagged:
    starts, ends = batch.characters[firsts], batch.characters[lasts] + batch.lengths[lasts]
    rows, texts = batch.doc_numbers(firsts), batch.stretches(firsts, lasts)
    return Tagged(len(batch.bounds) - 1, rows, starts, ends, labels, texts, confidences)


def _of_batch(batch: Batch, spans_keys: Sequence[str]) -> list[Tagged]:
    """Return the entities, and then the spans under each key."""
    tags = batch.tags
    _, firsts, lasts = tags.entities(batch.bounds).T
    names = list(map(tags.labels.__getitem__, tags.types[firsts].tolist()))
    found = [_in_text(batch, firsts, lasts, names, tags.confidences[firsts])]
    for spans, confidences, labels in map(tags.alternatives.__getitem__, spans_keys):
        names = list(map(labels.__getitem__, spans[:, 2].tolist()))
        found.append(_in_text(batch, spans[:, 0], spans[:, 1] - 1, names, confidences))
    return found


def _entities(spans: Iterable[Span], confidences: Iterable[float | None]) -> list[Entity]:
    pairs = zip(spans, confidences, strict=True)
    return [Entity(s.start_char, s.end_char, s.label_, s.text, sure) for s, sure in pairs]


def _of_docs(docs: Iterable[Doc], spans_keys: Sequence[str]) -> list[Tagged]:
    """Return the entities, and then the spans under each key."""
    found: list[list[list[Entity]]] = [[] for _ in range(len(spans_keys) + 1)]
    for doc in docs:
        found[0].append(_entities(doc.ents, map(read_confidence, doc.ents)))
        for own, key in zip(found[1:], spans_keys, strict=True):
            own.append(_entities(doc.spans[key], doc.spans[key].attrs["scores"]))
    return list(map(Tagged.of, found))


def _runs(texts: Sequence[str]) -> Iterator[Sequence[str]]:
    sizes = np.cumsum(np.fromiter(map(len, texts), np.int64, len(texts)) + _TEXT_CHARACTERS)
    # A batch that was made to this size stays whole.
    cuts = np.flatnonzero(np.diff(sizes // (BATCH_CHARACTERS * 3 // 2))) + 1
    edges = [0, *cuts.tolist(), len(texts)]
    return (texts[first:stop] for first, stop in pairwise(edges))


def size_of(text: str) -> int:
    return len(text) + _TEXT_CHARACTERS


def _checked(texts: Iterable[Any]) -> list[str]:
    if isinstance(texts, str):
        raise UserError("Give a list of texts, and not one text.")
    found = list(texts.to_pylist() if hasattr(texts, "to_pylist") else texts)
    for row, text in enumerate(found):
        if not isinstance(text, str):
            if not is_missing(text):
                raise UserError(f"Text {row} is {text!r:.40}, and neither a string nor missing.")
            found[row] = ""
    return found


class EntityFinder:
    """Gives the entities that `nlp(text)` would, several times faster.

    >>> EntityFinder()(["Vive en Lima."])
    [[Entity(start=8, end=12, label='LOC', text='Lima', confidence=0.98)]]
    """

    def __init__(
        self,
        model: str | Path | Language | PipelineSpec | None = None,
        lang: str | None = None,
        *,
        details: bool = False,
    ) -> None:
        """Open the model.

        model: A pipeline, or its folder or name. By default the bundled model.
        lang: The bundled model's tokeniser: "es" (the default), "pt", "en" or "xx".
        details: Whether to find dates, amounts, addresses, identifiers and contacts too.
        """
        self._spec: PipelineSpec | None = None
        if not isinstance(model, Language | PipelineSpec):
            model = PipelineSpec(model, lang, details=details)
        if isinstance(model, PipelineSpec):
            self._spec, model = model, model.load()
        elif details:
            model = with_details(model)
        self._nlp, self._words_at_start = model, len(model.vocab)
        self._chunk_tokenizer: ChunkTokenizer | None = None

    def __getstate__(self) -> dict[str, Any]:
        return vars(self) | {"_chunk_tokenizer": None}

    def _splitter(self, nlp: Language) -> ChunkTokenizer | None:
        """Return a `ChunkTokenizer` for the pipeline's present tokeniser, if it can have one."""
        if not (self._chunk_tokenizer and self._chunk_tokenizer.is_like(nlp.tokenizer)):
            suits = ChunkTokenizer.suits(nlp.tokenizer)
            self._chunk_tokenizer = ChunkTokenizer(nlp) if suits else None
        return self._chunk_tokenizer

    @property
    def nlp(self) -> Language:
        if self._spec and len(self._nlp.vocab) - self._words_at_start > _MOST_WORDS:
            self._nlp = self._spec.load()
            gc.collect()  # a pipeline and its saver refer to each other
        return self._nlp

    def _of_short(self, texts: Sequence[str]) -> tuple[Tagged, Tagged]:
        nlp = self.nlp
        keys = [crf.spans_key for crf in crfs_of(nlp) if crf.spans_key]
        if not _needs_docs(nlp) and (split := self._splitter(nlp)):
            try:
                batch = split(texts, Layout())
            except UnicodeEncodeError:
                batch = split(list(map(storable, texts)), Layout())
            component: Any
            for _, component in nlp.pipeline:
                component.annotate(batch)
            best, *others = _of_batch(batch, keys)
        else:
            best, *others = _of_docs(nlp.pipe(map(storable, texts)), keys)
        return best, Tagged.merged(others, len(texts))

    def tag(self, texts: Sequence[str]) -> tuple[Tagged, Tagged]:
        """Return the entities, and the spans that each recogniser's `spans_key` would get."""
        longest = self._nlp.max_length
        short, is_cut = texts, max(map(len, texts), default=0) > longest
        if is_cut:
            cut = [list(pieces.pieces([text], longest)) for text in texts]
            short = [piece for own in cut for piece in own]
            owners = np.repeat(np.arange(len(texts)), list(map(len, cut)))
            offsets = np.concatenate([np.cumsum([0, *map(len, own[:-1])]) for own in cut])

        def of_texts(parts: Sequence[Tagged]) -> Tagged:
            found = Tagged.joined(parts)
            if not is_cut:
                return found
            shifts = offsets[found.rows]
            places = {"starts": found.starts + shifts, "ends": found.ends + shifts}
            return found._replace(n_texts=len(texts), rows=owners[found.rows], **places)

        with delaying_forks():
            best, others = map(of_texts, zip(*map(self._of_short, _runs(short)), strict=True))
        return best, others

    def __call__(self, texts: Iterable[str | None]) -> list[list[Entity]]:
        """Return the entities of each text in a list or a data frame's column.

        A missing text has none.
        """
        return self.tag(_checked(texts))[0].by_text()

    def table(self, texts: Iterable[str | None]) -> dict[str, list[Any]]:
        """Return columns for a data frame, with a row for each entity.

        `row` counts the texts from 0.
        """
        found = self.tag(_checked(texts))[0]
        return {"row": found.rows.tolist()} | found.columns()
