"""The sparse sums that turn weights into emissions, each beside its transpose for the gradient.

Shapes: `rows` is (word types, slots, width): what a type adds to the token that sees it in each
slot. `scores` is (tokens, width). Feature f owns `weights[offsets[f]:offsets[f + 1]]`: `width`
numbers for each slot that it reaches, from the first. `features` is (items, columns), -1 for none.
`width` is a multiple of `LANES`. For `origin`, see `WeightLayout.token_origin`.
"""

import numpy as np

from ..base.jit import inlined, kernel
from ..base.simd import LANES, filled, load, prefetch, store

# The slots that every token has, nearest first. Context slots come after them.
WINDOW = (0, -1, 1, -2, 2)
_AHEAD = 6


# A token sees a word type in a slot, with a weight.
LINK = np.dtype([("token", "i4"), ("slot", "i4"), ("word", "i4"), ("weight", "f4")])


@inlined
def _add(total: np.ndarray, at: int, source: np.ndarray, start: int, n: int, factor: float) -> None:
    store(total, at, load(total, at) + load(source, start) * factor)
    done = LANES
    while done < n:
        store(total, at + done, load(total, at + done) + load(source, start + done) * factor)
        done += LANES


@kernel
def add_features(
    totals: np.ndarray, features: np.ndarray, offsets: np.ndarray, weights: np.ndarray
) -> None:
    for item in range(len(features)):
        for column in range(features.shape[1]):
            feature = features[item, column]
            if feature >= 0:
                start, end = offsets[feature], offsets[feature + 1]
                _add(totals, item * totals.shape[1], weights, start, end - start, 1.0)


@kernel
def spread_features(
    totals: np.ndarray, features: np.ndarray, offsets: np.ndarray, weights: np.ndarray
) -> None:
    for item in range(len(features)):
        for column in range(features.shape[1]):
            feature = features[item, column]
            if feature >= 0:
                start, end = offsets[feature], offsets[feature + 1]
                _add(weights, start, totals, item * totals.shape[1], end - start, 1.0)


@kernel
def add_indicators(totals: np.ndarray, indicators: np.ndarray, block: np.ndarray) -> None:
    """Add `indicators @ block` to `totals`, for bytes that are mostly 0."""
    found = np.empty(indicators.shape[1], np.int64)
    size = block.shape[1]
    for item in range(len(indicators)):
        n_found = 0
        for column in range(indicators.shape[1]):
            found[n_found] = column
            n_found += indicators[item, column] != 0
        for i in range(n_found):
            _add(totals, item * totals.shape[1], block, found[i] * size, size, 1.0)


@inlined
def _ask_ahead(
    token: int,
    window: np.ndarray,
    rows: np.ndarray,
    features: np.ndarray,
    weights: np.ndarray,
    origin: int,
) -> None:
    """Start fetching what a later token needs, which is scattered over far more than the cache."""
    _, n_slots, width = rows.shape
    later = min(token + _AHEAD, len(window) - 1)
    for slot in range(0, len(WINDOW), 2):
        prefetch(rows, (window[later, 0] * n_slots + slot) * width)
    for column in range(features.shape[1]):
        prefetch(weights, origin + features[later, column] * width)


@kernel
def gather_own(
    window: np.ndarray,
    rows: np.ndarray,
    features: np.ndarray,
    weights: np.ndarray,
    origin: int,
) -> np.ndarray:
    """Return the scores from each token's features, and from the words of its `WINDOW`."""
    _, n_slots, width = rows.shape
    scores = np.empty((len(window), width), np.float32)
    for token in range(len(window)):
        _ask_ahead(token, window, rows, features, weights, origin)
        for lane in range(0, width, LANES):
            total = filled(np.float32(0.0))
            for slot in range(len(WINDOW)):
                total += load(rows, (window[token, slot] * n_slots + slot) * width + lane)
            for column in range(features.shape[1]):
                # A third are missing, at random, so a branch would cost more than adding nothing.
                feature = features[token, column]
                total += load(weights, origin + max(feature, 0) * width + lane) * (feature >= 0)
            store(scores, token * width + lane, total)
    return scores


@kernel
def scatter_own(
    scores: np.ndarray,
    window: np.ndarray,
    rows: np.ndarray,
    features: np.ndarray,
    weights: np.ndarray,
    origin: int,
) -> None:
    _, n_slots, width = rows.shape
    for token in range(len(window)):
        _ask_ahead(token, window, rows, features, weights, origin)
        for slot in range(len(WINDOW)):
            row = window[token, slot] * n_slots + slot
            _add(rows, row * width, scores, token * width, width, 1.0)
        for column in range(features.shape[1]):
            if features[token, column] >= 0:
                start = origin + features[token, column] * width
                _add(weights, start, scores, token * width, width, 1.0)


@kernel
def gather_links(scores: np.ndarray, links: np.ndarray, rows: np.ndarray) -> None:
    _, n_slots, width = rows.shape
    for link in links:
        row = link.word * n_slots + link.slot
        _add(scores, link.token * width, rows, row * width, width, link.weight)


@kernel
def scatter_links(scores: np.ndarray, links: np.ndarray, rows: np.ndarray) -> None:
    _, n_slots, width = rows.shape
    for link in links:
        row = link.word * n_slots + link.slot
        _add(rows, row * width, scores, link.token * width, width, link.weight)


@kernel
def add_states(
    scores: np.ndarray, tokens: np.ndarray, values: np.ndarray, block: np.ndarray
) -> None:
    """Add `[values, 1] @ block` to `scores[tokens]`. Unlike BLAS, no batch changes the rounding."""
    size, width = values.shape[1], block.shape[1]
    for row, token in enumerate(tokens):
        for lane in range(0, width, LANES):
            first = load(block, size * width + lane)
            second = third = fourth = filled(np.float32(0.0))
            for i in range(0, size - 3, 4):
                first += load(block, i * width + lane) * values[row, i]
                second += load(block, (i + 1) * width + lane) * values[row, i + 1]
                third += load(block, (i + 2) * width + lane) * values[row, i + 2]
                fourth += load(block, (i + 3) * width + lane) * values[row, i + 3]
            for i in range(size - size % 4, size):
                first += load(block, i * width + lane) * values[row, i]
            at = token * width + lane
            store(scores, at, load(scores, at) + ((first + second) + (third + fourth)))


@kernel
def tag_scores(scores: np.ndarray, columns: np.ndarray) -> np.ndarray:
    """Return (tokens, tags) emissions.

    Tag t sums the two `columns[t]` of `scores`; -1 adds nothing.
    """
    emissions = np.empty((len(scores), len(columns)), np.float32)
    for token in range(len(scores)):
        for tag in range(len(columns)):
            first, second = columns[tag, 0], columns[tag, 1]
            total = scores[token, first] if first >= 0 else np.float32(0.0)
            emissions[token, tag] = total + scores[token, second] if second >= 0 else total
    return emissions
