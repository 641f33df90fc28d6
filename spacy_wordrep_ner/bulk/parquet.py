"""Reading and writing Parquet."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping
from pathlib import Path
from typing import IO, Any

import pyarrow as pa
import pyarrow.parquet as pq

from ..base.arrow import plain_values
from ..base.errors import UserError
from ..base.spool import Spool
from .batches import CHOOSE_COLUMN, MissingColumnError, Origin, RecordBatch
from .fields import as_text
from .tagged import arrow_type

_READ_ROWS, _READ_BYTES = 1000, 2**20
_GROUP_BYTES = 32 * 2**20
TEXT_TYPES = (pa.string(), pa.large_string(), pa.string_view(), pa.null())


def texts_of(column: pa.ChunkedArray) -> list[str]:
    """Return a column's strings, with a replacement character for any bytes that are not UTF-8."""
    raw = column.cast(pa.large_string()).cast(pa.large_binary()).to_pylist()
    return [text.decode(errors="replace") if text else "" for text in raw]


def _schema_of(file: pq.ParquetFile) -> pa.Schema:
    """Return the schema that the rows go on with. Spark's old timestamps, INT96, are in UTC.

    Of its notes only pandas' stay, since others list the columns, and would hide the new ones.
    """
    in_utc = {column.path for column in file.schema if column.physical_type == "INT96"}
    fields = (
        field.with_type(pa.timestamp("us", "UTC")) if field.name in in_utc else field
        for field in file.schema_arrow
    )
    notes = (file.schema_arrow.metadata or {}).items()
    return pa.schema(fields, {name: note for name, note in notes if name == b"pandas"})


def _batch(table: pa.Table, origin: Origin, shared: Mapping[str, Any]) -> RecordBatch:
    for name, value in shared.items():
        if name not in table.column_names:
            table = table.append_column(name, pa.repeat(value, len(table)))
    return RecordBatch(texts_of(table[origin.text_field]), table, [origin] * len(table))


def parquet_tables(path: Path) -> Iterator[pa.Table]:
    """Yield a file's rows, some at a time. One with none gives an empty table."""
    try:
        # In Arrow's usual nanoseconds, the year 9999 would wrap round to 1816.
        with pq.ParquetFile(
            path, buffer_size=_READ_BYTES, pre_buffer=False, coerce_int96_timestamp_unit="us"
        ) as file:
            schema = _schema_of(file)
            if not file.metadata.num_rows:
                yield schema.empty_table()
            for rows in file.iter_batches(_READ_ROWS, use_threads=False):
                yield pa.Table.from_batches([rows]).cast(schema)
    except (pa.ArrowException, OSError) as error:
        raise UserError(f"{path} cannot be read as Parquet: {error}") from None


def read_parquet(path: Path, column: str, shared: Mapping[str, Any]) -> Iterator[RecordBatch]:
    """Yield a file's rows, with `shared` as further columns."""
    for table in parquet_tables(path):
        if table.column_names.count(column) != 1:
            raise MissingColumnError(
                f"{path}: there must be one column named {column!r}, and there are "
                f"{', '.join(table.column_names)}. {CHOOSE_COLUMN}"
            )
        kind = table.schema.field(column).type
        if (kind.value_type if pa.types.is_dictionary(kind) else kind) not in TEXT_TYPES:
            raise UserError(f"{path}: {column!r} holds {kind}, not text.")
        yield _batch(table, Origin(str(path), column), shared)


def _text_column(values: list[Any]) -> pa.Array:
    return pa.array([None if value is None else as_text(value) for value in values], pa.string())


def _column(values: list[Any]) -> pa.Array:
    """Return an Arrow column. Values of one plain type keep it, and any others become text."""
    kinds = set(map(type, values)) - {type(None)}
    if kinds <= {bool} or kinds <= {int, float}:
        try:
            return pa.array(values)
        except (OverflowError, pa.ArrowInvalid):  # too large to be exact
            pass
    return _text_column(values)


def table_of(batch: RecordBatch) -> pa.Table:
    if not isinstance(batch.rows, list):
        return batch.rows
    names = dict.fromkeys(name for row in batch.rows for name in row)
    return pa.table(
        {as_text(name): _column([row.get(name) for row in batch.rows]) for name in names}
    )


def _common_type(kinds: Collection[pa.DataType], columns: Iterable[pa.ChunkedArray]) -> pa.DataType:
    """Return a type that holds every value of the columns exactly, or else text."""
    if len(kinds) == 1:
        return next(iter(kinds))
    try:
        schemas = [pa.schema([("", kind)]) for kind in kinds]
        widest = pa.unify_schemas(schemas, promote_options="permissive").field(0).type
    except pa.ArrowException:
        return pa.string()
    # Finer units of time reach fewer years, and a narrow float holds few whole numbers.
    choices = [widest, *filter(pa.types.is_timestamp, kinds)]
    choices += [pa.float64()] if pa.types.is_floating(widest) else []
    for column in columns:
        choices = [kind for kind in choices if _holds(kind, column)]
    return choices[0] if choices else pa.string()


def _holds(kind: pa.DataType, column: pa.ChunkedArray) -> bool:
    try:
        column.cast(kind)
    except pa.ArrowException:
        return False
    return True


def _fitted(table: pa.Table, field: pa.Field) -> pa.Array | pa.ChunkedArray:
    if field.name not in table.column_names:
        return pa.nulls(len(table), field.type)
    column = table[field.name]
    if field.type == pa.string() and column.type not in TEXT_TYPES:
        return _text_column(plain_values(column))
    return column.cast(field.type)


def write_parquet(tables: Iterable[pa.Table], file: IO[bytes]) -> None:
    """Write one file. Only the last record settles its schema, so the tables wait on disk."""
    spool, metadata = Spool(tables), None
    kinds: dict[str, dict[pa.DataType, None]] = defaultdict(dict)
    for table in spool:
        metadata = metadata or table.schema.metadata
        for field in table.schema:
            kinds[field.name][field.type] = None
    fields = [
        (name, _common_type(own, (table[name] for table in spool if name in table.column_names)))
        for name, own in kinds.items()
    ]
    schema, group = pa.schema(fields or [("ents", arrow_type())], metadata), []
    with pq.ParquetWriter(file, schema) as writer:
        for number, table in enumerate(spool, 1):
            group.append(pa.table([_fitted(table, field) for field in schema], schema=schema))
            if number == len(spool) or sum(part.nbytes for part in group) > _GROUP_BYTES:
                writer.write(pa.concat_tables(group))
                group.clear()
