"""Entities as a column of a Spark DataFrame. Needs the `spark` extra."""

from collections.abc import Iterator
from functools import cache
from typing import Any

import pyarrow as pa
from pyspark.sql import DataFrame
from pyspark.sql.pandas.types import from_arrow_type
from pyspark.sql.types import StringType, StructField, StructType

from .base.errors import UserError
from .bulk.inputs import Record, in_batches
from .bulk.tagging import Entity, EntityFinder

_FIELD_TYPES = (pa.int32(), pa.int32(), pa.string(), pa.string(), pa.float64())
_ENTITIES = pa.list_(pa.struct(list(zip(Entity._fields, _FIELD_TYPES, strict=True))))


@cache
def _finder(model: str | None) -> EntityFinder:
    """Spark reuses its Python workers, so each loads a model once."""
    return EntityFinder(model)


def _tag(batch: pa.RecordBatch, place: int, model: str | None) -> pa.RecordBatch:
    # Spark's strings may hold any bytes, and Arrow's refuse to give up invalid UTF-8.
    texts = batch.column(place).cast(pa.large_binary())
    records = (Record({}, (text or b"").decode(errors="replace")) for text in texts.to_pylist())
    found = [
        ents for part in in_batches(records) for ents in _finder(model)([r.text for r in part])
    ]
    column = [
        ents if valid else None
        for ents, valid in zip(found, texts.is_valid().to_pylist(), strict=True)
    ]
    return batch.append_column(f"_{batch.num_columns}", pa.array(column, _ENTITIES))


def with_entities(
    frame: DataFrame, column: str = "text", *, model: str | None = None, output: str = "ents"
) -> DataFrame:
    """Add an array of (start, end, label, text, confidence) for the text in `column`.

    `model` is a package or folder that every worker has; by default the bundled model.
    A null text gives null.
    """
    if column not in frame.columns or not isinstance(frame.schema[column].dataType, StringType):
        raise UserError(f"{column!r} is not a column of strings in {frame.schema.simpleString()}.")
    if output.casefold() in map(str.casefold, frame.columns):
        raise UserError(f"The frame already has a column {output!r}. Name another with `output`.")
    place, name = frame.columns.index(column), None if model is None else str(model)

    def tag_partition(batches: Any) -> Iterator[pa.RecordBatch]:
        return (_tag(batch, place, name) for batch in batches)

    # mapInArrow looks columns up by name, which fails on a dot, a backtick or a repeated name.
    numbered = frame.toDF(*(f"_{number}" for number in range(len(frame.columns))))
    added = StructField(f"_{len(frame.columns)}", from_arrow_type(_ENTITIES))
    tagged = numbered.mapInArrow(tag_partition, StructType([*numbered.schema.fields, added]))
    return tagged.toDF(*frame.columns, output)
