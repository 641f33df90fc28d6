"""From emissions to labelled spans and their exact probabilities."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from ..base.jit import inlined, kernel
from .chain import Chain, rescale
from .scheme import OUTSIDE, TagScheme

_BLOCK_CELLS = 40_000  # tokens times tags


class Decoded(NamedTuple):
    path: np.ndarray  # (tokens,) tags
    spans: np.ndarray  # (spans, 3): start, end, label
    probabilities: np.ndarray  # (spans,)


@kernel
def _find_spans(
    path: np.ndarray, bounds: np.ndarray, label_of: np.ndarray, continues: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Return the spans on a path, and the (start, end) of each sequence that holds one."""
    spans = np.empty((len(path), 3), np.int64)
    sequences = np.empty((len(bounds), 2), np.int64)
    n_spans = n_sequences = 0
    for sequence in range(len(bounds) - 1):
        n_before = n_spans
        for token in range(bounds[sequence], bounds[sequence + 1]):
            if continues[path[token]]:
                spans[n_spans - 1, 1] = token + 1
            elif path[token] != OUTSIDE:
                spans[n_spans, 0] = token
                spans[n_spans, 1] = token + 1
                spans[n_spans, 2] = label_of[path[token]]
                n_spans += 1
        if n_spans > n_before:
            sequences[n_sequences, 0] = bounds[sequence]
            sequences[n_sequences, 1] = bounds[sequence + 1]
            n_sequences += 1
    return spans[:n_spans], sequences[:n_sequences]


@inlined
def mass_after(
    last: int,
    end: int,
    stop: int,
    closing: float,
    continues: np.ndarray,
    moves: np.ndarray,
    onward: np.ndarray,
) -> float:
    """Return the mass of all that can follow a span whose last tag is `last`, and not extend it."""
    if end == stop:
        return moves[last, OUTSIDE] / closing
    mass = 0.0
    for tag in range(len(moves)):
        if not continues[tag]:
            mass += moves[last, tag] * onward[end, tag]
    return mass


@kernel
def _span_probabilities(
    spans: np.ndarray,
    sequences: np.ndarray,
    path: np.ndarray,
    continues: np.ndarray,
    moves: np.ndarray,
    posterior: tuple[np.ndarray, ...],
) -> np.ndarray:
    """Return the total probability of the paths that have each span's tags and do not extend it."""
    potentials, alpha, scales, closings, onward, _ = posterior
    probabilities = np.empty(len(spans))
    sequence = 0
    for span in range(len(spans)):
        start, end = spans[span, 0], spans[span, 1]
        while sequences[sequence, 1] < end:
            sequence += 1
        mass = alpha[start, path[start]]
        for token in range(start + 1, end):
            step = moves[path[token - 1], path[token]]
            mass *= step * potentials[token, path[token]] * scales[token]
        stop, closing = sequences[sequence, 1], closings[sequence]
        rest = mass_after(path[end - 1], end, stop, closing, continues, moves, onward)
        probabilities[span] = min(mass * rest, 1.0)
    return probabilities


def constrain(emissions: np.ndarray, permitted: np.ndarray | None) -> np.ndarray:
    """Rule out the tags that the (tokens, tags) mask forbids, and rescale. Works in place."""
    if permitted is not None:
        emissions[~permitted] = -np.inf
    rescale(emissions)
    return emissions


def decode(
    emissions: np.ndarray,
    bounds: np.ndarray,
    chain: Chain,
    scheme: TagScheme,
    path: np.ndarray | None = None,
) -> Decoded:
    """Return the spans on the best path, or on a given one. `emissions` come from `constrain`."""
    if path is None:
        path = chain.best_path(emissions, bounds)
    spans, sequences = _find_spans(path, bounds, scheme.label_of, scheme.continues)
    if not len(spans):
        return Decoded(path, spans, np.empty(0))
    posterior = tuple(chain.posterior(emissions, sequences, marginals=False))
    probabilities = _span_probabilities(
        spans, sequences, path, scheme.continues, chain.moves, posterior
    )
    return Decoded(path, spans, probabilities)


def best_spans(
    emissions: np.ndarray, bounds: np.ndarray, chain: Chain, scheme: TagScheme
) -> np.ndarray:
    path = chain.best_path(emissions, bounds)
    return _find_spans(path, bounds, scheme.label_of, scheme.continues)[0]


def in_blocks(bounds: np.ndarray, n_tags: int) -> Iterator[np.ndarray]:
    """Cut `bounds` into runs of whole sequences whose arrays stay in the CPU's cache."""
    size = _BLOCK_CELLS // n_tags + 1
    while len(bounds) > 2 and bounds[-2] - bounds[0] >= size:
        last = bounds.searchsorted(bounds[0] + size)
        yield bounds[: last + 1]
        bounds = bounds[last:]
    yield bounds
