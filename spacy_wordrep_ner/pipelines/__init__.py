"""Whole spaCy pipelines: loading, training from a recipe, teaching and scoring."""
