"""Records with the model's entities, in the forms that annotation tools import."""

from collections.abc import Callable, Sequence
from itertools import accumulate
from typing import Any

import regex

from ..corpus.span_records import SPAN_KEYS, UNKNOWN_KEY, span_keys
from .fields import json_lines
from .pieces import storable
from .suggesting import Suggestion

# Under these names, a record's own fields would be taken for labels when it comes back.
_RESERVED = {*SPAN_KEYS, UNKNOWN_KEY, "tokens", "answer", "text", "data", "predictions", "meta"}


def _record(found: Suggestion) -> dict[str, Any]:
    """The text, and the other fields. Those that cannot stay as they are go under `meta`."""
    others = {name: value for name, value in found.fields.items() if value != found.text}
    moved = _RESERVED | set(span_keys(others))
    meta = others.pop("meta") if isinstance(others.get("meta"), dict) else {}
    meta = meta | {name: value for name, value in others.items() if name in moved}
    kept = {name: value for name, value in others.items() if name not in moved}
    return {"text": storable(found.text)} | kept | ({"meta": meta} if meta else {})


def _prodigy(found: Suggestion) -> dict[str, Any]:
    return _record(found) | {"spans": found.entities}


def _doccano(found: Suggestion) -> dict[str, Any]:
    """Its editor counts what looks like one character as one."""
    ends = accumulate(map(len, regex.findall(r"\X", found.text)), initial=0)
    place = {character: number for number, character in enumerate(ends)}
    whole = (ent for ent in found.entities if ent.start in place and ent.end in place)
    return _record(found) | {"label": [(place[e.start], place[e.end], e.label) for e in whole]}


def _label_studio(found: Suggestion) -> dict[str, Any]:
    """For its template for named entities, which calls the text `text` and the labels `label`."""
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


_TASKS: dict[str, Callable[[Suggestion], dict[str, Any]]] = {
    "prodigy": _prodigy,
    "doccano": _doccano,
    "label-studio": _label_studio,
}


def tasks_for(tool: str, suggestions: Sequence[Suggestion]) -> bytes:
    tasks = list(map(_TASKS[tool], suggestions))
    return json_lines([tasks] if tool == "label-studio" else tasks)
