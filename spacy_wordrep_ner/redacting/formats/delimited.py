"""CSV and TSV. A cell that is not changed keeps its very characters."""

import csv
import re
from collections.abc import Collection, Iterator
from itertools import chain, repeat
from typing import Any, NamedTuple

from ...base.delimited import TAB, Cells, Delimited
from ...base.text_files import read_lines
from ...bulk.inputs import QUOTED, QUOTING_ADVICE
from ...text.readable import Content
from ..headings import read_heading
from ..parts import UNQUOTED, Changes, Part, Unit, edited
from .base import Format, in_groups

_QUOTE = '"'
# No other delimiter that a spreadsheet guesses may cut a formula out of a cell that we change.
_NEEDS_QUOTES = re.compile(r"""^['"]|[,;|\t\r\n]""")
_LIKE_DATA = re.compile(r"@|(\d\D*){5}|\d \w")


class Rows(NamedTuple):
    rows: list[tuple[Cells, str]]  # each one's cells, and its text in the file
    fields: list[str]
    delimiter: str
    has_quotes: bool
    keep: Collection[str] = ()
    content: Content = Content.PROSE

    def _quoted(self, cells: Cells, text: str) -> list[bool]:
        """Return which cells of a row stand in quotes."""
        if not (self.has_quotes and _QUOTE in text):
            return [False] * len(cells)
        found, at = [], 0
        for cell in cells:
            found.append(text.startswith(_QUOTE, at))
            at += len(cell) + (cell.count(_QUOTE) + 2) * found[-1] + 1
        return found

    def units(self) -> list[Unit]:
        return [
            [
                Part(
                    "" if field in self.keep else cell,
                    field,
                    self.content,
                    "" if quoted else UNQUOTED,
                )
                for cell, quoted, field in zip(
                    cells, self._quoted(cells, text), chain(self.fields, repeat("")), strict=False
                )
            ]
            for cells, text in self.rows
        ]

    def _row(self, cells: Cells, text: str, changes: Changes) -> str:
        written = []
        for number, is_quoted in enumerate(self._quoted(cells, text)):
            new = edited(cells[number], edits := changes.get(number, []))
            if edits and edits[0].form == UNQUOTED and self.delimiter not in new:
                is_quoted = False
            elif edits and self.has_quotes:
                is_quoted |= bool(_NEEDS_QUOTES.search(new))
            written.append(_QUOTE + new.replace(_QUOTE, 2 * _QUOTE) + _QUOTE if is_quoted else new)
        return self.delimiter.join(written) + text[len(text.rstrip("\r\n")) :]

    def changed(self, changes: list[Changes]) -> str:
        pairs = zip(self.rows, changes, strict=True)
        return "".join(self._row(*row, own) if own else row[1] for row, own in pairs)


def _has_heading(cells: Cells) -> bool:
    return any(read_heading(cell)[1] for cell in cells)


class DelimitedTable(Format):
    has_cells = True

    def _is_header(self, cells: Cells) -> bool:
        """Return whether a row is the header. Without --column, it is the first that could be."""
        if column := self.reading.column:
            return column.casefold() in map(str.casefold, cells)
        return _has_heading(cells) or (any(cells[1:]) and all(cells[1:-1]))

    def chunks(self) -> Iterator[Rows]:
        lines = read_lines(self.path, self.reading.encoding, self.skip)
        table, quoted = Delimited(self.path, lines, self._is_header), QUOTED[self.kind]
        rows = Rows([], table.header, table.delimiter or TAB, quoted is not False)
        quoting: Any = csv.QUOTE_MINIMAL if rows.has_quotes else csv.QUOTE_NONE
        # A file with no header starts with a row like any other, and its cells are no context.
        is_known = _has_heading(table.header)
        is_data = not is_known and any(map(_LIKE_DATA.search, table.header))
        for number, line in enumerate(table.lines_above_rows, 1):
            cells = next(
                csv.reader([line.rstrip("\r\n")], delimiter=rows.delimiter, quoting=quoting), []
            )
            is_header = number == table.header_line and (is_known or "_" in line) and not is_data
            content = Content.IDENTIFIER if is_header else Content.PROSE
            yield rows._replace(rows=[(cells, line)], fields=[], content=content)
        rows = rows._replace(fields=[] if is_data else table.header, keep=self.reading.keep)
        found = (row[1:] for row in table.written_rows(quoted, self.skip, QUOTING_ADVICE))
        yield from (rows._replace(rows=own) for own in in_groups(found, lambda row: row[1]))
