"""L-BFGS in float32 with a diagonal preconditioner.

SciPy's takes neither, and with millions of weights it spends longer than the objective does.
"""

from collections import deque
from collections.abc import Callable, Iterator

import numpy as np

from ..base.jit import helper, kernel

# More history converges faster, and each step in it takes two vectors.
_SHORTEST_HISTORY, _LONGEST_HISTORY = 4, 15
_HISTORY_BYTES = 80 * 2**20
# Sums in float32 are quick, and over this many terms exact enough.
_BLOCK = 4096
_SUFFICIENT_DECREASE = 1e-4
_MAX_BACKTRACKS = 20
_PATIENCE = 5

# Recent steps, each with its change of gradient and their dot product.
History = deque[tuple[np.ndarray, np.ndarray, float]]


def new_history(size: int) -> History:
    affordable = _HISTORY_BYTES // (4 * size)
    return deque(maxlen=min(max(affordable, _SHORTEST_HISTORY), _LONGEST_HISTORY))


@helper
def _widened(half: np.uint16) -> np.float32:
    return np.uint32(np.uint32(half) << np.uint32(16)).view(np.float32)


@kernel
def _halved(vector: np.ndarray) -> np.ndarray:
    """Return each float as bfloat16, its rounded upper half, which is all a history needs."""
    bits, halves = vector.view(np.uint32), np.empty(len(vector), np.uint16)
    for i in range(len(bits)):
        halves[i] = np.uint32(bits[i] + np.uint32(0x8000)) >> np.uint32(16)
    return halves


@kernel
def _add_then_dot(total: np.ndarray, factor: float, addend: np.ndarray, other: np.ndarray) -> float:
    """Add `factor * addend` to `total`, and return `total @ other`. Those two are `_halved`."""
    scale, dot = np.float32(factor), 0.0
    for start in range(0, len(total), _BLOCK):
        own, added, by = total[start : start + _BLOCK], addend[start:], other[start:]
        part = np.float32(0.0)
        for i in range(len(own)):
            own[i] += scale * _widened(added[i])
            part += own[i] * _widened(by[i])
        dot += float(part)
    return dot


@kernel
def _scaled_square(halves: np.ndarray, scales: np.ndarray) -> float:
    total = 0.0
    for i in range(len(halves)):
        total += float(_widened(halves[i]) ** 2 * scales[i])
    return total


def _descent(
    gradient: np.ndarray,
    history: History,
    inverse_curvature: np.ndarray,
) -> np.ndarray:
    """Return the next step, by the two-loop recursion."""
    direction = -gradient
    if not history:
        direction *= inverse_curvature
        return direction / np.float32(np.sqrt(max(-float(direction @ gradient), 1.0)))
    steps, changes, dots = zip(*history, strict=True)
    last = len(steps) - 1
    alphas = [0.0] * len(steps)
    dot = _add_then_dot(direction, 0.0, steps[last], steps[last])
    for i in range(last, -1, -1):
        alphas[i] = dot / dots[i]
        dot = _add_then_dot(direction, -alphas[i], changes[i], steps[i - 1] if i else changes[i])
    direction *= inverse_curvature
    direction *= np.float32(dots[last] / _scaled_square(changes[last], inverse_curvature))
    dot = _add_then_dot(direction, 0.0, changes[0], changes[0])
    for i in range(len(steps)):
        following = changes[i + 1] if i < last else steps[i]
        dot = _add_then_dot(direction, alphas[i] - dot / dots[i], steps[i], following)
    return direction


def minimise(
    objective: Callable[[np.ndarray], tuple[float, np.ndarray]],
    inverse_curvature: np.ndarray,
    point: np.ndarray,
    history: History,
    tolerance: float,
) -> Iterator[tuple[float, np.ndarray]]:
    """Yield the loss and the point, after each step from `point`, which it changes in place.

    Ends when a step lowers the loss by less than `tolerance` of it, averaged over the last few.
    """
    loss, gradient = objective(point)
    losses = [loss]
    while len(losses) <= _PATIENCE or losses[-1 - _PATIENCE] - loss > _PATIENCE * tolerance * loss:
        step = _descent(gradient, history, inverse_curvature)
        for _ in range(_MAX_BACKTRACKS):
            point += step
            trial_loss, trial_gradient = objective(point)
            if trial_loss < loss + _SUFFICIENT_DECREASE * float(step @ gradient):
                break
            point -= step
            del trial_gradient
            step *= np.float32(0.3)
        else:
            return  # as close as float32 gets
        change = np.subtract(trial_gradient, gradient, out=gradient)
        if (dot := float(step @ change)) > 0:
            if len(history) == history.maxlen:
                history.popleft()
            history.append((_halved(step), _halved(change), dot))
        loss, gradient = trial_loss, trial_gradient
        del step, change
        losses.append(loss)
        yield loss, point
