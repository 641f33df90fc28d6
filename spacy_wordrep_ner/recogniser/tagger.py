"""One set of trained weights, with a bounded cache of what each word type contributes."""

from functools import cached_property
from typing import Any

import numpy as np

from ..base import archive
from ..base.keys import KeyIndex
from ..crf.weights import TokenInputs, Weights, WordInputs
from ..features.tokens import DocBatch, Tokens, TypeFacts
from .reader import Reader

CACHE_BYTES = 128 * 2**20
# New types are read this many at a time, which keeps their arrays in the CPU's cache.
_BLOCK = 2048
_WEIGHTS, _NAMES = "set of weights", "list of feature names"


class Tagger:
    """Not thread-safe: what `type_numbers` returns holds only until its next call."""

    def __init__(self, reader: Reader, data: bytes) -> None:
        """`data` is opened when first needed, since many programs never meet caseless text."""
        self.reader = reader
        self.data = data
        self._types = KeyIndex()
        self._cache: list[np.ndarray] = []

    @classmethod
    def of(cls, reader: Reader, weights: Weights, keys: np.ndarray, names: list[str]) -> "Tagger":
        """`keys` and `names` are those of the features, word features first."""
        packed_names = archive.pack(_NAMES, archive.pack_texts(names))
        content = {"weights": weights.to_dict(), "keys": keys, "names": packed_names}
        return cls(reader, archive.pack(_WEIGHTS, content))

    @cached_property
    def _content(self) -> dict[str, Any]:
        return archive.unpack(_WEIGHTS, self.data)

    @cached_property
    def weights(self) -> Weights:
        return Weights.from_dict(self._content["weights"])

    @cached_property
    def _features(self) -> KeyIndex:
        return KeyIndex.of(self._content["keys"])

    @cached_property
    def feature_names(self) -> list[str]:
        return archive.unpack_texts(archive.unpack(_NAMES, self._content["names"]))

    @cached_property
    def _capacity(self) -> int:
        layout = self.weights.layout
        return CACHE_BYTES // (4 * layout.n_slots * layout.width + 256)

    def word_inputs(self, texts: list[str]) -> tuple[WordInputs, TypeFacts]:
        words, keys, facts = self.reader.read(texts)
        return WordInputs(self._features.find(keys), self.reader.features.word_values(words)), facts

    def type_numbers(
        self, batch: DocBatch, positions: np.ndarray | None = None
    ) -> tuple[np.ndarray, TypeFacts]:
        if self._types.size > self._capacity:
            self._types, self._cache = KeyIndex(), []
        known = self._types.size
        try:
            types, texts = batch.number_types(self._types, positions)
            for start in range(0, len(texts), _BLOCK):
                inputs, facts = self.word_inputs(texts[start : start + _BLOCK])
                self._store(known + start, [self.weights.word_rows(inputs), *facts])
        except BaseException:
            # The index may now name types whose rows were never filled.
            self._types, self._cache = KeyIndex(), []
            raise
        return types, TypeFacts(*self._cache[1:])

    def _store(self, start: int, arrays: list[np.ndarray]) -> None:
        end = start + len(arrays[0])
        if not self._cache or end > len(self._cache[0]):
            # Memory that is never written costs nothing, so the whole cache is reserved at once.
            size = max(self._types.size, self._capacity) + 16 * _BLOCK
            grown = [np.empty((size, *array.shape[1:]), array.dtype) for array in arrays]
            for new, old in zip(grown, self._cache, strict=False):
                new[:start] = old[:start]
            self._cache = grown
        for cached, array in zip(self._cache, arrays, strict=True):
            cached[start:end] = array

    def token_inputs(self, tokens: Tokens) -> TokenInputs:
        features = self.reader.features
        found = self._features.find(features.token_keys(tokens))
        return TokenInputs(tokens.window, features.links(tokens), found)

    def emissions(self, tokens: Tokens) -> np.ndarray:
        return self.weights.emissions(self._cache[0], self.token_inputs(tokens))
