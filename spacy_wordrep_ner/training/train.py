"""From docs and their gold entities to a trained model."""

import numpy as np

from ..crf.training import TrainingSettings
from ..features.casing import caseless_tokens
from ..features.feature_set import FeatureSet
from ..tagging.layer import Layer
from ..text.batch import Batch
from ..text.layout import INSIDE_GOLD, Layout
from ..text.tokens import Tokens
from ..text.type_cache import TypeCache
from .fitted_layout import fit_layout
from .gold import Gold
from .problem import Problem

# With fewer tokens in ordinary case than this share, there is nothing for cased weights to learn.
_LEAST_CASED = 0.02


def with_gold_breaks(batch: Batch, gold: Gold, layout: Layout) -> Batch:
    """Return the batch with its gold sentence starts, and no hard break inside a gold entity."""
    batch, marked = batch.read_as(layout), gold.sentence_starts
    batch.sentence_starts = np.where(marked != 0, marked, batch.sentence_starts)
    for start, end, _ in gold.spans:
        batch.kept_iob[start + 1 : end] = INSIDE_GOLD
    return batch


def fitted_batch(batch: Batch, gold: Gold, layout: Layout, fewest: int = 1) -> Batch:
    """Return the batch to train on, with `layout` changed where `fewest` entities need that."""
    batch = with_gold_breaks(batch, gold, layout)
    batch.layout = fit_layout(Tokens.of(batch, TypeCache().look_up), gold, fewest)
    return batch


def train(
    batch: Batch, gold: Gold, features: FeatureSet, settings: TrainingSettings, n_own_docs: int
) -> Layer:
    """Train a CRF. Only words of the first `n_own_docs` docs, the user's own, are saved."""
    tokens = Tokens.of(batch, TypeCache().look_up)
    share_cased = 1 - caseless_tokens(tokens.flags, tokens.breaks).mean()
    del tokens

    def problem(caseless: bool) -> Problem:
        return Problem(features, caseless, batch, gold, settings, n_own_docs)

    learned, solved = {}, None
    if not settings.caseless or share_cased >= _LEAST_CASED:
        solved = problem(caseless=False).solve()
        learned["cased"] = solved[0]
    if settings.caseless:
        learned["caseless"] = problem(caseless=True).solve(like=solved)[0]
    return Layer.of(features, learned)
