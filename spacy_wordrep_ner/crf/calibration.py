"""Scaling the weights so that span probabilities match how often spans are right."""

from collections.abc import Sequence

import numpy as np

from .decoding import constrain, decode
from .objective import Block
from .weights import Weights, WordInputs

_TEMPERATURES = np.geomspace(0.5, 6.0, 22)
# With few held-out entities, the temperature stays near the usual one: this is the weight of a
# Gaussian prior on its logarithm.
_PRIOR_WEIGHT = 20.0


def usual_temperature(margin: float) -> float:
    """Return the temperature that corpora of news give. A margin inflates all the scores."""
    return 1.0 + 0.3 * margin


def fit_temperature(
    weights: Weights, words: WordInputs, held_out: Sequence[Block], usual: float
) -> float:
    """Return the divisor of the weights that gives found spans the lowest log loss.

    It moves no span.
    """
    scheme = weights.layout.scheme
    rows = weights.word_rows(words)
    losses = _PRIOR_WEIGHT * np.log(_TEMPERATURES / usual) ** 2
    chains = [weights.chain.scaled(1 / temperature) for temperature in _TEMPERATURES]
    for tokens, bounds, gold in held_out:
        emissions = constrain(weights.emissions(rows, tokens), None)
        path, spans, _ = decode(emissions, bounds, weights.chain, scheme)
        gold_spans = set(
            map(tuple, decode(emissions, bounds, weights.chain, scheme, gold).spans.tolist())
        )
        right = np.array([tuple(span) in gold_spans for span in spans.tolist()], bool)
        for i, temperature in enumerate(_TEMPERATURES.tolist()):
            found = decode(emissions / temperature, bounds, chains[i], scheme, path).probabilities
            losses[i] -= np.log(np.where(right, found, 1 - found) + 1e-4).sum()
    return float(_TEMPERATURES[losses.argmin()])
