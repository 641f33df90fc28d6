"""GLiNER's records: a list of tokens, and spans whose end is their last token."""

from typing import Any

from ...base.errors import UserError
from ..offsets.marked import Marked, marks_of, without


def is_record(record: dict[str, Any]) -> bool:
    return "tokenized_text" in record and "ner" in record


def answer(record: dict[str, Any], origin: str) -> Marked:
    """Return the record as text with spaces between its tokens, since its spans may overlap."""
    words, starts = record["tokenized_text"], [0]
    for word in words:
        starts.append(starts[-1] + len(word) + 1)
    marks = []
    for mark in marks_of(record["ner"], origin):
        if not 0 <= mark.start <= mark.end < len(words):
            raise UserError(
                f"{origin}: the tokens {mark.start} to {mark.end} are not among its {len(words)}. "
                "They count from 0, and a span's end is its last token."
            )
        quote = " ".join(words[mark.start : mark.end + 1])
        start = starts[mark.start]
        marks.append(mark._replace(start=start, end=start + len(quote), quote=quote))
    fields = without(record, ["tokenized_text", "ner"]) | {"text": " ".join(words)}
    return Marked(fields, {"ner": marks}, origin)
