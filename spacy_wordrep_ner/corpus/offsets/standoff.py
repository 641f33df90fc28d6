"""Spans given by character offsets: checking them against their quotes, and resolving overlaps."""

import unicodedata
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from itertools import accumulate, product
from typing import NamedTuple

import regex

from ...base.errors import UserError
from ...base.text_files import BOM
from ..records import Annotated, TextSpan
from ..tags import UNKNOWN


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
    unit: str | None = None  # "utf-16" in browsers and Java, "grapheme" in Doccano


_AS_GIVEN = Counting()
_ANY_COUNTING = [
    Counting(bom, newline, form, unit)
    for newline, form, bom, unit in product(
        (None, "\n", "\r\n"), (None, "NFC", "NFD"), (None, False, True), (None, "utf-16")
    )
] + [Counting(bom, unit="grapheme") for bom in (None, False)]
# Without quotes to check against, a BOM or accents that the text lacks would often fit by chance.
_UNQUOTED_COUNTING = [found for found in _ANY_COUNTING if not found.bom and found.form != "NFD"]
# Characters that tools count in different ways.
_DISPUTED = regex.compile(r"[\r\n\ufeff\p{M}\u200c\u200d\u1100-\u11ff\U00010000-\U0010ffff]")
# From Thai on come scripts that put no spaces between words.
_FIRST_UNSPACED = "\u0e00"
_FEWEST_CUT_WORDS = 3


def utf16_places(text: str) -> dict[int, int]:
    """Return the character at each offset that counts an emoji as two."""
    units = accumulate((1 + (char > "\uffff") for char in text), initial=0)
    return {unit: char for char, unit in enumerate(units)}


def _reading(text: str, marks: Sequence[Mark], counting: Counting) -> tuple[str, Sequence[Mark]]:
    """Return the text as the tool saw it, and the marks as offsets into that."""
    if counting.bom is not None:
        text = BOM * counting.bom + text.removeprefix(BOM)
    if counting.newline:
        text = text.replace("\r\n", "\n").replace("\r", "\n").replace("\n", counting.newline)
    if counting.form:
        text = unicodedata.normalize(counting.form, text)  # type: ignore[arg-type]
    if counting.unit == "grapheme":
        at = dict(enumerate(accumulate(map(len, regex.findall(r"\X", text)), initial=0)))
    elif counting.unit == "utf-16" and max(text, default="") > "\uffff":
        at = utf16_places(text)
    else:
        return text, marks
    return text, [m._replace(start=at.get(m.start, -1), end=at.get(m.end, -1)) for m in marks]


def _words(text: str) -> list[str]:
    return unicodedata.normalize("NFC", text.replace(BOM, "")).split()


def _fits(text: str, mark: Mark) -> bool:
    if not 0 <= mark.start < mark.end <= len(text):
        return False
    if mark.quote is None:
        return True
    # Label Studio writes a line break in a quote as a backslash and an n.
    quotes = (mark.quote, mark.quote.replace("\\n", "\n"))
    return _words(text[mark.start : mark.end]) in map(_words, quotes)


def _inside_word(text: str, place: int) -> bool:
    around = text[place - 1 : place + 1] if 0 < place < len(text) else "  "
    return all(char.isalnum() or unicodedata.combining(char) for char in around)


def covers_words(text: str, mark: Mark) -> bool:
    marked = text[mark.start : mark.end]
    cut = _inside_word(text, mark.start) or _inside_word(text, mark.end)
    return _fits(text, mark) and marked == marked.strip() and not cut


def usual_counting(records: Iterable[tuple[str, Sequence[Mark]]]) -> Counting:
    """Return the counting under which most of a file's spans that have no quote cover whole words.

    One record is too little to go by, since a sloppy span may fit another counting by chance.
    """
    votes: Counter[Counting] = Counter()
    for text, marks in records:
        if any(mark.quote is not None for mark in marks):
            continue
        if marks and _DISPUTED.search(text):
            for counting in _UNQUOTED_COUNTING:
                reading, placed = _reading(text, marks, counting)
                votes[counting] += sum(covers_words(reading, mark) for mark in placed)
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
    raise UserError(f"{mark.origin}: the offsets {mark.start} to {mark.end} {problem}.")


def check_word_edges(documents: Iterable[Annotated]) -> None:
    """Refuse offsets that no quote confirms, if most of them cut words apart."""
    n_spans, cut = 0, []
    for document in documents:
        text = document.text
        for start, end, label in document.spans:
            if label != UNKNOWN and text[start:end] < _FIRST_UNSPACED:
                n_spans += 1
                if _inside_word(text, start) or _inside_word(text, end):
                    cut.append((document.origin, text[start:end]))
    if len(cut) >= _FEWEST_CUT_WORDS and len(cut) > n_spans / 2:
        origin, marked = cut[0]
        raise UserError(
            f"{origin}: the offsets give {marked[:60]!r}, and {len(cut):,} of the file's "
            f"{n_spans:,} spans cut a word like this. Offsets must count characters from 0, not "
            "bytes or tokens, and a span's end is the character after its last."
        )


def without_overlaps(document: Annotated) -> tuple[list[TextSpan], list[TextSpan]]:
    """Return the labelled spans that are kept, without whitespace at their ends, and those dropped.

    Of two that overlap the longer is kept, or else the earlier. Exact duplicates count as one.
    """
    trimmed: dict[TextSpan, None] = {}
    for start, end, label in document.spans:
        if label != UNKNOWN and (quote := document.text[start:end]).strip():
            trimmed[end - len(quote.lstrip()), start + len(quote.rstrip()), label] = None
    taken = bytearray(len(document.text))
    kept, dropped = [], []
    for start, end, label in sorted(trimmed, key=lambda span: (span[0] - span[1], span[0])):
        if taken.find(1, start, end) < 0:
            taken[start:end] = b"\1" * (end - start)
            kept.append((start, end, label))
        else:
            dropped.append((start, end, label))
    return sorted(kept), dropped
