"""A trained model, and finding entities with it."""
