"""Teachers, and training the context encoder on their labels. Only this package imports torch."""
