"""Stacking one tagger's output into another, language identification, and repair rules."""
