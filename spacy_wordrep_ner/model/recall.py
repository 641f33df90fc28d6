"""Finding more entities than the best reading has, for those who must not miss one."""

from collections.abc import Mapping, Sequence

import numpy as np

from ..base.errors import UserError
from ..base.jit import kernel
from .scored import Entities, joined

# The least probability that is kept: for every label, or for some by name.
FindMore = float | Mapping[str, float] | None
_LEAST = 1e-4


def floors_of(find_more: FindMore, labels: Sequence[str]) -> np.ndarray:
    """For each label, the least probability that is kept, or infinity."""
    wanted = find_more if isinstance(find_more, Mapping) else dict.fromkeys(labels, find_more)
    for label, least in wanted.items():
        if label not in labels:
            raise UserError(f"`find_more`: no label {label!r} among {', '.join(labels)}.")
        if least is not None and not _LEAST <= least <= 1:
            raise UserError(f"`find_more` takes a probability from {_LEAST} to 1, not {least}.")
    return np.array([wanted.get(label) or np.inf for label in labels])


@kernel
def _first_come(spans: np.ndarray, size: int) -> np.ndarray:
    """Marks the spans that overlap no earlier one that is marked."""
    taken, chosen = np.zeros(size, np.bool_), np.zeros(len(spans), np.bool_)
    for span in range(len(spans)):
        free = True
        for token in range(spans[span, 0], spans[span, 1]):
            free &= not taken[token]
        chosen[span] = free
        for token in range(spans[span, 0], spans[span, 1] if free else 0):
            taken[token] = True
    return chosen


def with_more(best: Entities, likely: Entities, floors: np.ndarray, size: int) -> Entities:
    """The best reading's entities of the wanted labels stay. Then come the likeliest other spans of
    those labels, which push out the entities of any other."""
    wanted = np.isfinite(floors[best.spans[:, 2]])
    more = likely.take(likely.confidences >= floors[likely.spans[:, 2]])
    more = more.take(np.argsort(-more.confidences, kind="stable"))
    ranked = joined([best.take(wanted), more, best.take(~wanted)])
    return ranked.take(_first_come(ranked.spans, size))


def with_alternatives(best: Entities, likely: Entities, least: float) -> Entities:
    """The entities themselves count, however unlikely."""
    both = joined([best, likely.take(likely.confidences >= least)])
    return both.take(np.unique(both.spans, axis=0, return_index=True)[1])
