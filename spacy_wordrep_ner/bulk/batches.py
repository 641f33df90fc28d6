"""Records, and the batches in which they travel to workers."""

from collections.abc import Collection, Iterable, Iterator
from typing import Any, NamedTuple

from .finder import BATCH_CHARACTERS, size_of


class Record(NamedTuple):
    fields: dict[str, Any]
    text: str


class Batch(NamedTuple):
    texts: list[str]
    rows: Any  # a list of each record's fields, or from Parquet an Arrow table
    first: int = 0  # how many records came before

    def names(self) -> Iterable[Collection[str]]:
        """The names of the fields, for each record or for all at once."""
        return self.rows if isinstance(self.rows, list) else [self.rows.column_names]

    def fields(self) -> list[dict[str, Any]]:
        return self.rows if isinstance(self.rows, list) else self.rows.to_pylist()


def in_batches(records: Iterable[Record | Batch]) -> Iterator[Batch]:
    """Any that is a batch already stays one."""
    batch, size = Batch([], []), 0
    for record in records:
        if isinstance(record, Batch):
            if batch.texts:
                yield batch
            batch, size = record._replace(first=batch.first + len(batch.texts)), BATCH_CHARACTERS
        else:
            batch.texts.append(record.text)
            batch.rows.append(record.fields)
            size += size_of(record.text)
        if size >= BATCH_CHARACTERS:
            yield batch
            batch, size = Batch([], [], batch.first + len(batch.texts)), 0
    if batch.texts:
        yield batch
