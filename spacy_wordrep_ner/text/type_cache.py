"""A bounded cache of arrays that hold one row for each word type."""

import threading
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import numpy as np

from ..base.keys import KeyIndex
from ..base.simd import aligned_empty
from .batch import Batch
from .flags import word_flags
from .layout import Layout
from .words import Words

CACHE_BYTES = 128 * 2**20
# New types are read this many at a time, which keeps their arrays in the CPU's cache.
_BLOCK = 2048
_INDEX_BYTES = 128


class TypeFacts(NamedTuple):
    """What is known of each word type. A cache's owner leaves empty those that it does not use."""

    flags: np.ndarray
    folded_keys: np.ndarray
    paired_keys: np.ndarray = np.empty(0)  # (types, the word columns that pairs use)
    rows: np.ndarray = np.empty(0)  # see `Weights.word_rows`, or a component's own facts
    context: np.ndarray = np.empty(0)  # see `Encoder.type_rows`


def basic_facts(texts: list[str]) -> TypeFacts:
    words = Words(texts)
    return TypeFacts(word_flags(texts, words), words.folded_keys)


class TypeCache:
    """Facts about word types, each worked out once.

    Rows are only ever added, and a full cache is replaced whole. So what `look_up` returns stays
    right while other threads go on.
    """

    def __init__(self, compute: Callable[[list[str]], Sequence[np.ndarray]] = basic_facts) -> None:
        self._compute = compute
        self._layout: Layout | None = None
        self._lock = threading.Lock()
        self._clear()

    def _clear(self) -> None:
        self._types = KeyIndex()
        self._arrays: list[np.ndarray] = []
        self._capacity = 0

    def look_up(
        self, batch: Batch, positions: np.ndarray | None = None
    ) -> tuple[np.ndarray, TypeFacts]:
        """Return each token's type, and the arrays that types index."""
        with self._lock:
            if self._types.size > self._capacity or batch.layout != self._layout:
                self._layout = batch.layout
                self._clear()
            known = self._types.size
            try:
                types, texts = batch.number_types(self._types, positions)
                for start in range(0, len(texts), _BLOCK):
                    self._store(known + start, self._compute(texts[start : start + _BLOCK]))
            except BaseException:
                self._clear()  # the index names types whose rows were never filled
                raise
            return types, TypeFacts(*self._arrays)

    def _store(self, start: int, arrays: Sequence[np.ndarray]) -> None:
        end = start + len(arrays[0])
        if not self._arrays or end > len(self._arrays[0]):
            self._capacity = CACHE_BYTES // (_INDEX_BYTES + sum(a[:1].nbytes for a in arrays))
            # Memory that is never written costs nothing, so the whole cache is reserved at once.
            size = max(self._types.size, self._capacity) + 8 * _BLOCK
            grown = [aligned_empty((size, *array.shape[1:]), array.dtype) for array in arrays]
            for new, old in zip(grown, self._arrays, strict=False):
                new[:start] = old[:start]
            self._arrays = grown
        for cached, array in zip(self._arrays, arrays, strict=True):
            cached[start : start + len(array)] = array

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (self._compute,)
