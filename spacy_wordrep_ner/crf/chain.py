"""Inference on a batch of tag sequences laid end to end.

Shapes: `emissions`, `potentials`, `alpha` and `beta` are (tokens, tags); `transitions` and
`moves`, their exponential, are (tags, tags). Sequence s covers `bounds[s]:bounds[s + 1]`, and
begins and ends as if beside an O. The legal successors of tag i lie in `reach[i, 0]:reach[i, 1]`.
"""

from typing import NamedTuple

import numpy as np

from ..base.jit import inlined, kernel
from .scheme import OUTSIDE

# A tag is never more than this far below its token's best, so no legal path underflows to 0.
_LOWEST_EMISSION = np.float32(-80.0)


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
def _viterbi(
    emissions: np.ndarray,
    bounds: np.ndarray,
    transitions: np.ndarray,
    reach: np.ndarray,
    catch_up: np.ndarray,
) -> np.ndarray:
    n_tags = len(transitions)
    path = np.empty(len(emissions), np.int32)
    came_from = np.empty(emissions.shape, np.int16)
    score = np.empty(n_tags)
    arriving = np.empty(n_tags)
    for sequence in range(len(bounds) - 1):
        start, end = bounds[sequence], bounds[sequence + 1]
        score[:] = -np.inf
        score[OUTSIDE] = 0.0
        leader = OUTSIDE
        for token in range(start, end):
            arriving[:] = -np.inf
            for tag in range(n_tags):
                if score[tag] + catch_up[leader, tag] >= score[leader]:
                    for successor in range(reach[tag, 0], reach[tag, 1]):
                        candidate = score[tag] + transitions[tag, successor]
                        if candidate > arriving[successor]:
                            arriving[successor] = candidate
                            came_from[token, successor] = tag
            leader = OUTSIDE
            for tag in range(n_tags):
                score[tag] = arriving[tag] + emissions[token, tag]
                if score[tag] > score[leader]:
                    leader = tag
        last, best = OUTSIDE, -np.inf
        for tag in range(n_tags):
            if score[tag] + transitions[tag, OUTSIDE] > best:
                last, best = tag, score[tag] + transitions[tag, OUTSIDE]
        for token in range(end - 1, start - 1, -1):
            path[token] = last
            if best > -np.inf:
                last = came_from[token, last]
    return path


@inlined
def _forward(
    potentials: np.ndarray,
    start: int,
    end: int,
    moves: np.ndarray,
    reach: np.ndarray,
    alpha: np.ndarray,
    scales: np.ndarray,
) -> None:
    """Each row of alpha sums to 1, having been multiplied by that token's scale."""
    n_tags = len(moves)
    for token in range(start, end):
        for tag in range(n_tags):
            alpha[token, tag] = moves[OUTSIDE, tag] if token == start else 0.0
        if token > start:
            for tag in range(n_tags):
                mass = alpha[token - 1, tag]
                for successor in range(reach[tag, 0], reach[tag, 1]):
                    alpha[token, successor] += mass * moves[tag, successor]
        total = 0.0
        for tag in range(n_tags):
            alpha[token, tag] *= potentials[token, tag]
            total += alpha[token, tag]
        scales[token] = scale = 1.0 / total
        for tag in range(n_tags):
            alpha[token, tag] *= scale


@inlined
def _backward(
    potentials: np.ndarray,
    start: int,
    end: int,
    moves: np.ndarray,
    reach: np.ndarray,
    scales: np.ndarray,
    closing: float,
    beta: np.ndarray,
    onward: np.ndarray,
) -> None:
    n_tags = len(moves)
    for token in range(end - 1, start - 1, -1):
        for tag in range(n_tags):
            if token == end - 1:
                total = moves[tag, OUTSIDE] / closing
            else:
                total = 0.0
                for successor in range(reach[tag, 0], reach[tag, 1]):
                    total += moves[tag, successor] * onward[token + 1, successor]
            beta[token, tag] = total
            onward[token, tag] = total * potentials[token, tag] * scales[token]


@kernel
def _forward_backward(
    potentials: np.ndarray, sequences: np.ndarray, moves: np.ndarray, reach: np.ndarray
) -> tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray, np.ndarray]:
    alpha = np.empty(potentials.shape)
    beta = np.empty(potentials.shape)
    onward = np.empty(potentials.shape)
    scales = np.empty(len(potentials))
    closings = np.zeros(len(sequences))
    for sequence in range(len(sequences)):
        start, end = sequences[sequence, 0], sequences[sequence, 1]
        _forward(potentials, start, end, moves, reach, alpha, scales)
        for tag in range(len(moves)):
            closings[sequence] += alpha[end - 1, tag] * moves[tag, OUTSIDE]
        _backward(potentials, start, end, moves, reach, scales, closings[sequence], beta, onward)
    return alpha, beta, onward, scales, closings


class Posterior(NamedTuple):
    """P(tag at t) is `alpha * beta`. P(i at t - 1, j at t) is
    `alpha[t - 1, i] * moves[i, j] * onward[t, j]`."""

    alpha: np.ndarray
    beta: np.ndarray
    onward: np.ndarray
    scales: np.ndarray
    closings: np.ndarray

    def log_partition(self) -> float:
        return float(np.log(self.closings).sum() - np.log(self.scales).sum())


class Chain:
    """Transition weights, laid out for the kernels."""

    def __init__(self, transitions: np.ndarray, allowed: np.ndarray) -> None:
        self.transitions = np.where(allowed, transitions.astype(np.float64), -np.inf)
        self.moves = np.exp(self.transitions)
        after_last = len(allowed) - allowed[:, ::-1].argmax(axis=1)
        self.reach = np.stack([allowed.argmax(axis=1), after_last], axis=1).astype(np.uint32)
        self._catch_up: np.ndarray | None = None

    def scaled(self, factor: float) -> "Chain":
        return Chain(self.transitions * factor, self.moves > 0)

    def best_path(self, emissions: np.ndarray, bounds: np.ndarray) -> np.ndarray:
        """The best legal tags. A sequence with no legal path gives all O."""
        if self._catch_up is None:
            # The most that tag j can gain on tag i in one step. Viterbi skips j when it trails
            # the leader by more, which is exact and leaves few tags to follow.
            with np.errstate(invalid="ignore"):
                gains = [np.fmax.reduce(self.transitions - row, axis=1) for row in self.transitions]
            self._catch_up = np.minimum(gains, np.finfo(np.float64).max)
        return _viterbi(emissions, bounds, self.transitions, self.reach, self._catch_up)

    def posterior(self, potentials: np.ndarray, sequences: np.ndarray) -> Posterior:
        """Forward-backward over the given (start, end) rows. Other tokens are left unset."""
        return Posterior(*_forward_backward(potentials, sequences, self.moves, self.reach))
