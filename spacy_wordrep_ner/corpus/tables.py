"""CSV and TSV: a token a row, or a text a row with its spans in a cell, as in Label Studio."""

import ast
import json
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

from ..base.errors import UserError
from .columns import Row, is_header
from .delimited import DELIMITERS, delimited_rows, delimiter_of
from .exports import read_export
from .marked import TEXT_KEYS
from .notes import Notes, NotLabelledError
from .records import Document
from .span_records import SPAN_KEYS
from .tags import is_tag
from .token_rows import read_token_rows

_HEADER_ROWS = 20
_LIST = re.compile(r"\s*\[\s*([\[({'\"].*|-?\d[-\d\s,]+)?\]\s*", re.DOTALL)
_OPENS_SPANS = re.compile(r"\s*\[\s*[\[({]")
_LIST_ITEM = re.compile(r"""'(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*"|-?\d+""")


def _cells(line: str, delimiter: str) -> Row:
    return tuple(cell.strip().strip('"') for cell in line.split(delimiter))


def _names_records(row: Row) -> bool:
    return "annotation_id" in row or bool({*row} & {*TEXT_KEYS} and {*row} & {*SPAN_KEYS})


def _header_line(lines: Sequence[str], delimiter: str) -> int | None:
    """Titles and blank lines may come before it."""
    for number, line in enumerate(lines[:_HEADER_ROWS]):
        row = _cells(line, delimiter)
        if is_header(row) or _names_records(row):
            return number
        if any(map(is_tag, row)):
            break
    return None


def is_table(lines: Sequence[str]) -> bool:
    """Whether a file needs what CoNLL lacks: a header, quotes or blank first cells."""
    first = next((line for line in lines if line.strip()), "")
    has_header = any(_header_line(lines, delimiter) is not None for delimiter in DELIMITERS)
    if has_header or re.fullmatch(r'".*"\t".*"\s*', first):
        return True
    opening = lines[: _HEADER_ROWS * 10]
    return sum(line[0] == "\t" and "\t" in line.strip() for line in opening) > len(opening) / 4


def _value(cell: str, origin: str) -> Any:
    """A list as JSON, Python or NumPy prints it, or else the cell as it is."""
    if _OPENS_SPANS.match(cell):
        for parse in (json.loads, ast.literal_eval):
            with suppress(MemoryError, RecursionError, SyntaxError, TypeError, ValueError):
                return json.loads(json.dumps(parse(cell.strip())))
        if re.search(r"start|\d, ?\d", cell):
            raise UserError(f"{origin}: the list of spans {cell[:60]!r} is not valid JSON.")
    elif _LIST.fullmatch(cell):
        with suppress(ValueError):
            return json.loads(cell)
        # NumPy puts no commas between items, which Python would read as one string.
        with suppress(SyntaxError, ValueError):
            return [ast.literal_eval(item) for item in _LIST_ITEM.findall(cell)]
    return cell


def _records(path: Path, rows: Sequence[tuple[int, list[str]]]) -> Iterator[tuple[str, Any]]:
    names = [name.strip() for name in rows[0][1]]
    for line, cells in rows[1:]:
        origin = f"{path}, line {line}"
        if any(cells[len(names) :]):
            raise UserError(f"{origin}: {len(cells)} cells under {len(names)} names.")
        named = zip(names, cells, strict=False)
        yield origin, {k: v if k in TEXT_KEYS else _value(v, origin) for k, v in named if k}


def _holds_records(rows: Sequence[tuple[int, list[str]]]) -> bool:
    """A token such as `[12]` is not a list, but most rows of records have one."""
    if "annotation_id" in map(str.strip, rows[0][1]):
        return True
    with_lists = sum(any(map(_LIST.fullmatch, cells)) for _, cells in rows[1:])
    with_spans = any(_OPENS_SPANS.match(c) and len(c) > 10 for _, cells in rows for c in cells[1:])
    return with_spans or with_lists > (len(rows) - 1) / 2


def _token_rows(path: Path, rows: Sequence[tuple[int, list[str]]], width: int) -> list[Row]:
    """A row for each line, without the blank cells that spreadsheets add."""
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
    if lines and lines[0].startswith("sep="):  # a hint for Excel
        lines = ["\n", *lines[1:]]
    if (delimiter := delimiter_of(lines)) is None:
        raise NotLabelledError(f"{path}: found no columns. Expected a word and its tag in a row.")
    header_line = _header_line(lines, delimiter)
    lines = ["\n"] * (header_line or 0) + list(lines[header_line:])
    # Programs that write tabs often leave a quote that is a token as it is.
    if delimiter == "\t" and any('"' in line.rstrip("\r\n").split("\t") for line in set(lines)):
        found = [(number, line.split("\t")) for number, line in enumerate(lines, 1)]
    else:
        found = list(delimited_rows(path, lines, delimiter))
    if not (rows := [(line, cells) for line, cells in found if any(map(str.strip, cells))]):
        raise NotLabelledError(f"{path} holds no tokens.")
    if _holds_records(rows):
        return read_export(path, _records(path, rows), tag_names, notes)
    measured = rows[:1] if header_line is not None else rows
    width = max(n for _, cells in measured for n, cell in enumerate(cells, 1) if cell.strip())
    if header_line is None:
        width = min(width, Counter(len(cells) for _, cells in rows).most_common(1)[0][0])
    by_line = _token_rows(path, rows, width)
    header = by_line[header_line] if header_line is not None else ()
    # Joined files repeat their header.
    by_line = [() if row == header else row for row in by_line]
    for line, row in enumerate(by_line if header else (), 1):
        if row and len(row) != width and not row[0].startswith(("#", "-DOCSTART-")):
            raise UserError(f"{path}, line {line}: {len(row)} cells under {width} names.")
    return [read_token_rows(path, by_line, header, tag_names, notes)]
