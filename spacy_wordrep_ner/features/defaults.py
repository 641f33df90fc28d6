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

# With few entities to learn from, these score higher, and are quicker too.
_NARROWER: dict[str, Spec | None] = {
    "word": {"template": "word", "window": 0},
    "affixes": {"template": "affixes", "window": 1},
    "frequency": {"template": "frequency", "window": 1},
    "vectors": {"template": "vectors", "window": 0},
    "topic": None,
}
FEWER_FEATURES: list[Spec] = [
    found
    for spec in DEFAULT_FEATURES
    if (found := _NARROWER.get(spec if isinstance(spec, str) else spec["template"], spec))
]
_FEW_ENTITIES = 5000


def default_features(n_entities: int) -> list[Spec]:
    return FEWER_FEATURES if n_entities < _FEW_ENTITIES else DEFAULT_FEATURES
