"""CRF named-entity recognition for spaCy, on word representations.

Every spaCy pipeline in the environment imports this package, so it imports nothing itself.
"""
