"""Records to tag, streamed from text, JSONL, CSV and Parquet files."""

import csv
import sys
import warnings
from collections import Counter, deque
from collections.abc import Iterable, Iterator
from functools import partial
from itertools import islice
from pathlib import Path
from typing import Any

from ..base.errors import UserError
from ..base.text_files import Skip, files_under, format_suffix, name_of, read_blocks, read_lines
from ..corpus.json_records import read_json
from .batches import Batch, Record
from .pieces import pieces

_TEXT_SUFFIXES = (".txt", ".text", ".md", ".markdown", ".rst", ".html", ".htm")
FORMAT_OF_SUFFIX = {
    **dict.fromkeys(_TEXT_SUFFIXES, "text"),
    ".jsonl": "jsonl",
    ".ndjson": "jsonl",
    ".json": "jsonl",
    ".csv": "csv",
    ".tsv": "tsv",
    ".parquet": "parquet",
}
# Tabs first, so that a file of one column keeps its commas.
_DELIMITERS = "\t;,|"
_HEADER_ROWS = 20
# What `suggest` gives a person to label at once.
_PASSAGE_CHARACTERS = 2000


def _refuse(error: ValueError) -> None:
    raise error from None


def _text_records(path: Path, encoding: str | None) -> Iterator[Record]:
    offset = 0
    for piece in pieces(read_blocks(path, encoding)):
        yield Record({"source": name_of(path), "offset": offset, "text": piece}, piece)
        offset += len(piece)


def _line_records(path: Path, encoding: str | None, skip: Skip | None) -> Iterator[Record]:
    for number, line in enumerate(read_lines(path, encoding, skip), 1):
        if line.strip():
            text = line.rstrip("\r\n")
            yield Record({"source": name_of(path), "line": number, "text": text}, text)


def _passages(records: Iterable[Record]) -> Iterator[Record]:
    for fields, text in records:
        for piece in pieces([text], _PASSAGE_CHARACTERS):
            yield Record(fields | {"text": piece}, piece)


def _json_records(
    path: Path, column: str, encoding: str | None, skip: Skip | None
) -> Iterator[Record]:
    bad = skip or _refuse
    for origin, fields in read_json(path, encoding, skip):
        if not isinstance(fields, dict) or column not in fields:
            keys = ", ".join(fields) if isinstance(fields, dict) else "no fields"
            bad(UserError(f"{origin}: no field {column!r} among {keys}. Choose one with --column."))
        elif not isinstance(fields[column], str | None):
            bad(UserError(f"{origin}: {column!r} holds {fields[column]!r:.40}, not text."))
        else:
            yield Record(fields, fields[column] or "")


def _find_header(path: Path, lines: list[str], column: str) -> tuple[int, str, list[str], int]:
    """The first line with the column's name: its number, delimiter, names, and that column."""
    for number, line in enumerate(lines):
        for delimiter in _DELIMITERS:
            names = [name.strip() for name in next(csv.reader([line], delimiter=delimiter), [])]
            for same in (str, str.casefold):
                if (found := list(map(same, names))).count(same(column)) == 1:
                    if len(set(filter(None, names))) < len(list(filter(None, names))):
                        raise UserError(f"{path}, line {number + 1}: two columns have one name.")
                    return number, delimiter, names, found.index(same(column))
    first = next((line.strip() for line in lines if line.strip()), "")
    raise UserError(
        f"{path}: there must be one column named {column!r}, and the header is {first[:80]!r}. "
        "Choose one with --column."
    )


def _holds_a_row(cell: str, n_columns: int) -> bool:
    """Programs that write tabs often leave quotes as they are, so one may open a cell by chance."""
    later = cell.split("\n")[1:]
    return n_columns > 1 and any(line.lstrip().count("\t") == n_columns - 1 for line in later)


class _RowLines:
    """Feeds a CSV reader, and keeps the lines of the current row so they can be read again."""

    def __init__(self, first: list[str], rest: Iterator[str], row_start: int) -> None:
        self._waiting, self._rest = deque(first), rest
        self._row: list[str] = []
        self.row_start = row_start

    def __iter__(self) -> "_RowLines":
        return self

    def __next__(self) -> str:
        self._row.append(self._waiting.popleft() if self._waiting else next(self._rest))
        return self._row[-1]

    def end_row(self) -> None:
        self.row_start += len(self._row)
        self._row.clear()

    def put_back_later_lines(self) -> None:
        self._waiting.extendleft(reversed(self._row[1:]))
        del self._row[1:]


