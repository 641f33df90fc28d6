"""Labelled files with a token a line or a row."""
