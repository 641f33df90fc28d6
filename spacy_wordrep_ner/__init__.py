"""Fast, explainable CRF named-entity recognition for spaCy, on word representations."""

from typing import Any

__all__ = ["EntityFinder", "Redactor"]


def __getattr__(name: str) -> Any:
    # spaCy imports this package for every pipeline in the environment, so it loads nothing itself.
    if name == "EntityFinder":
        from .bulk.finder import EntityFinder

        return EntityFinder
    if name == "Redactor":
        from .redacting.redactor import Redactor

        return Redactor
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
