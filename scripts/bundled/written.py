"""Text with its entities marked as {Marta Ruiz|PER}: a doc a line, with \\n and \\t escaped."""

import re
from pathlib import Path

WRITTEN = Path(__file__).parents[2] / "assets/written"
_MARK = re.compile(r"\{([^{}]+)\|([A-Z]+)\}")


def read_marked(paths):
    """Each doc's text and its (start, end, label) spans."""
    for path in sorted(paths):
        for line in filter(str.strip, path.read_text("utf-8").splitlines()):
            marked = line.replace("\\n", "\n").replace("\\t", "\t")
            spans, removed = [], 0
            for mark in _MARK.finditer(marked):
                start = mark.start() - removed
                spans.append((start, start + len(mark[1]), mark[2]))
                removed += len(mark[0]) - len(mark[1])
            yield _MARK.sub(r"\1", marked), spans
