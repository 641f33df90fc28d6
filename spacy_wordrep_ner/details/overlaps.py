"""Letting some entities take the place of others, without leaving a word uncovered."""

import numpy as np

from ..base.iob import runs
from ..tagging.entities import Entities, joined
from ..text.batch import Batch
from ..text.variants import PARTICLES


def _trimmed(texts: list[str]) -> tuple[int, int]:
    """Return the range from the first word that could be part of a name to the last one."""
    in_lower_case = all(text == text.lower() for text in texts)
    telling = [
        place
        for place, text in enumerate(texts)
        if text[0].isalnum() and text not in PARTICLES and (in_lower_case or not text.islower())
    ]
    return (telling[0], telling[-1] + 1) if telling else (0, 0)


def what_is_left(old: Entities, taken: np.ndarray, batch: Batch) -> Entities:
    """Return the parts of entities that lie outside the `taken` positions.

    Each keeps its entity's label and confidence, and loses punctuation and links such as "de".
    """
    spans, confidences = [], []
    losing = old.take(old.touch(~taken))
    for (start, end, label), confidence in zip(
        losing.spans.tolist(), losing.confidences, strict=True
    ):
        free = start + np.flatnonzero(~taken[start:end])
        for first, stop in zip(*runs(free, np.zeros(len(free), bool)), strict=True):
            low, high = _trimmed(batch.texts(np.arange(first, stop)))
            if high:
                spans.append((first + low, first + high, label))
                confidences.append(confidence)
    return Entities(np.array(spans, np.int64).reshape(-1, 3), np.array(confidences))


def overruled(old: Entities, new: Entities, batch: Batch) -> Entities:
    """Return the new entities, with as much of the old as they leave."""
    if not len(new.spans):
        return old
    loses = old.touch(taken := new.cover(len(batch)))
    return joined([old.take(~loses), what_is_left(old.take(loses), taken, batch), new])
