"""CSV and TSV: a token a row, or a text a row with its spans in a cell, as in Label Studio."""

import ast
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

from ...base.delimited import TAB, Cells, Delimited
from ...base.errors import UserError
from ...base.json_files import json_lines, json_value
from ..exports import read_export
from ..notes import Notes, NotLabelledError
from ..offsets.marked import TEXT_KEYS
from ..records import Document
from ..tools.span_records import SPAN_KEYS
from .columns import Row, is_header
from .token_rows import read_token_rows

_OPENING_LINES = 200
_LIST = re.compile(r"\s*\[\s*([\[({'\"].*|-?\d[-\d\s,]+)?\]\s*", re.DOTALL)
_OPENS_SPANS = re.compile(r"\s*\[\s*[\[({]")
_LIST_ITEM = re.compile(r"""'(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*"|-?\d+""")


def _names_columns(cells: Cells) -> bool:
    names = {*cells}
    of_records = "annotation_id" in names or bool(names & {*TEXT_KEYS} and names & {*SPAN_KEYS})
    return of_records or is_header(tuple(cells))


def is_table(path: Path, lines: Sequence[str]) -> bool:
    """Return whether a file needs what CoNLL lacks: a header, quotes or blank first cells."""
    table = Delimited(path, lines, _names_columns)
    if table.header or re.fullmatch(r'".*"\t".*"', table.first_line):
        return True
    opening = lines[:_OPENING_LINES]
    return sum(line[0] == "\t" and "\t" in line.strip() for line in opening) > len(opening) / 4


def _value(cell: str, origin: str) -> Any:
    """Return a list as JSON, Python or NumPy prints it, or else the cell as it is."""
    if _OPENS_SPANS.match(cell):
        for parse in (json_value, ast.literal_eval):
            with suppress(MemoryError, RecursionError, SyntaxError, TypeError, ValueError):
                return json_value(json_lines([parse(cell.strip())]).decode())
        if re.search(r"start|\d, ?\d", cell):
            raise UserError(f"{origin}: the list of spans {cell[:60]!r} is not valid JSON.")
    elif _LIST.fullmatch(cell):
        with suppress(ValueError):
            return json_value(cell)
        # NumPy puts no commas between items, which Python would read as one string.
        with suppress(SyntaxError, ValueError):
            return [ast.literal_eval(item) for item in _LIST_ITEM.findall(cell)]
    return cell


def _records(path: Path, rows: Sequence[tuple[int, list[str]]]) -> Iterator[tuple[str, Any]]:
    names = [name.strip() for name in rows[0][1]]
    for line, cells in rows[1:]:
        origin = f"{path}, line {line}"
        named = zip(names, cells, strict=False)
        yield origin, {k: v if k in TEXT_KEYS else _value(v, origin) for k, v in named if k}


def _holds_records(rows: Sequence[tuple[int, list[str]]]) -> bool:
    """Return whether the rows are records, most of which have a list. `[12]` may be a token."""
    if "annotation_id" in map(str.strip, rows[0][1]):
        return True
    with_lists = sum(any(map(_LIST.fullmatch, cells)) for _, cells in rows[1:])
    with_spans = any(_OPENS_SPANS.match(c) and len(c) > 10 for _, cells in rows for c in cells[1:])
    return with_spans or with_lists > (len(rows) - 1) / 2


def _token_rows(path: Path, rows: Sequence[tuple[int, list[str]]], width: int) -> list[Row]:
    """Return a row for each line, without the blank cells that spreadsheets add."""
    by_line: list[Row] = [()] * rows[-1][0]
    kept: dict[Row, Row] = {}
    for line, cells in rows:
        if any("\n" in cell.strip() for cell in cells):
            raise UserError(
                f"{path}, line {line}: a quote that opens here takes in more rows. Write a quote "
                'that is a token as """".'
            )
        row = tuple(cell.strip() for cell in cells)
        row = row if any(row[width:]) else row[:width]
        by_line[line - 1] = kept.setdefault(row, row)
    return by_line


def read_table(
    path: Path, lines: Sequence[str], tag_names: Sequence[str] | None, notes: Notes
) -> Sequence[Document]:
    table = Delimited(path, lines, _names_columns)
    if table.delimiter is None:
        raise NotLabelledError(f"{path}: found no columns. Expected a word and its tag in a row.")
    # Programs that write tabs often leave a quote that is a token as it is.
    has_bare_quote = any('"' in line.rstrip("\r\n").split(TAB) for line in set(lines))
    rows = [(table.header_line, table.header)] if table.header else []
    rows += table.rows(quoted=not (table.delimiter == TAB and has_bare_quote))
    if not rows:
        raise NotLabelledError(f"{path} holds no tokens.")
    if _holds_records(rows):
        return read_export(path, _records(path, rows), tag_names, notes)
    measured = rows[:1] if table.header else rows
    width = max(n for _, cells in measured for n, cell in enumerate(cells, 1) if cell.strip())
    if not table.header:
        width = min(width, Counter(len(cells) for _, cells in rows).most_common(1)[0][0])
    by_line = _token_rows(path, rows, width)
    header = by_line[table.header_line - 1] if table.header else ()
    # Joined files repeat their header.
    by_line = [() if row == header else row for row in by_line]
    for line, row in enumerate(by_line if header else (), 1):
        if row and len(row) != width and not row[0].startswith(("#", "-DOCSTART-")):
            raise UserError(f"{path}, line {line}: {len(row)} cells under {width} names.")
    return [read_token_rows(path, by_line, header, tag_names, notes)]
