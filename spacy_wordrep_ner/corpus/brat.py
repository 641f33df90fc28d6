"""brat stand-off: NAME.ann beside NAME.txt."""

import re
from pathlib import Path

from ..base.text import read_lines, read_text
from .records import Annotated
from .standoff import Mark, place_marks

_ENTITY = re.compile(r"T\S*\s+(\S+) (\d+ \d+(?:;\d+ \d+)*)(?:\s(.*))?", re.DOTALL)
# Relations, events, attributes, normalisations, equivalences and notes.
_OTHER = re.compile(r"([REAMN#]\d*|\*)\s")


def _marks(line: str, origin: str) -> list[Mark]:
    """Fragments a line break apart are one span. Those further apart are each a span."""
    match = _ENTITY.fullmatch(line)
    if not match:
        raise ValueError(
            f"{origin}: expected 'T1<tab>LABEL START END<tab>text', not {line[:60]!r}."
        )
    quote, marks = match[3], list[Mark]()
    for fragment in match[2].split(";"):
        start, end = map(int, fragment.split())
        part = quote and (quote[: end - start] if ";" in match[2] else quote)
        quote = quote and quote[end - start + 1 :]
        if marks and 0 <= start - marks[-1].end <= 2 and quote is not None:
            start, part = marks[-1].start, f"{marks.pop().quote} {part}"
        marks.append(Mark(start, end, match[1], part or None, origin))
    return marks


def read_brat(path: Path, encoding: str | None) -> Annotated:
    text_path = path.with_suffix(".txt")
    if not text_path.exists():
        raise FileNotFoundError(f"{path} has no text beside it: {text_path.name} is missing.")
    marks = []
    for number, line in enumerate(read_lines(path, encoding), 1):
        if line.strip() and not _OTHER.match(line.lstrip()):
            marks += _marks(line.strip(), f"{path}, line {number}")
    return place_marks(read_text(text_path, encoding), marks, str(text_path))
