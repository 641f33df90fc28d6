"""Self-contained HTML pages. All that comes from a text or a label is escaped."""
