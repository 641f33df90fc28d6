"""Records to tag, streamed from text files, documents, JSONL, CSV and Parquet."""

import re
import warnings
from collections import Counter
from collections.abc import Iterable, Iterator
from functools import partial
from pathlib import Path
from typing import Any
from urllib.parse import unquote

from ..base.delimited import Delimited
from ..base.errors import UserError
from ..base.json_files import read_json
from ..base.text_files import (
    Skip,
    files_under,
    format_suffix,
    name_of,
    read_blocks,
    read_lines,
    refuse,
)
from .batches import CHOOSE_COLUMN, MissingColumnError, Origin, Record, RecordBatch
from .pieces import PASSAGE_CHARACTERS, pieces

HTML_SUFFIXES = (".html", ".htm")
_TEXT_SUFFIXES = (".txt", ".text", ".md", ".markdown", ".rst", *HTML_SUFFIXES)
FORMAT_OF_SUFFIX = {
    **dict.fromkeys(_TEXT_SUFFIXES, "text"),
    ".jsonl": "jsonl",
    ".ndjson": "jsonl",
    ".json": "jsonl",
    ".csv": "csv",
    ".tsv": "tsv",
    ".parquet": "parquet",
    ".docx": "docx",
    ".pdf": "pdf",
}
# Whether quotes enclose cells. A file's suffix alone leaves that in doubt for tabs.
QUOTED = {"csv": True, "tsv": None, "unquoted": False}
QUOTING_ADVICE = (
    " If this file never quotes its cells, give --input-format unquoted, or csv if it always does."
)
_PARTITION, _WHOLE_NUMBER = re.compile(r"([^=]+)=(.*)"), re.compile(r"0|-?[1-9]\d{0,17}")
_NO_PARTITION = "__HIVE_DEFAULT_PARTITION__"


def format_of(path: Path, wanted: str | None) -> str:
    """Return how to read a file. Only a document's suffix outweighs the format that is `wanted`."""
    own = FORMAT_OF_SUFFIX.get(format_suffix(path), "text")
    return own if own in ("docx", "pdf") else wanted or own


def _document_text(path: Path, kind: str) -> str:
    if kind == "docx":
        from ..documents.docx import read_docx

        return read_docx(path)
    from ..documents.pdf import read_pdf

    found = read_pdf(path)
    if count := found.n_scanned_pages:
        warnings.warn(f"{path}: scanned pages, which were not read: {count:,}.", stacklevel=1)
    return found.text


def _text_records(path: Path, blocks: Iterable[str]) -> Iterator[Record]:
    origin, offset = Origin(name_of(path), "text", True, format_suffix(path) in HTML_SUFFIXES), 0
    for piece in pieces(blocks):
        yield Record({"source": origin.file, "offset": offset, "text": piece}, piece, origin)
        offset += len(piece)


def _line_records(path: Path, lines: Iterable[str]) -> Iterator[Record]:
    origin = Origin(name_of(path), "text")
    for number, line in enumerate(lines, 1):
        if line.strip():
            text = line.rstrip("\r\n")
            yield Record({"source": origin.file, "line": number, "text": text}, text, origin)


def _passages(records: Iterable[Record]) -> Iterator[Record]:
    for fields, text, origin in records:
        for piece in pieces([text], PASSAGE_CHARACTERS):
            yield Record(fields | {"text": piece}, piece, origin)


def _json_records(
    path: Path, column: str, encoding: str | None, skip: Skip | None
) -> Iterator[Record]:
    bad, origin = skip or refuse, Origin(name_of(path), column)
    for place, fields in read_json(path, encoding, skip):
        if not isinstance(fields, dict) or column not in fields:
            keys = ", ".join(fields) if isinstance(fields, dict) else "no fields"
            bad(MissingColumnError(f"{place}: no field {column!r} among {keys}. {CHOOSE_COLUMN}"))
        elif not isinstance(fields[column], str | None):
            bad(UserError(f"{place}: {column!r} holds {fields[column]!r:.40}, not text."))
        else:
            yield Record(fields, fields[column] or "", origin)


