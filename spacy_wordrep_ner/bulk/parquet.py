"""Reading and writing Parquet."""

import tempfile
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator
from pathlib import Path
from typing import IO, Any

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from ..base.errors import UserError
from .batches import Batch
from .fields import as_text
from .tagged import arrow_type

_READ_ROWS, _READ_BYTES = 1000, 2**20
_GROUP_BYTES = 32 * 2**20
_TEXT_TYPES = (pa.string(), pa.large_string(), pa.string_view(), pa.null())


def texts_of(column: Any) -> list[str]:
    """Other programs' strings may hold any bytes, and Arrow's refuse to give up invalid UTF-8."""
    raw = column.cast(pa.large_string()).cast(pa.large_binary()).to_pylist()
    return [text.decode(errors="replace") if text else "" for text in raw]


def read_parquet(path: Path, column: str) -> Iterator[Batch]:
    try:
        with pq.ParquetFile(path, buffer_size=_READ_BYTES, pre_buffer=False) as file:
            schema = file.schema_arrow
            if schema.names.count(column) != 1:
                raise UserError(
                    f"{path}: there must be one column named {column!r}, and there are "
                    f"{', '.join(schema.names)}. Choose one with --column."
                )
            kind = schema.field(column).type
            if (kind.value_type if pa.types.is_dictionary(kind) else kind) not in _TEXT_TYPES:
                raise UserError(f"{path}: {column!r} holds {kind}, not text.")
            if not file.metadata.num_rows:
                yield Batch([], schema.empty_table())
            for rows in file.iter_batches(_READ_ROWS, use_threads=False):
                yield Batch(texts_of(rows.column(column)), pa.table(rows))
    except (pa.ArrowException, OSError) as error:
        raise UserError(f"{path} cannot be read as Parquet: {error}") from None


def _text_column(values: list[Any]) -> Any:
    return pa.array([None if value is None else as_text(value) for value in values], pa.string())


def _column(values: list[Any]) -> Any:
    """Values of one plain type keep it. Lists, objects and mixtures become text."""
    kinds = set(map(type, values)) - {type(None)}
    if kinds <= {bool} or kinds <= {int, float}:
        try:
            return pa.array(values)
        except (OverflowError, pa.ArrowInvalid):  # too large to be exact
            pass
    return _text_column(values)


def table_of(batch: Batch) -> Any:
    if not isinstance(batch.rows, list):
        return batch.rows
    names = dict.fromkeys(name for row in batch.rows for name in row)
    return pa.table(
        {as_text(name): _column([row.get(name) for row in batch.rows]) for name in names}
    )


def _is_huge(integers: Any) -> bool:
    """Whether a float could not hold them all."""
    return any(abs(end or 0) > 2**53 for end in pc.min_max(integers).as_py().values())


def _common_field(name: str, kinds: Collection[Any], has_huge: bool) -> Any:
    if has_huge and len(set(kinds) - {pa.null()}) > 1:
        return pa.field(name, pa.string())
    try:
        schemas = [pa.schema([(name, kind)]) for kind in kinds]
        return pa.unify_schemas(schemas, promote_options="permissive").field(0)
    except pa.ArrowException:
        return pa.field(name, pa.string())


def _fitted(table: Any, field: Any) -> Any:
    if field.name not in table.column_names:
        return pa.nulls(len(table), field.type)
    column = table[field.name]
    if field.type == pa.string() and column.type not in _TEXT_TYPES:
        return _text_column(column.to_pylist())
    return column.cast(field.type)


def write_parquet(tables: Iterable[Any], file: IO[bytes]) -> None:
    """A file has one schema, which only the last record settles, so the tables wait on disk."""
    kinds: dict[str, dict[Any, None]] = defaultdict(dict)
    metadata, n_tables, huge = None, 0, set()
    with tempfile.TemporaryFile() as spool:
        for table in tables:
            metadata, n_tables = metadata or table.schema.metadata, n_tables + 1
            for field in table.schema:
                kinds[field.name][field.type] = None
                if pa.types.is_integer(field.type) and _is_huge(table[field.name]):
                    huge.add(field.name)
            with pa.ipc.new_stream(spool, table.schema) as stream:
                stream.write(table)
        fields = [_common_field(name, own, name in huge) for name, own in kinds.items()]
        schema, group = pa.schema(fields or [("ents", arrow_type())], metadata), []
        spool.seek(0)
        with pq.ParquetWriter(file, schema) as writer:
            for left in range(n_tables - 1, -1, -1):
                table = pa.ipc.open_stream(spool).read_all()
                group.append(pa.table([_fitted(table, field) for field in schema], schema=schema))
                if not left or sum(part.nbytes for part in group) > _GROUP_BYTES:
                    writer.write(pa.concat_tables(group))
                    group.clear()
