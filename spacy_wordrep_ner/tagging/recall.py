"""Finding more entities than the best reading has, for those who must not miss one."""

from collections.abc import Mapping, Sequence

import numpy as np

from ..base.errors import UserError
from ..representations.gazetteer import first_come
from .crf_model import same_label
from .entities import Entities, joined

# The least probability that is kept: for every label, or for some by name.
FindMore = float | Mapping[str, float] | None
_LEAST = 1e-4


def floors_of(find_more: FindMore, labels: Sequence[str]) -> np.ndarray:
    """Return the least probability that is kept for each label, or infinity."""
    given = find_more if isinstance(find_more, Mapping) else dict.fromkeys(labels, find_more)
    wanted = {same_label(label, labels): least for label, least in given.items()}
    for label, least in wanted.items():
        if label not in labels:
            raise UserError(f"`find_more`: no label {label!r} among {', '.join(labels)}.")
        if least is not None and not _LEAST <= least <= 1:
            raise UserError(f"`find_more` takes a probability from {_LEAST} to 1, not {least}.")
    return np.array([wanted.get(label) or np.inf for label in labels])


def with_more(best: Entities, likely: Entities, floors: np.ndarray, size: int) -> Entities:
    """Return the entities with the likeliest other spans of the wanted labels.

    An entity of a wanted label stays. Any other gives way only to a span that covers all of it,
    so whatever was inside an entity still is.
    """
    wanted = np.isfinite(floors[best.spans[:, 2]])
    more = likely.take(likely.confidences >= floors[likely.spans[:, 2]])
    more = more.take(np.argsort(-more.confidences, kind="stable"))
    cuts = best.cover(size + 1)
    cuts[best.spans[:, 0]] = False
    more = more.take(~cuts[more.spans[:, 0]] & ~cuts[more.spans[:, 1]])
    more = more.take(first_come(more.spans, best.take(wanted).cover(size)))
    return joined([best.take(~best.touch(more.cover(size))), more])


def with_alternatives(best: Entities, likely: Entities, least: float) -> Entities:
    """Return the entities and the other spans of this probability, by start and then likeliest."""
    both = joined([best, likely.take(likely.confidences >= least)])
    both = both.take(np.unique(both.spans, axis=0, return_index=True)[1])
    return both.take(np.lexsort([-both.confidences, both.spans[:, 0]]))
