"""Training a further CRF, for the labels that a user's examples teach.

The examples show few of the names that a new label must leave alone. So it also goes over the
names that the base finds in everyday text, which is called *rehearsing* them.
"""

from collections.abc import Collection, Sequence
from dataclasses import asdict, replace
from typing import Any

import numpy as np
from spacy.tokens import Doc

from ..crf.objective import TrainingSet
from ..crf.training import TrainingSettings
from ..features.context import DEEP_SCALE
from ..features.defaults import FEWER_FEATURES
from ..features.feature_set import FeatureSet
from ..tagging.bundled import bundled_tables
from ..tagging.crf_model import CrfModel
from ..tagging.entities import Entities
from ..tagging.layer import Layer
from ..tagging.released import FINGERPRINT
from ..text.batch import Batch
from ..training.gold import Gold
from ..training.train import fitted_batch, train, with_gold_breaks

_FIXED_SETTINGS: dict[str, Any] = {
    "trainer": "lbfgs",
    "l1": 0.0,
    "l2": None,
    "margin": 5.0,
    "calibrate": True,
}
_PENALTY_FACTOR = 6.0
_SURE = 0.5
# A few sentences lack even "y" and ",". Words as common as this then show that they are no names.
_FEW_TOKENS, _COMMON = 600, 15
# A new label takes over part of an old one if that has this share of its spans.
_TAKEN_OVER = 0.15
# That share understates how much of the old label goes, since the base misses some of it too.
_SHARE_FACTOR, _MOST_LEFT_OUT = 1.5, 0.9
# A name to which a draft gives less probability than this is always rehearsed.
_UNLIKE, _LEAST, _DRAFT_STEPS = 0.05, 0.002, 20
# So few entities that cross a line or a cell are slips.
_FEWEST_CROSSING = 5


class _TeachingSettings(TrainingSettings):
    holds_out = False  # the last docs are the rehearsed ones

    def l2_for(self, data: TrainingSet) -> float:
        """Return a higher penalty, so that a label from a few sentences claims no unlike names."""
        return _PENALTY_FACTOR * super().l2_for(data)


def _features_for(base: Layer) -> FeatureSet:
    """Return the base's features, with the default ones added if it reads only its encoder."""
    specs = [spec for spec in base.features.specs if spec["template"] != FINGERPRINT]
    if base.features.has_sparse:
        return FeatureSet(specs, base.tables, base.features)
    own = [spec | {"deep": spec["deep"] or DEEP_SCALE} for spec in specs if "deep" in spec]
    rest = [spec for spec in FEWER_FEATURES if spec != "context"]
    tables = {name: table for name, table in bundled_tables().items() if name != "context"}
    return FeatureSet([*own[-1:], *rest], tables | dict(base.tables))


def _shares_taken_over(
    found: Entities, gold: Gold, labels: Collection[str], n_labels: int
) -> np.ndarray:
    """Return each old label's largest share of the spans of one of the new `labels`."""
    numbers, shares = np.full(len(gold.known), n_labels), np.zeros(n_labels + 1)
    for start, end, number in found.spans.tolist():
        numbers[start:end] = number
    for label in labels:
        under = [numbers[start:end].min() for start, end, own in gold.spans if own == label]
        shares = np.maximum(shares, np.bincount(under, minlength=len(shares)) / len(under))
    return np.where(shares >= _TAKEN_OVER, shares, 0)[:-1]


def _unlike_new(names: Entities, draft: Layer, batch: Batch, shares: np.ndarray) -> Entities:
    """Drop from the rehearsal the names that a `draft` of the new layer likes best."""
    likely, newness = CrfModel([draft]).read(batch, _LEAST).likely, np.zeros(len(batch))
    for (start, end, _), probability in zip(likely.spans.tolist(), likely.confidences, strict=True):
        newness[start:end] += probability
    scores = np.array([newness[start:end].mean() for start, end, _ in names.spans.tolist()])
    kept = np.ones(len(scores), bool)
    for label, share in enumerate(np.minimum(shares * _SHARE_FACTOR, _MOST_LEFT_OUT)):
        own = np.flatnonzero(names.spans[:, 2] == label)
        kept[own[np.argsort(-scores[own], kind="stable")[: int(share * len(own))]]] = False
    return names.take(kept | (scores < _UNLIKE))


def _with_rehearsal(
    gold: Gold, names: Entities, labels: Sequence[str | None], known: np.ndarray
) -> Gold:
    """Return `gold` and then the sure everyday names. One whose label is None there counts as O."""
    offset, names = len(gold.known), names.take(names.confidences >= _SURE)
    spans = [
        (offset + a, offset + b, own) for a, b, n in names.spans.tolist() if (own := labels[n])
    ]
    starts = np.append(gold.sentence_starts, np.zeros(len(known), np.int8))
    known = known | names.cover(len(known))
    return Gold(gold.spans + spans, np.append(gold.known, known), starts)


def train_layer(
    base: CrfModel,
    batch: Batch,
    gold: Gold,
    labels: Collection[str],
    fully_marked: Collection[str],
    everyday: Sequence[Doc],
    settings: TrainingSettings,
) -> Layer:
    """Return a layer that finds `labels`.

    batch, gold: The user's examples, as the base reads them.
    fully_marked: The base's labels for which an unmarked name is known not to be one.
    everyday: The docs to rehearse.
    """
    found, size = base.predict(batch), len(gold.known)
    own_labels = [label if label in labels else None for label in base.labels]
    maybe_right = np.array([label not in (None, *fully_marked) for label in own_labels])
    unsaid = found.take(maybe_right[found.spans[:, 2]]).cover(size) & ~gold.marked()
    spans = [span for span in gold.spans if span[2] in labels]
    gold = Gold(spans, gold.known & ~unsaid, gold.sentence_starts)
    layout = fitted_batch(batch, gold, batch.layout, _FEWEST_CROSSING).layout
    rehearsed = Batch.of_docs(everyday, batch.layout)
    features = _features_for(base.layers[0])
    settings = _TeachingSettings(**asdict(settings) | _FIXED_SETTINGS)

    def fitted(all_gold: Gold, own_settings: TrainingSettings) -> Layer:
        both = with_gold_breaks(batch.followed_by(rehearsed), all_gold, layout)
        return train(both, all_gold, features, own_settings, len(batch.bounds) - 1)

    if everyday:
        _, types, counts = np.unique(rehearsed.orths, return_inverse=True, return_counts=True)
        plain = (counts[types] >= _COMMON) & ~np.isin(rehearsed.orths, batch.orths[gold.marked()])
        names = base.predict(rehearsed)
        plain &= ~names.cover(len(plain)) & (size < _FEW_TOKENS)
        shares = _shares_taken_over(found, gold, {*labels} - {*base.labels}, len(base.labels))
        if shares.any():
            safe = _with_rehearsal(
                gold, names.take(shares[names.spans[:, 2]] == 0), own_labels, plain
            )
            draft = fitted(safe, replace(settings, max_steps=_DRAFT_STEPS, caseless=False))
            names = _unlike_new(names, draft, rehearsed, shares)
        gold = _with_rehearsal(gold, names, own_labels, plain)
    layer = fitted(gold, settings)
    if layout != batch.layout:
        layer.reading = {"crossed": layout.crossed, "unmasked": layout.unmasked}
    return layer
