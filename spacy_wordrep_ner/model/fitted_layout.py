"""Fitting the way that text is read to what a corpus labels."""

from dataclasses import replace

import numpy as np

from ..text.layout import CAUSES, INSIDE_GOLD, Layout
from ..text.tokens import Tokens
from ..text.words import MASKED
from .gold import Gold

# Fewer are slips of the labels or of the rules, and not worth merging names for.
_CROSSING_SHARE = 0.01


def fit_layout(tokens: Tokens, gold: Gold) -> Layout:
    """Addresses, say, run over lines and full stops. Labelled mentions must be told apart."""
    batch = tokens.batch
    inside = batch.kept_iob[tokens.positions] == INSIDE_GOLD
    crossed = [
        cause
        for bit, cause in enumerate(CAUSES)
        if np.count_nonzero(tokens.causes[inside] >> bit & 1) > _CROSSING_SHARE * len(gold.spans)
    ]
    labelled = np.concatenate([np.arange(start, end) for start, end, _ in gold.spans])
    masks = map(MASKED.fullmatch, set(batch.texts(labelled)))
    unmasked = sorted({str(mask.lastgroup) for mask in masks if mask})
    return replace(batch.layout, crossed=tuple(crossed), unmasked=tuple(unmasked))
