"""Cutting long texts, so that they are tagged in flat memory."""

import re
from collections.abc import Iterable, Iterator

# spaCy's usual `max_length`. A longer text is cut, at the best kind of place that there is.
PIECE_CHARACTERS = 1_000_000
# What `suggest` gives a person to label at once, and `distill` a teacher.
PASSAGE_CHARACTERS = 2000
_CUTS = [
    re.compile(pattern, re.DOTALL)
    for pattern in (
        r".*\n[^\S\n]*\n",
        r".*[.!?][^\S\n]*\n",
        r".*[^\W\d_]{3}[.!?]\s",
        r".*\n",
        r".*\s",
    )
]


def pieces(blocks: Iterable[str], size: int | None = None) -> Iterator[str]:
    """Cut a text that arrives in blocks into pieces that join up to it. Gives at least one."""
    rest, size = "", size or PIECE_CHARACTERS
    for block in blocks:
        rest += block
        start = 0
        while len(rest) - start > size:
            stop = start + size
            cuts = (cut.match(rest, start + size // 2, stop) for cut in _CUTS)
            end = next((cut.end() for cut in cuts if cut), stop)
            yield rest[start:end]
            start = end
        rest = rest[start:]
    yield rest
