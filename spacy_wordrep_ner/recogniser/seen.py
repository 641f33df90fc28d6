"""Hashes of entities' texts, which let a model say whether it met a name in training."""

from collections.abc import Iterable

import numpy as np
from spacy.tokens import Span
from spacy.training import Example

from ..base.strings import hash_texts


def name_keys(spans: Iterable[Span]) -> list[int]:
    """Blind to case and to spacing, so that tokenisation does not matter."""
    return hash_texts(["".join(span.text.casefold().split()) for span in spans]).tolist()


def seen_names(examples: Iterable[Example]) -> np.ndarray:
    keys = name_keys(span for example in examples for span in example.reference.ents)
    return np.unique(np.array(keys, np.uint64))
