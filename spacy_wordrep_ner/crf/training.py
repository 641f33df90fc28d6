"""Training settings, and the choice between the two trainers."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import islice
from typing import ClassVar, NamedTuple

import numpy as np
from threadpoolctl import threadpool_limits
from tqdm import tqdm

from ..base.errors import UserError
from .calibration import fit_temperature, usual_temperature
from .lbfgs import minimise, new_history
from .objective import Block, Objective, TrainingSet
from .scheme import TagScheme
from .weights import Weights

TRAINERS = ("lbfgs", "crfsuite")
_MANY_ENTITIES = 18_000
# Where the encoder already finds the entities, a few examples' sparse weights would only drown it.
# Each entity then counts as this many more, which raises the penalty.
_KNOWN_WORTH = 20
_FEWEST_BATCHES = 3
_HELD_OUT_PART = 8
_MOST_HELD_OUT = 40


def _known_to_encoder(data: TrainingSet) -> float:
    """Return 0 if under 80% of the entities' words have a deep state, rising to 1 at 95%."""
    if not data.layout.state_sizes:
        return 0.0
    covered = sum(np.count_nonzero(b.gold[b.tokens.states[0].tokens]) for b in data.batches)
    share = covered / max(sum(np.count_nonzero(b.gold) for b in data.batches), 1)
    return float(np.interp(share, [0.8, 0.95], [0, 1]))


@dataclass(frozen=True)
class TrainingSettings:
    caseless: bool
    trainer: str
    scheme: str
    shared_weights: bool
    l1: float
    l2: float | None
    margin: float
    miss_margin: float
    shrinkage: float
    calibrate: bool
    min_count: int
    min_docs: int
    max_steps: int
    tolerance: float
    # Whether calibrating may measure on the last docs. If not, it takes the usual scale.
    holds_out: ClassVar[bool] = True

    def __post_init__(self) -> None:
        TagScheme([], self.scheme)
        if self.trainer not in TRAINERS:
            raise UserError(f"`trainer` must be one of {TRAINERS}, not {self.trainer!r}.")
        for name in ("l1", "l2", "margin", "miss_margin", "shrinkage", "tolerance"):
            if not (getattr(self, name) or 0) >= 0:
                raise UserError(f"`{name}` must be 0 or more, not {getattr(self, name)}.")
        for name in ("min_count", "min_docs", "max_steps"):
            if getattr(self, name) < 1:
                raise UserError(f"`{name}` must be 1 or more, not {getattr(self, name)}.")
        if self.trainer == "lbfgs" and (self.l1 or self.l2 == 0):
            raise UserError(
                f"The lbfgs trainer needs l1 = 0 and l2 above 0, not l1 = {self.l1} and "
                f'l2 = {self.l2}. For L1, set trainer = "crfsuite".'
            )

    def l2_for(self, data: TrainingSet) -> float:
        """Return `l2` if it is set, or else a penalty that suits the entities and the margin."""
        if self.l2 is not None:
            return self.l2
        continues = data.layout.scheme.continues
        n_entities = sum(np.count_nonzero(b.gold * ~continues[b.gold]) for b in data.batches)
        worth = n_entities * (1 + _KNOWN_WORTH * _known_to_encoder(data))
        full = 1.0 + 1.5 * self.margin if self.trainer == "lbfgs" else 1.0
        return float(full * min(max(worth, 1) / _MANY_ENTITIES, 1.0) ** 0.7)

    def tag_columns(self, scheme: TagScheme) -> np.ndarray:
        shared = self.shared_weights and self.trainer == "lbfgs"
        return scheme.shared_columns() if shared else scheme.own_columns()


class Fitted(NamedTuple):
    weights: Weights
    temperature: float  # what they were divided by, to calibrate them


def fit(
    data: TrainingSet, settings: TrainingSettings, title: str, start: Fitted | None = None
) -> Fitted:
    """Fit the weights. From a `start` that was fitted to like data, it takes far fewer steps.

    The start's weights are changed in place.
    """
    bar = tqdm(total=settings.max_steps, desc=title, unit="step", leave=False, disable=None)

    def on_step(loss: float) -> None:
        bar.set_postfix(loss=f"{loss:.1f}", refresh=False)
        bar.update()

    # With one BLAS thread, the weights do not depend on how many cores the machine has.
    with bar, threadpool_limits(1, user_api="blas"):
        if settings.trainer == "crfsuite":
            from . import crfsuite

            steps = {
                "c1": settings.l1,
                "c2": settings.l2_for(data),
                "max_iterations": settings.max_steps,
            }
            return Fitted(crfsuite.train(data, steps, on_step), 1.0)
        return _fit_factored(data, settings, on_step, start)


def _fit_factored(
    data: TrainingSet,
    settings: TrainingSettings,
    on_step: Callable[[float], None],
    start: Fitted | None,
) -> Fitted:
    """Fit by L-BFGS. To calibrate, most steps leave out the last batches, which set the scale."""
    weights = Weights(data.layout)
    history = new_history(data.layout.size)

    def descend(batches: Sequence[Block], n_steps: int) -> Weights:
        objective = Objective(
            data._replace(batches=batches),
            settings.l2_for(data),
            settings.margin,
            settings.miss_margin,
            settings.shrinkage,
        )
        vector = weights.vector
        steps = minimise(
            objective, objective.inverse_curvature, vector, history, settings.tolerance
        )
        for loss, vector in islice(steps, n_steps):  # noqa: B007
            on_step(loss)
        return Weights(data.layout, vector)

    temperature = usual_temperature(settings.margin) if settings.calibrate else 1.0
    n_steps, n_early = settings.max_steps, settings.max_steps * 2 // 3
    if start:
        temperature, n_steps = start.temperature, n_steps - n_early
        weights = start.weights
        weights.vector *= np.float32(temperature)
    elif settings.calibrate and settings.holds_out and len(data.batches) >= _FEWEST_BATCHES:
        n_held_out = min(max(len(data.batches) // _HELD_OUT_PART, 1), _MOST_HELD_OUT)
        weights = descend(data.batches[:-n_held_out], n_early)
        temperature = fit_temperature(weights, data.words, data.batches[-n_held_out:], temperature)
        n_steps -= n_early
    weights = descend(data.batches, n_steps)
    weights.vector /= np.float32(temperature)
    return Fitted(weights, temperature)
