"""What every format is turned into, and what comes back to it."""

from collections.abc import Iterable
from typing import NamedTuple

from ..text.readable import Content

# How a value was written, where its text alone does not say. A number is replaced whole, by text.
NUMBER, IN_ASCII, UNQUOTED = "number", "ascii", "unquoted"


class Part(NamedTuple):
    """One text of a document or a record, such as a paragraph, a cell or a key."""

    text: str
    field: str = ""  # the heading or key that it stands under
    content: Content = Content.PROSE
    form: str = ""


class Edit(NamedTuple):
    start: int
    end: int
    new: str
    form: str = ""  # that of the part before it was hidden, if this puts it back


# A *unit* is a document or a record. A name has one pseudonym in all its parts.
Unit = list[Part]
# The edits of a unit's parts, by their numbers. Those of a part are in order, and do not overlap.
Changes = dict[int, list[Edit]]


def edited(text: str, edits: Iterable[Edit]) -> str:
    pieces, done = list[str](), 0
    for start, end, new, _ in edits:
        pieces += text[done:start], new
        done = end
    return "".join([*pieces, text[done:]])
