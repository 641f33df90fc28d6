"""Each format as units of text, and back into its own form with those edited."""
