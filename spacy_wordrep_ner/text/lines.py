"""Which line breaks only wrap a sentence, and which end an item, a heading or a field.

A line is wrapped when the next word would not have fitted on it, and its sentence goes on to a
full stop. Lists, signatures and headings have short lines, or never reach one.
"""

from typing import Any

import numpy as np

from ..base.jit import inlined, kernel
from .flags import (
    BRACKET,
    BULLET,
    CELL_EDGE,
    COLON,
    DIGIT,
    HAS_LOWER,
    HAS_UPPER,
    HEADING,
    LINE_BREAKS,
    QUOTE,
    REJOINED,
    SPACE,
    TERMINAL,
)

# Widths are in characters. In a proportional font, full lines differ by this much.
_FULL = 0.75
_NARROW_COLUMN, _COLUMN, _PAGE_WIDTH = 20, 30, 40
_PROSE_WORDS = 5
_SHORT_WORD = 3
# How many tokens may stand before a field's colon, and before that of a message with its time.
_FIELD_NAME, _TIME_AND_SENDER = 3, 12

_LINE = np.dtype(
    [
        ("first", "i8"),  # token
        ("last", "i8"),
        ("width", "i8"),
        ("lower_words", "i8"),
        ("common_words", "i8"),  # those in lower case that are longer than a name's "de" or "la"
        ("flags", "i8"),  # of all its tokens together
        ("quotes", "i8"),  # how deep in a quoted reply it is
        ("is_field", "?"),  # as in "Nombre: Ana"
        ("follows", "?"),  # another line is directly above it
    ]
)


@inlined
def _is_lower(flag: int) -> bool:
    return flag & (HAS_UPPER | HAS_LOWER) == HAS_LOWER


@kernel
def _find_lines(flags: np.ndarray, characters: np.ndarray, lengths: np.ndarray) -> np.ndarray:
    most = 1
    for flag in flags:
        most += flag & LINE_BREAKS != 0
    lines = np.zeros(most, _LINE)
    size, line_breaks, quotes = 0, 2, 0
    for token, flag in enumerate(flags):
        if flag & LINE_BREAKS:
            line_breaks, quotes = line_breaks + (flag & LINE_BREAKS), 0
        if line_breaks and flag & (SPACE | QUOTE):
            quotes += flag & QUOTE != 0
            continue
        if line_breaks:
            lines[size].first, lines[size].follows = token, line_breaks == 1
            lines[size].quotes = quotes
            size, line_breaks = size + 1, 0
        line = lines[size - 1]
        line.flags |= flag
        if flag & SPACE:
            continue
        named = _TIME_AND_SENDER if flags[line.first] & (DIGIT | BRACKET) else _FIELD_NAME
        line.is_field |= flags[line.last] & COLON != 0 and 0 < line.last - line.first <= named
        line.last = token
        line.width = characters[token] + lengths[token] - characters[line.first]
        line.lower_words += _is_lower(flag)
        line.common_words += _is_lower(flag) and lengths[token] > _SHORT_WORD
    return lines[:size]


@inlined
def _is_wordy(line: Any) -> bool:
    return line.width >= _NARROW_COLUMN and line.common_words > 0


@kernel
def ends_of_items(flags: np.ndarray, characters: np.ndarray, lengths: np.ndarray) -> np.ndarray:
    """Mark the first token of each line of one doc that does not continue the line above."""
    lines = _find_lines(flags, characters, lengths)
    starts_anew = np.zeros(len(flags), np.bool_)
    wraps = reaches_stop = False  # of the line below
    for number in range(len(lines) - 1, 0, -1):
        above, line, below = lines[max(number - 2, 0)], lines[number - 1], lines[number]
        stops = below.flags & TERMINAL != 0 or flags[below.last] & COLON != 0
        reaches_stop = stops or (wraps and reaches_stop)
        opening, closing = flags[below.first], flags[line.last]
        set_apart = (
            not below.follows
            or below.quotes != line.quotes
            or opening & BULLET != 0
            or flags[line.first] & HEADING != 0
            or (line.flags | below.flags) & CELL_EDGE != 0
            or (below.is_field and (line.is_field or line.width < _PAGE_WIDTH))
        )
        widest = max(line.width, below.width, above.width if line.follows else 0)
        full = line.width + 1 + lengths[below.first] > _FULL * widest
        # A short line of names alone is prose only with a sentence on both sides of it.
        after_prose = not line.follows or _is_wordy(above) or flags[above.last] & TERMINAL != 0
        before_prose = _is_wordy(below) or (below.lower_words > 0 and (stops or wraps))
        among_prose = before_prose and (after_prose or line.width >= _COLUMN)
        wide = line.width >= _PAGE_WIDTH
        prose = (reaches_stop and (wide or _is_wordy(line) or among_prose)) or (
            wide and line.lower_words >= _PROSE_WORDS
        )
        # "Banco de" and "de Chile" are no whole items, in text that has capitals at all.
        dangles = _is_lower(closing) and lengths[line.last] <= _SHORT_WORD
        resumes = _is_lower(opening) and (_is_wordy(line) or lengths[below.first] <= _SHORT_WORD)
        unfinished = (dangles or resumes) and line.flags & HAS_UPPER != 0 and not below.is_field
        wraps = opening & REJOINED != 0 or (not set_apart and ((full and prose) or unfinished))
        starts_anew[below.first] = not wraps
    return starts_anew
