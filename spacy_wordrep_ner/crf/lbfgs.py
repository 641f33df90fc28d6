"""L-BFGS in float32 with a diagonal preconditioner.

SciPy's takes neither, and with millions of weights it spends longer than the objective does.
"""

from collections import deque
from collections.abc import Callable, Iterator

import numpy as np

from ..base.jit import kernel

# More history converges faster, and each step in it takes two vectors.
_SHORTEST_HISTORY, _LONGEST_HISTORY = 5, 15
_HISTORY_BYTES = 300 * 2**20
_SUFFICIENT_DECREASE = 1e-4
_MAX_BACKTRACKS = 20
_PATIENCE = 5

# Recent steps, each with its change of gradient and their dot product.
History = deque[tuple[np.ndarray, np.ndarray, float]]


def new_history(size: int) -> History:
    affordable = _HISTORY_BYTES // (8 * size)
    return deque(maxlen=min(max(affordable, _SHORTEST_HISTORY), _LONGEST_HISTORY))


@kernel
def _add_then_dot(total: np.ndarray, factor: float, addend: np.ndarray, other: np.ndarray) -> float:
    """`total += factor * addend`, then `total @ other`, in one pass over memory."""
    scale = np.float32(factor)
    dot = 0.0
    for i in range(len(total)):
        total[i] += scale * addend[i]
        dot += total[i] * other[i]
    return dot


def _descent(
    gradient: np.ndarray,
    history: History,
    inverse_curvature: np.ndarray,
) -> np.ndarray:
    """The two-loop recursion."""
    direction = -gradient
    if not history:
        direction *= inverse_curvature
        return direction / np.float32(np.sqrt(max(-float(direction @ gradient), 1.0)))
    steps, changes, dots = zip(*history, strict=True)
    last = len(steps) - 1
    alphas = [0.0] * len(steps)
    dot = float(steps[last] @ direction)
    for i in range(last, -1, -1):
        alphas[i] = dot / dots[i]
        dot = _add_then_dot(direction, -alphas[i], changes[i], steps[i - 1] if i else changes[i])
    direction *= inverse_curvature
    direction *= np.float32(dots[last] / float((changes[last] * inverse_curvature) @ changes[last]))
    dot = float(changes[0] @ direction)
    for i in range(len(steps)):
        following = changes[i + 1] if i < last else steps[i]
        dot = _add_then_dot(direction, alphas[i] - dot / dots[i], steps[i], following)
    return direction


def minimise(
    objective: Callable[[np.ndarray], tuple[float, np.ndarray]],
    curvature: np.ndarray,
    point: np.ndarray,
    history: History,
    tolerance: float,
) -> Iterator[tuple[float, np.ndarray]]:
    """Yield the loss and the point, after each step from `point`.

    Ends when a step lowers the loss by less than `tolerance` of it, averaged over the last few.
    """
    inverse_curvature = 1 / curvature
    loss, gradient = objective(point)
    losses = [loss]
    while len(losses) <= _PATIENCE or losses[-1 - _PATIENCE] - loss > _PATIENCE * tolerance * loss:
        step = _descent(gradient, history, inverse_curvature)
        for _ in range(_MAX_BACKTRACKS):
            trial = point + step
            trial_loss, trial_gradient = objective(trial)
            if trial_loss < loss + _SUFFICIENT_DECREASE * float(step @ gradient):
                break
            step *= np.float32(0.3)
        else:
            return  # as close as float32 gets
        change = np.subtract(trial_gradient, gradient, out=gradient)
        if (dot := float(step @ change)) > 0:
            history.append((step, change, dot))
        point, loss, gradient = trial, trial_loss, trial_gradient
        losses.append(loss)
        yield loss, point
