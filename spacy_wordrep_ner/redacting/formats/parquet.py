"""Parquet. A column keeps its type, unless something that is not text is hidden in it."""

import json
from collections.abc import Callable, Collection, Iterable, Iterator
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa

from ...base.spool import Spool
from ...bulk.parquet import TEXT_TYPES, parquet_tables, texts_of, write_parquet
from ...text.readable import Content
from ..parts import NUMBER, Changes, Part, Unit, edited
from .base import Format

# Is given an array of plain values, the name that it stands under, and each value's row.
OfLeaf = Callable[[pa.Array, str, np.ndarray], pa.Array]


def _mapped(
    array: pa.Array, name: str, rows: np.ndarray, of_leaf: OfLeaf, rename: Callable[[str], str]
) -> pa.Array:
    """Return an array with `of_leaf` applied to all the plain arrays that are nested in it."""
    kind, missing = array.type, array.is_null() if array.null_count else None
    if isinstance(kind, pa.BaseExtensionType):
        return _mapped(array.storage, name, rows, of_leaf, rename)
    if pa.types.is_struct(kind) and kind.num_fields:
        pairs = zip(kind.names, array.flatten(), strict=True)
        inner = [_mapped(own, field, rows, of_leaf, rename) for field, own in pairs]
        return pa.StructArray.from_arrays(inner, list(map(rename, kind.names)), mask=missing)
    if not pa.types.is_nested(kind) or pa.types.is_struct(kind):
        return of_leaf(array, name, rows)
    is_map = pa.types.is_map(kind)
    lists = array.cast(pa.list_(pa.struct([kind.key_field, kind.item_field]))) if is_map else array
    lengths = lists.value_lengths().fill_null(0).to_numpy()
    offsets = pa.array(np.append(0, lengths.cumsum()), pa.int32())
    values = _mapped(lists.flatten(), name, rows.repeat(lengths), of_leaf, rename)
    if is_map:
        return pa.MapArray.from_arrays(offsets, *values.flatten(), mask=missing)
    found = pa.ListArray.from_arrays(offsets, values, mask=missing)
    is_same = values.type.equals(kind.value_type, check_metadata=True)
    return found.cast(kind) if is_same and not kind.value_field.metadata else found


def _mapped_table(table: pa.Table, of_leaf: OfLeaf, rename: Callable[[str], str] = str) -> pa.Table:
    """`rename` is applied to the names of the columns and of the fields that are nested in them."""
    rows, names = np.arange(len(table)), table.column_names
    pairs = zip(table.columns, names, strict=True)
    columns = [_mapped(own.combine_chunks(), name, rows, of_leaf, rename) for own, name in pairs]
    return pa.table(columns, list(map(rename, names)))


def _names_in(table: pa.Table) -> list[str]:
    names: dict[str, str] = {}
    _mapped_table(table.slice(0, 0), lambda own, *_: own, lambda name: names.setdefault(name, name))
    return list(names)


def _value_type(array: pa.Array) -> pa.DataType:
    return array.type.value_type if pa.types.is_dictionary(array.type) else array.type


def _is_binary(array: pa.Array) -> bool:
    return "binary" in str(_value_type(array))


