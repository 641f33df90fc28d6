"""Spans given by character offsets: checking them against their quotes, and resolving overlaps."""

import unicodedata
from collections.abc import Iterator, Sequence
from itertools import accumulate
from typing import NamedTuple

from .records import Annotated

_BOM = "\ufeff"


class Mark(NamedTuple):
    start: int
    end: int
    label: str
    quote: str | None
    origin: str


def _readings(text: str) -> Iterator[str]:
    """The text as given, then as the annotation tool may have counted it."""
    yield text
    bare = text.removeprefix(_BOM)
    unix = bare.replace("\r\n", "\n").replace("\r", "\n")
    for lines in (bare, unix, unix.replace("\n", "\r\n")):
        for body in dict.fromkeys(
            [lines, *(unicodedata.normalize(f, lines) for f in ("NFC", "NFD"))]
        ):
            yield body
            yield _BOM + body


def _from_utf16(text: str, marks: Sequence[Mark]) -> list[Mark]:
    """Tools that run in a browser count an emoji as two."""
    units = accumulate((1 + (char > "\uffff") for char in text), initial=0)
    place = {unit: char for char, unit in enumerate(units)}
    return [m._replace(start=place.get(m.start, -1), end=place.get(m.end, -1)) for m in marks]


def _words(text: str) -> list[str]:
    return unicodedata.normalize("NFC", text.replace(_BOM, "")).split()


def _inside_word(text: str, place: int) -> bool:
    around = text[place - 1 : place + 1] if 0 < place < len(text) else "  "
    return all(char.isalnum() or unicodedata.combining(char) for char in around)


def _fits(text: str, mark: Mark, whole_words: bool = False) -> bool:
    if not 0 <= mark.start < mark.end <= len(text):
        return False
    marked = text[mark.start : mark.end]
    if mark.quote is not None:
        return _words(marked) == _words(mark.quote)
    return not whole_words or not (
        marked != marked.strip() or _inside_word(text, mark.start) or _inside_word(text, mark.end)
    )


def _candidates(text: str, marks: Sequence[Mark]) -> Iterator[tuple[str, Sequence[Mark], bool]]:
    """Spans without quotes must cover whole words for another reading to be believed."""
    for reading in _readings(text):
        yield reading, marks, True
        if max(reading, default="") > "\uffff":
            yield reading, _from_utf16(reading, marks), True
    yield text, marks, False


def place_marks(text: str, marks: Sequence[Mark], origin: str) -> Annotated:
    """Find the reading of the text under which every span matches its quote."""
    for reading, placed, whole_words in _candidates(text, marks):
        if all(_fits(reading, mark, whole_words) for mark in placed):
            shift = int(reading.startswith(_BOM))
            spans = [(max(mark.start - shift, 0), mark.end - shift, mark.label) for mark in placed]
            return Annotated(reading[shift:], spans, origin)
    closest = max(_readings(text), key=lambda reading: sum(_fits(reading, m) for m in marks))
    mark = next((mark for mark in marks if not _fits(closest, mark)), None)
    mark = mark or next(mark for mark in marks if not _fits(text, mark))
    if mark.quote is None or mark.end > len(closest):
        problem = f"do not mark a span in a text of {len(text):,} characters"
    else:
        problem = f"give {closest[mark.start : mark.end][:60]!r}, not {mark.quote[:60]!r}"
    raise ValueError(f"{mark.origin}: the offsets {mark.start} to {mark.end} {problem}.")


def without_overlaps(document: Annotated) -> tuple[list[tuple[int, int, str]], int]:
    """Trim whitespace, and of two overlapping spans keep the longer, or else the earlier.

    Also returns how many were dropped. Exact duplicates count as one span.
    """
    trimmed: dict[tuple[int, int, str], None] = {}
    for start, end, label in document.spans:
        quote = document.text[start:end]
        if quote.strip():
            trimmed[end - len(quote.lstrip()), start + len(quote.rstrip()), label] = None
    taken = bytearray(len(document.text))
    kept = []
    for start, end, label in sorted(trimmed, key=lambda span: (span[0] - span[1], span[0])):
        if taken.find(1, start, end) < 0:
            taken[start:end] = b"\1" * (end - start)
            kept.append((start, end, label))
    return sorted(kept), len(trimmed) - len(kept)
