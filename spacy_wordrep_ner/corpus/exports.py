"""A file of records as documents: telling each record's tool, and placing its spans."""

from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import Any

from ..base.errors import UserError
from .notes import Notes, NotLabelledError
from .offsets.marked import TEXT_KEYS, Marked, without
from .offsets.standoff import check_word_edges, place_marks, usual_counting
from .offsets.text_fields import TextFields, text_candidates
from .records import Annotated, Tokenised
from .tags import UNKNOWN
from .tools import argilla, gliner, label_studio
from .tools.hugging_face import has_tokens, names_beside, token_document
from .tools.span_records import span_answers

SKIPPED = "records that were rejected or have no list of spans were skipped"
NO_LABEL = "spans that have no label, or were rejected, are left out of training"
_EMPTY = "spans that cover no text were dropped"


def _unwrapped(records: Iterable[tuple[str, Any]]) -> Iterator[tuple[str, Any]]:
    """Yield the records, taking them out of the one object that ner-annotator writes."""
    for origin, record in records:
        if (
            isinstance(record, dict)
            and "classes" in record
            and isinstance(record.get("annotations"), list)
        ):
            for number, inner in enumerate(record["annotations"], 1):
                yield f"{origin}, text {number}", inner
        else:
            yield origin, record


def _answers(record: Any, origin: str) -> list[Marked] | None:
    """Return an answer for each annotator, or None if the record's tokens are labelled."""
    if record is None:
        return []
    if isinstance(record, list):
        text, annotations = record
        return span_answers({"text": text, "entities": [], **annotations}, origin)
    if label_studio.is_task(record):
        return label_studio.task_answers(record, origin)
    if argilla.is_version_1(record):
        return argilla.version_1_answers(record, origin)
    if argilla.has_responses(record):
        return argilla.response_answers(record, origin)
    if label_studio.is_flat_task(record):
        return [label_studio.flat_answer(record, origin)]
    if gliner.is_record(record):
        return [gliner.answer(record, origin)]
    if has_tokens(record):
        return None
    return span_answers(record, origin)


def _checked_answers(record: Any, origin: str, error: type[ValueError]) -> list[Marked] | None:
    try:
        if isinstance(record, list) and len(record) != 2:
            raise TypeError
        answers = _answers(record, origin)
    except (AttributeError, LookupError, TypeError):
        raise error(f"{origin}: expected a text and its spans, not {record!r:.60}.") from None
    for answer in answers or ():
        if not text_candidates(answer):
            raise UserError(f"{origin}: no `text` field among {', '.join(answer.fields)}.")
    return answers


def _note_unlabelled(document: Annotated, notes: Notes) -> None:
    # Label Studio repeats a span without its label for each remark on it.
    labelled = {(start, end) for start, end, label in document.spans if label != UNKNOWN}
    for start, end in dict.fromkeys(span[:2] for span in document.spans):
        if (start, end) not in labelled:
            notes.add(NO_LABEL, document.origin, document.text[start:end])


def _placed(found: Sequence[Marked | Tokenised], notes: Notes) -> list[Annotated | Tokenised]:
    text_fields = TextFields([answer for answer in found if isinstance(answer, Marked)])
    texts = [text_fields.of(a) if isinstance(a, Marked) else [] for a in found]
    usual = usual_counting(
        (answer.fields[key], marks)
        for answer, labelled in zip(found, texts, strict=True)
        for key, marks in labelled
    )
    documents: list[Annotated | Tokenised] = []
    unquoted = []
    for answer, labelled in zip(found, texts, strict=True):
        if isinstance(answer, Tokenised):
            documents.append(answer)
            continue
        for key, marks in labelled:
            for mark in marks:
                if mark.start == mark.end:
                    notes.add(_EMPTY, f"{mark.label} at {mark.start} in {answer.origin}")
            marks = [mark for mark in marks if mark.start != mark.end]
            document = place_marks(answer.fields[key], marks, answer.origin, usual)._replace(
                fields=without(answer.fields, [key]), final=answer.final, partial=answer.partial
            )
            _note_unlabelled(document, notes)
            documents.append(document)
            if all(mark.quote is None for mark in marks):
                unquoted.append(document)
    check_word_edges(unquoted)
    return documents


def read_export(
    path: Path, records: Iterable[tuple[str, Any]], tag_names: Sequence[str] | None, notes: Notes
) -> list[Annotated | Tokenised]:
    """Return the documents of the file at `path`. Each of its `records` comes after its place."""
    saved_names = names_beside(path)
    found: list[Marked | Tokenised] = []
    skipped: list[str] = []
    first_keys: list[str] = []
    for origin, record in _unwrapped(records):
        answers = _checked_answers(record, origin, ValueError if found else NotLabelledError)
        if answers is None:
            found.append(token_document(record, origin, tag_names, saved_names))
        elif answers:
            found += answers
        else:
            skipped.append(origin)
            first_keys = first_keys or (list(record) if isinstance(record, dict) else [])
    if not found and first_keys:
        lacking = "spans that were accepted" if set(first_keys) & {*TEXT_KEYS} else "`text` field"
        raise NotLabelledError(
            f"{skipped[0]}: no {lacking} among {', '.join(first_keys)}, and no other record is "
            "labelled either. Predictions and suggestions are not read."
        )
    for origin in skipped:
        notes.add(SKIPPED, origin)
    return _placed(found, notes)