class ArrowRows:
    def __init__(self, table: pa.Table, keep: Collection[str]) -> None:
        self._table, self._keep = table, keep
        self._units: list[Unit] = [[] for _ in range(len(table))]
        self._places: list[list[tuple[int, int]]] = [[] for _ in range(len(table))]
        self._texts: list[list[Any]] = []

    def _read(self, array: pa.Array, name: str, rows: np.ndarray) -> pa.Array:
        kind, leaf = _value_type(array), len(self._texts)
        is_read = not (name in self._keep or _is_binary(array))
        is_read &= not (pa.types.is_boolean(kind) or pa.types.is_duration(kind))
        self._texts.append(texts_of(array) if is_read and not pa.types.is_nested(kind) else [])
        field = "date of birth" if pa.types.is_date(kind) or pa.types.is_timestamp(kind) else name
        form = "" if kind in TEXT_TYPES else NUMBER
        for at, (row, text) in enumerate(zip(rows.tolist(), self._texts[-1], strict=False)):
            if text and not (form and text.lower().lstrip("-") in ("nan", "inf")):
                self._units[row].append(Part(text, field, form=form))
                self._places[row].append((leaf, at))
        return array

    def units(self) -> list[Unit]:
        _mapped_table(self._table, self._read)
        return self._units

    def changed(self, changes: list[Changes]) -> tuple[pa.Table, set[int], int]:
        """Return the table, the numbers of the leaves that are now text, and the values dropped."""
        touched, now_text, leaves, n_dropped = set(), set(), iter(range(len(self._texts))), 0
        for places, own in zip(self._places, changes, strict=True):
            for number, edits in own.items():
                leaf, at = places[number]
                self._texts[leaf][at] = edited(self._texts[leaf][at], edits)
                touched.add(leaf)

        def write(array: pa.Array, name: str, _: np.ndarray) -> pa.Array:
            nonlocal n_dropped
            leaf, kind = next(leaves), _value_type(array)
            if _is_binary(array) and name not in self._keep:
                n_dropped += len(array) - array.null_count
                return pa.nulls(len(array), array.type)
            if leaf in touched:
                now_text.update([leaf] * (kind not in TEXT_TYPES))
                missing = array.is_null().to_numpy(zero_copy_only=False)
                new = pa.array(self._texts[leaf], kind if kind in TEXT_TYPES else None, missing)
            else:
                new = array.cast(kind)
            # A dictionary is made anew, since the old one may hold values that no row has.
            return new.dictionary_encode() if kind != array.type and kind in TEXT_TYPES else new

        return _mapped_table(self._table, write), now_text, n_dropped


class ColumnNames:
    def __init__(self, names: list[str]) -> None:
        self._names = names

    def units(self) -> list[Unit]:
        return [[Part(name, "", Content.IDENTIFIER) for name in self._names]]

    def changed(self, changes: list[Changes]) -> dict[str, str]:
        return {name: edited(name, changes[0].get(n, ())) for n, name in enumerate(self._names)}


class Parquet(Format):
    def chunks(self) -> Iterator[ArrowRows | ColumnNames]:
        for number, table in enumerate(parquet_tables(self.path)):
            if not number:
                self._schema = table.schema
                yield ColumnNames(_names_in(table))
            yield ArrowRows(table, self.reading.keep)

    def _notes(self, table: pa.Table) -> dict[bytes, str] | None:
        """Return pandas' notes on the index and the columns that kept their names and types."""
        if not (written := (self._schema.metadata or {}).get(b"pandas")):
            return None
        notes = json.loads(written)
        same = {own.name for own in table.schema if own.with_nullable(True) in list(self._schema)}
        columns = [own for own in notes["columns"] if own["field_name"] in same]
        index = [own for own in notes["index_columns"] if isinstance(own, str) and own in same]
        return {
            b"pandas": json.dumps(
                {"index_columns": index, "column_indexes": [], "columns": columns}
            )
        }

    def write(self, shares: Iterable[Any], target: Path) -> None:
        names = next(shares := iter(shares))
        spool = Spool(shares)
        now_text = {leaf for _, own, _ in spool for leaf in own}
        self.left_out += {"binary values": sum(count for _, _, count in spool)}  # type: ignore[arg-type]

        def alike(table: pa.Table) -> pa.Table:
            leaves = iter(range(2**31))
            table = _mapped_table(
                table,
                lambda own, *_: own.cast(pa.string()) if next(leaves) in now_text else own,
                names.__getitem__,
            )
            return table.replace_schema_metadata(self._notes(table))

        with target.open("wb") as file:
            write_parquet((alike(table) for table, _, _ in spool), file)