def _csv_records(
    path: Path, column: str, encoding: str | None, skip: Skip | None, kind: str
) -> Iterator[Record]:
    def places(names: list[str]) -> list[int]:
        same = str if column in names else str.casefold
        return [place for place, name in enumerate(names) if same(name) == same(column)]

    table = Delimited(path, read_lines(path, encoding, skip), lambda cells: bool(places(cells)))
    if len(found := places(names := table.header)) != 1:
        raise MissingColumnError(
            f"{name_of(path)}: there must be one column named {column!r}, and the header is "
            f"{table.first_line[:80]!r}. {CHOOSE_COLUMN}"
        )
    if len(set(filter(None, names))) < len(list(filter(None, names))):
        raise UserError(f"{name_of(path)}, line {table.header_line}: two columns have one name.")
    origin = Origin(name_of(path), names[found[0]])
    for _, row in table.rows(QUOTED[kind], skip, QUOTING_ADVICE):
        cells = row + [""] * (len(names) - len(row))
        named = enumerate(zip(names, cells, strict=False), 1)
        fields = {name or f"column {n}": cell for n, (name, cell) in named if name or cell}
        yield Record(fields, cells[found[0]], origin)


def _partitions(path: Path, folder: Path) -> dict[str, Any]:
    """Return the columns that Spark and Hive keep in the names of folders, such as `year=2024`."""
    columns: dict[str, Any] = {}
    for part in path.relative_to(folder).parts[:-1]:
        if found := _PARTITION.fullmatch(part):
            name, value = map(unquote, found.groups())
            is_number = _WHOLE_NUMBER.fullmatch(value)
            columns[name] = int(value) if is_number else None if value == _NO_PARTITION else value
    return columns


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
        found = [(file, source) for source in sources for file in files_under(source, suffixes)]
        self.paths = [file for file, _ in found]
        self._partitions = {file: _partitions(file, source) for file, source in found}
        # Those that are empty now are never opened: a pipe to `tee` may fill one with our output.
        self._empty = {path for path in self.paths if path.is_file() and not path.stat().st_size}
        self._input_format, self._column, self._encoding = input_format, column, encoding
        self._skip_bad = skip_bad
        self._skipped: Counter[str] = Counter()
        self._first_errors: dict[str, str] = {}

    def _count(self, what: str, error: Exception) -> None:
        self._skipped[what] += 1
        self._first_errors.setdefault(what, str(error))

    def _records_of(self, path: Path, text_format: str) -> Iterable[Record | RecordBatch]:
        kind, document = format_of(path, self._input_format), None
        if kind in ("docx", "pdf") and path not in self._empty:
            document = _document_text(path, kind)
            kind = "lines" if self._input_format == "lines" else "text"
        kind = text_format if kind == "text" else kind
        skip = partial(self._count, "Bad records skipped") if self._skip_bad else None
        shared = self._partitions[path]
        if path in self._empty:
            records = _text_records(path, []) if kind == "text" else iter(())
        elif kind == "parquet":
            from .parquet import read_parquet

            return read_parquet(path, self._column, shared)
        elif kind == "text":
            blocks = read_blocks(path, self._encoding) if document is None else [document]
            records = _text_records(path, blocks)
        elif kind in ("lines", "passages"):
            lines = read_lines(path, self._encoding, skip)
            records = _line_records(path, lines if document is None else document.splitlines())
            records = _passages(records) if kind == "passages" else records
        elif kind == "jsonl":
            records = _json_records(path, self._column, self._encoding, skip)
        else:
            records = _csv_records(path, self._column, self._encoding, skip, kind)
        return (r._replace(fields=shared | r.fields) for r in records) if shared else records

    def records(self, text_format: str = "text") -> Iterator[Record]:
        for found in self.read(text_format):
            yield from found.records() if isinstance(found, RecordBatch) else [found]

    def read(self, text_format: str = "text") -> Iterator[Record | RecordBatch]:
        """Yield the records.

        `text_format` divides plain text into "text", "lines" or "passages".
        """
        any_read = False
        for path in self.paths:
            try:
                for record in self._records_of(path, text_format):
                    any_read = True
                    yield record
            except (ValueError, OSError) as error:
                if not self._skip_bad:
                    hint = "To go on past what cannot be read, give --skip-bad."
                    hint = (
                        "" if isinstance(error, MissingColumnError) and not any_read else f" {hint}"
                    )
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
