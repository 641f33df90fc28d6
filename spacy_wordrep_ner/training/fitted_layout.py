"""Fitting the way that text is read to what a corpus labels."""

from dataclasses import replace

import numpy as np

from ..text.layout import CAUSES, INSIDE_GOLD, Layout
from ..text.tokens import Tokens
from ..text.words import MASKED
from .gold import Gold

# Fewer are slips of the labels or of the rules, and not worth merging names for.
_CROSSING_SHARE = 0.01


def fit_layout(tokens: Tokens, gold: Gold, fewest: int) -> Layout:
    """Return a layout that suits the labels, which may cross lines or tell mentions apart."""
    batch = tokens.batch
    inside = batch.kept_iob[tokens.positions] == INSIDE_GOLD
    slips = max(_CROSSING_SHARE * len(gold.spans), fewest - 1)
    crossed = [
        cause
        for bit, cause in enumerate(CAUSES)
        if cause in batch.layout.crossed
        or np.count_nonzero(tokens.causes[inside] >> bit & 1) > slips
    ]
    labelled = np.flatnonzero(gold.marked())
    masks = map(MASKED.fullmatch, set(batch.texts(labelled)))
    unmasked = sorted({str(mask.lastgroup) for mask in masks if mask} | {*batch.layout.unmasked})
    return replace(batch.layout, crossed=tuple(crossed), unmasked=tuple(unmasked))
