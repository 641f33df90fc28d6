"""Text with its entities marked as {Marta Ruiz|PER}: a doc a line, with \\n and \\t escaped."""

import re
from itertools import accumulate
from pathlib import Path

WRITTEN = Path(__file__).parents[2] / "assets/written"
_BRACE = re.compile(r"(\{|\|[A-Z]+\}|\})")


def unmarked(line):
    """Return a doc's text and its (start, end, label) spans. Marks may nest, and stand in JSON."""
    parts = _BRACE.split(line.replace("\\n", "\n").replace("\\t", "\t"))
    opened, marks = [], []
    for number, part in enumerate(parts):
        if part == "{":
            opened.append(number)
        elif number % 2 and opened and (first := opened.pop()) and part != "}":
            marks.append((first, number, part[1:-1]))
            parts[first] = parts[number] = ""
    places = list(accumulate(map(len, parts)))
    return "".join(parts), sorted((places[a], places[b], label) for a, b, label in marks)


def read_marked(paths):
    """Yield the text and spans of each doc in some files."""
    for path in sorted(paths):
        yield from map(unmarked, filter(str.strip, path.read_text("utf-8").splitlines()))