def _csv_records(
    path: Path, column: str, encoding: str | None, skip: Skip | None, kind: str
) -> Iterator[Record]:
    csv.field_size_limit(min(sys.maxsize, 2**31 - 1))
    lines = read_lines(path, encoding, skip)
    head = list(islice(lines, _HEADER_ROWS))
    number, delimiter, names, place = _find_header(path, head, column)
    body = _RowLines(head[number + 1 :], lines, row_start=number + 2)
    quoting: Any = csv.QUOTE_NONE if kind == "unquoted" else csv.QUOTE_MINIMAL
    rows = csv.reader(body, delimiter=delimiter, quoting=quoting, strict=True)

    def bad(problem: str) -> None:
        (skip or _refuse)(UserError(f"{path}, line {body.row_start}: {problem}"))

    advice = (
        f"Put cells that hold {delimiter!r} or quotes in quotes, and double the quotes inside. "
        "If this file never quotes its cells, give --input-format unquoted."
    )
    while True:
        body.end_row()
        try:
            row = next(rows)
        except StopIteration:
            return
        except csv.Error as error:
            # A stray quote takes in the good rows after it.
            body.put_back_later_lines()
            bad(f"{error}. {advice}")
            continue
        if kind == "tsv" and any(_holds_a_row(cell, len(names)) for cell in row):
            body.put_back_later_lines()
            bad(
                "a quote that opens here takes in what look like more rows. Give "
                "--input-format csv if this file quotes its cells, or unquoted."
            )
        elif any(cell.strip() for cell in row[len(names) :]):
            bad(f"{len(row)} cells under {len(names)} names. {advice}")
        elif any(cell.strip() for cell in row):
            cells = row + [""] * (len(names) - len(row))
            named = enumerate(zip(names, cells, strict=False), 1)
            fields = {name or f"column {n}": cell for n, (name, cell) in named if name or cell}
            yield Record(fields, cells[place])


class Inputs:
    """The records of files and folders. With `skip_bad`, what cannot be read is counted."""

    def __init__(
        self,
        sources: Iterable[Path],
        input_format: str | None,
        column: str,
        encoding: str | None,
        skip_bad: bool,
    ) -> None:
        suffixes = tuple(FORMAT_OF_SUFFIX)
        self.paths = [file for source in sources for file in files_under(source, suffixes)]
        # Those that are empty now are never opened: a pipe to `tee` may fill one with our output.
        self._empty = {path for path in self.paths if path.is_file() and not path.stat().st_size}
        self._input_format, self._column, self._encoding = input_format, column, encoding
        self._skip_bad = skip_bad
        self._skipped: Counter[str] = Counter()
        self._first_errors: dict[str, str] = {}

    def _count(self, what: str, error: Exception) -> None:
        self._skipped[what] += 1
        self._first_errors.setdefault(what, str(error))

    def _records_of(self, path: Path, text_format: str) -> Iterable[Record | Batch]:
        kind = self._input_format or FORMAT_OF_SUFFIX.get(format_suffix(path), "text")
        kind = text_format if kind == "text" else kind
        skip = partial(self._count, "Bad records skipped") if self._skip_bad else None
        if path in self._empty:
            whole = Record({"source": name_of(path), "offset": 0, "text": ""}, "")
            return [whole] if kind == "text" else []
        if kind == "text":
            return _text_records(path, self._encoding)
        if kind == "lines":
            return _line_records(path, self._encoding, skip)
        if kind == "passages":
            return _passages(_line_records(path, self._encoding, skip))
        if kind == "parquet":
            from .parquet import read_parquet

            return read_parquet(path, self._column)
        if kind == "jsonl":
            return _json_records(path, self._column, self._encoding, skip)
        return _csv_records(path, self._column, self._encoding, skip, kind)

    def records(self, text_format: str = "text") -> Iterator[Record]:
        for found in self.read(text_format):
            yield from (
                map(Record, found.fields(), found.texts) if isinstance(found, Batch) else [found]
            )

    def read(self, text_format: str = "text") -> Iterator[Record | Batch]:
        """`text_format` divides plain text: into "text", "lines", or "passages" of a line."""
        any_read = False
        for path in self.paths:
            try:
                for record in self._records_of(path, text_format):
                    any_read = True
                    yield record
            except (ValueError, OSError) as error:
                if not self._skip_bad:
                    hint = "To go on past what cannot be read, give --skip-bad."
                    hint = "" if "--column" in str(error) and not any_read else f" {hint}"
                    raise UserError(f"{str(error).rstrip('.')}.{hint}") from error
                self._count("Files not read to their end", error)
        for what, count in self._skipped.items():
            first = self._first_errors[what]
            if not any_read:
                raise UserError(f"No record could be read. {first}")
            warnings.warn(f"{what}: {count:,}. For example: {first}", stacklevel=1)

    def lines(self) -> Iterator[str]:
        for record in self.records(text_format="lines"):
            yield from record.text.splitlines()
