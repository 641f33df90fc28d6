"""Records with the model's entities, in the forms that annotation tools import."""

from collections.abc import Callable, Sequence
from typing import Any

import msgspec
from spacy.language import Language

from ..base.json_files import json_lines
from ..base.text_files import storable
from ..corpus.offsets.standoff import utf16_places
from ..corpus.tools.span_records import SPAN_KEYS, UNKNOWN_KEY, span_keys
from .suggesting import Suggestion

# Under these names, a record's own fields would be taken for labels when it comes back.
_RESERVED = {*SPAN_KEYS, UNKNOWN_KEY, "tokens", "answer", "text", "data", "predictions", "meta"}


def _record(found: Suggestion) -> dict[str, Any]:
    """Return the text, and the other fields. Those that cannot stay as they are go under `meta`."""
    others = dict(found.fields)
    moved = _RESERVED | set(span_keys(others))
    meta = others.pop("meta") if isinstance(others.get("meta"), dict) else {}
    meta = meta | {name: value for name, value in others.items() if name in moved}
    kept = {name: value for name, value in others.items() if name not in moved}
    return {"text": storable(found.text)} | kept | ({"meta": meta} if meta else {})


def _prodigy(found: Suggestion, nlp: Language) -> dict[str, Any]:
    """Return a Prodigy task. It has our tokens, since Prodigy refuses a span that cuts its own."""
    doc = nlp.make_doc(storable(found.text))
    tokens = [
        {
            "text": t.text,
            "start": t.idx,
            "end": t.idx + len(t),
            "id": t.i,
            "ws": bool(t.whitespace_),
        }
        for t in doc
    ]
    spans = [
        msgspec.structs.asdict(ent) | {"token_start": span.start, "token_end": span.end - 1}
        for ent in found.entities
        if (span := doc.char_span(ent.start, ent.end))
    ]
    return _record(found) | {"spans": spans, "tokens": tokens}


def _doccano(found: Suggestion, _: Language) -> dict[str, Any]:
    """Return a Doccano record. By default its editor counts an emoji as two characters."""
    unit = {character: unit for unit, character in utf16_places(found.text).items()}
    return _record(found) | {
        "label": [(unit[e.start], unit[e.end], e.label) for e in found.entities]
    }


def _label_studio(found: Suggestion, _: Language) -> dict[str, Any]:
    """Return a task for Label Studio's template for named entities, with `text` and `label`."""
    results = [
        {
            "id": f"e{number}",
            "from_name": "label",
            "to_name": "text",
            "type": "labels",
            "value": {"start": ent.start, "end": ent.end, "text": ent.text, "labels": [ent.label]},
        }
        | ({} if ent.confidence is None else {"score": ent.confidence})
        for number, ent in enumerate(found.entities)
    ]
    prediction = {"model_version": "wordrep-ner", "result": results}
    return {"data": _record(found), "predictions": [prediction]}


_TASKS: dict[str, Callable[[Suggestion, Language], dict[str, Any]]] = {
    "prodigy": _prodigy,
    "doccano": _doccano,
    "label-studio": _label_studio,
}


def tasks_for(tool: str, suggestions: Sequence[Suggestion], nlp: Language) -> bytes:
    """Return the file that the tool imports. `nlp` is the pipeline that found the entities."""
    tasks = [_TASKS[tool](found, nlp) for found in suggestions]
    return json_lines([tasks] if tool == "label-studio" else tasks)
