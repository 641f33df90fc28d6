"""What most favours a label, in any text."""

import numpy as np

from .context_reasons import typical_names
from .crf_model import CrfModel
from .explanation import Reason


def strongest_features(model: CrfModel, label: str, most: int) -> list[Reason]:
    """The single features that most favour a label's tags, on average, over all other tags."""
    weight_set, scheme = model.weight_sets[0], model.scheme
    layout = weight_set.weights.layout
    own = scheme.label_of == model.label_number(label)
    lead = layout.basis[:, own].mean(axis=1) - layout.basis[:, ~own].mean(axis=1)
    if not len(layout.reaches):
        return typical_names(weight_set, lead, most)
    leads = weight_set.weights.vector[: layout.offsets[-1]].reshape(-1, layout.width) @ lead
    first_rows = layout.offsets // layout.width
    rows = np.argsort(-leads, kind="stable")[:most]
    features = first_rows.searchsorted(rows, side="right") - 1
    slots = model.features.slots
    return [
        Reason(
            f"{slots[row - first_rows[feature]]}: {weight_set.feature_names[feature]}",
            float(leads[row]),
        )
        for row, feature in zip(rows, features, strict=True)
    ]
