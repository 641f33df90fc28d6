"""Tokens as rows of attributes, for classifiers that take one token at a time."""

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import numpy as np

from ..base.keys import KeyIndex, first_positions
from ..saving import archive

_RARE = "(rare or unseen)"
_MANY_VALUES = 200
_LEAST_COUNT = 10


class Column(NamedTuple):
    """A categorical column has uint64 keys and can name the value at a row. Others hold numbers."""

    name: str
    values: np.ndarray
    describe: Callable[[int], str] | None = None
    reveals_text: bool = False


def named(name: str, numbers: np.ndarray, names: Sequence[str]) -> Column:
    """Return a categorical column whose values are numbers into a fixed list of names."""
    return Column(name, numbers.astype(np.uint64) + np.uint64(1), lambda row: names[numbers[row]])


class Attribute(NamedTuple):
    name: str
    values: list[str] | None  # None if numeric


class Schema:
    """Numbers the values that categorical columns had in training. Rare and unseen ones are 0.

    Pooling rare words lets a tree learn what to do with the words that it has never seen.
    """

    def __init__(self, attributes: list[Attribute], keys: dict[str, np.ndarray]) -> None:
        self.attributes = attributes
        self._keys = keys
        self._indexes = {name: KeyIndex.of(found) for name, found in keys.items()}

    @classmethod
    def of(
        cls, columns: Sequence[Column], is_private: Callable[[np.ndarray], np.ndarray]
    ) -> "Schema":
        """Give the columns' values their numbers.

        `is_private` marks the tokens whose value must not be saved.
        """
        attributes, keys = [], {}
        for name, values, describe, reveals_text in columns:
            if describe is None:
                attributes.append(Attribute(name, None))
                continue
            index = KeyIndex()
            numbers = index.add(values)
            rows = first_positions(numbers, 0, index.size)
            if index.size > _MANY_VALUES:
                rows = rows[np.bincount(numbers) >= _LEAST_COUNT]
            if reveals_text:
                rows = rows[~is_private(values)[rows]]
            rows = rows[np.argsort(values[rows])]
            attributes.append(Attribute(name, [_RARE, *map(describe, rows.tolist())]))
            keys[name] = values[rows]
        return cls(attributes, keys)

    def encode(self, columns: Sequence[Column]) -> np.ndarray:
        """Return the (tokens, attributes) instances as float32, with each attribute contiguous."""
        by_name = {column.name: column.values for column in columns}
        matrix = np.empty((len(self.attributes), len(columns[0].values)), np.float32)
        for row, (name, categories) in zip(matrix, self.attributes, strict=True):
            values = np.ascontiguousarray(by_name[name])
            row[:] = values if categories is None else self._indexes[name].find(values) + 1
        return matrix.T

    def to_dict(self) -> dict[str, Any]:
        values = {name: found and archive.pack_texts(found) for name, found in self.attributes}
        return {"values": values, "keys": self._keys}

    @classmethod
    def from_dict(cls, saved: dict[str, Any]) -> "Schema":
        values = saved["values"].items()
        attributes = [
            Attribute(name, found and archive.unpack_texts(found)) for name, found in values
        ]
        return cls(attributes, saved["keys"])
