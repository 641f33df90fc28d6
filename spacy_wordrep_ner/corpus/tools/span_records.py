"""Records with a text and a list of spans: Prodigy, Doccano, HAREM, spaCy's and our own."""

from typing import Any

from ..offsets.marked import Marked, is_labelled_span, marks_of, without

# `ents` comes last, so that our predictions never join or replace the gold labels.
SPAN_KEYS = ("spans", "entities", "label", "labels", "ner", "annotations", "annotation", "ents")
# Where `convert` writes the stretches of which nothing is known.
UNKNOWN_KEY = "unknown_spans"
_MODEL_OUTPUT = ("pred", "suggest")


def _holds_spans(value: Any) -> bool:
    # A list of strings or numbers holds tags, or the labels of the whole text.
    return isinstance(value, list) and not any(isinstance(span, str | int) for span in value)


def span_keys(record: dict[str, Any]) -> list[str]:
    """Return the fields that hold lists of spans, the gold one first."""
    if keys := [key for key in SPAN_KEYS if _holds_spans(record.get(key))]:
        return sorted(keys, key=lambda key: (key == "ents", not record[key]))
    return [
        key
        for key, value in record.items()
        if isinstance(value, list)
        and any(map(is_labelled_span, value))
        and not any(word in key.lower() for word in _MODEL_OUTPUT)
    ]


def _is_binary(record: dict[str, Any], spans: list[Any]) -> bool:
    """Return whether Prodigy asked about single spans, and so nothing of the rest is known."""
    if view := record.get("view_id") or record.get("_view_id"):
        return view == "ner"
    return any(isinstance(span, dict) and "answer" in span for span in spans)


def span_answers(record: dict[str, Any], origin: str) -> list[Marked]:
    keys = span_keys(record)
    annotation_id = str(record.get("annotation_id") or "").strip()
    # Prodigy and Label Studio leave the spans out of a record that was seen and has none.
    seen = record.get("answer") == "accept" or bool(annotation_id)
    if record.get("answer") in ("reject", "ignore") or not (keys or seen):
        return []
    spans = record[keys[0]] if keys else []
    marks = {keys[0]: marks_of(spans + record.get(UNKNOWN_KEY, []), origin)} if keys else {}
    fields = without(record, [*keys, UNKNOWN_KEY])
    reviewed = record.get("_view_id") == "review"
    return [Marked(fields, marks, origin, final=reviewed, partial=_is_binary(record, spans))]
