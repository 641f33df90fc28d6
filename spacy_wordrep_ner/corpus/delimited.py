"""The rows of a CSV or TSV file."""

import csv
from collections import Counter
from collections.abc import Iterator, Sequence
from pathlib import Path

from ..base.errors import UserError

DELIMITERS = "\t;,|"
_SAMPLE_LINES = 200
_LONGEST_CELL = 2**31 - 1


def delimiter_of(lines: Sequence[str]) -> str | None:
    """The one that cuts most of the first rows into the same number of cells."""
    csv.field_size_limit(_LONGEST_CELL)
    sample = [line for line in lines[:_SAMPLE_LINES] if line.strip()]

    def evenness(delimiter: str) -> float:
        widths = Counter(map(len, csv.reader(sample, delimiter=delimiter)))
        return max((n / widths.total() for width, n in widths.items() if width > 1), default=0)

    best = max(DELIMITERS, key=evenness)
    return best if evenness(best) >= 0.5 else None


def delimited_rows(
    path: Path, lines: Sequence[str], delimiter: str
) -> Iterator[tuple[int, list[str]]]:
    """Each row with the number of its first line."""
    csv.field_size_limit(_LONGEST_CELL)
    rows, line = csv.reader(lines, delimiter=delimiter, strict=True), 1
    try:
        for row in rows:
            yield line, row
            line = rows.line_num + 1
    except csv.Error as error:
        raise UserError(
            f"{path}, line {line}: {error}. Put cells that hold {delimiter!r} or quotes in quotes, "
            "and double the quotes inside."
        ) from None
