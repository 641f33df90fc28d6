"""The spaCy components. `factories` is the entry point."""
