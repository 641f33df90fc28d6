"""Feature templates. Importing this package registers the built-in ones."""

from . import (
    annotations,
    brown,
    context,
    embeddings,
    gazetteers,
    pairs,
    spelling,
    stacked,
    wider_slots,
)
from .template import (
    ContextTemplate,
    DenseTemplate,
    TokenTemplate,
    WordFunction,
    WordTemplate,
    templates,
)

__all__ = [
    "ContextTemplate",
    "DenseTemplate",
    "TokenTemplate",
    "WordFunction",
    "WordTemplate",
    "annotations",
    "brown",
    "context",
    "embeddings",
    "gazetteers",
    "pairs",
    "spelling",
    "stacked",
    "templates",
    "wider_slots",
]
