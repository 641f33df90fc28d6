"""Teaching a trained model new labels and corrections, without its training data."""
