"""Giving trained weights room for more labels and features, and adding two sets of weights."""

from collections.abc import Collection
from dataclasses import replace

import numpy as np

from ..base.keys import KeyIndex
from ..crf.scheme import OUTSIDE, TagScheme
from ..crf.weights import WeightLayout, Weights
from ..features.feature_set import FeatureSet
from .weight_set import Learned


def widened(learned: Learned, features: FeatureSet, new_labels: Collection[str]) -> Learned:
    """The same weights for a larger set of features, and with new labels that score as O does.

    Those share role columns of their own, so that they can learn while the old ones stand still.
    """
    weights, layout = learned.weights, learned.weights.layout
    scheme = TagScheme([*layout.scheme.labels, *new_labels], layout.scheme.name)
    old_tags = np.full(len(scheme), OUTSIDE)
    old_tags[scheme.role_tags[: len(layout.scheme.labels)]] = layout.scheme.role_tags
    tag_columns, n_old = layout.tag_columns[old_tags], int(layout.tag_columns.max()) + 1
    if new_labels:
        own = TagScheme(list(new_labels), scheme.name).shared_columns()[1:]
        tag_columns[scheme.label_of >= len(layout.scheme.labels)] = own + n_old
    wider = Weights(WeightLayout(scheme, tag_columns, *features.layout_sizes(layout.reaches)))
    outside = layout.tag_columns[OUTSIDE, 0]

    def copy(block: np.ndarray, target: np.ndarray) -> None:
        rows, wider_rows = block.reshape(-1, layout.width), target.reshape(-1, wider.layout.width)
        wider_rows[:, :n_old] = rows[:, :n_old]
        if outside >= 0:
            wider_rows[:, n_old : n_old + len(new_labels)] = rows[:, [outside]]

    copy(weights.vector[: layout.offsets[-1]], wider.vector[: wider.layout.offsets[-1]])
    for block, target in zip(weights.dense, wider.dense, strict=False):
        copy(block, target)
    for block, target in zip(weights.states, wider.states, strict=False):
        # The last row is a constant's, and any rows before it that are new start at 0.
        copy(block[:-1], target[: len(block) - 1])
        copy(block[-1:], target[-1:])
    wider.transitions[:] = weights.transitions[np.ix_(old_tags, old_tags)]
    return learned._replace(weights=wider)


def laid_out_as(learned: Learned, keys: np.ndarray, layout: WeightLayout) -> Weights:
    """The weights for a layout with other features, whose `keys` these are. New ones get 0."""
    own, moved = learned.weights.layout, Weights(layout)
    places = KeyIndex.of(keys).find(learned.keys)
    found = np.flatnonzero(places >= 0)
    reaches = np.minimum(own.reaches[found], layout.reaches[places[found]]).astype(np.int64)
    slots = np.arange(reaches.sum()) - np.repeat(reaches.cumsum() - reaches, reaches)

    def rows(weights: Weights, features: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        offsets, width = weights.layout.offsets, layout.width
        numbers = np.repeat(offsets[features] // width, reaches) + slots
        return weights.vector[: offsets[-1]].reshape(-1, width), numbers

    (source, taken), (target, put) = rows(learned.weights, found), rows(moved, places[found])
    target[put] = source[taken]
    moved.vector[target.size :] = learned.weights.vector[source.size :]
    return moved


def added(first: Learned, second: Learned) -> Learned:
    """The sum of two sets of weights whose layouts differ only in their features."""
    both = first, second
    keys, firsts, numbers = np.unique(
        np.concatenate([part.keys for part in both]), return_index=True, return_inverse=True
    )
    reaches = np.zeros(len(keys), np.uint8)
    np.maximum.at(reaches, numbers, np.concatenate([p.weights.layout.reaches for p in both]))
    # Features of tokens have one row each, and must come last.
    order = np.argsort(reaches == 1, kind="stable")
    layout = replace(first.weights.layout, reaches=reaches[order])
    total = Weights(layout, np.add(*(laid_out_as(p, keys[order], layout).vector for p in both)))
    names = first.feature_names() + second.feature_names()
    weights, kept = total.compacted()
    return Learned.of(weights, keys[order][kept], [names[n] for n in firsts[order][kept].tolist()])
