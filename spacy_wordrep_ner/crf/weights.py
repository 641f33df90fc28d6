"""The one weight format, which both trainers produce and the decoder reads."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from ..base.errors import ModelFileError
from ..base.simd import LANES
from . import sums
from .chain import Chain
from .scheme import TagScheme

# Weights are multiples of this. Their sums are then exact in float32, in whatever order BLAS
# takes them, so a doc's confidences do not depend on the batch that it came in.
GRID = 2.0**-10
_MOST_STEPS = 32_000
_TYPES_AT_ONCE = 512
# With zero saved as this, most weights have an empty high byte, which compresses to nothing.
_SAVED_ZERO = 128


class WordInputs(NamedTuple):
    """What is known of each word type."""

    features: np.ndarray  # (types, columns)
    dense: list[np.ndarray]  # each (types, dimensions) of float32, or of uint8 for 0 and 1


class States(NamedTuple):
    """Dense features that some of the tokens have."""

    tokens: np.ndarray  # (rows,) rising
    values: np.ndarray  # (rows, dimensions)


class TokenInputs(NamedTuple):
    """What is known of each token."""

    window: np.ndarray  # (tokens, 5)
    links: list[np.ndarray]  # each of `sums.LINK`
    features: np.ndarray  # (tokens, columns)
    states: Sequence[States] = ()


@dataclass(frozen=True)
class WeightLayout:
    """Where each weight lies in the flat vector: features, dense blocks, states, transitions."""

    scheme: TagScheme
    tag_columns: np.ndarray  # (tags, 2), see `sums.tag_scores`
    n_slots: int
    reaches: np.ndarray  # (features,) how many slots each feature has weights for
    dense_shapes: list[tuple[int, int]]  # each block's dimensions and reach
    state_sizes: Sequence[int] = ()  # the dimensions of each of a token's `States`

    @cached_property
    def width(self) -> int:
        return (int(self.tag_columns.max()) // LANES + 1) * LANES

    @cached_property
    def offsets(self) -> np.ndarray:
        return np.concatenate([[0], np.cumsum(self.reaches, dtype=np.int64) * self.width])

    @cached_property
    def token_origin(self) -> int:
        """Token features come last and have one row each, so feature f starts f rows after this."""
        return int(self.offsets[-1]) - len(self.reaches) * self.width

    @cached_property
    def basis(self) -> np.ndarray:
        """(width, tags): `tag_columns` as a matrix."""
        return sums.tag_scores(np.eye(self.width, dtype=np.float32), self.tag_columns)

    @property
    def size(self) -> int:
        dense = sum(dimensions * reach for dimensions, reach in self.dense_shapes)
        return (
            int(self.offsets[-1])
            + (dense + sum(self.state_sizes)) * self.width
            + len(self.scheme) ** 2
        )


class Weights:
    """Views of one flat float32 vector. A gradient has the same form."""

    def __init__(self, layout: WeightLayout, vector: np.ndarray | None = None) -> None:
        self.layout = layout
        self.vector = np.zeros(layout.size, np.float32) if vector is None else vector
        start = int(layout.offsets[-1])
        self.dense = []  # each (dimensions, reach * width)
        for dimensions, reach in layout.dense_shapes:
            end = start + dimensions * reach * layout.width
            self.dense.append(self.vector[start:end].reshape(dimensions, reach * layout.width))
            start = end
        self.states = []  # each (dimensions, width)
        for dimensions in layout.state_sizes:
            end = start + dimensions * layout.width
            self.states.append(self.vector[start:end].reshape(dimensions, layout.width))
            start = end
        self.transitions = self.vector[start:].reshape(len(layout.scheme), -1)

    @cached_property
    def chain(self) -> Chain:
        return Chain(self.transitions, self.layout.scheme.allowed)

    def of_feature(self, feature: int) -> np.ndarray:
        """Return a feature's (slots reached, width) weights."""
        start, end = self.layout.offsets[feature : feature + 2]
        return self.vector[start:end].reshape(-1, self.layout.width)

    def word_rows(self, words: WordInputs) -> np.ndarray:
        """Return (types, slots, width): all that a word type adds to the tokens that see it."""
        layout = self.layout
        rows = np.zeros((len(words.features), layout.n_slots * layout.width), np.float32)
        sums.add_features(rows, words.features, layout.offsets, self.vector)
        for values, block in zip(words.dense, self.dense, strict=True):
            if values.dtype == np.uint8:
                sums.add_indicators(rows, values, block)
            else:
                for start in range(0, len(rows), _TYPES_AT_ONCE):
                    own = slice(start, start + _TYPES_AT_ONCE)
                    rows[own, : block.shape[1]] += values[own] @ block
        return rows.reshape(len(rows), layout.n_slots, layout.width)

    def scores(self, rows: np.ndarray, tokens: TokenInputs) -> np.ndarray:
        """Return the (tokens, width) emissions, before `tag_columns` spreads them over tags."""
        origin = self.layout.token_origin
        scores = sums.gather_own(tokens.window, rows, tokens.features, self.vector, origin)
        for links in tokens.links:
            sums.gather_links(scores, links, rows)
        for (places, values), block in zip(tokens.states, self.states, strict=False):
            scores[places if len(places) < len(scores) else slice(None)] += values @ block
        return scores

    def emissions(self, rows: np.ndarray, tokens: TokenInputs) -> np.ndarray:
        return sums.tag_scores(self.scores(rows, tokens), self.layout.tag_columns)

    def compacted(self) -> tuple["Weights", np.ndarray]:
        """Round to the grid and drop features left without weight. Says which were kept."""
        rounded = np.clip(np.round(self.vector / GRID), -_MOST_STEPS, _MOST_STEPS) * GRID
        sparse, rest = np.split(rounded, self.layout.offsets[-1:])
        starts = self.layout.offsets[:-1]
        kept = np.logical_or.reduceat(sparse != 0, starts) if len(starts) else np.empty(0, bool)
        vector = np.concatenate([sparse[np.repeat(kept, np.diff(self.layout.offsets))], rest])
        return Weights(replace(self.layout, reaches=self.layout.reaches[kept]), vector), kept

    def to_dict(self) -> dict[str, Any]:
        layout = self.layout
        return {
            "labels": layout.scheme.labels,
            "scheme": layout.scheme.name,
            "tag_columns": layout.tag_columns,
            "n_slots": layout.n_slots,
            "reaches": layout.reaches,
            "dense_shapes": layout.dense_shapes,
            "state_sizes": layout.state_sizes,
            "steps": (self.vector / GRID + _SAVED_ZERO).astype(np.int16),
        }

    @classmethod
    def from_dict(cls, saved: dict[str, Any]) -> "Weights":
        layout = WeightLayout(
            TagScheme(saved["labels"], saved["scheme"]),
            saved["tag_columns"],
            saved["n_slots"],
            saved["reaches"],
            saved["dense_shapes"],
            saved["state_sizes"],
        )
        if len(saved["steps"]) != layout.size:
            raise ModelFileError("The saved weights do not fit their features. Train again.")
        vector = np.subtract(saved["steps"], _SAVED_ZERO, dtype=np.float32)
        vector *= GRID
        return cls(layout, vector)
