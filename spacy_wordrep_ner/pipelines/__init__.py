"""Whole spaCy pipelines: loading, training from a recipe, scoring and saving."""
