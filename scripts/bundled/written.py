"""Text with its entities marked as {Marta Ruiz|PER}: a doc a line, with \\n and \\t escaped."""

import re
from pathlib import Path

WRITTEN = Path(__file__).parents[2] / "assets/written"
_MARK = re.compile(r"\{([^{}]+)\|([A-Z]+)\}")


def unmarked(line):
    """Return a doc's text and its (start, end, label) spans."""
    marked = line.replace("\\n", "\n").replace("\\t", "\t")
    spans, removed = [], 0
    for mark in _MARK.finditer(marked):
        start = mark.start() - removed
        spans.append((start, start + len(mark[1]), mark[2]))
        removed += len(mark[0]) - len(mark[1])
    return _MARK.sub(r"\1", marked), spans


def read_marked(paths):
    """Yield the text and spans of each doc in some files."""
    for path in sorted(paths):
        yield from map(unmarked, filter(str.strip, path.read_text("utf-8").splitlines()))
