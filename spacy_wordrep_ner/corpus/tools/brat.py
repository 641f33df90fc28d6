"""brat stand-off: NAME.ann beside NAME.txt."""

import re
from collections.abc import Iterable
from itertools import islice
from pathlib import Path

from ...base.errors import UserError
from ...base.text_files import read_lines, read_text
from ..offsets.standoff import Mark, place_marks
from ..records import Annotated, TextSpan

_ENTITY = re.compile(r"T\S*\s+(\S+) (\d+ \d+(?:;\d+ \d+)*)(?:\s(.*))?", re.DOTALL)
# Relations, events, attributes, normalisations, equivalences and notes.
_OTHER = re.compile(r"([REAMN#]\d*|\*)\s")


def _fragments(line: str, origin: str) -> list[Mark]:
    """Return a mark for each fragment of a span. brat quotes them with one space between."""
    match = _ENTITY.fullmatch(line)
    if not match:
        raise UserError(f"{origin}: expected 'T1<tab>LABEL START END<tab>text', not {line[:60]!r}.")
    quote, marks = match[3], []
    for fragment in match[2].split(";"):
        start, end = map(int, fragment.split())
        part = quote and (quote[: end - start] if ";" in match[2] else quote)
        quote = quote and quote[end - start + 1 :]
        # A blank line inside a span is written as an empty fragment.
        if start != end or ";" not in match[2]:
            marks.append(Mark(start, end, match[1], part or None, origin))
    return marks


def _joined(text: str, fragments: Iterable[TextSpan]) -> list[TextSpan]:
    """Join the fragments that have only whitespace between them."""
    spans: list[TextSpan] = []
    for start, end, label in sorted(fragments):
        if spans and not text[spans[-1][1] : start].strip():
            spans[-1] = (spans[-1][0], max(end, spans[-1][1]), label)
        else:
            spans.append((start, end, label))
    return spans


def read_brat(path: Path, encoding: str | None) -> Annotated:
    text_path = path.with_suffix(".txt")
    if not text_path.exists():
        raise FileNotFoundError(f"{path} has no text beside it: {text_path.name} is missing.")
    entities = [
        _fragments(line.strip(), f"{path}, line {number}")
        for number, line in enumerate(read_lines(path, encoding), 1)
        if line.strip() and not _OTHER.match(line.lstrip())
    ]
    marks = [mark for fragments in entities for mark in fragments]
    document = place_marks(read_text(text_path, encoding), marks, str(path))
    placed = iter(document.spans)
    spans = [s for found in entities for s in _joined(document.text, islice(placed, len(found)))]
    return document._replace(spans=spans)
