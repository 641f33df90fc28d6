"""Writing entities and their confidences to docs."""

from collections.abc import Iterable, Iterator, Sequence
from typing import Any

import numpy as np
from spacy.attrs import ENT_ID, ENT_IOB, ENT_KB_ID, ENT_TYPE
from spacy.tokens import Doc, Span, SpanGroup

from ...base.iob import IOB_BEGIN, IOB_INSIDE, IOB_OUTSIDE
from ...base.jit import kernel
from ...text.batch import DocBatch
from .component import set_extension
from .doc_notes import note_key, notes_named

_CONFIDENCE, _PRESET, _ALTERNATIVES = "wordrep_confidence", "wordrep_preset", "wordrep_alternatives"


def _notes(doc: Doc) -> dict[Any, Any]:
    return doc.user_data


def _is_an_entity(span: Span) -> bool:
    tokens = span.doc[span.start : span.end + 1]
    inside = [token.ent_iob == IOB_INSIDE for token in tokens[1:]] + [False]
    begins = tokens[0].ent_iob == IOB_BEGIN and tokens[0].ent_type == span.label
    return begins and inside.index(False) == len(span) - 1


def read_confidence(span: Span) -> float | None:
    notes, edges = _notes(span.doc), (span.start_char, span.end_char)
    stored = notes.get(note_key(_CONFIDENCE, *edges))
    if stored and stored[0] == span.label_:
        return stored[1]
    likely = notes.get(note_key(_ALTERNATIVES, *edges), {}).get(span.label_)
    # An entity without a note of its own is a rule's, though the model weighed the same span.
    return None if likely is None or _is_an_entity(span) else likely


def _write_confidence(span: Span, confidence: float | None) -> None:
    _notes(span.doc)[note_key(_CONFIDENCE, span.start_char, span.end_char)] = (
        span.label_,
        confidence,
    )


def register_confidence() -> None:
    set_extension(Span, "confidence", read_confidence, _write_confidence)


def mark_presets(batch: DocBatch) -> None:
    """Note the entities that were there before our recognisers, for the repair rules to spare."""
    for doc in batch.docs:
        for ent in doc.ents:
            if read_confidence(ent) is None:
                _notes(doc)[note_key(_PRESET, ent.start_char, ent.end_char)] = True


def preset_spans(batch: DocBatch) -> Iterator[tuple[int, int]]:
    """The positions of the entities that `mark_presets` noted."""
    for doc, offset in zip(batch.docs, batch.bounds.tolist(), strict=False):
        for key, _ in notes_named(doc, _PRESET):
            if span := doc.char_span(key[2], key[3], alignment_mode="expand"):
                yield offset + span.start, offset + span.end


def _store_labels(batch: DocBatch, labels: Sequence[str]) -> np.ndarray:
    """Their ids. They are stored each time, as a memory zone forgets those first added in it."""
    for vocab in batch.vocabs:
        ids = [vocab.strings.add(label) for label in labels]
    return np.array(ids, np.uint64)


def replace_entities(
    batch: DocBatch,
    removed: Iterable[tuple[int, int, int]],
    added: Iterable[tuple[int, int, int]],
    new_labels: Sequence[str],
) -> None:
    """Spans are positions and a label's id. No confidence outlives its entity."""
    changes = [(*span, False) for span in removed] + [(*span, True) for span in added]
    numbers = batch.doc_numbers(np.array([change[0] for change in changes], np.int64)).tolist()
    _store_labels(batch, new_labels)
    columns = np.column_stack([batch.iob.view(np.uint64), batch.attribute(ENT_TYPE)])
    for number, (start, end, label_id, is_new) in zip(numbers, changes, strict=True):
        columns[start:end] = (IOB_INSIDE, label_id) if is_new else (IOB_OUTSIDE, 0)
        columns[start, 0] = IOB_BEGIN if is_new else IOB_OUTSIDE
        last_character = int(batch.characters[end - 1] + batch.lengths[end - 1])
        key = note_key(_CONFIDENCE, int(batch.characters[start]), last_character)
        _notes(batch.docs[number]).pop(key, None)
    for number in set(numbers):
        own = columns[batch.bounds[number] : batch.bounds[number + 1]]
        batch.docs[number].from_array([ENT_IOB, ENT_TYPE], own)


