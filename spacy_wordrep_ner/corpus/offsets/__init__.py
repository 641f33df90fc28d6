"""Placing spans that are given by character offsets in their text."""
