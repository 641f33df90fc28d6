"""Labelled spans with their confidences, as arrays."""

from typing import NamedTuple

import numpy as np


class Entities(NamedTuple):
    spans: np.ndarray  # (entities, 3): first position, position after the last, label number
    confidences: np.ndarray

    def take(self, chosen: np.ndarray | slice) -> "Entities":
        return Entities(self.spans[chosen], self.confidences[chosen])

    def cover(self, size: int) -> np.ndarray:
        """Return a mask of `size` positions that is true inside the entities."""
        starts, ends = (np.bincount(self.spans[:, edge], minlength=size + 1) for edge in (0, 1))
        return (starts - ends).cumsum()[:size] > 0

    def touch(self, marked: np.ndarray) -> np.ndarray:
        """Mark the entities that have a marked position."""
        counts = np.append(0, marked.cumsum())
        return counts[self.spans[:, 1]] > counts[self.spans[:, 0]]


NO_ENTITIES = Entities(np.empty((0, 3), np.int64), np.empty(0))


def joined(parts: list[Entities]) -> Entities:
    if len(parts) < 2:
        return parts[0] if parts else NO_ENTITIES
    return Entities(*map(np.concatenate, zip(*parts, strict=True)))