def clear_entities(doc: Doc) -> None:
    doc.from_array([ENT_IOB, ENT_TYPE, ENT_ID, ENT_KB_ID], np.zeros((len(doc), 4), np.uint64))  # type: ignore[arg-type]
    for name in (_CONFIDENCE, _PRESET, _ALTERNATIVES):
        for key, _ in notes_named(doc, name):
            del _notes(doc)[key]


@kernel
def _entity_columns(
    iob: np.ndarray, types: np.ndarray, spans: np.ndarray, label_ids: np.ndarray
) -> np.ndarray:
    columns = np.zeros((len(iob), 2), np.uint64)
    for token in range(len(iob)):
        kept = iob[token] == IOB_INSIDE or iob[token] == IOB_BEGIN
        columns[token, 0] = iob[token] if kept else IOB_OUTSIDE
        if kept:
            columns[token, 1] = types[token]
    for span in range(len(spans)):
        for token in range(spans[span, 0], spans[span, 1]):
            columns[token, 0] = IOB_BEGIN if token == spans[span, 0] else IOB_INSIDE
            columns[token, 1] = label_ids[spans[span, 2]]
    return columns


@kernel
def _places(
    spans: np.ndarray, doc_bounds: np.ndarray, characters: np.ndarray, lengths: np.ndarray
) -> np.ndarray:
    """(spans, 4): the doc, the first character, the character after the last, and the label."""
    places = np.empty((len(spans), 4), np.int64)
    doc = 0
    for span in range(len(spans)):
        first, last = spans[span, 0], spans[span, 1] - 1
        while not doc_bounds[doc] <= first < doc_bounds[doc + 1]:
            doc += 1 if first >= doc_bounds[doc] else -1
        places[span, 0] = doc
        places[span, 1] = characters[first]
        places[span, 2] = characters[last] + lengths[last]
        places[span, 3] = spans[span, 2]
    return places


def add_entities(
    batch: DocBatch, spans: np.ndarray, confidences: np.ndarray, labels: Sequence[str]
) -> None:
    """Add (start, end, label number) spans beside the kept entities, and mark the rest O."""
    types = batch.attribute(ENT_TYPE) if batch.has_presets else batch.orths
    columns = _entity_columns(batch.kept_iob, types, spans, _store_labels(batch, labels))
    bounds = batch.bounds.tolist()
    for doc, start, end in zip(batch.docs, bounds, bounds[1:], strict=False):
        doc.from_array([ENT_IOB, ENT_TYPE], columns[start:end])  # type: ignore[arg-type]
    if not len(spans):
        return
    places = _places(spans, batch.bounds, batch.characters, batch.lengths).T.tolist()
    notes = list(map(_notes, batch.docs))
    for number, start, end, label, confidence in zip(*places, confidences.tolist(), strict=True):
        notes[number][note_key(_CONFIDENCE, start, end)] = (labels[label], confidence)


def add_alternatives(
    batch: DocBatch, key: str, spans: np.ndarray, confidences: np.ndarray, labels: Sequence[str]
) -> None:
    """Set `doc.spans[key]`, in the order of the text and then the likeliest first."""
    order = np.lexsort([-confidences, spans[:, 0]])
    edges = spans[order, 0].searchsorted(batch.bounds).tolist()
    rows, scores = spans[order].tolist(), confidences[order].tolist()
    for doc, offset, first, stop in zip(
        batch.docs, batch.bounds.tolist(), edges, edges[1:], strict=False
    ):
        own = [Span(doc, a - offset, b - offset, labels[label]) for a, b, label in rows[first:stop]]
        # spaCy's `spancat` keeps its probabilities under the same name.
        doc.spans[key] = SpanGroup(doc, name=key, attrs={"scores": scores[first:stop]}, spans=own)
        for span, score in zip(own, scores[first:stop], strict=True):
            place = note_key(_ALTERNATIVES, span.start_char, span.end_char)
            _notes(doc).setdefault(place, {})[span.label_] = score
