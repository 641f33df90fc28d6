"""Raising, lowering and banning whole spans, through the emissions of their tags."""

import numpy as np

from ..base.jit import kernel
from .chain import Chain
from .decoding import best_spans
from .scheme import TagScheme

# A `bonus` is added to the log probability of the span with that label, and -inf bans it. Where
# the span lies within a longer entity, it gets `inside` instead. `kind` is for explanations.
HINT = np.dtype(
    [(name, "i8") for name in ("start", "end", "label", "kind")]
    + [("bonus", "f8"), ("inside", "f8")]
)
NO_HINTS = np.empty(0, HINT)
# Taken from tags that must give way. They are finite, so that an explanation can still add them up.
OUTRANKED, _BANNED = 20.0, 70.0


@kernel
def _add(
    emissions: np.ndarray, hints: np.ndarray, role_tags: np.ndarray, spans: np.ndarray
) -> None:
    """Spread each hint over its tags. `spans` are the entities so far. Both are in order."""
    span = 0
    for hint in hints:
        while span < len(spans) and spans[span, 1] <= hint.start:
            span += 1
        bonus, length = hint.bonus, hint.end - hint.start
        if span < len(spans) and spans[span, 1] - spans[span, 0] > length:
            inside = spans[span, 0] <= hint.start and hint.end <= spans[span, 1]
            bonus = hint.inside if inside else bonus
        for token in range(hint.start, hint.end):
            role = 1 if token == hint.start else 3 if token == hint.end - 1 else 2
            emissions[token, role_tags[hint.label, role if length > 1 else 0]] += bonus / length


def banned(hints: np.ndarray) -> set[tuple[int, ...]]:
    return {hint[:3] for hint in hints[hints["bonus"] == -np.inf].tolist()}


def apply_bans(
    emissions: np.ndarray, bounds: np.ndarray, hints: np.ndarray, chain: Chain, scheme: TagScheme
) -> None:
    """Rule out the banned spans. A tag is part of many, so it goes only once one is found."""
    bans = banned(hints)
    while bans and (
        found := bans & set(map(tuple, best_spans(emissions, bounds, chain, scheme).tolist()))
    ):
        for start, end, label in found:
            emissions[start:end, scheme.label_of == label] -= _BANNED
        bans -= found


def add_bonuses(
    emissions: np.ndarray, bounds: np.ndarray, hints: np.ndarray, chain: Chain, scheme: TagScheme
) -> None:
    """Add the hints against spans, and then those for them. Hints are in the order of the text."""
    bonuses = hints["bonus"]
    for chosen in (hints[(bonuses < 0) & (bonuses > -np.inf)], hints[bonuses > 0]):
        if len(chosen):
            _add(emissions, chosen, scheme.role_tags, best_spans(emissions, bounds, chain, scheme))
