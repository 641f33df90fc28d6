"""Sharing out what the context encoder says among the words that it read."""

import numpy as np

from ..crf.sums import WINDOW
from ..features.context import Context
from ..tagging.weight_set import WeightSet
from ..text.layout import DOC, GUESSED
from ..text.tokens import Tokens, windows
from ..text.words import Words
from .explanation import REST_OF_DOC, Reason

# Further words count only as part of the rest of the doc.
_REACH = 12
_STAND_IN = "xxxxx"


def _lead(scores: np.ndarray, changes: dict[int, np.ndarray], offset: int = 0) -> float:
    return float(sum(scores[token + offset] @ change for token, change in changes.items()))


def _scores(
    weight_set: WeightSet, context: Context, rows: np.ndarray, *by_token: np.ndarray
) -> np.ndarray:
    """Return the (tokens, width) that the encoder adds for these types, breaks and keys."""
    types, breaks, keys = by_token
    scores = np.zeros((len(types), weight_set.weights.layout.width), np.float32)
    weight_set.add_states(scores, context.states(rows, windows(types, breaks), breaks, keys))
    return scores


def _place(offset: int) -> str:
    named = dict(zip(WINDOW[:3], ("this word", "previous word", "next word"), strict=True))
    return named.get(offset, "an earlier word" if offset < 0 else "a later word")


def resembling(weight_set: WeightSet, word: str) -> list[str]:
    context = weight_set.features.encoder
    is_capitalised = word[:1].isalpha() and not word.islower()
    return context.encoder.resembles(word) if context and is_capitalised else []


def context_reasons(
    weight_set: WeightSet, tokens: Tokens, scores: np.ndarray, changes: dict[int, np.ndarray]
) -> list[Reason]:
    """Share out the encoder's `scores` among the words. `changes` turn scores into a lead.

    The sentence starts as stand-ins for unknown words. The real words take their places one by one,
    nearest first, and each is credited with the difference that it makes.
    """
    context = weight_set.features.encoder
    if context is None or not changes:
        return []
    first, last = min(changes), max(changes)
    edges = np.append(np.flatnonzero(tokens.breaks >= GUESSED), len(tokens))
    start = max(first - _REACH, edges[edges <= first].max(initial=0))
    stop = min(last + _REACH + 1, edges[edges > last].min())
    places = np.arange(start, stop)
    offsets = np.minimum(places - first, 0) + np.maximum(places - last, 0)
    order = np.argsort(np.abs(offsets), kind="stable")[: 4 * _REACH]
    # Copy n has the first n words of the order. Type 1 is the stand-in.
    shown = np.zeros((len(order) + 1, len(places)), bool)
    shown[1:, order] = np.tri(len(order), dtype=bool)
    stand_in = Words(["", _STAND_IN])  # after the edge of a sentence
    rows = np.vstack(
        [context.encoder.type_rows(stand_in), tokens.facts.context[tokens.types[places]]]
    )
    types = np.where(shown, np.arange(len(places)) + 2, 1).astype(np.int32)
    breaks = np.append(np.uint8(DOC), tokens.breaks[places[1:]])
    keys = np.where(shown, tokens.folded_keys[places], stand_in.folded_keys[1])
    found = _scores(
        weight_set, context, rows, types.ravel(), np.tile(breaks, len(shown)), keys.ravel()
    )
    leads = [_lead(found, changes, copy * len(places) - start) for copy in range(len(shown))]

    reasons = [
        Reason("context: what holds before any word is read", leads[0]),
        Reason(REST_OF_DOC, _lead(scores, changes) - leads[-1]),
    ]
    for number, gain in zip(order.tolist(), np.diff(leads).tolist(), strict=True):
        word, feature = tokens.text(places[number]), "context"
        if offsets[number] == 0 and (names := resembling(weight_set, word)):
            feature += f", resembling {', '.join(names)}"
        reasons.append(Reason(f"{_place(offsets[number])} “{word}”: {feature}", gain, word))
    return [reason for reason in reasons if reason.weight]


def typical_names(weight_set: WeightSet, lead: np.ndarray, most: int) -> list[Reason]:
    """Return the known names that, standing alone, score highest along `lead`."""
    context = weight_set.features.encoder
    if context is None:
        return []
    words = Words(["", *context.encoder.known_names])
    types = np.arange(1, len(words), dtype=np.int32)
    breaks, rows = np.full(len(types), DOC, np.uint8), context.encoder.type_rows(words)
    leads = _scores(weight_set, context, rows, types, breaks, words.folded_keys[1:]) @ lead
    return [
        Reason(f"this word: context, resembling {words.texts[row + 1]}", float(leads[row]))
        for row in np.argsort(-leads, kind="stable")[:most]
    ]
