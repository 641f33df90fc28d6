"""How one set of weights reads words: as written, or blind to their case."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from ..features.feature_set import FeatureSet
from ..features.tokens import TypeFacts
from ..representations.words import Words
from .casing import Casing


class Reading(NamedTuple):
    words: Words
    keys: np.ndarray
    facts: TypeFacts


class Reader:
    def __init__(self, features: FeatureSet, caseless: bool) -> None:
        self.features = features
        self.caseless = caseless
        self._casing = Casing(features.tables)

    def read(self, texts: Sequence[str]) -> Reading:
        words = self._casing.usual(texts) if self.caseless else Words(texts)
        keys = self.features.word_keys(words)
        facts = self.features.type_facts(texts, words, keys)
        self._casing.flag_lowered_names(words, facts.flags)
        return Reading(words, keys, facts)
