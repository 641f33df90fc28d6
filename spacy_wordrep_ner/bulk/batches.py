"""Records, and the batches in which they travel to workers."""

from collections.abc import Collection, Iterable, Iterator
from typing import Any, NamedTuple

from ..base.errors import UserError
from .finder import BATCH_CHARACTERS, size_of

CHOOSE_COLUMN = "Choose one with --column."


class MissingColumnError(UserError):
    """A file or a record lacks the column that should have the text."""


class Origin(NamedTuple):
    file: str
    text_field: str
    is_document: bool = False  # its records are pieces of one text
    is_html: bool = False


class Record(NamedTuple):
    fields: dict[str, Any]
    text: str
    origin: Origin = Origin("", "text")

    def other_fields(self) -> dict[str, Any]:
        """Return its fields without the text."""
        return {name: v for name, v in self.fields.items() if name != self.origin.text_field}


class RecordBatch(NamedTuple):
    texts: list[str]
    rows: Any  # a list of each record's fields, or from Parquet an Arrow table
    origins: list[Origin]
    first: int = 0  # how many records came before

    def names(self) -> Iterable[Collection[str]]:
        """Return the names of the fields, for each record or for all at once."""
        return self.rows if isinstance(self.rows, list) else [self.rows.column_names]

    def fields(self) -> list[dict[str, Any]]:
        if isinstance(self.rows, list):
            return self.rows
        from ..base.arrow import plain_rows

        return plain_rows(self.rows)

    def records(self) -> Iterator[Record]:
        return map(Record, self.fields(), self.texts, self.origins)


def in_batches(records: Iterable[Record | RecordBatch]) -> Iterator[RecordBatch]:
    """Group records into batches of about one size. Any that is a batch already stays one."""
    batch, size = RecordBatch([], [], []), 0
    for record in records:
        if isinstance(record, RecordBatch):
            if batch.texts:
                yield batch
            batch, size = record._replace(first=batch.first + len(batch.texts)), BATCH_CHARACTERS
        else:
            batch.texts.append(record.text)
            batch.rows.append(record.fields)
            batch.origins.append(record.origin)
            size += size_of(record.text)
        if size >= BATCH_CHARACTERS:
            yield batch
            batch, size = RecordBatch([], [], [], batch.first + len(batch.texts)), 0
    if batch.texts:
        yield batch
