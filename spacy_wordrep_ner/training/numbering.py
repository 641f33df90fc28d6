"""Numbering the features that a training set has, and choosing those to learn."""

from collections.abc import Sequence

import numpy as np

from ..base.keys import KeyIndex, first_positions
from ..features.template import Template
from ..text.tokens import count_docs


class Numbering:
    """Numbers the features in (items, columns) arrays of keys, and notes where each first stood.

    In the end they are in the order of their keys, which says nothing of the order of the text.
    """

    def __init__(self) -> None:
        self._index, self._n_items, self._first_number = KeyIndex(), 0, 0
        self.keys = np.empty(0, np.uint64)
        self.items, self.columns = np.empty(0, np.int32), np.empty(0, np.int16)
        self.counts, self.docs = np.empty(0, np.float32), np.empty(0, np.int32)

    def add(
        self, keys: np.ndarray, item_counts: np.ndarray, items: np.ndarray, docs: np.ndarray
    ) -> np.ndarray:
        """Return the keys' numbers so far, which `keep` will change.

        `items` has the row of `keys` for each token of some docs. `docs` is as for `count_docs`.
        """
        known = self._index.size
        numbers = self._index.add(keys)
        firsts = first_positions(numbers.ravel(), known, self._index.size)
        rows, columns = np.divmod(firsts, max(keys.shape[1], 1))
        new = {"keys": keys.ravel()[firsts], "items": rows + self._n_items, "columns": columns}
        for name, values in (new | dict.fromkeys(["counts", "docs"], 0 * firsts)).items():
            old = getattr(self, name)
            setattr(self, name, np.append(old, values.astype(old.dtype)))
        self._n_items += len(keys)
        self.docs += count_docs(numbers, items, docs, len(self.docs))
        found = numbers >= 0
        weights = np.broadcast_to(item_counts.astype(np.float32)[:, None], numbers.shape)
        np.add.at(self.counts, numbers[found], weights[found])
        return numbers

    def private(self, columns: Sequence[tuple[Template, int]], min_docs: int) -> np.ndarray:
        revealing = np.array([template.reveals_text for template, _ in columns], bool)
        return revealing[self.columns] & (self.docs < min_docs)

    def keep(self, kept: np.ndarray, first_number: int = 0) -> None:
        order = np.flatnonzero(kept)
        order = order[np.argsort(self.keys[order])]
        for name in ("keys", "items", "columns", "counts", "docs"):
            setattr(self, name, getattr(self, name)[order])
        self._index, self._first_number = KeyIndex.of(self.keys), first_number

    def numbers(self, keys: np.ndarray) -> np.ndarray:
        """Return the keys' final numbers, after `keep`. A feature that was not kept is -1."""
        found = self._index.find(keys)
        return np.where(found < 0, found, found + np.int32(self._first_number))
