"""Features and weights together: training, tagging, explaining, stacking, the bundled model."""
