"""A linear-chain CRF over arrays. Nothing here knows about spaCy or about words."""
