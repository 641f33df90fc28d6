"""Redacting or restoring one file."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from contextlib import ExitStack, closing
from functools import partial
from itertools import accumulate, chain, islice
from pathlib import Path
from typing import Any, NamedTuple

from ..base.json_files import json_lines
from ..base.spool import Spool
from ..bulk.entity_table import may_run
from ..bulk.inputs import format_of
from ..bulk.workers import in_order
from ..text.readable import Content
from .formats.base import Chunk, Format, ReadingOptions
from .formats.delimited import DelimitedTable
from .formats.json_records import Json
from .formats.plain import Lines, Pdf, PlainText, Texts
from .hiding import Hider, Outcome, of_one_document
from .key import Key, RecordKeys, key_of, restoring
from .parts import Changes, Edit, Part, Unit, edited
from .pseudonyms import Pseudonyms
from .report import Findings
from .scanner import Scan


def open_format(path: Path, reading: ReadingOptions) -> Format:
    kind = format_of(path, reading.input_format)
    if kind == "docx":
        from .formats.docx import Docx

        return Docx(path, kind, reading)
    if kind == "parquet":
        from .formats.parquet import Parquet

        return Parquet(path, kind, reading)
    known = {"text": PlainText, "lines": Lines, "pdf": Pdf, "jsonl": Json}
    return known.get(kind, DelimitedTable)(path, kind, reading)


def _escape_cells(unit: Unit, changes: Changes) -> None:
    for number, edits in changes.items():
        if may_run(edited(unit[number].text, edits)):
            edits.insert(0, Edit(0, 0, "'"))


class _Share(NamedTuple):
    output: Any
    keys: bytes
    findings: Findings


class Done(NamedTuple):
    path_edits: Changes  # those of each folder in the file's path, and last of its own name
    findings: Findings
    left_out: Counter[str]
    encoding: str | None


class FileRedactor(NamedTuple):
    hider: Hider
    reading: ReadingOptions
    with_key: bool

    def _scanned(self, chunk: Chunk) -> tuple[Chunk, Scan]:
        return chunk, self.hider.scanner(chunk.units())

    def _share(self, has_cells: bool, names: Pseudonyms | None, own: tuple[Chunk, Scan]) -> _Share:
        chunk, scan = own
        outcomes = self.hider(scan, names)
        pairs: list[tuple[Unit, Outcome]] = list(zip(scan.units, outcomes, strict=True))
        for unit, outcome in pairs if has_cells else ():
            _escape_cells(unit, outcome.changes)
        keys = json_lines([key_of(*pair) for pair in pairs]) if self.with_key else b""
        output = chunk.changed([outcome.changes for outcome in outcomes])
        return _Share(output, keys, Findings.of(outcomes, self.hider.quotes, names is None))

    def _of_records(self, has_cells: bool, chunk: Chunk) -> _Share:
        return self._share(has_cells, None, self._scanned(chunk))

    def __call__(
        self, source: Format, names: Sequence[str], target: Path, key: Path, workers: int = 1
    ) -> Done:
        """Write a file's copy and its key. `names` are those of its folders and its own."""
        path = self.hider.scanner([[Part(name, "", Content.IDENTIFIER) for name in names]])
        head = list(islice(chunks := source.chunks(), 2))
        workers, every, pseudonyms = workers if len(head) > 1 else 1, chain(head, chunks), None
        if source.is_one_document:
            # A name is hidden before the place where it was found too, so this takes two passes.
            with closing(in_order(self._scanned, every, workers)) as found:
                scanned = Spool(found) if len(head) > 1 else list(found)
            pseudonyms = of_one_document(chain((scan for _, scan in scanned), [path]))
            shares = in_order(partial(self._share, False, pseudonyms), scanned, workers)
        else:
            shares = in_order(partial(self._of_records, source.has_cells), every, workers)
        findings = Findings()
        with closing(shares), ExitStack() as stack:
            keys = stack.enter_context(key.open("wb")) if self.with_key else None

            def outputs() -> Iterator[Any]:
                for share in shares:
                    findings.add(share.findings)
                    if keys:
                        keys.write(share.keys)
                    yield share.output

            source.write(outputs(), target)
        (of_path,) = self.hider._replace(style="label")(path, pseudonyms)
        source.left_out += {"encoded files": findings.n_unread}  # type: ignore[arg-type]
        return Done(of_path.changes, findings, source.left_out, source.written_in)


def restore_file(source: Format, keys: Sequence[Key], by_record: bool, target: Path) -> None:
    """Write a file with its originals back. With `by_record`, each record has one of the keys."""
    chunks: Iterable[Chunk] = source.chunks()
    if isinstance(source, PlainText):  # it would be cut in other places than the original was
        chunks = [Texts(["".join(source.blocks())])]
    records = RecordKeys(str(source.path), keys if by_record else ())

    def restored(unit: Unit) -> Changes:
        own = records.of_next(unit) if by_record else keys
        changes = restoring(unit, own, source.escape)
        if source.has_cells and changes:
            starts = accumulate((len(part.text) for part in unit), initial=0)
            exact = own[0].length if by_record else 0
            new = {n for n, start in enumerate(starts) if start >= exact}
            _escape_cells(unit, {n: edits for n, edits in changes.items() if n in new})
        return changes

    source.write((chunk.changed(list(map(restored, chunk.units()))) for chunk in chunks), target)
