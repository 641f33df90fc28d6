"""Stacking one tagger's output into another, language identification, and repair rules."""

# Importing it registers the template.
from . import stacked_template

__all__ = ["stacked_template"]
