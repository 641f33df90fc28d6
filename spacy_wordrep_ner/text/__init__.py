"""Text and Docs as arrays: tokens, layout, word types, and writing entities back to Docs."""
