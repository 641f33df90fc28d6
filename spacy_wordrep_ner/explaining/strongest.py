"""What most favours a label, in any text."""

import numpy as np

from ..tagging.crf_model import CrfModel
from .context_reasons import typical_names
from .explanation import Reason


def strongest_features(model: CrfModel, label: str, most: int) -> list[Reason]:
    """Return the single features that most favour a label's tags over all other tags."""
    label = model.labels[model.label_number(label)]
    layer = next(layer for layer in model.layers if label in layer.labels)
    weight_set = layer.weight_sets[0]
    layout = weight_set.weights.layout
    own = layout.scheme.label_of == layer.labels.index(label)
    lead = layout.basis[:, own].mean(axis=1) - layout.basis[:, ~own].mean(axis=1)
    if not len(layout.reaches):
        return typical_names(weight_set, lead, most)
    leads = weight_set.weights.vector[: layout.offsets[-1]].reshape(-1, layout.width) @ lead
    first_rows = layout.offsets // layout.width
    rows = np.argsort(-leads, kind="stable")[:most]
    features = first_rows.searchsorted(rows, side="right") - 1
    slots = layer.features.slots
    return [
        Reason(
            f"{slots[row - first_rows[feature]]}: {weight_set.feature_names[feature]}",
            float(leads[row]),
        )
        for row, feature in zip(rows, features, strict=True)
    ]
