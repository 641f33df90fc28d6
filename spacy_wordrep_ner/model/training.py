"""From docs and their gold entities to a trained model."""

from collections.abc import Sequence

import numpy as np
from spacy.tokens import Doc

from ..crf.training import TrainingSettings
from ..features.casing import caseless_tokens
from ..features.feature_set import FeatureSet
from ..text.batch import DocBatch
from ..text.layout import INSIDE_GOLD, Layout
from ..text.tokens import Tokens
from ..text.type_cache import TypeCache
from .fitted_layout import fit_layout
from .gold import Gold
from .layer import Layer
from .problem import Problem

# With fewer tokens in ordinary case than this share, there is nothing for cased weights to learn.
_LEAST_CASED = 0.02


def training_batch(docs: Sequence[Doc], gold: Gold, layout: Layout) -> DocBatch:
    """The docs with their gold sentence starts, and no hard break inside a gold entity."""
    batch = DocBatch(docs, layout)
    marked = gold.sentence_starts
    np.copyto(batch.sentence_starts, marked, where=marked != 0)
    for start, end, _ in gold.spans:
        batch.kept_iob[start + 1 : end] = INSIDE_GOLD
    return batch


def training_tokens(docs: Sequence[Doc], gold: Gold, layout: Layout, fewest: int = 1) -> Tokens:
    """Return the docs' words, with `layout` changed as far as `fewest` or more entities need."""
    batch, cache = training_batch(docs, gold, layout), TypeCache()
    batch.layout = fit_layout(Tokens.of(batch, cache.look_up), gold, fewest)
    return Tokens.of(batch, cache.look_up)


def train(
    batch: DocBatch, gold: Gold, features: FeatureSet, settings: TrainingSettings, n_own_docs: int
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
