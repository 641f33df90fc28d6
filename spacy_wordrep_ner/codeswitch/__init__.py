"""Stacking one tagger's output into another, language identification, and repair rules."""

# Importing them registers the classifiers and the template.
from . import c45, sklearn_classifiers, stacked_template

__all__ = ["c45", "sklearn_classifiers", "stacked_template"]
