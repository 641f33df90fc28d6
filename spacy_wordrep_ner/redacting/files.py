"""Redacting and restoring files and folders."""

import shutil
import warnings
from collections import Counter
from collections.abc import Iterator
from contextlib import ExitStack, closing
from functools import partial
from itertools import chain
from pathlib import Path
from typing import NamedTuple

import msgspec
from threadpoolctl import threadpool_limits
from tqdm import tqdm

from ..base.errors import UserError
from ..base.files import replacing
from ..base.json_files import json_lines, read_json
from ..base.spool import Spool
from ..base.text_files import name_of
from ..bulk.workers import in_order
from .copies import Copies
from .formats.base import ReadingOptions
from .hiding import Hider
from .key import Key
from .one_file import Done, FileRedactor, open_format, restore_file
from .parts import Changes, Part
from .report import FileReport, report_page

# A smaller file goes to one worker whole, and a larger one is shared among them all.
_LARGE_BYTES = 1_000_000


class KeyedFile(msgspec.Struct):
    """The line of a key file that comes before the keys of one copy."""

    file: str
    source: str
    by_record: bool
    encoding: str | None


class _Run(NamedTuple):
    redactor: FileRedactor
    copies: Copies
    scratch: Path

    def one(self, workers: int, number: int) -> tuple[int, Done | str, bool]:
        """Redact a source. Return its number, the result or error, and if it has records."""
        source, copies = self.copies.sources[number], self.copies
        own = open_format(source.path, self.redactor.reading)
        names, key = source.names if copies.in_folder else (), self.scratch / f"key-{number}"
        try:
            done = self.redactor(own, names, copies.draft(self.scratch, number), key, workers)
        except (UserError, OSError) as error:
            if not self.redactor.reading.skip_bad:
                hint = "To go on past what cannot be read, give --skip-bad."
                raise UserError(f"{str(error).rstrip('.')}. {hint}") from error
            return number, str(error), False
        return number, done, not own.is_one_document

    def every(self, workers: int) -> Iterator[tuple[int, Done | str, bool]]:
        paths = [source.path for source in self.copies.sources]
        small = [n for n, p in enumerate(paths) if p.is_file() and p.stat().st_size < _LARGE_BYTES]
        large = sorted(set(range(len(paths))) - set(small))
        with closing(in_order(partial(self.one, 1), small, workers if small[1:] else 1)) as done:
            every = chain(done, map(partial(self.one, workers), large))
            yield from tqdm(
                every, "Redacting", len(paths), False, unit=" files", disable=None, delay=1
            )


def _listed(counts: Counter[str]) -> str:
    return ", ".join(f"{count:,} {what}" for what, count in counts.most_common())


def redact_files(
    hider: Hider,
    copies: Copies,
    reading: ReadingOptions,
    key: Path | None,
    report: Path | None,
    workers: int,
) -> str:
    """Write the copies, and perhaps their key and a report. Returns a summary."""
    threadpool_limits(1)
    hider = hider._replace(lists=bool(key or report), quotes=bool(report))
    if workers > 1:  # so that forked workers share the opened tables and compiled kernels
        hider(hider.scanner([[Part("Ana Luz vive en Lima, con luz. DNI 12345678Z")]]))
    edits: dict[int, Changes] = {}
    hidden, left_out, errors = Counter[str](), Counter[str](), []
    with copies.scratch() as scratch, ExitStack() as private:
        results = Spool(
            _Run(FileRedactor(hider, reading, bool(key)), copies, scratch).every(workers)
        )
        for number, done, _ in results:
            if isinstance(done, str):
                errors.append(done)
            else:
                edits[number] = done.path_edits
                hidden += done.findings.labels
                left_out += done.left_out
        if errors and not edits:
            raise UserError(f"No file could be read. {errors[0]}")
        for error in errors:
            warnings.warn(f"Left out: {error}", stacklevel=1)
        left_out += Counter({"files that could not be read": len(errors)})
        targets = copies.targets(dict(sorted(edits.items())))
        summary = f"Files written: {len(targets):,}. Hidden: {_listed(hidden) or 'nothing'}."
        summary += f" Left out: {_listed(left_out)}." if left_out else ""

        def written() -> Iterator[tuple[int, str, str, Done, bool]]:
            for number, done, by_record in results:
                if isinstance(done, Done):
                    source = name_of(copies.sources[number].path)
                    yield number, source, targets[number].as_posix(), done, by_record

        if key:
            with private.enter_context(replacing(key, private=True)).open("wb") as file:
                for number, source, target, done, by_record in written():
                    file.write(json_lines([KeyedFile(target, source, by_record, done.encoding)]))
                    with (scratch / f"key-{number}").open("rb") as own:
                        shutil.copyfileobj(own, file)
        if report:
            files = (
                FileReport(a, b, done.findings, done.left_out) for _, a, b, done, _ in written()
            )
            with private.enter_context(replacing(report, private=True)).open("wb") as file:
                file.writelines(map(str.encode, report_page(files, summary)))
        copies.deliver(scratch, targets)
    return summary


def _read_key(path: Path) -> dict[str, tuple[KeyedFile, list[Key]]]:
    files: dict[str, tuple[KeyedFile, list[Key]]] = {}
    for place, value in read_json(path, None):
        try:
            if not files or "file" in value:
                keyed, keys = msgspec.convert(value, KeyedFile), list[Key]()
                files[keyed.file] = keyed, keys
            else:
                keys.append(msgspec.convert(value, Key))
        except (msgspec.ValidationError, TypeError):
            raise UserError(f"{place}: this is not a key that `redact --key` wrote.") from None
    return files


def restore_files(copies: Copies, reading: ReadingOptions, key: Path, document: str | None) -> None:
    """Write the files with their originals back. New text takes the names of one `document`."""
    known = _read_key(key)
    with copies.scratch() as scratch:
        for number, source in enumerate(copies.sources):
            parts = Path(document).parts if document else source.path.absolute().parts
            ends = ("/".join(parts[first:]) for first in range(len(parts)))
            name = next((end for end in ends if end in known), None)
            if name is None and (document or len(known) != 1):
                raise UserError(
                    f"{document or name_of(source.path)} is none of the {len(known):,} copies in "
                    f"{key}, and each has its own [PER_1]. Say which one the text is about, as in "
                    f"--document {next(iter(known), 'NAME')!r}."
                )
            keyed, keys = known[name or next(iter(known))]
            # A copy that has lost all its accents no longer shows its encoding.
            is_plain = name and not document and source.path.read_bytes().isascii()
            encoding = reading.encoding or (keyed.encoding if is_plain else None)
            own = open_format(source.path, reading._replace(encoding=encoding))
            if keyed.by_record and own.is_one_document and len(keys) > 1:
                raise UserError(
                    f"Each record of {keyed.file} has its own [PER_1], so only records can be "
                    "restored. Add the new text to them as a field, or give --input-format."
                )
            by_record = keyed.by_record and not own.is_one_document
            restore_file(own, keys, by_record, copies.draft(scratch, number))
        copies.deliver(scratch, copies.targets({n: {} for n in range(len(copies.sources))}))
