"""The base classes of the components."""
