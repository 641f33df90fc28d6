"""The exports of annotation tools, a file for each tool or family."""
