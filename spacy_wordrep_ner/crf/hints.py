"""Raising, lowering and banning whole spans, through the emissions of their tags."""

import numpy as np

from ..base.jit import kernel
from .chain import Chain
from .decoding import best_spans, constrain, decode
from .scheme import TagScheme

# A `bonus` is added to the log probability of the span with that label. -inf bans it.
HINT = np.dtype([("start", "i8"), ("end", "i8"), ("label", "i8"), ("bonus", "f8")])
NO_HINTS = np.empty(0, HINT)
# "Tesla" is no evidence for cutting "Nikola Tesla" in two.
_INSIDE_ANOTHER = 1.0
# Taken from tags that must give way. They are finite, so that an explanation can still add them up.
_OUTRANKED, _BANNED = 20.0, 70.0
_SURE_OF_LATER = 0.25


@kernel
def _add(
    emissions: np.ndarray, hints: np.ndarray, role_tags: np.ndarray, spans: np.ndarray
) -> None:
    """Hints that lie inside one of the longer `spans` count for little. Both are in order."""
    span = 0
    for hint in hints:
        while span < len(spans) and spans[span, 1] <= hint.start:
            span += 1
        bonus, length = hint.bonus, hint.end - hint.start
        if span < len(spans) and spans[span, 1] - spans[span, 0] > length:
            inside = spans[span, 0] <= hint.start and hint.end <= spans[span, 1]
            bonus = min(bonus, _INSIDE_ANOTHER) if inside else bonus
        for token in range(hint.start, hint.end):
            role = 1 if token == hint.start else 3 if token == hint.end - 1 else 2
            emissions[token, role_tags[hint.label, role if length > 1 else 0]] += bonus / length


def banned(hints: np.ndarray) -> set[tuple[int, ...]]:
    return {hint[:3] for hint in hints[hints["bonus"] == -np.inf].tolist()}


def _ban(
    emissions: np.ndarray, bounds: np.ndarray, hints: np.ndarray, chain: Chain, scheme: TagScheme
) -> None:
    """A tag is part of many spans, so it is ruled out only once its banned span has been found."""
    bans = banned(hints)
    while bans and (
        found := bans & set(map(tuple, best_spans(emissions, bounds, chain, scheme).tolist()))
    ):
        for start, end, label in found:
            emissions[start:end, scheme.label_of == label] -= _BANNED
        bans -= found


def _let_later_choose(
    emissions: np.ndarray,
    bounds: np.ndarray,
    hints: np.ndarray,
    first_later: int,
    chain: Chain,
    scheme: TagScheme,
) -> None:
    """Where the labels from `first_later` on would find an entity alone, the others give way,
    unless a hint speaks for one of them."""
    earlier = (scheme.label_of >= 0) & (scheme.label_of < first_later)
    alone = emissions - earlier * np.float32(1000)
    _ban(alone, bounds, hints, chain, scheme)
    _, spans, probabilities = decode(constrain(alone, None), bounds, chain, scheme)
    favoured = hints[(hints["bonus"] > 0) & (hints["label"] < first_later)]
    size = len(emissions) + 1
    contested = np.isin(
        spans[:, 0] * size + spans[:, 1], favoured["start"] * size + favoured["end"]
    )
    starts, ends, _ = spans[(probabilities >= _SURE_OF_LATER) & ~contested].T
    steps = np.zeros(size, np.int8)
    steps[starts] += 1
    steps[ends] -= 1
    emissions[np.flatnonzero(steps.cumsum())] -= earlier * np.float32(_OUTRANKED)


def apply_hints(
    emissions: np.ndarray,
    bounds: np.ndarray,
    hints: np.ndarray,
    first_later: int,
    chain: Chain,
    scheme: TagScheme,
) -> None:
    """Changes `emissions`, which come from `constrain`. Hints are in the order of their starts."""
    bonuses = hints["bonus"]
    if len(against := hints[(bonuses < 0) & (bonuses > -np.inf)]):
        _add(emissions, against, scheme.role_tags, np.empty((0, 3), np.int64))
    if len(in_favour := hints[bonuses > 0]):
        _add(emissions, in_favour, scheme.role_tags, best_spans(emissions, bounds, chain, scheme))
    if first_later < len(scheme.labels):
        _let_later_choose(emissions, bounds, hints, first_later, chain, scheme)
    _ban(emissions, bounds, hints, chain, scheme)
    constrain(emissions, None)
