"""Finding the patterns among a batch's tokens, without a search through all its text."""

from bisect import bisect_left
from collections.abc import Sequence

import numpy as np

from ..base.jit import kernel
from ..tagging.entities import Entities
from ..text.flags import DOTTED, HAS_DIGIT, HAS_LOWER, HAS_UPPER
from ..text.layout import DOC
from ..text.tokens import Tokens
from .patterns import candidates

_FEWEST_CHARACTERS = 7
# Letters inside a number, such as an IBAN's bank or a DNI's last one.
_LONGEST_CODE = 4
# Checks are slow, and add nothing to an entity that the model is this sure of.
_NEEDS_NO_CHECK = 0.9


@kernel
def _stretches(
    flags: np.ndarray,
    breaks: np.ndarray,
    positions: np.ndarray,
    characters: np.ndarray,
    lengths: np.ndarray,
) -> np.ndarray:
    """Return (stretches, 2): the first and last position of each run that may hold a pattern."""
    found, size = np.empty((len(flags), 2), np.int64), 0
    first = last = weight = end = 0
    for token in range(len(flags) + 1):
        is_word = token < len(flags)
        flag, position = (flags[token], positions[token]) if is_word else (0, 0)
        gap = characters[position] - end if is_word and breaks[token] != DOC else 2
        is_code = is_word and lengths[position] <= _LONGEST_CODE
        is_code &= not flag & HAS_LOWER or (gap == 0 and not flag & HAS_UPPER)
        belongs = flag & (HAS_DIGIT | DOTTED) != 0 or is_code
        if gap > 1 or not belongs or position != last + 1:
            found[size, 0], found[size, 1] = first, last
            size += weight >= _FEWEST_CHARACTERS
            first, weight = position + (not belongs), 0
        if is_word:
            last, end = position, characters[position] + lengths[position]
            weight += _FEWEST_CHARACTERS if flag & DOTTED else 0
            weight += lengths[position] if flag & HAS_DIGIT else 0
    return found[:size]


def matches(tokens: Tokens, found: Entities, labels: Sequence[str], n_own: int) -> Entities:
    """Return what the patterns add to the entities that the model has `found`, or put right.

    The `labels` after the first `n_own` were taught, and no pattern overrules them.
    """
    batch = tokens.batch
    columns = tokens.positions, batch.characters, batch.lengths
    firsts, lasts = _stretches(tokens.flags, tokens.breaks, *columns).T
    if not len(firsts):
        return found.take(slice(0))
    spans = found.spans[order := np.argsort(found.spans[:, 0])]
    # The range of the model's entities that overlap each stretch.
    nearby = np.column_stack(
        [spans[:, 1].searchsorted(firsts, "right"), spans[:, 0].searchsorted(lasts, "right")]
    ).tolist()
    starts = batch.characters[spans[:, 0]].tolist()
    ends = (batch.characters + batch.lengths)[spans[:, 1] - 1].tolist()
    is_sure = (found.confidences[order] >= _NEEDS_NO_CHECK).tolist()
    known = list(zip(starts, ends, spans[:, 2].tolist(), is_sure, strict=True))
    places = zip(firsts.tolist(), lasts.tolist(), batch.characters[firsts].tolist(), strict=True)
    added = []
    for text, (first, last, offset), edges in zip(
        batch.stretches(firsts, lasts), places, nearby, strict=True
    ):
        taken = bytearray(len(text))
        for start, end, pattern in candidates(text):
            low, high = offset + start, offset + end
            if any(taken[start:end]):
                continue
            before = bisect_left(ends, low + 1, *edges)
            a, b, label, sure = known[before] if before < edges[1] else (high, high, 0, False)
            covers, is_taught = a <= low and high <= b, a < high and label >= n_own
            agrees = sure and (a, b, labels[label]) == (low, high, pattern.label)
            if agrees or is_taught or (covers and not pattern.is_sure):
                taken[start:end] = b"\1" * (end - start)
            elif pattern.holds(text[start:end]):
                own = batch.characters[first : last + 1]
                inside = first + own.searchsorted([low + 1, high]) - [1, 0]
                added.append((*inside.tolist(), labels.index(pattern.label)))
                # Two patterns may share a token, if the tokeniser left them joined.
                start = batch.characters[inside[0]] - offset
                end = batch.characters[inside[1] - 1] + batch.lengths[inside[1] - 1] - offset
                taken[start:end] = b"\1" * (end - start)
    return Entities(np.array(added, np.int64).reshape(-1, 3), np.ones(len(added)))
