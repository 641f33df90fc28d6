"""Which line breaks only wrap a sentence, and which end an item, a heading or a field.

A line is wrapped when the next word would not have fitted on it, and its sentence goes on to a
full stop. Lists, signatures and headings have short lines, or never reach one.
"""

import numpy as np

from ..base.jit import inlined, kernel
from .flags import (
    BULLET,
    CAPITALISED,
    CELL_EDGE,
    COLON,
    HAS_LOWER,
    HAS_UPPER,
    HEADING,
    LINE_BREAKS,
    REJOINED,
    SPACE,
    TERMINAL,
)

# Widths are in characters. In a proportional font, full lines differ by this much.
_FULL = 0.75
_PROSE_WIDTH = 40
_PROSE_WORDS = 5
_SHORT_WORD = 3
_FIELD_NAME_WORDS = 3

_LINE = np.dtype(
    [
        ("first", "i8"),  # token
        ("last", "i8"),
        ("width", "i8"),
        ("lower_words", "i8"),
        ("flags", "i8"),  # of all its tokens together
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
    size, line_breaks = 0, 2
    for token in range(len(flags)):
        flag = flags[token]
        line_breaks += flag & LINE_BREAKS
        if flag & SPACE:
            if not line_breaks:
                lines[size - 1].flags |= flag
            continue
        if line_breaks:
            lines[size].first, lines[size].follows = token, line_breaks == 1
            size, line_breaks = size + 1, 0
        line = lines[size - 1]
        line.last = token
        line.width = characters[token] + lengths[token] - characters[line.first]
        line.lower_words += _is_lower(flag)
        line.flags |= flag
        if flag & COLON and token - line.first <= _FIELD_NAME_WORDS:
            line.is_field = flags[line.first] & CAPITALISED != 0
    return lines[:size]


@kernel
def ends_of_items(flags: np.ndarray, characters: np.ndarray, lengths: np.ndarray) -> np.ndarray:
    """Marks the first token of each line of one doc that does not continue the line above."""
    lines = _find_lines(flags, characters, lengths)
    starts_anew = np.zeros(len(flags), np.bool_)
    wraps = reaches_stop = False  # of the line below
    for number in range(len(lines) - 1, 0, -1):
        line, below = lines[number - 1], lines[number]
        reaches_stop = below.flags & (TERMINAL | COLON) != 0 or (wraps and reaches_stop)
        opening, closing = flags[below.first], flags[line.last]
        set_apart = (
            not below.follows
            or opening & BULLET
            or flags[line.first] & HEADING
            or (line.flags | below.flags) & CELL_EDGE
            or (below.is_field and (line.is_field or line.width < _PROSE_WIDTH))
        )
        widest = max(line.width, below.width, lines[number - 2].width if line.follows else 0)
        full = line.width + 1 + np.int64(lengths[below.first]) > _FULL * widest
        has_lower_words = line.lower_words + below.lower_words > 0
        prose = (reaches_stop and (has_lower_words or line.width >= _PROSE_WIDTH)) or (
            line.width >= _PROSE_WIDTH and line.lower_words >= _PROSE_WORDS
        )
        # "Banco de" and "de Chile" are no whole items, in text that has capitals at all.
        dangles = _is_lower(closing) and lengths[line.last] <= _SHORT_WORD
        resumes = _is_lower(opening) and (reaches_stop or lengths[below.first] <= _SHORT_WORD)
        unfinished = (dangles or resumes) and line.flags & HAS_UPPER and not below.is_field
        wraps = opening & REJOINED != 0 or (not set_apart and ((full and prose) or unfinished != 0))
        starts_anew[below.first] = not wraps
    return starts_anew
