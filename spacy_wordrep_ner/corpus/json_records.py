"""JSON and JSONL with offsets: Prodigy, Doccano, Label Studio, HAREM, spaCy's and our own."""

import json
from collections import Counter
from collections.abc import Iterator
from itertools import chain
from pathlib import Path
from typing import Any, NamedTuple

from ..base.text import Skip, read_lines
from .records import Annotated, Sentence, Tokenised
from .standoff import Mark, place_marks, usual_counting
from .tags import spans_of

_TEXT_KEYS = ("text", "doc_text", "data", "content")
# Only the first that a record has counts, so that our predictions never join the gold labels.
_SPAN_KEYS = ("spans", "entities", "label", "labels", "ner", "ents", "annotations")
_TAG_KEYS = ("ner_tags", "tags", "labels")
# Prodigy and Label Studio leave the spans out of a record that was seen and has none.
_SEEN_KEYS = ("answer", "annotation_id")
SKIPPED = "records that were rejected or have no list of spans were skipped"


class _Marked(NamedTuple):
    text: str
    marks: list[Mark]
    origin: str


def _parse(text: str, path: Path, first_line: int) -> Any:
    try:
        return json.loads(text, strict=False)
    except json.JSONDecodeError as error:
        line = first_line + text.rstrip().count("\n", 0, error.pos)
        raise ValueError(f"{path}, line {line}: not valid JSON ({error.msg}).") from None


def read_json(
    path: Path, encoding: str | None, skip: Skip | None = None
) -> Iterator[tuple[str, Any]]:
    """Each record with its place: from one a line, or from a file that is one list or object."""
    lines = enumerate(read_lines(path, encoding, skip), 1)
    number, first = next(((n, line) for n, line in lines if line.strip()), (0, ""))
    start = first.strip()
    a_pair = start.startswith('["')
    if start and ((start[0] == "[" and not a_pair) or (start[0] == "{" and start[-1] in "{[,")):
        whole = _parse(first + "".join(line for _, line in lines), path, number)
        for count, record in enumerate(whole if isinstance(whole, list) else [whole], 1):
            yield f"{path}, record {count}", record
    else:
        for number, line in chain([(number, first)], lines):  # noqa: B020
            if line.strip():
                try:
                    yield f"{path}, line {number}", _parse(line, path, number)
                except ValueError as error:
                    if skip is None:
                        raise
                    skip(error)


def _mark(span: Any, origin: str) -> Mark:
    try:
        if isinstance(span, dict):
            start = span["start"] if "start" in span else span["start_offset"]
            end = span["end"] if "end" in span else span["end_offset"]
            label = span["label"] if "label" in span else span["labels"][0]
            quote = span.get("text")
        else:
            (start, end, label), quote = span, None
        if isinstance(label, str) and label.strip() and isinstance(quote, str | None):
            return Mark(int(start), int(end), label.strip(), quote, origin)
    except (LookupError, OverflowError, TypeError, ValueError):
        pass
    raise ValueError(
        f"{origin}: expected a span with a start, an end and a label, not {span!r:.80}."
    )


def _from_label_studio(task: dict[str, Any]) -> dict[str, Any]:
    """Takes the last annotation that was not cancelled."""
    done = [found for found in task["annotations"] if not found.get("was_cancelled")]
    results = done[-1]["result"] if done else []
    texts = [value for value in task["data"].values() if isinstance(value, str)]
    return {
        "text": task["data"].get("text", max(texts, key=len, default=None)),
        "spans": [found["value"] for found in results if "labels" in found.get("value", ())],
        "answer": "accept" if done else "ignore",
    }


def _tags(record: dict[str, Any]) -> Any:
    return next(filter(None, map(record.get, _TAG_KEYS)), [])


def _has_prefixes(tags: Any) -> bool:
    """Beside an empty list of spans, only these are surely entity tags."""
    return isinstance(tags, list) and any(str(tag).startswith(("B-", "I-", "U-")) for tag in tags)


def _from_tokens(record: dict[str, Any], origin: str) -> Tokenised:
    words, tags = record["tokens"], _tags(record)
    if not (
        isinstance(words, list)
        and isinstance(tags, list)
        and len(words) == len(tags)
        and all(value and isinstance(value, str) for value in words + tags)
        and not any(tag.isdigit() for tag in tags)
    ):
        raise ValueError(f"{origin}: `tokens` needs `ner_tags` beside it, a tag name for each.")
    return Tokenised([Sentence(words, spans_of(tags))])


def _as_fields(record: Any, origin: str) -> dict[str, Any]:
    try:
        if isinstance(record, list):
            text, annotations = record
            return {"text": text, "answer": "accept", **annotations}
        if isinstance(record.get("data"), dict) and "annotations" in record:
            return _from_label_studio(record)
        return record
    except (AttributeError, LookupError, TypeError, ValueError):
        raise ValueError(f"{origin}: expected a text and its spans, not {record!r:.60}.") from None


def _unplaced(
    path: Path, encoding: str | None, notes: Counter[str]
) -> Iterator[Tokenised | _Marked]:
    for origin, raw in read_json(path, encoding):
        record = _as_fields(raw, origin)
        text = next((record[key] for key in _TEXT_KEYS if isinstance(record.get(key), str)), None)
        lists = [record[key] for key in _SPAN_KEYS if isinstance(record.get(key), list)]
        # A list of strings holds tags, or the labels of the whole text.
        span_lists = [found for found in lists if not any(isinstance(span, str) for span in found)]
        spans = span_lists[0] if span_lists else []
        tags = _tags(record)
        tagged = not spans and _has_prefixes(tags) if span_lists else bool(tags)
        if record.get("answer", "accept") != "accept":
            notes[SKIPPED] += 1
        elif "tokens" in record and (text is None or tagged):
            yield _from_tokens(record, origin)
        elif text is None:
            raise ValueError(f"{origin}: no `text` field among {', '.join(record)}.")
        elif span_lists or any(key in record for key in _SEEN_KEYS):
            yield _Marked(text, [_mark(span, origin) for span in spans], origin)
        else:
            notes[SKIPPED] += 1


def read_json_documents(
    path: Path, encoding: str | None, notes: Counter[str]
) -> Iterator[Annotated | Tokenised]:
    records = list(_unplaced(path, encoding, notes))
    usual = usual_counting(found[:2] for found in records if isinstance(found, _Marked))
    return (place_marks(*r, usual) if isinstance(r, _Marked) else r for r in records)
