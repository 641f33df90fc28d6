"""Tables from words to representations, and inducing them from raw text."""
