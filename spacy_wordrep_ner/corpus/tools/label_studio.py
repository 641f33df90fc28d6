"""Label Studio's tasks, from its JSON export or flattened as in JSON-MIN and CSV."""

from collections import defaultdict
from typing import Any

from ..offsets.marked import Marked, is_span, marks_of, without
from ..offsets.standoff import Mark

# `completions` is the name before version 1.0.
_ANSWER_KEYS = ("annotations", "completions")
_NOT_GOLD_KEYS = ("predictions", "drafts")
BOOKKEEPING_KEYS = ("id", "annotator", "annotation_id", "created_at", "updated_at", "lead_time")


def is_task(record: dict[str, Any]) -> bool:
    keys = (*_ANSWER_KEYS, *_NOT_GOLD_KEYS)
    return isinstance(record.get("data"), dict) and any(key in record for key in keys)


def task_answers(task: dict[str, Any], origin: str) -> list[Marked]:
    fields = without(task, ("data", *_ANSWER_KEYS, *_NOT_GOLD_KEYS))
    fields |= {f"data.{key}" if key in fields else key: v for key, v in task["data"].items()}
    answers = []
    for answer in task.get("annotations") or task.get("completions") or ():
        if answer.get("was_cancelled") or answer.get("skipped"):
            continue
        marks: dict[str, list[Mark]] = defaultdict(list)
        for result in answer["result"] or ():
            if is_span(result.get("value")):
                marks[result.get("to_name", "text")] += marks_of([result["value"]], origin)
        final = answer.get("ground_truth") or answer.get("honeypot")
        answers.append(Marked(fields, marks, origin, final=bool(final)))
    return answers


def _is_control(value: Any) -> bool:
    return isinstance(value, list) and any(is_span(span) and _has_labels(span) for span in value)


def _has_labels(span: dict[str, Any]) -> bool:
    return any(key.endswith(("labels", "taxonomy")) for key in span)


def is_flat_task(record: dict[str, Any]) -> bool:
    return any(map(_is_control, record.values()))


def flat_answer(record: dict[str, Any], origin: str) -> Marked:
    """Return a flat task's answer. Each control's spans are in a field that the user named."""
    marks = {key: marks_of(value, origin) for key, value in record.items() if _is_control(value)}
    return Marked(without(record, marks), marks, origin)
