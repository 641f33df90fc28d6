"""Arrow's values as Python's."""

from typing import Any

import pyarrow as pa


def _with_times_as(kind: pa.DataType, microseconds: bool) -> pa.DataType:
    """Return the type with all its dates and times in microseconds, or else as text."""

    def inner(field: pa.Field) -> pa.Field:
        return field.with_type(_with_times_as(field.type, microseconds))

    if pa.types.is_struct(kind):
        return pa.struct(map(inner, kind))
    if pa.types.is_map(kind):
        return pa.map_(inner(kind.key_field), inner(kind.item_field))
    if pa.types.is_list(kind) or pa.types.is_large_list(kind) or pa.types.is_fixed_size_list(kind):
        return pa.large_list(inner(kind.value_field))
    if not pa.types.is_temporal(kind):
        return kind
    if not microseconds:
        return pa.string()
    if getattr(kind, "unit", None) != "ns":
        return kind
    if pa.types.is_timestamp(kind):
        return pa.timestamp("us", kind.tz)
    return pa.time64("us") if pa.types.is_time(kind) else pa.duration("us")


def plain_values(column: pa.ChunkedArray) -> list[Any]:
    """Return a column's values. Times that Python cannot hold exactly become text."""
    try:
        return column.cast(_with_times_as(column.type, microseconds=True)).to_pylist()
    except (pa.ArrowInvalid, OverflowError):  # nanoseconds, or a year past 9999
        return column.cast(_with_times_as(column.type, microseconds=False)).to_pylist()


def plain_rows(table: pa.Table) -> list[dict[str, Any]]:
    """Return each row of a table as a dict."""
    rows = zip(*map(plain_values, table.columns), strict=True)
    return [dict(zip(table.column_names, row, strict=True)) for row in rows]
