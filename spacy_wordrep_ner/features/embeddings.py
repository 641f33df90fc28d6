"""Features from word vectors: dense, clustered, binarised, and by similarity to prototypes."""

import numpy as np

from ..representations.bits import BinarizedTable, BitTable, PrototypeTable
from ..representations.clusters import ClusterTable
from ..representations.vectors import VectorTable
from ..text.words import Words
from .template import DenseTemplate, Tables, WordTemplate, tables_of, templates


class Vectors(DenseTemplate):
    def __init__(
        self, name: str, table: VectorTable, length: float, window: int, context: bool
    ) -> None:
        super().__init__(["vector"] * table.rows.shape[1], window, context, name)
        self._table = table
        self._length = length

    def values(self, words: Words) -> np.ndarray:
        return self._table.vectors(words, self._length)


@templates.register("vectors")
def vectors(
    tables: Tables, length: float = 2.0, window: int = 2, context: bool = False
) -> list[DenseTemplate]:
    found = tables_of(tables, VectorTable)
    return [Vectors(name, table, length, window, context) for name, table in found]


class ClusterIds(WordTemplate):
    reveals_text = False

    def __init__(self, name: str, table: ClusterTable, window: int, context: bool) -> None:
        super().__init__([f"cluster{size}" for size in table.sizes], window, context, name)
        self._table = table

    def keys(self, words: Words) -> np.ndarray:
        entries = words.shared(self._table.look_up)
        ids = self._table.ids.take(entries, axis=0)
        return ((ids + 1) * (entries >= 0)[:, None]).astype(np.uint64)

    def describe(self, words: Words, rows: list[int], column: int) -> list[str]:
        ids = self._table.ids[words.shared(self._table.look_up)[rows], column]
        return list(map(str, ids))


@templates.register("clusters")
def clusters(tables: Tables, window: int = 2, context: bool = False) -> list[WordTemplate]:
    found = tables_of(tables, ClusterTable)
    return [ClusterIds(name, table, window, context) for name, table in found]


class Bits(DenseTemplate):
    """Yes-or-no values of a word. They are dense, so that those that are set need no look-up."""

    def __init__(self, name: str, table: BitTable, naming: str, window: int, context: bool) -> None:
        super().__init__([naming.format(bit) for bit in table.names], window, context, name)
        self._table = table

    def values(self, words: Words) -> np.ndarray:
        return self._table.indicators(words)


@templates.register("binarized")
def binarized(tables: Tables, window: int = 2, context: bool = False) -> list[DenseTemplate]:
    found = tables_of(tables, BinarizedTable)
    return [Bits(name, table, "{}", window, context) for name, table in found]


@templates.register("prototypes")
def prototypes(tables: Tables, window: int = 2, context: bool = False) -> list[DenseTemplate]:
    found = tables_of(tables, PrototypeTable)
    return [Bits(name, table, "similar to “{}”", window, context) for name, table in found]
