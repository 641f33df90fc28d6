"""The encoder's forward pass, as kernels.

All that depends on one word is computed once for its type. The window layer then only adds five
cached rows at each token, and the deeper layers run at the few tokens that may be names.
"""

import numpy as np

from ...base.jit import inlined, kernel
from ...base.simd import prefetch
from ...crf.sums import WINDOW
from .layers import CEILING, UNIT, Arrays, View, alone, apply_layer, group_means
from .wiring import candidates_at, wire

# What one step of a lexicon's vector, and of an affix's, is worth in units of an activation.
LEXICON_STEP, AFFIX_STEP = UNIT // 2, 2
_AHEAD, _PER_CACHE_LINE = 12, 32


@kernel
def type_inputs(vectors: np.ndarray, affixes: np.ndarray, rows: np.ndarray) -> np.ndarray:
    size, width = vectors.shape[1], affixes.shape[1]
    inputs = np.empty((len(vectors), size + width), np.int16)
    total = np.empty(width, np.int16)
    for word in range(len(vectors)):
        total[:] = 0
        for row in rows[word]:
            for i in range(width):
                total[i] += affixes[row, i]
        for i in range(size):
            inputs[word, i] = vectors[word, i] * LEXICON_STEP
        for i in range(width):
            inputs[word, size + i] = min(max(total[i] * AFFIX_STEP, -CEILING), CEILING)
    return inputs


@kernel
def window_layer(
    rows: np.ndarray, window: np.ndarray, gate: np.ndarray, threshold: int
) -> tuple[np.ndarray, np.ndarray]:
    """Return the state at each token, and the tokens whose gate opens."""
    width = len(gate)
    states = np.empty((len(window), width), np.int16)
    candidates, size = np.empty(len(window), np.int32), 0
    for token in range(len(window)):
        upcoming = window[min(token + _AHEAD, len(window) - 1), 0] * rows.shape[1]
        for at in range(0, rows.shape[1], _PER_CACHE_LINE):
            prefetch(rows, upcoming + at)
        own, previous = rows[window[token, 0]], rows[window[token, 1], width:]
        following, earlier = (
            rows[window[token, 2], 2 * width :],
            rows[window[token, 3], 3 * width :],
        )
        later, state, score = rows[window[token, 4], 4 * width :], states[token], np.int32(0)
        for i in range(width):
            total = np.int16(own[i] + previous[i] + following[i] + earlier[i] + later[i])
            state[i] = min(max(total, np.int16(0)), np.int16(CEILING))
        for i in range(width):
            score = np.int32(score + np.int32(state[i]) * np.int32(gate[i]))
        candidates[size] = token
        size += int(score > threshold)
    return states, candidates[:size]


@kernel
def _add_rows(deep: np.ndarray, source: np.ndarray, rows: np.ndarray) -> None:
    """Add the last columns of `source[rows]`, and rectify."""
    width = deep.shape[1]
    for item in range(len(rows)):
        total, found = deep[item], source[rows[item], source.shape[1] - width :]
        for i in range(width):
            total[i] = min(max(np.int16(total[i] + found[i]), np.int16(0)), np.int16(CEILING))


@inlined
def _numbers(size: int) -> np.ndarray:
    return np.arange(size).astype(np.int32)


@kernel
def through(layer: Arrays, inputs: np.ndarray, floor: int) -> np.ndarray:
    return apply_layer(layer, alone(inputs, _numbers(len(inputs)).reshape(-1, 1)), floor)


@inlined
def _view(means: np.ndarray, groups: np.ndarray) -> View:
    return means, groups.reshape(len(groups), 1)


@kernel
def deep_layers(
    layers: tuple[Arrays, ...],
    offsets: np.ndarray,
    pools: np.ndarray,
    rows: np.ndarray,
    types: np.ndarray,
    states: np.ndarray,
    candidates: np.ndarray,
    breaks: np.ndarray,
    folded_keys: np.ndarray,
) -> np.ndarray:
    """Return the last layer's (candidates, width) state. `LaterLayer` explains the settings."""
    wiring, width = wire(candidates, breaks, folded_keys), len(layers[0][2])
    first = len(WINDOW) * states.shape[1]
    n_means = rows.shape[1] - width - first
    sentence = group_means(rows, types, wiring.sentences, first, n_means)
    doc = group_means(rows, types, wiring.docs, first, n_means)
    wider = _view(sentence, wiring.sentences[candidates]), _view(doc, wiring.docs[candidates])
    deep = apply_layer(layers[0], ((states, wiring.tokens), wider[0], wider[1]), np.int64(-CEILING))
    _add_rows(deep, rows, types[candidates])
    every, start = _numbers(len(deep)), np.int64(0)
    for number in range(len(pools)):
        views = alone(deep, candidates_at(wiring.neighbours, offsets[number]))
        if pools[number]:
            run = _view(group_means(deep, every, wiring.runs, start, width), wiring.runs)
            word = _view(group_means(deep, every, wiring.mentions, start, width), wiring.mentions)
            views = views[0], run, word
        _add_rows(deep, apply_layer(layers[number + 1], views, start), every)
    return deep
