"""The training loss and its gradient, factored by word type."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from . import sums
from .chain import Chain, rescale
from .scheme import OUTSIDE
from .weights import TokenInputs, WeightLayout, Weights, WordInputs

# Typical variances of a token's tag. Those inside entities stay uncertain for far longer.
_DOUBT_OUTSIDE, _DOUBT_INSIDE = 0.015, 0.15


class Block(NamedTuple):
    """Whole sequences, few enough for their intermediate arrays to stay in the CPU's cache."""

    tokens: TokenInputs
    bounds: np.ndarray  # (sequences + 1,)
    gold: np.ndarray  # (tokens,) tags


class TrainingSet(NamedTuple):
    layout: WeightLayout
    words: WordInputs
    batches: Sequence[Block]


def _gold_transitions(batches: Sequence[Block], n_tags: int) -> np.ndarray:
    counts = np.zeros((n_tags, n_tags))
    for batch in batches:
        padded = np.insert(batch.gold, batch.bounds, OUTSIDE)
        np.add.at(counts, (padded[:-1], padded[1:]), 1)
    return counts


class Objective:
    """Negative log-likelihood plus `l2` times the squared weights, as CRFsuite defines it.

    With a `margin`, each wrong tag gets that head start (the softmax-margin loss), and O gets
    `miss_margin` more inside entities, which favours recall. `shrinkage`
    adds to each weight's penalty in proportion to how much it is used, much as dropout would.
    `allowed` replaces the scheme's legal transitions.
    """

    def __init__(
        self,
        data: TrainingSet,
        l2: float,
        margin: float = 0.0,
        miss_margin: float = 0.0,
        shrinkage: float = 0.0,
        allowed: np.ndarray | None = None,
    ) -> None:
        self.data = data
        self.margin = margin
        self.miss_margin = miss_margin
        self.allowed = data.layout.scheme.allowed if allowed is None else allowed
        self._gold_transitions = _gold_transitions(data.batches, len(data.layout.scheme))
        uses = self._uses()
        stiffness = Weights(data.layout, np.float32(shrinkage) * uses.vector)
        # Every name uses the states, and they are the last thing that should shrink.
        for block in stiffness.states:
            block[:] = 0
        stiffness.vector += l2
        self._stiffness = np.multiply(stiffness.vector, 2, out=stiffness.vector)
        uses.transitions += _DOUBT_INSIDE * self._gold_transitions
        # Of a guess at the Hessian's diagonal.
        self.inverse_curvature = 1 / (uses.vector + self._stiffness)

    def __call__(self, vector: np.ndarray) -> tuple[float, np.ndarray]:
        layout = self.data.layout
        weights = Weights(layout, vector)
        gradient = Weights(layout, vector * self._stiffness)
        chain = Chain(weights.transitions, self.allowed)
        rows = weights.word_rows(self.data.words)
        row_gradient = np.zeros_like(rows)
        loss = float(vector @ gradient.vector) / 2
        loss -= float((self._gold_transitions * weights.transitions).sum())
        expected_transitions = chain.no_moves()
        for batch in self.data.batches:
            emissions = weights.emissions(rows, batch.tokens)
            batch_loss, residuals = self._compare(batch, emissions, chain, expected_transitions)
            loss += batch_loss
            _spread_tokens(residuals @ layout.basis.T, batch.tokens, row_gradient, gradient)
        del rows
        _spread_words(row_gradient, self.data.words, gradient)
        gradient.transitions += (
            expected_transitions[:, : len(layout.scheme)] - self._gold_transitions
        )
        return loss, gradient.vector

    def _compare(
        self, batch: Block, emissions: np.ndarray, chain: Chain, expected_transitions: np.ndarray
    ) -> tuple[float, np.ndarray]:
        """Return the batch's loss but for gold transitions, and its gradient in the emissions."""
        gold_cells = np.arange(len(emissions)) * emissions.shape[1] + batch.gold
        emissions.ravel()[gold_cells] -= self.margin
        emissions[batch.gold != OUTSIDE, OUTSIDE] += self.miss_margin
        rescale(emissions)
        sequences = np.stack([batch.bounds[:-1], batch.bounds[1:]], axis=1)
        posterior = chain.posterior(emissions, sequences)
        chain.add_expected_moves(expected_transitions, posterior, sequences)
        gold_score = float(emissions.ravel()[gold_cells].sum(dtype=np.float64))
        residuals = posterior.marginals[:, : emissions.shape[1]]
        residuals[np.arange(len(emissions)), batch.gold] -= 1
        return posterior.log_partition() - gold_score, residuals

    def _uses(self) -> Weights:
        """Return how often each weight is used, times the doubt at those tokens."""
        layout, words = self.data.layout, self.data.words
        uses = Weights(layout)
        rows = np.zeros((len(words.features), layout.n_slots, layout.width), np.float32)
        for batch in self.data.batches:
            doubt = np.where(batch.gold == OUTSIDE, _DOUBT_OUTSIDE, _DOUBT_INSIDE).astype(
                np.float32
            )
            squared = [links.copy() for links in batch.tokens.links]
            for links in squared:
                links["weight"] **= 2
            scores = np.repeat(doubt[:, None], layout.width, axis=1)
            states = [found._replace(values=found.values**2) for found in batch.tokens.states]
            _spread_tokens(scores, batch.tokens._replace(links=squared, states=states), rows, uses)
        _spread_words(rows, words._replace(dense=[values**2 for values in words.dense]), uses)
        return uses


def _spread_tokens(
    scores: np.ndarray, tokens: TokenInputs, rows: np.ndarray, totals: Weights
) -> None:
    origin = totals.layout.token_origin
    sums.scatter_own(scores, tokens.window, rows, tokens.features, totals.vector, origin)
    for links in tokens.links:
        sums.scatter_links(scores, links, rows)
    for (places, values), block in zip(tokens.states, totals.states, strict=True):
        block += values.T @ (scores[places] if len(places) < len(scores) else scores)


def _spread_words(rows: np.ndarray, words: WordInputs, totals: Weights) -> None:
    flat = rows.reshape(len(rows), -1)
    sums.spread_features(flat, words.features, totals.layout.offsets, totals.vector)
    for values, block in zip(words.dense, totals.dense, strict=True):
        block += values.T @ flat[:, : block.shape[1]]
