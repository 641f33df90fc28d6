"""The CSV table of tagged records, with a row for each entity."""

import codecs
import csv
import io
from collections.abc import Iterable
from typing import IO, NamedTuple

import msgspec

from ..base.spool import Spool
from ..text.readable import shown
from .batches import RecordBatch
from .fields import add_field, as_text, free_name
from .tagged import Tagged

_ENTITY_COLUMNS = ("start", "end", "label", "entity", "confidence")
_FORMULA_STARTS = tuple("=+-@＝＋－＠")

Cell = str | int | float


class TablePart(NamedTuple):
    names: list[str]  # of all the records' fields
    # Of each record with entities: its number, its fields, and its entities' cells.
    records: list[tuple[int, dict[str, Cell], list[list[Cell]]]]


def may_run(text: str) -> bool:
    """Return whether a spreadsheet might take a cell for a formula."""
    return text.lstrip().startswith(_FORMULA_STARTS) or text.startswith(("\t", "\r"))


def safe_cell(value: object) -> Cell:
    """Return a number as it is, and anything else as text that a spreadsheet will not run."""
    if type(value) in (int, float):
        return value  # type: ignore[return-value]
    text = as_text(value)
    return f"'{text}" if may_run(text) else text


def csv_rows(rows: Iterable[Iterable[Cell]]) -> bytes:
    # With every text in quotes, no other delimiter that a spreadsheet guesses can split one.
    csv.writer(buffer := io.StringIO(), quoting=csv.QUOTE_NONNUMERIC).writerows(rows)
    return buffer.getvalue().encode()


def render_part(batch: RecordBatch, found: Tagged, names_files: bool) -> TablePart:
    """Return a batch's rows.

    With `names_files`, each record gets its file as the field `source`.
    """
    names, records = dict[str, None](), []
    pairs = zip(batch.records(), found.by_text(), strict=True)
    for number, (record, entities) in enumerate(pairs, batch.first + 1):
        fields = {as_text(name): v for name, v in record.other_fields().items() if name != "ents"}
        if names_files:
            add_field(fields, "source", record.origin.file)
        names |= dict.fromkeys(fields)
        if entities:
            if record.origin.is_html:
                entities = [msgspec.structs.replace(ent, text=shown(ent.text)) for ent in entities]
            cells = [list(map(safe_cell, msgspec.structs.astuple(ent))) for ent in entities]
            records.append((number, {name: safe_cell(v) for name, v in fields.items()}, cells))
    return TablePart(list(names), records)


def write_table(parts: Iterable[TablePart], file: IO[bytes]) -> None:
    """Write the table. Only the last record settles its columns, so the rows wait on disk."""
    spool, ours = Spool(parts), ["record", *_ENTITY_COLUMNS]
    names = dict.fromkeys(name for part in spool for name in part.names)
    own = [free_name(name, names) if name in ours else name for name in names]
    # Excel takes a file without this mark for a local encoding.
    file.write(codecs.BOM_UTF8 + csv_rows([map(safe_cell, [ours[0], *own, *ours[1:]])]))
    for part in spool:
        rows = (
            [number, *(fields.get(name, "") for name in names), *cells]
            for number, fields, entities in part.records
            for cells in entities
        )
        file.write(csv_rows(rows))
