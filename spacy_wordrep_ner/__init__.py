"""Fast, explainable CRF named-entity recognition for spaCy, on word representations."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from .bulk.finder import EntityFinder
    from .pipelines.loading import load
    from .redacting.redactor import Redactor

__all__ = ["EntityFinder", "Redactor", "load"]
_MODULE_OF = {
    "EntityFinder": ".bulk.finder",
    "Redactor": ".redacting.redactor",
    "load": ".pipelines.loading",
}


def __getattr__(name: str) -> Any:
    # spaCy imports this package for every pipeline in the environment, so it loads nothing itself.
    if name not in _MODULE_OF:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(_MODULE_OF[name], __name__), name)
