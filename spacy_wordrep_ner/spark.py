"""Entities as a column of a Spark DataFrame. Needs the `spark` extra."""

from functools import cache

import msgspec
import pandas as pd
from pyspark.sql import DataFrame, functions
from pyspark.sql.types import StringType

from .base.errors import UserError
from .bulk.finder import EntityFinder

_ENTITIES = "array<struct<start:int,end:int,label:string,text:string,confidence:double>>"


@cache
def _finder(model: str | None, details: bool) -> EntityFinder:
    """Open a model once for each of Spark's Python workers, which it reuses."""
    return EntityFinder(model, details=details)


def _as_json(texts: pd.Series, model: str | None, details: bool) -> pd.Series:
    """Return each text's entities. Spark reads JSON faster than nested Python values."""
    found = _finder(model, details)([(text or b"").decode(errors="replace") for text in texts])
    lines = msgspec.json.Encoder().encode_lines(found).decode().split("\n")[:-1]
    return pd.Series(lines, texts.index, object).where(texts.notna(), None)


def with_entities(
    frame: DataFrame,
    column: str = "text",
    *,
    model: str | None = None,
    details: bool = False,
    output: str = "ents",
) -> DataFrame:
    """Return the frame with an array of (start, end, label, text, confidence) for each text.

    frame: A Spark DataFrame.
    column: Its column of texts. A null text gives null.
    model: A package or folder that every worker has. By default the bundled model.
    details: Whether to find dates, amounts, addresses, identifiers and contacts too.
    output: The name of the new column.
    """
    if column not in frame.columns or not isinstance(frame.schema[column].dataType, StringType):
        raise UserError(f"{column!r} is not a column of strings in {frame.schema.simpleString()}.")
    if output.casefold() in map(str.casefold, frame.columns):
        raise UserError(f"The frame already has a column {output!r}. Name another with `output`.")
    place, name = frame.columns.index(column), None if model is None else str(model)

    @functions.pandas_udf("string")  # type: ignore[call-overload]
    def tag(texts: pd.Series) -> pd.Series:
        return _as_json(texts, name, details)

    # A name with a dot or a backtick, or one that is repeated, could not be looked up.
    numbered = frame.toDF(*(f"_{number}" for number in range(len(frame.columns))))
    # As bytes, since Spark's strings may hold invalid UTF-8, which Arrow refuses.
    found = functions.from_json(tag(numbered[f"_{place}"].cast("binary")), _ENTITIES)
    return numbered.select("*", found).toDF(*frame.columns, output)
