"""Features and weights put together: training, tagging and explaining batches of docs."""
