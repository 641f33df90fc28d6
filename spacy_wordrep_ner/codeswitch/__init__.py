"""Token classifiers from two papers, language identification, and repair rules."""
