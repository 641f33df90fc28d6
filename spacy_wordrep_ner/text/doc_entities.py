"""Writing entities and their confidences to docs."""

from collections.abc import Sequence
from math import isnan
from typing import Any

import numpy as np
from spacy.attrs import ENT_ID, ENT_IOB, ENT_KB_ID, ENT_TYPE
from spacy.tokens import Doc, Span, SpanGroup

from ..base.iob import IOB_BEGIN, IOB_INSIDE
from .batch import Batch
from .doc_notes import note_key, notes_named, set_extension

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


def present_entities(batch: Batch) -> tuple[np.ndarray, np.ndarray, tuple[str, ...]]:
    """Return a batch's (start, end, label number) spans, their confidences, and the labels."""
    tags = batch.tags
    _, firsts, lasts = tags.entities(batch.bounds).T
    ids, numbers = np.unique(tags.types[firsts], return_inverse=True)
    spans, confidences = np.column_stack([firsts, lasts + 1, numbers]), tags.confidences[firsts]
    if not batch.docs:
        return spans, confidences, tuple(map(tags.labels.__getitem__, ids.tolist()))
    ents = [ent for doc in batch.docs for ent in doc.ents]
    label_of = {ent.label: ent.label_ for ent in ents}
    confidences = np.array(list(map(read_confidence, ents)), float)
    return spans, confidences, tuple(map(label_of.__getitem__, ids.tolist()))


def spared_by_rules(batch: Batch) -> np.ndarray:
    """Mark the entities that have an id, or that rules had set before one of our recognisers."""
    spared = np.zeros(len(batch), bool) if batch.tags.presets is None else batch.tags.presets.copy()
    for doc, offset in zip(batch.docs, batch.bounds.tolist(), strict=False):
        spared[offset : offset + len(doc)] |= doc.to_array([ENT_ID, ENT_KB_ID]).any(axis=1)
        for key, _ in notes_named(doc, _PRESET):
            if span := doc.char_span(key[2], key[3], alignment_mode="expand"):
                spared[offset + span.start : offset + span.end] = True
    return spared


def _update_notes(batch: Batch) -> None:
    """Note the presets, and drop what was noted of entities that are gone."""
    tags = batch.tags
    for doc in batch.docs if tags.was_cleared else ():
        doc.from_array([ENT_ID, ENT_KB_ID], np.zeros((len(doc), 2), np.uint64))  # type: ignore[arg-type]
        for name in (_CONFIDENCE, _PRESET, _ALTERNATIVES):
            for key, _ in notes_named(doc, name):
                del _notes(doc)[key]
    for doc in batch.docs if tags.presets is not None else ():
        for ent in doc.ents:
            if read_confidence(ent) is None:
                _notes(doc)[note_key(_PRESET, ent.start_char, ent.end_char)] = True
    for start, end in tags.removed:
        edges = (
            batch.characters.item(start),
            int(batch.characters[end - 1] + batch.lengths[end - 1]),
        )
        doc = batch.docs[int(batch.doc_numbers(np.array(start)))]
        _notes(doc).pop(note_key(_CONFIDENCE, *edges), None)


def _write_confidences(batch: Batch) -> None:
    tags, characters, lengths = batch.tags, batch.characters.item, batch.lengths.item
    for number, first, last in tags.entities(batch.bounds).tolist():
        if not isnan(confidence := tags.confidences.item(first)):
            key = note_key(_CONFIDENCE, characters(first), characters(last) + lengths(last))
            _notes(batch.docs[number])[key] = tags.labels[tags.types.item(first)], confidence


def _write_alternatives(
    batch: Batch, key: str, spans: np.ndarray, confidences: np.ndarray, labels: Sequence[str]
) -> None:
    edges = spans[:, 0].searchsorted(batch.bounds).tolist()
    rows, scores = spans.tolist(), [None if isnan(p) else p for p in confidences.tolist()]
    for doc, offset, first, stop in zip(
        batch.docs, batch.bounds.tolist(), edges, edges[1:], strict=False
    ):
        own = [Span(doc, a - offset, b - offset, labels[label]) for a, b, label in rows[first:stop]]
        # spaCy's `spancat` keeps its probabilities under the same name.
        doc.spans[key] = SpanGroup(doc, name=key, attrs={"scores": scores[first:stop]}, spans=own)
        for span, score in zip(own, scores[first:stop], strict=True):
            place = note_key(_ALTERNATIVES, span.start_char, span.end_char)
            _notes(doc).setdefault(place, {})[span.label_] = score


def write_entities(batch: Batch) -> None:
    """Write what has changed in a batch to the Docs that it was made from."""
    tags = batch.tags
    if not tags.is_changed:
        return
    if tags.was_cleared or tags.removed or tags.presets is not None:
        _update_notes(batch)
    # Labels are stored each time, as a memory zone forgets those first added in it.
    for vocab in batch.vocabs:
        for label_id, label in tags.labels.items():
            if label_id not in vocab.strings:  # type: ignore[operator]
                vocab.strings.add(label)
    columns, bounds = np.empty((len(batch), 2), np.uint64), batch.bounds.tolist()
    columns[:, 0], columns[:, 1] = tags.iob, tags.types
    for doc, start, end in zip(batch.docs, bounds, bounds[1:], strict=False):
        doc.from_array([ENT_IOB, ENT_TYPE], columns[start:end])  # type: ignore[arg-type]
    _write_confidences(batch)
    for key, alternatives in tags.alternatives.items():
        _write_alternatives(batch, key, *alternatives)
