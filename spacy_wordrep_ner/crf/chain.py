"""Inference on a batch of tag sequences laid end to end.

Shapes: `emissions` and `potentials`, their exponential, are (tokens, tags); `transitions` and
`moves`, their exponential, are (tags, tags). `alpha` and `onward` are (tokens, width), where the
width is the tags rounded up to whole blocks of `LANES`. Sequence s covers
`bounds[s]:bounds[s + 1]`, and begins and ends as if beside an O.
"""

from typing import Any, NamedTuple

import numpy as np

from ..base.jit import inlined, kernel
from ..base.simd import LANES, filled, lane_sum, load, store
from .scheme import OUTSIDE

# A tag is never more than this far below its token's best, so no legal path underflows to 0.
_LOWEST_EMISSION = np.float32(-80.0)
# Subnormal floats would slow every later step.
_LEAST_MARGINAL = 1e-15

# A (tags, tags) matrix without its illegal parts: `edges`, `sources` and `values`. Block b of its
# columns is rows `edges[b]:edges[b + 1]` of the (rows, LANES) `values`, an even number of them.
# `sources` says which row of the whole matrix each is from.
Steps = tuple[np.ndarray, np.ndarray, np.ndarray]


@kernel
def rescale(emissions: np.ndarray) -> None:
    """Shift each token's emissions so that the best is 0, which changes no probability."""
    for token in range(len(emissions)):
        best = emissions[token, 0]
        for tag in range(1, emissions.shape[1]):
            best = max(best, emissions[token, tag])
        for tag in range(emissions.shape[1]):
            score = emissions[token, tag] - best
            emissions[token, tag] = score if score == -np.inf else max(score, _LOWEST_EMISSION)


