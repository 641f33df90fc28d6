"""What the components share: base classes, saving, resources, and writing to docs."""
