"""One set of trained weights, with a cache of what each word type contributes."""

import weakref
from functools import cached_property
from typing import Any

import numpy as np

from ..base import archive
from ..base.keys import KeyIndex
from ..crf.weights import TokenInputs, Weights, WordInputs
from ..features.tokens import Tokens, TypeFacts
from ..features.type_cache import TypeCache
from .reader import Reader

_WEIGHTS, _NAMES = "set of weights", "list of feature names"


class Tagger:
    def __init__(self, reader: Reader, data: bytes) -> None:
        """`data` is opened when first needed, since many programs never meet caseless text."""
        self.reader = reader
        self.data = data
        # A cycle would keep a dropped model's memory until the next full collection.
        proxy = weakref.proxy(self)
        self.cache = TypeCache(lambda texts: proxy._describe_types(texts))

    @classmethod
    def of(cls, reader: Reader, weights: Weights, keys: np.ndarray, names: list[str]) -> "Tagger":
        """`keys` and `names` are those of the features, word features first."""
        packed_names = archive.pack(_NAMES, archive.pack_texts(names))
        content = {"weights": weights.to_dict(), "keys": keys, "names": packed_names}
        return cls(reader, archive.pack(_WEIGHTS, content))

    @cached_property
    def _opened(self) -> tuple[Weights, KeyIndex, bytes]:
        content: dict[str, Any] = archive.unpack(_WEIGHTS, self.data)
        # Most look-ups here miss, and misses are quickest in a sparse index.
        index = KeyIndex(2 * len(content["keys"]))
        index.add(content["keys"])
        return Weights.from_dict(content["weights"]), index, content["names"]

    @cached_property
    def weights(self) -> Weights:
        return self._opened[0]

    @cached_property
    def _features(self) -> KeyIndex:
        return self._opened[1]

    @cached_property
    def feature_names(self) -> list[str]:
        return archive.unpack_texts(archive.unpack(_NAMES, self._opened[2]))

    def word_inputs(self, texts: list[str]) -> tuple[WordInputs, TypeFacts]:
        words, keys, facts = self.reader.read(texts)
        return WordInputs(self._features.find(keys), self.reader.features.word_values(words)), facts

    def _describe_types(self, texts: list[str]) -> TypeFacts:
        inputs, (flags, folded_keys, paired_keys, _) = self.word_inputs(texts)
        return TypeFacts(flags, folded_keys, paired_keys, self.weights.word_rows(inputs))

    def token_inputs(self, tokens: Tokens) -> TokenInputs:
        features = self.reader.features
        found = self._features.find(features.token_keys(tokens))
        return TokenInputs(tokens.window, features.links(tokens), found)
