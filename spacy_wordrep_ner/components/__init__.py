"""The spaCy factories, and one component a file."""
