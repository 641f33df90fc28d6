"""Reading CSV and TSV files: their delimiter, their header, and their rows."""

import csv
from collections import Counter, deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import islice
from pathlib import Path

from .errors import UserError
from .text_files import Skip, name_of, refuse

TAB = "\t"
_DELIMITERS = "\t;,|"
_SAMPLE_LINES, _MOST_TITLE_LINES = 200, 20
_LONGEST_CELL = 2**31 - 1

Cells = list[str]


def _cells(line: str, delimiter: str) -> Cells:
    return [cell.strip() for cell in next(csv.reader([line], delimiter=delimiter), [])]


def _evenness(lines: Sequence[str], delimiter: str) -> float:
    """Return the largest share of the rows that the delimiter cuts into equally many cells."""
    widths = Counter(map(len, csv.reader(filter(str.strip, lines), delimiter=delimiter)))
    return max((n / widths.total() for width, n in widths.items() if width > 1), default=0)


def _are_titles(rows: Sequence[Cells], width: int) -> bool:
    """Return whether the rows above a header of this width could not be rows of a table."""
    n_filled = [sum(map(bool, row)) for row in rows]
    is_set_apart = not n_filled[-1] and all(len(row) != width for row in rows[:-1])
    # A title stands in the first column. Above pandas' index, that cell is blank.
    are_short = all(2 * n <= width and row[0] for n, row in zip(n_filled, rows, strict=True) if n)
    return is_set_apart or are_short or (width == 1 and not n_filled[-1])


class _RowLines:
    """Feeds a CSV reader, and keeps the lines of the current row so they can be read again."""

    def __init__(self, first: Sequence[str], rest: Iterator[str], row_start: int) -> None:
        self._waiting, self._rest = deque(first), rest
        self._row: list[str] = []
        self.row_start = row_start

    def __iter__(self) -> "_RowLines":
        return self

    def __next__(self) -> str:
        self._row.append(self._waiting.popleft() if self._waiting else next(self._rest))
        return self._row[-1]

    @property
    def row_text(self) -> str:
        return "".join(self._row)

    def end_row(self) -> None:
        self.row_start += len(self._row)
        self._row.clear()

    def put_back_later_lines(self) -> None:
        self._waiting.extendleft(reversed(self._row[1:]))
        del self._row[1:]


class Delimited:
    """A CSV or TSV file. Its header is the first row that `is_header` accepts, under titles.

    `header` is empty if there is no such row. `delimiter` is None if there is but one column.
    """

    def __init__(
        self, path: Path, lines: Iterable[str], is_header: Callable[[Cells], bool]
    ) -> None:
        csv.field_size_limit(_LONGEST_CELL)
        self.path, self._rest = path, iter(lines)
        self._head = head = list(islice(self._rest, _SAMPLE_LINES))
        self._written_head = head.copy()
        if head and head[0].startswith("sep="):  # a hint for Excel
            head[0] = "\n"
        evenness = {delimiter: _evenness(head, delimiter) for delimiter in _DELIMITERS}
        ranked = sorted(_DELIMITERS, key=lambda delimiter: -evenness[delimiter])
        self.delimiter = ranked[0] if evenness[ranked[0]] >= 0.5 else None
        self.header: Cells = []
        self.header_line = 0
        for number, line in enumerate(head[:_MOST_TITLE_LINES]):
            is_first = not any(map(str.strip, head[:number]))
            # Further down, another delimiter would only find a header inside some cell.
            for delimiter in ranked if is_first else ranked[:1]:
                cells, above = (
                    _cells(line, delimiter),
                    [_cells(own, delimiter) for own in head[:number]],
                )
                may_be_header = len(cells) > 1 or not self.delimiter
                if is_header(cells) and (
                    is_first or (may_be_header and _are_titles(above, len(cells)))
                ):
                    self.header, self.header_line = cells, number + 1
                    self.delimiter = delimiter if len(cells) > 1 else None
                    return

    @property
    def first_line(self) -> str:
        return next((line.strip() for line in self._head if line.strip()), "")

    @property
    def lines_above_rows(self) -> list[str]:
        """Any titles, and the header."""
        return self._written_head[: self.header_line]

    def _holds_a_row(self, cell: str) -> bool:
        """Return whether a cell seems to have taken in later rows, after a stray opening quote."""
        later = cell.split("\n")[1:]
        return any(line.lstrip().count(TAB) == len(self.header) - 1 > 0 for line in later)

    def rows(
        self, quoted: bool | None = None, skip: Skip | None = None, advice: str = ""
    ) -> Iterator[tuple[int, Cells]]:
        """Yield each row under the header that is not blank, with the number of its first line.

        quoted: Whether quotes enclose cells. With None they do, unless that is in doubt.
        skip: Is given the error of each bad row. By default it is raised.
        advice: What else such an error should tell the user.
        """
        found = self.written_rows(quoted, skip, advice)
        return ((line, row) for line, row, _ in found if any(map(str.strip, row)))

    def written_rows(
        self, quoted: bool | None = None, skip: Skip | None = None, advice: str = ""
    ) -> Iterator[tuple[int, Cells, str]]:
        """Yield what `rows` does and the blank rows too, each also as it stands in the file."""
        body = _RowLines(self._head[self.header_line :], self._rest, self.header_line + 1)
        delimiter, width = self.delimiter or TAB, len(self.header)
        quoting = csv.QUOTE_NONE if quoted is False else csv.QUOTE_MINIMAL
        reader = csv.reader(body, delimiter=delimiter, quoting=quoting, strict=True)  # type: ignore[arg-type]
        while True:
            body.end_row()
            try:
                if (row := next(reader, None)) is None:
                    return
                if quoted is None and delimiter == TAB and any(map(self._holds_a_row, row)):
                    raise csv.Error("a quote that opens here takes in what look like more rows")
            except csv.Error as error:
                body.put_back_later_lines()  # a stray quote takes in the good rows after it
                problem = str(error)
            else:
                if not (width and any(map(str.strip, row[width:]))):
                    yield body.row_start, row, body.row_text
                    continue
                problem = f"{len(row)} cells under {width} names"
            (skip or refuse)(
                UserError(
                    f"{name_of(self.path)}, line {body.row_start}: {problem}. Put cells that hold "
                    f"{delimiter!r} or quotes in quotes, and double the quotes inside.{advice}"
                )
            )
