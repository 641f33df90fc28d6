"""Lists of names, from Python, from a file with a name a line, or from a column of a table."""

import re
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import NamedTuple

from ..base.delimited import TAB, Cells, Delimited
from ..base.errors import UserError
from ..base.text_files import format_suffix, is_missing, read_lines

# A file, which may be followed by a colon and a column's heading or number, or the names.
NameList = str | Path | Iterable[str | None]

_HEADING = re.compile(
    r"((first|last|given|family|full|sur)[ _]?)?names?|nombres?|apellidos?|(sobre)?nomes?"
    r"|clientes?|customers?|empresas?|company|raz[oóã][no] social",
    re.IGNORECASE,
)
# Numbers, codes such as Q42, e-mail addresses, links, and marks for a missing value.
_NOT_A_NAME = re.compile(r"[\W\d_]*|\S*(\d|\w@\w|://)\S*|(?i:n/?[ad]|s/[dn]|null|none|nan)")


class Names(NamedTuple):
    names: list[str]
    source: str  # where they were read, for the user to check


def file_and_column(source: str | Path) -> tuple[Path, str | None]:
    """Split `clients.csv:company` in two, unless a file has that very name."""
    file, colon, column = str(source).rpartition(":")
    if colon and not Path(source).exists() and Path(file).is_file():
        return Path(file), column
    return Path(source), None


def _without_total(rows: list[Cells]) -> list[Cells]:
    """Leave out a last row that adds up the others. Total is also a company's name."""
    if not rows or not any(re.match(r"(?i)total(es|s)?\b", cell) for cell in rows[-1]):
        return rows
    for column in zip(*rows, strict=True):
        *parts, total = (int("0" + re.sub(r"\D", "", cell)) for cell in column)
        if total and total == sum(parts) and parts != [1, 2]:  # which only number the rows
            return rows[:-1]
    return rows


def _place_of_names(path: Path, rows: Sequence[Cells]) -> int:
    """Return the only column that can hold names."""
    columns = list(zip(*(rows[1:] or rows), strict=True))
    filled = [place for place, cells in enumerate(columns) if any(cells)]
    worded = [place for place in filled if not all(map(_NOT_A_NAME.fullmatch, columns[place]))]
    # Under a heading for names, even "3M" is one.
    worded += [
        place for place in filled if place not in worded and _HEADING.fullmatch(rows[0][place])
    ]
    if len(choices := sorted(worded) or filled or [0]) > 1:
        firsts = ", ".join(f"{place + 1} ({rows[0][place]!r:.30})" for place in choices)
        raise UserError(
            f"{path}: the names may be in any of the columns {firsts}. Choose one by its heading "
            f"or number, as in {path}:{choices[-1] + 1}. A whole name must be in one column."
        )
    return choices[0]


def _from_table(table: Delimited, column: str | None, common_words: bool) -> Names:
    path, unquoted = table.path, table.delimiter == TAB and format_suffix(table.path) != ".csv"
    found = [row for _, row in table.rows(quoted=not unquoted)]
    # Between tabs a name may begin with a quote, so only a pair around a whole cell is taken off.
    found = [
        [re.sub(r'^"(.*)"$', r"\1", c.strip()) if '"' in c else c.strip() for c in r] for r in found
    ]
    width = max(map(len, [table.header, *found]))
    header, rows = table.header, [row + [""] * (width - len(row)) for row in found]
    if not (rows := _without_total(rows)):
        return Names([], str(path))
    if column is None:
        place = _place_of_names(path, [header, *rows] if header else rows)
    elif column.isdecimal() and 1 <= int(column) <= width:
        place = int(column) - 1
    elif header and not column.isdecimal():
        place = list(map(str.casefold, header)).index(column.casefold())
    else:
        raise UserError(f"{path} has no column {column!r}. It starts {table.first_line[:80]!r}.")
    if not header and len(rows) > 1:
        over_numbers = any(
            any(rest) and all(map(_NOT_A_NAME.fullmatch, rest)) and not _NOT_A_NAME.fullmatch(first)
            for first, *rest in zip(*rows, strict=True)
        )
        is_heading = _HEADING.fullmatch(rows[0][place]) and (width > 1 or not common_words)
        if (over_numbers and width > 1) or is_heading:
            header, rows = rows[0], rows[1:]
    names = [row[place] for row in rows]
    return Names(
        names,
        f"the column {header[place]!r} of {path}" if header else f"column {place + 1} of {path}",
    )


def _from_file(source: str | Path, common_words: bool) -> Names:
    path, column = file_and_column(source)

    def is_header(cells: Cells) -> bool:
        if column and not column.isdecimal():
            return column.casefold() in map(str.casefold, cells)
        headings = cells[int(column) - 1 : int(column)] if column else cells
        return sum(map(bool, cells)) > 1 and any(map(_HEADING.fullmatch, headings))

    lines = list(read_lines(path))
    table = Delimited(path, lines, is_header)
    if column or table.delimiter == TAB or format_suffix(path) in (".csv", ".tsv"):
        return _from_table(table, column, common_words)
    return Names(lines, str(path))


def read_names(source: NameList, common_words: bool = False) -> Names:
    """Read a list of names. Blank and missing ones are left out.

    source: A file, perhaps with a column as in `clients.csv:company`, or the names themselves.
    common_words: Whether the list is of words such as "Nombre", which are then no heading.
    """
    if isinstance(source, str | Path):
        found, place = _from_file(source, common_words)
    else:
        found, place = [str(name) for name in source if not is_missing(name)], "the list"
    if not (names := [name for line in found if (name := line.strip())]):
        raise UserError(f"There are no names in {place}: it is empty.")
    return Names(names, place)
