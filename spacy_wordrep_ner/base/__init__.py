"""Kernels, hashing, strings and files: what every other package builds on."""
