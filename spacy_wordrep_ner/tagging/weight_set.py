"""One set of trained weights, the features that they are for, and a cache by word type."""

import weakref
from functools import cached_property
from typing import NamedTuple

import numpy as np

from ..base.keys import KeyIndex
from ..crf.sums import add_states
from ..crf.weights import States, TokenInputs, WeightLayout, Weights, WordInputs
from ..features.feature_set import FeatureSet
from ..saving import archive
from ..text.tokens import Tokens
from ..text.type_cache import TypeCache, TypeFacts

_WEIGHTS, _NAMES = "set of weights", "list of feature names"


class Learned(NamedTuple):
    weights: Weights
    keys: np.ndarray  # of the features, word features first
    names: bytes  # the same features' names, packed, since only explanations read them

    @classmethod
    def of(cls, weights: Weights, keys: np.ndarray, names: list[str]) -> "Learned":
        return cls(weights, keys, archive.pack(_NAMES, archive.pack_texts(names)))

    def feature_names(self) -> list[str]:
        return archive.unpack_texts(archive.unpack(_NAMES, self.names))

    def laid_out_as(self, keys: np.ndarray, layout: WeightLayout) -> Weights:
        """Return the weights for a layout with the features of these `keys`. New ones get 0."""
        own, moved = self.weights.layout, Weights(layout)
        places = KeyIndex.of(keys).find(self.keys)
        found = np.flatnonzero(places >= 0)
        reaches = np.minimum(own.reaches[found], layout.reaches[places[found]]).astype(np.int64)
        slots = np.arange(reaches.sum()) - np.repeat(reaches.cumsum() - reaches, reaches)

        def rows(weights: Weights, features: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
            offsets, width = weights.layout.offsets, layout.width
            numbers = np.repeat(offsets[features] // width, reaches) + slots
            return weights.vector[: offsets[-1]].reshape(-1, width), numbers

        (source, taken), (target, put) = rows(self.weights, found), rows(moved, places[found])
        target[put] = source[taken]
        moved.vector[target.size :] = self.weights.vector[source.size :]
        return moved

    def to_bytes(self) -> bytes:
        return archive.pack(_WEIGHTS, self._asdict() | {"weights": self.weights.to_dict()})

    @classmethod
    def from_bytes(cls, data: bytes) -> "Learned":
        saved = archive.unpack(_WEIGHTS, data)
        return cls(Weights.from_dict(saved["weights"]), saved["keys"], saved["names"])


class WeightSet:
    def __init__(self, features: FeatureSet, caseless: bool, learned: Learned | bytes) -> None:
        """Hold the weights.

        Bytes are opened when first needed: many programs meet no caseless text.
        """
        self.features, self.caseless, self._given = features, caseless, learned
        # A cycle would keep a dropped model's memory until the next full collection.
        proxy = weakref.proxy(self)
        self.cache = TypeCache(lambda texts: proxy._describe_types(texts))

    @cached_property
    def learned(self) -> Learned:
        return Learned.from_bytes(self._given) if isinstance(self._given, bytes) else self._given

    @cached_property
    def weights(self) -> Weights:
        return self.learned.weights

    @cached_property
    def _index(self) -> KeyIndex:
        # Most look-ups here miss, and misses are quickest in a sparse index.
        index = KeyIndex(2 * len(self.learned.keys))
        index.add(self.learned.keys)
        return index

    @cached_property
    def feature_names(self) -> list[str]:
        return self.learned.feature_names()

    def word_inputs(self, texts: list[str]) -> tuple[WordInputs, TypeFacts]:
        words, keys, facts = self.features.read_types(texts, self.caseless)
        return WordInputs(self._index.find(keys), self.features.word_values(words)), facts

    def _describe_types(self, texts: list[str]) -> TypeFacts:
        if not self.features.has_sparse:
            return self.features.read_types(texts, self.caseless)[2]
        inputs, facts = self.word_inputs(texts)
        return facts._replace(rows=self.weights.word_rows(inputs))

    def token_inputs(self, tokens: Tokens) -> TokenInputs:
        found = self._index.find(self.features.token_keys(tokens))
        return TokenInputs(tokens.window, self.features.links(tokens), found)

    @cached_property
    def _state_weights(self) -> list[np.ndarray]:
        bases = self.features.encoder.bases if self.features.encoder else []
        pairs = zip(bases, self.weights.states, strict=True)
        return [(basis.astype(np.float64) @ block).astype(np.float32) for basis, block in pairs]

    def states(self, tokens: Tokens) -> list[States]:
        return self.features.encoder.states_of(tokens) if self.features.encoder else []

    def add_states(self, scores: np.ndarray, states: list[States]) -> np.ndarray:
        for (tokens, values), block in zip(states, self._state_weights, strict=True):
            add_states(scores, tokens, values, block)
        return scores

    def sparse_scores(self, tokens: Tokens) -> np.ndarray:
        """Return the (tokens, width) scores of all features but the encoder's."""
        if not self.features.has_sparse:
            return np.zeros((len(tokens), self.weights.layout.width), np.float32)
        return self.weights.scores(tokens.facts.rows, self.token_inputs(tokens))
