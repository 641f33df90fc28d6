"""Records to tag, streamed from text, JSONL and CSV files."""

import csv
import sys
from collections.abc import Iterable, Iterator
from itertools import chain, islice
from pathlib import Path
from typing import Any, NamedTuple

from ..base.text import STDIN, format_suffix, read_blocks, read_lines
from ..corpus.json_records import read_json
from .tagging import pieces

FORMAT_OF_SUFFIX = {
    ".txt": "text",
    ".md": "text",
    ".jsonl": "jsonl",
    ".ndjson": "jsonl",
    ".json": "jsonl",
    ".csv": "csv",
    ".tsv": "tsv",
}
# Tabs first, so that a file of one column keeps its commas.
_DELIMITERS = "\t;,|"
_HEADER_ROWS = 20
_BATCH_CHARACTERS = 200_000
_RECORD_CHARACTERS = 100  # what a record counts for besides its text


class Record(NamedTuple):
    fields: dict[str, Any]
    text: str


def _name(path: Path) -> str:
    return "stdin" if path == STDIN else str(path)


def _text_records(path: Path, encoding: str | None) -> Iterator[Record]:
    offset = 0
    for piece in pieces(read_blocks(path, encoding)):
        yield Record({"source": _name(path), "offset": offset, "text": piece}, piece)
        offset += len(piece)


def _line_records(path: Path, encoding: str | None) -> Iterator[Record]:
    for number, line in enumerate(read_lines(path, encoding), 1):
        if line.strip():
            text = line.rstrip("\r\n")
            yield Record({"source": _name(path), "line": number, "text": text}, text)


def _json_records(path: Path, column: str, encoding: str | None) -> Iterator[Record]:
    for origin, fields in read_json(path, encoding):
        if not isinstance(fields, dict) or column not in fields:
            keys = ", ".join(fields) if isinstance(fields, dict) else "no fields"
            raise ValueError(
                f"{origin}: no field {column!r} among {keys}. Choose one with --column."
            )
        if not isinstance(fields[column], str | None):
            raise ValueError(f"{origin}: {column!r} holds {fields[column]!r:.40}, not text.")
        yield Record(fields, fields[column] or "")


def _find_header(path: Path, lines: list[str], column: str) -> tuple[int, str, list[str], int]:
    """The first line with the column's name: its number, delimiter, names, and that column."""
    for number, line in enumerate(lines):
        for delimiter in _DELIMITERS:
            names = [name.strip() for name in next(csv.reader([line], delimiter=delimiter), [])]
            for same in (str, str.casefold):
                if (found := list(map(same, names))).count(same(column)) == 1:
                    if len(set(filter(None, names))) < len(list(filter(None, names))):
                        raise ValueError(f"{path}, line {number + 1}: two columns have one name.")
                    return number, delimiter, names, found.index(same(column))
    first = next((line.strip() for line in lines if line.strip()), "")
    raise ValueError(
        f"{path}: no one column is named {column!r} in {first[:80]!r}. Choose one with --column."
    )


def _holds_a_row(cell: str, n_columns: int) -> bool:
    """Programs that write tabs often leave quotes as they are, so one may open a cell by chance."""
    later = cell.split("\n")[1:]
    return n_columns > 1 and any(line.lstrip().count("\t") == n_columns - 1 for line in later)


def _csv_records(path: Path, column: str, encoding: str | None, kind: str) -> Iterator[Record]:
    csv.field_size_limit(min(sys.maxsize, 2**31 - 1))
    lines = read_lines(path, encoding)
    head = list(islice(lines, _HEADER_ROWS))
    number, delimiter, names, place = _find_header(path, head, column)
    body = chain(head[number + 1 :], lines)
    quoting: Any = csv.QUOTE_NONE if kind == "unquoted" else csv.QUOTE_MINIMAL
    rows = csv.reader(body, delimiter=delimiter, quoting=quoting, strict=True)
    start = number + 2
    try:
        for row in rows:
            if any(cell.strip() for cell in row[len(names) :]):
                raise csv.Error(f"{len(row)} cells under {len(names)} names")
            if kind == "tsv" and any(_holds_a_row(cell, len(names)) for cell in row):
                raise ValueError(
                    f"{path}, line {start}: a quote that opens here takes in what look like more "
                    "rows. Give --input-format csv if this file quotes its cells, or unquoted."
                )
            if any(cell.strip() for cell in row):
                cells = row + [""] * (len(names) - len(row))
                named = enumerate(zip(names, cells, strict=False), 1)
                fields = {name or f"column {n}": cell for n, (name, cell) in named if name or cell}
                yield Record(fields, cells[place])
            start = number + 2 + rows.line_num
    except csv.Error as error:
        raise ValueError(
            f"{path}, line {start}: {error}. Put cells that hold {delimiter!r} or quotes in "
            "quotes, and double the quotes inside. If this file never quotes its cells, give "
            "--input-format unquoted."
        ) from None


def read_records(
    path: Path, input_format: str | None, column: str, encoding: str | None
) -> Iterator[Record]:
    kind = input_format or FORMAT_OF_SUFFIX.get(format_suffix(path), "text")
    if kind in ("text", "lines"):
        return (_text_records if kind == "text" else _line_records)(path, encoding)
    if kind == "jsonl":
        return _json_records(path, column, encoding)
    return _csv_records(path, column, encoding, kind)


def in_batches(records: Iterable[Record]) -> Iterator[list[Record]]:
    batch, size = [], 0
    for record in records:
        batch.append(record)
        size += len(record.text) + _RECORD_CHARACTERS
        if size >= _BATCH_CHARACTERS:
            yield batch
            batch, size = [], 0
    if batch:
        yield batch