@kernel
def _steps(matrix: np.ndarray, illegal: float) -> Steps:
    n_tags, n_blocks = len(matrix), -(-len(matrix) // LANES)
    edges = np.zeros(n_blocks + 1, np.uint32)
    sources = np.zeros(n_blocks * (n_tags + 1), np.uint32)
    values = np.full((len(sources), LANES), illegal)
    size = 0
    for block in range(n_blocks):
        for source in range(n_tags):
            legal = False
            for tag in range(block * LANES, min((block + 1) * LANES, n_tags)):
                values[size, tag % LANES] = matrix[source, tag]
                legal |= matrix[source, tag] != illegal
            sources[size] = source
            size += legal
        edges[block + 1] = size = size + size % 2
    return edges, sources, values


@inlined
def _product(vectors: np.ndarray, row: int, steps: Steps, block: int) -> Any:
    """Return one block of `vectors[row] @ matrix`. Two sums run at once, to keep the CPU busy."""
    edges, sources, values = steps
    even = odd = filled(0.0)
    for i in range(edges[block], edges[block + 1], 2):
        even += load(values, i * LANES) * vectors[row, sources[i]]
        odd += load(values, (i + 1) * LANES) * vectors[row, sources[i + 1]]
    return even + odd


@inlined
def _best_source(scores: np.ndarray, row: int, transitions: np.ndarray, tag: int) -> int:
    source, best = OUTSIDE, -np.inf
    for other in range(len(transitions)):
        if scores[row, other] + transitions[other, tag] > best:
            source, best = other, scores[row, other] + transitions[other, tag]
    return source


@kernel
def _viterbi(
    emissions: np.ndarray,
    bounds: np.ndarray,
    transitions: np.ndarray,
    steps: Steps,
) -> np.ndarray:
    edges, sources, values = steps
    path = np.empty(len(emissions), np.int32)
    longest = 0
    for sequence in range(len(bounds) - 1):
        longest = max(longest, bounds[sequence + 1] - bounds[sequence])
    width = (len(edges) - 1) * LANES
    scores = np.empty((longest + 1, width))
    for tag in range(width):
        scores[0, tag] = 0.0 if tag == OUTSIDE else -np.inf
    for sequence in range(len(bounds) - 1):
        start, length = bounds[sequence], bounds[sequence + 1] - bounds[sequence]
        for row in range(length):
            for block in range(len(edges) - 1):
                even = odd = filled(-np.inf)
                for i in range(edges[block], edges[block + 1], 2):
                    even = max(even, load(values, i * LANES) + scores[row, sources[i]])
                    odd = max(odd, load(values, (i + 1) * LANES) + scores[row, sources[i + 1]])
                own = load(emissions, (start + row) * emissions.shape[1] + block * LANES)
                store(scores, (row + 1) * width + block * LANES, max(even, odd) + own)
        tag = OUTSIDE
        for row in range(length, 0, -1):
            path[start + row - 1] = tag = _best_source(scores, row, transitions, tag)
    return path


@kernel
def _forward(
    potentials: np.ndarray, sequences: np.ndarray, moves: np.ndarray, steps: Steps
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Run the forward pass. Each row of alpha is scaled by one over the sum of the row before."""
    n_tags, width = len(moves), (len(steps[0]) - 1) * LANES
    alpha = np.empty((len(potentials), width))
    scales = np.empty(len(potentials))
    closings = np.zeros(len(sequences))
    for sequence in range(len(sequences)):
        start, end = sequences[sequence, 0], sequences[sequence, 1]
        for tag in range(width):
            alpha[start, tag] = moves[OUTSIDE, tag] * potentials[start, tag] if tag < n_tags else 0
        scales[start] = scale = 1.0
        for token in range(start + 1, end):
            scales[token], total = scale, filled(0.0)
            for first in range(0, width, LANES):
                mass = _product(alpha, token - 1, steps, first // LANES)
                mass = mass * load(potentials, token * n_tags + first) * scale
                store(alpha, token * width + first, mass)
                total += mass
            scale = 1.0 / lane_sum(total)
        for tag in range(n_tags):
            closings[sequence] += alpha[end - 1, tag] * moves[tag, OUTSIDE]
    return alpha, scales, closings


@kernel
def _forward_backward(
    potentials: np.ndarray,
    sequences: np.ndarray,
    moves: np.ndarray,
    ahead: Steps,
    steps: Steps,
    endings: np.ndarray,
    with_marginals: bool,
) -> tuple[np.ndarray, ...]:
    """Return the fields of a `Posterior` that follow its potentials. `steps` lead backwards."""
    alpha, scales, closings = _forward(potentials, sequences, moves, ahead)
    n_tags, width = potentials.shape[1], alpha.shape[1]
    onward = np.empty(alpha.shape)
    marginals = np.empty((len(alpha) if with_marginals else 0, width), np.float32)
    for sequence in range(len(sequences)):
        start, end = sequences[sequence, 0], sequences[sequence, 1]
        for token in range(end - 1, start - 1, -1):
            for first in range(0, width, LANES):
                if token == end - 1:
                    beta = load(endings, first) * (1.0 / closings[sequence])
                else:
                    beta = _product(onward, token + 1, steps, first // LANES)
                at = token * width + first
                store(onward, at, beta * load(potentials, token * n_tags + first) * scales[token])
                if with_marginals:
                    store(marginals, at, max(beta * load(alpha, at), _LEAST_MARGINAL))
    return alpha, scales, closings, onward, marginals


@kernel
def _add_pairs(totals: np.ndarray, alpha: np.ndarray, onward: np.ndarray, steps: Steps) -> None:
    """Add `(alpha[:-1].T @ onward[1:]) * moves` to `totals`, for the legal moves alone."""
    edges, sources, values = steps
    width = alpha.shape[1]
    for block in range(len(edges) - 1):
        for i in range(edges[block], edges[block + 1], 2):
            even = odd = filled(0.0)
            for token in range(1, len(alpha)):
                following = load(onward, token * width + block * LANES)
                even += following * alpha[token - 1, sources[i]]
                odd += following * alpha[token - 1, sources[i + 1]]
            for row, total in ((i, even), (i + 1, odd)):
                at = sources[row] * width + block * LANES
                store(totals, at, load(totals, at) + total * load(values, row * LANES))


class Posterior(NamedTuple):
    """Forward-backward's results. P(i then j at t) = alpha[t-1, i] * moves[i, j] * onward[t, j]."""

    potentials: np.ndarray
    alpha: np.ndarray
    scales: np.ndarray  # (tokens,) what each row of alpha was multiplied by
    closings: np.ndarray  # (sequences,) the scaled mass of all paths
    onward: np.ndarray
    marginals: np.ndarray  # (tokens, width)

    def log_partition(self) -> float:
        return float(np.log(self.closings).sum() - np.log(self.scales).sum())


def _with_margin(shape: tuple[int, ...]) -> np.ndarray:
    """Return an empty array that zeros follow, since its last block of lanes may end past it."""
    size = shape[0] * shape[1]
    flat = np.empty(size + LANES, np.float32)
    flat[size:] = 0
    return flat[:size].reshape(shape)


class Chain:
    """Transition weights, laid out for the kernels."""

    def __init__(self, transitions: np.ndarray, allowed: np.ndarray) -> None:
        self.transitions = np.where(allowed, transitions.astype(np.float64), -np.inf)
        self.moves = np.exp(self.transitions)
        self._best = _steps(self.transitions, -np.inf)
        self._ahead = _steps(self.moves, 0.0)
        self._back = _steps(self.moves.T.copy(), 0.0)
        self._endings = np.append(self.moves[:, OUTSIDE], np.zeros(LANES))

    def scaled(self, factor: float) -> "Chain":
        return Chain(self.transitions * factor, self.moves > 0)

    def best_path(self, emissions: np.ndarray, bounds: np.ndarray) -> np.ndarray:
        """Return the best legal tags. A sequence with no legal path ends in O's."""
        safe = _with_margin(emissions.shape)
        safe[:] = emissions
        return _viterbi(safe, bounds, self.transitions, self._best)

    def posterior(
        self, emissions: np.ndarray, sequences: np.ndarray, marginals: bool = True
    ) -> Posterior:
        """Run forward-backward over the given (start, end) rows. Other tokens are left unset."""
        potentials = np.exp(emissions, out=_with_margin(emissions.shape))
        steps = self.moves, self._ahead, self._back, self._endings
        return Posterior(potentials, *_forward_backward(potentials, sequences, *steps, marginals))

    def no_moves(self) -> np.ndarray:
        """Return (tags, width) zeros, for `add_expected_moves`."""
        return np.zeros((len(self.moves), (len(self._ahead[0]) - 1) * LANES))

    def add_expected_moves(
        self, totals: np.ndarray, posterior: Posterior, sequences: np.ndarray
    ) -> None:
        """Add how often each transition is taken. The sequences must cover all the tokens.

        This spoils `posterior.onward`.
        """
        starts, ends = sequences.T
        totals[OUTSIDE] += posterior.marginals[starts].sum(axis=0)
        totals[:, OUTSIDE] += posterior.marginals[ends - 1, : len(totals)].sum(axis=0)
        posterior.onward[starts] = 0.0
        _add_pairs(totals, posterior.alpha, posterior.onward, self._ahead)
