"""The words of running text without case, accents or punctuation, for comparing names."""

from collections.abc import Sequence
from itertools import pairwise

import numpy as np

from ..base.strings import code_points
from ..base.text_files import storable
from .words import folding

# A name, as its folded words.
Folded = tuple[str, ...]
SEPARATOR = "\x1e"


class FoldedWords:
    """The words of some texts, which are laid end to end in `text` with a `SEPARATOR` between."""

    def __init__(self, texts: Sequence[str]) -> None:
        self.text = SEPARATOR.join(texts)
        self.offsets = np.cumsum([0, *(len(text) + 1 for text in texts)])
        codes = folding().take(code_points(storable(self.text)), mode="clip")
        edges = np.flatnonzero(np.diff(codes != ord(" "), prepend=False, append=False))
        self.starts, self.ends = edges[::2].copy(), edges[1::2].copy()
        self.words = codes.tobytes().decode("utf-32-le").split()
        if not codes.all():
            self.words = [word.replace("\0", "") for word in self.words]

    def between(self, starts: Sequence[int], ends: Sequence[int]) -> list[Folded]:
        """Return the words that each range of characters touches."""
        firsts, stops = self.ends.searchsorted(starts, "right"), self.starts.searchsorted(ends)
        pairs = zip(firsts.tolist(), stops.tolist(), strict=True)
        return [tuple(self.words[first:stop]) for first, stop in pairs]


def folded(texts: Sequence[str]) -> list[Folded]:
    """Return the words of each text."""
    found = FoldedWords(texts)
    bounds = found.starts.searchsorted(found.offsets).tolist()
    return [tuple(found.words[first:stop]) for first, stop in pairwise(bounds)]
