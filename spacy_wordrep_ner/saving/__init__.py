"""The saved form of models, their terms, and keeping the training text out of them."""
