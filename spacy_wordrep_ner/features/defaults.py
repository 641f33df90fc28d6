"""The features of the default recipe. Templates that find no table of their kind add nothing."""

from .feature_set import Spec

# Words that may stand inside a Spanish, Portuguese or English name.
_BRIDGES = ["de", "del", "la", "las", "los", "el", "y", "e", "do", "da", "dos", "das", "of", "the"]

_PAIRS = [
    "lower[-2] lower[-1]",
    "lower[-1] lower[0]",
    "lower[0] lower[1]",
    "lower[1] lower[2]",
    "lower[-1] short_shape[0]",
    "short_shape[0] lower[1]",
    "short_shape[-1] short_shape[0] short_shape[1]",
]

DEFAULT_FEATURES: list[Spec] = [
    "context",
    "word",
    {"template": "lower", "context": True},
    "shape",
    "affixes",
    "frequency",
    {"template": "brown", "context": True},
    {"template": "vectors", "context": True},
    "clusters",
    "binarized",
    "prototypes",
    "gazetteers",
    "stacked",
    {"template": "pairs", "of": _PAIRS},
    {"template": "runs", "bridges": _BRIDGES},
    "nearby",
    "other_mentions",
    "topic",
]
