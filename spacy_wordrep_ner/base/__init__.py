"""Kernels, hashing, strings and saved files: what every other package builds on."""
