"""Entities as a column of a Spark DataFrame. Needs the `spark` extra."""

from collections.abc import Iterator
from functools import cache
from typing import Any

import pyarrow as pa
from pyspark.sql import DataFrame
from pyspark.sql.pandas.types import from_arrow_type
from pyspark.sql.types import StringType, StructField, StructType

from .base.errors import UserError
from .bulk.finder import EntityFinder
from .bulk.parquet import texts_of
from .bulk.tagged import arrow_type


@cache
def _finder(model: str | None) -> EntityFinder:
    """Spark reuses its Python workers, so each loads a model once."""
    return EntityFinder(model)


def _tag(batch: pa.RecordBatch, place: int, model: str | None) -> pa.RecordBatch:
    texts = batch.column(place)
    found, _ = _finder(model).tag(texts_of(texts))
    return batch.append_column(f"_{batch.num_columns}", found.to_arrow(texts.is_null()))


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
    added = StructField(f"_{len(frame.columns)}", from_arrow_type(arrow_type()))
    tagged = numbered.mapInArrow(tag_partition, StructType([*numbered.schema.fields, added]))
    return tagged.toDF(*frame.columns, output)
