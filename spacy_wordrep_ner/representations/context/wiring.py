"""Which words each of the encoder's deeper layers sees. Training and tagging share this.

Those layers run only at *candidates*: the tokens that the window layer takes for possible names.
"""

from typing import NamedTuple

import numpy as np

from ...base.jit import kernel
from ...base.keys import bucket_count, mix, number_of, set_number
from ...text.layout import DOC

# The first deep layer reads the window layer at these offsets.
REACH = (-3, -1, 0, 1, 3)
_NEIGHBOURS = (-2, -1, 0, 1, 2)


class Wiring(NamedTuple):
    """What each candidate reads. All but the first two have a row for each, and -1 is nothing."""

    sentences: np.ndarray  # the number of each token's sentence
    docs: np.ndarray  # and of its doc
    tokens: np.ndarray  # (candidates, REACH)
    neighbours: np.ndarray  # (candidates, 5): the candidate at each offset from -2 to 2
    runs: np.ndarray
    mentions: np.ndarray


@kernel
def candidates_at(neighbours: np.ndarray, offsets: np.ndarray) -> np.ndarray:
    found = np.empty((len(neighbours), len(offsets)), np.int32)
    for own in range(len(neighbours)):
        for column, offset in enumerate(offsets):
            found[own, column] = neighbours[own, offset + 2]
    return found


@kernel
def wire(candidates: np.ndarray, breaks: np.ndarray, keys: np.ndarray) -> Wiring:
    sentences, docs = np.empty(len(breaks), np.int32), np.empty(len(breaks), np.int32)
    sentence = doc = -1
    for token in range(len(breaks)):
        sentences[token] = sentence = sentence + (breaks[token] > 0 or token == 0)
        docs[token] = doc = doc + (breaks[token] == DOC or token == 0)
    size = len(candidates)
    tokens = np.full((size, len(REACH)), -1, np.int32)
    neighbours = np.full((size, len(_NEIGHBOURS)), -1, np.int32)
    runs, mentions = np.empty(size, np.int32), np.empty(size, np.int32)
    seen = np.zeros((bucket_count(size), 2), np.uint64)
    run, n_words = -1, 0
    for own, token in enumerate(candidates):
        for column, offset in enumerate(REACH):
            if 0 <= token + offset < len(breaks) and sentences[token + offset] == sentences[token]:
                tokens[own, column] = token + offset
        for other in range(max(own - 2, 0), min(own + 3, size)):
            offset = candidates[other] - token
            if abs(offset) <= 2 and sentences[token + offset] == sentences[token]:
                neighbours[own, offset + 2] = other
        runs[own] = run = run + (neighbours[own, 1] < 0)
        key = mix(np.uint64(docs[token]), keys[token])
        if number_of(seen, key) < 0:
            set_number(seen, key, n_words)
            n_words += 1
        mentions[own] = number_of(seen, key)
    return Wiring(sentences, docs, tokens, neighbours, runs, mentions)
