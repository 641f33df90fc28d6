"""Argilla's records. Predictions and suggestions are a model's, so they are not read."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import count, repeat
from typing import Any

from ..offsets.marked import Marked, is_span, marks_of, without
from ..offsets.standoff import Mark
from ..tags import UNKNOWN

# The marks for each question.
Answer = dict[str, list[Mark]]

_FLAT_RESPONSES = ".responses"
_UNFINISHED = ("discarded", "draft")


def is_version_1(record: dict[str, Any]) -> bool:
    return "annotation" in record and ("prediction" in record or "status" in record)


def version_1_answers(record: dict[str, Any], origin: str) -> list[Marked]:
    spans = record["annotation"]
    if spans in (None, "") or str(record.get("status")).lower() in _UNFINISHED:
        return []
    marks = marks_of(spans["entities"] if isinstance(spans, dict) else spans, origin)
    return [Marked(without(record, ["annotation"]), {"annotation": marks}, origin)]


def has_responses(record: dict[str, Any]) -> bool:
    nested = isinstance(record.get("fields"), dict) and "responses" in record
    return nested or any(key.endswith(_FLAT_RESPONSES) for key in record)


def _responses(record: dict[str, Any]) -> Iterator[tuple[str, Any, Any, Any]]:
    """Yield each question, value, user and status, however the export lays them out."""
    nested = record.get("responses") or {}
    if isinstance(nested, list):  # a feedback dataset of version 1
        for found in nested:
            for question, answer in (found.get("values") or {}).items():
                yield question, answer["value"], found.get("user_id"), found.get("status")
    else:
        for question, answers in nested.items():
            for number, found in enumerate(answers):
                yield question, found["value"], found.get("user_id", number), found.get("status")
    for key, values in record.items():
        if key.endswith(_FLAT_RESPONSES) and values:
            users = record.get(f"{key}.users") or count()
            statuses = record.get(f"{key}.status") or repeat(None)
            yield from zip(repeat(key), values, users, statuses, strict=False)


def _agreed(answers: Sequence[Answer]) -> Answer:
    """Return the spans that all the answers have, and the others without their labels."""
    agreed: Answer = {}
    for question in {question for answer in answers for question in answer}:
        given = [answer.get(question, []) for answer in answers]
        shared = set(given[0]).intersection(*given)
        every = dict.fromkeys(mark for marks in given for mark in marks)
        agreed[question] = [m if m in shared else m._replace(label=UNKNOWN) for m in every]
    return agreed


def response_answers(record: dict[str, Any], origin: str) -> list[Marked]:
    """Return each user's submitted answer.

    The nested export does not say which answers were submitted, but only that enough were to
    complete the record. Its answers then count as one.
    """
    submitted: dict[Any, Answer] = defaultdict(dict)
    unsure: dict[Any, Answer] = defaultdict(dict)
    for question, value, user, status in _responses(record):
        if isinstance(value, list) and all(map(is_span, value)) and status not in _UNFINISHED:
            (submitted if status else unsure)[user][question] = marks_of(value, origin)
    answers = list(submitted.values())
    if unsure and record.get("status") != "pending":
        answers.append(_agreed(list(unsure.values())))
    answer_keys = [key for key in record if _FLAT_RESPONSES in key]
    fields = without(record, ["fields", "responses", *answer_keys]) | (record.get("fields") or {})
    return [Marked(fields, marks, origin) for marks in answers]
