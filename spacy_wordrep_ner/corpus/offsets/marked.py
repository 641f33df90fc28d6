"""A record's spans before they are placed in its text, and the shapes that spans come in."""

from collections.abc import Iterable, Mapping
from typing import Any, NamedTuple

from ...base.errors import UserError
from ..tags import UNKNOWN
from .standoff import Mark

TEXT_KEYS = ("text", "doc_text", "full_text", "data", "content")
_START_KEYS = ("start", "start_offset", "startOffset", "start_char", "start_position", "begin")
_END_KEYS = ("end", "end_offset", "endOffset", "end_char", "end_position")
_LABEL_KEYS = ("label", "labels", "type", "tag", "entity", "entity_group", "entity_type")
_QUOTE_KEYS = ("text", "entity_value")


class Marked(NamedTuple):
    """One annotator's answer for one record."""

    fields: Mapping[str, Any]  # the text is among these
    marks: Mapping[str, list[Mark]]  # by the name of the control or question that made them
    origin: str
    final: bool = False
    partial: bool = False


def without(record: Mapping[str, Any], keys: Iterable[str]) -> dict[str, Any]:
    unwanted = set(keys)
    return {key: value for key, value in record.items() if key not in unwanted}


def is_span(value: object) -> bool:
    return isinstance(value, dict) and any(key in value for key in _START_KEYS)


def is_labelled_span(value: Any) -> bool:
    return is_span(value) and ("label" in value or "labels" in value)


def _first(span: dict[str, Any], keys: Iterable[str]) -> Any:
    return next((span[key] for key in keys if key in span), None)


def _parts(span: Any) -> tuple[Any, Any, Any, Any]:
    """Return a span's start, end, labels and quoted text."""
    if isinstance(span, dict):
        # A span that Prodigy's annotator rejected may still be an entity of another kind.
        accepted = span.get("answer", "accept") == "accept"
        labels = _first(span, _LABEL_KEYS) if accepted else None
        return _first(span, _START_KEYS), _first(span, _END_KEYS), labels, _first(span, _QUOTE_KEYS)
    if isinstance(span[0], str) and not span[0].isdigit():
        return span[1], span[2], span[0], None  # Argilla puts the label first
    return span[0], span[1], span[2], None


def _marks(span: Any, origin: str) -> list[Mark]:
    if isinstance(span, dict) and ("hypertextlabels" in span or "paragraphlabels" in span):
        raise UserError(
            f"{origin}: the span {span.get('text')!r:.60} is placed in HTML or in paragraphs. "
            "Only Label Studio's spans on a <Text> can be read."
        )
    try:
        start, end, labels, quote = _parts(span)
        names = labels if isinstance(labels, list) else [labels]
        quote = quote if isinstance(quote, str) else None
        if all(isinstance(name, str | None) for name in names):
            return [
                Mark(int(start), int(end), (name or UNKNOWN).strip(), quote, origin)
                for name in names or [UNKNOWN]
            ]
    except (LookupError, OverflowError, TypeError, ValueError):
        pass
    raise UserError(
        f"{origin}: expected a span with a start, an end and a label's name, not {span!r:.80}."
    )


def marks_of(spans: Iterable[Any], origin: str) -> list[Mark]:
    """Return a mark for each label of each span, and an `UNKNOWN` mark for a span with none."""
    return [mark for span in spans for mark in _marks(span, origin)]
