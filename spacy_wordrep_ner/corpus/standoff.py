"""Spans given by character offsets: checking them against their quotes, and resolving overlaps."""

import unicodedata
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from itertools import accumulate, product
from typing import NamedTuple

from ..base.text import BOM
from .records import Annotated


class Mark(NamedTuple):
    start: int
    end: int
    label: str
    quote: str | None
    origin: str


class Counting(NamedTuple):
    """How an annotation tool counted characters. The defaults take the text as it is."""

    bom: bool | None = None
    newline: str | None = None
    form: str | None = None
    emoji_as_two: bool = False  # as tools that run in a browser do


_AS_GIVEN = Counting()
_ANY_COUNTING = [
    Counting(bom, newline, form, as_two)
    for newline, form, bom, as_two in product(
        (None, "\n", "\r\n"), (None, "NFC", "NFD"), (None, False, True), (False, True)
    )
]
# Without quotes to check against, a BOM or accents that the text lacks would often fit by chance.
_UNQUOTED_COUNTING = [found for found in _ANY_COUNTING if not found.bom and found.form != "NFD"]


def _reading(text: str, marks: Sequence[Mark], counting: Counting) -> tuple[str, Sequence[Mark]]:
    """The text as the tool saw it, and the marks as offsets into that."""
    if counting.bom is not None:
        text = BOM * counting.bom + text.removeprefix(BOM)
    if counting.newline:
        text = text.replace("\r\n", "\n").replace("\r", "\n").replace("\n", counting.newline)
    if counting.form:
        text = unicodedata.normalize(counting.form, text)  # type: ignore[arg-type]
    if counting.emoji_as_two and max(text, default="") > "\uffff":
        units = accumulate((1 + (char > "\uffff") for char in text), initial=0)
        at = {unit: char for char, unit in enumerate(units)}
        marks = [m._replace(start=at.get(m.start, -1), end=at.get(m.end, -1)) for m in marks]
    return text, marks


def _words(text: str) -> list[str]:
    return unicodedata.normalize("NFC", text.replace(BOM, "")).split()


def _fits(text: str, mark: Mark) -> bool:
    if not 0 <= mark.start < mark.end <= len(text):
        return False
    return mark.quote is None or _words(text[mark.start : mark.end]) == _words(mark.quote)


def _inside_word(text: str, place: int) -> bool:
    around = text[place - 1 : place + 1] if 0 < place < len(text) else "  "
    return all(char.isalnum() or unicodedata.combining(char) for char in around)


def _covers_words(text: str, mark: Mark) -> bool:
    marked = text[mark.start : mark.end]
    cut = _inside_word(text, mark.start) or _inside_word(text, mark.end)
    return _fits(text, mark) and marked == marked.strip() and not cut


def usual_counting(records: Iterable[tuple[str, Sequence[Mark]]]) -> Counting:
    """How a file counts its spans that have no quote: so that most of them cover whole words.

    One record is too little to go by, since a sloppy span may fit another counting by chance.
    """
    votes: Counter[Counting] = Counter()
    for text, marks in records:
        if any(mark.quote is not None for mark in marks):
            continue
        if "\r" in text or _reading(text, marks, _UNQUOTED_COUNTING[-1]) != (text, marks):
            for counting in _UNQUOTED_COUNTING:
                reading, placed = _reading(text, marks, counting)
                votes[counting] += sum(_covers_words(reading, mark) for mark in placed)
    return max(_UNQUOTED_COUNTING, key=votes.__getitem__)


def place_marks(
    text: str, marks: Sequence[Mark], origin: str, usual: Counting = _AS_GIVEN
) -> Annotated:
    """Find the reading of the text under which every span matches its quote."""
    quoted = any(mark.quote is not None for mark in marks)

    def readings() -> Iterator[tuple[str, Sequence[Mark]]]:
        return (_reading(text, marks, found) for found in (_ANY_COUNTING if quoted else [usual]))

    for reading, placed in readings():
        if all(_fits(reading, mark) for mark in placed):
            shift = int(reading.startswith(BOM))
            spans = [(max(mark.start - shift, 0), mark.end - shift, mark.label) for mark in placed]
            return Annotated(reading[shift:], spans, origin)
    closest, placed = max(readings(), key=lambda found: sum(_fits(found[0], m) for m in found[1]))
    mark = next(m for m, moved in zip(marks, placed, strict=True) if not _fits(closest, moved))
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
