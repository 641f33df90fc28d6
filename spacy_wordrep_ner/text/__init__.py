"""Docs as arrays: words, layout and sentence breaks, word types and their cache, the tokeniser."""
