"""Tagging at corpus scale: plain text in, plain offsets out, in one process, many, or Spark."""
