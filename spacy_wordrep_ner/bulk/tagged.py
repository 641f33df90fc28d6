"""The entities of many texts, as columns."""

from collections.abc import Sequence
from itertools import pairwise
from typing import TYPE_CHECKING, Any, NamedTuple

import msgspec
import numpy as np

if TYPE_CHECKING:
    import pyarrow as pa


class Entity(msgspec.Struct, frozen=True, gc=False):
    """An entity of a text, from the character `start` up to `end`. A rule's has no confidence."""

    start: int
    end: int
    label: str
    text: str
    confidence: float | None


def arrow_type() -> "pa.DataType":
    import pyarrow as pa

    types = pa.int32(), pa.int32(), pa.string(), pa.string(), pa.float64()
    return pa.list_(pa.struct(list(zip(Entity.__struct_fields__, types, strict=True))))


class Tagged(NamedTuple):
    """A row for each entity, in the order of the texts."""

    n_texts: int
    rows: np.ndarray  # the number of its text
    starts: np.ndarray
    ends: np.ndarray
    labels: list[str]
    texts: list[str]
    confidences: np.ndarray  # NaN for none

    @classmethod
    def of(cls, found: Sequence[Sequence[Entity]]) -> "Tagged":
        every = [entity for own in found for entity in own]
        return cls(
            len(found),
            np.repeat(np.arange(len(found)), list(map(len, found))),
            np.array([entity.start for entity in every], np.int64),
            np.array([entity.end for entity in every], np.int64),
            [entity.label for entity in every],
            [entity.text for entity in every],
            np.array([entity.confidence for entity in every], float),
        )

    @classmethod
    def joined(cls, parts: Sequence["Tagged"]) -> "Tagged":
        if len(parts) < 2:
            return parts[0] if parts else _NONE
        firsts = np.cumsum([0, *(part.n_texts for part in parts)]).tolist()
        return cls(
            firsts[-1],
            np.concatenate([part.rows + first for part, first in zip(parts, firsts, strict=False)]),
            np.concatenate([part.starts for part in parts]),
            np.concatenate([part.ends for part in parts]),
            [label for part in parts for label in part.labels],
            [text for part in parts for text in part.texts],
            np.concatenate([part.confidences for part in parts]),
        )

    @classmethod
    def merged(cls, parts: Sequence["Tagged"], n_texts: int) -> "Tagged":
        """Return the entities of several parts, all of which are for the same texts."""
        every = cls.joined([part._replace(n_texts=0) for part in parts])._replace(n_texts=n_texts)
        return every.take(np.lexsort([every.starts, every.rows])) if len(parts) > 1 else every

    def take(self, chosen: np.ndarray) -> "Tagged":
        """Return the entities of these numbers."""
        labels, texts = ([own[n] for n in chosen.tolist()] for own in (self.labels, self.texts))
        places = self.rows[chosen], self.starts[chosen], self.ends[chosen]
        return Tagged(self.n_texts, *places, labels, texts, self.confidences[chosen])

    def rounded(self) -> "Tagged":
        return self._replace(confidences=self.confidences.round(4))

    def bounds(self) -> np.ndarray:
        """Return the edges: text n has the entities from `bounds[n]` to `bounds[n + 1]`."""
        return self.rows.searchsorted(np.arange(self.n_texts + 1))

    def columns(self) -> dict[str, list[Any]]:
        confidences = self.confidences.tolist()
        for row in np.flatnonzero(np.isnan(self.confidences)).tolist():
            confidences[row] = None
        values = self.starts.tolist(), self.ends.tolist(), self.labels, self.texts, confidences
        return dict(zip(Entity.__struct_fields__, values, strict=True))

    def by_text(self) -> list[list[Entity]]:
        every = list(map(Entity, *self.columns().values()))
        return [every[first:stop] for first, stop in pairwise(self.bounds().tolist())]

    def to_arrow(self) -> "pa.ListArray":
        """Return an Arrow array with a list of entities for each text."""
        import pyarrow as pa

        fields = list(arrow_type().value_type)
        values = self.starts, self.ends, self.labels, self.texts, self.confidences
        pairs = zip(values, fields, strict=True)
        arrays = [pa.array(column, field.type, from_pandas=True) for column, field in pairs]
        every = pa.StructArray.from_arrays(arrays, fields=fields)
        return pa.ListArray.from_arrays(pa.array(self.bounds(), pa.int32()), every)


_NONE = Tagged.of([])
