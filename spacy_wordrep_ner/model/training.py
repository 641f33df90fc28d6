"""From docs and their gold entities to a trained model."""

from collections.abc import Collection, Sequence
from dataclasses import replace

import numpy as np
from spacy.tokens import Doc

from ..crf.training import TrainingSettings
from ..features.casing import caseless_tokens
from ..features.feature_set import FeatureSet
from ..features.spelling import Fingerprint, Identity
from ..text.batch import DocBatch
from ..text.flags import CAPITALISED
from ..text.layout import INSIDE_GOLD, Layout
from ..text.tokens import Tokens
from ..text.type_cache import TypeCache
from .crf_model import CrfModel
from .fitted_layout import fit_layout
from .gold import Gold
from .problem import Problem

# So from 1 in 32 to 1 in 16 of all possible words match some rare name's fingerprint by chance.
_BUCKETS_PER_NAME = 16
_FEWEST_BITS = 8
# With fewer tokens in ordinary case than this share, there is nothing for cased weights to learn.
_LEAST_CASED = 0.02
# How many entities must cross a kind of break for a trained model to start reading through it.
_FEWEST_FOR_BASE = 5


def find_rare_names(tokens: Tokens, gold: Gold, min_docs: int) -> np.ndarray:
    """Marks the words that are worth remembering, and that too few docs have to save them."""
    wanted = gold.marked()[tokens.positions] | (tokens.flags & CAPITALISED > 0)
    return wanted & (tokens.doc_counts(tokens.folded_keys) < min_docs)


def training_batch(docs: Sequence[Doc], gold: Gold, layout: Layout) -> DocBatch:
    """The docs with their gold sentence starts, and no hard break inside a gold entity."""
    batch = DocBatch(docs, layout)
    marked = gold.sentence_starts
    np.copyto(batch.sentence_starts, marked, where=marked != 0)
    for start, end, _ in gold.spans:
        batch.kept_iob[start + 1 : end] = INSIDE_GOLD
    return batch


def training_tokens(
    docs: Sequence[Doc], gold: Gold, line_breaks: str | None, base: Layout | None = None
) -> Tokens:
    """The layout of their batch is the one that suits these labels, and those of a `base`."""
    layout = base or Layout()
    batch = training_batch(
        docs, gold, replace(layout, line_breaks=line_breaks or layout.line_breaks)
    )
    cache = TypeCache()
    batch.layout = fit_layout(
        Tokens.of(batch, cache.look_up), gold, _FEWEST_FOR_BASE if base else 1
    )
    return Tokens.of(batch, cache.look_up)


def with_fingerprints(features: FeatureSet, rare_keys: np.ndarray) -> FeatureSet:
    if not len(rare_keys) or not any(isinstance(found, Identity) for found in features.word):
        return features
    n_buckets = _BUCKETS_PER_NAME * len(np.unique(rare_keys))
    bits = max(n_buckets.bit_length(), _FEWEST_BITS)
    lesson = sum(isinstance(found, Fingerprint) for found in features.word)
    spec = {"template": "fingerprint", "bits": bits, "lesson": lesson}
    return FeatureSet([*features.specs, spec], features.tables, features)


def train(
    batch: DocBatch,
    gold: Gold,
    features: FeatureSet,
    settings: TrainingSettings,
    borrowed: Collection[str] = (),
) -> CrfModel:
    tokens = Tokens.of(batch, TypeCache().look_up)
    rare_names = find_rare_names(tokens, gold, settings.min_docs)
    features = with_fingerprints(features, tokens.folded_keys[rare_names])
    share_cased = 1 - caseless_tokens(tokens.flags, tokens.breaks).mean()
    del tokens

    def problem(caseless: bool) -> Problem:
        return Problem(features, caseless, batch, gold, rare_names, settings)

    learned, solved = {}, None
    if not settings.caseless or share_cased >= _LEAST_CASED:
        solved = problem(caseless=False).solve()
        learned["cased"] = solved[0]
    if settings.caseless:
        learned["caseless"] = problem(caseless=True).solve(like=solved)[0]
    return CrfModel.of(features, learned, borrowed)
