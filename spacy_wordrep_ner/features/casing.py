"""Text whose case says nothing: finding it, and giving its words their usual case."""

from collections.abc import Sequence

import numpy as np

from ..base.jit import kernel
from ..representations.brown import RARITY_PER_NAT, UNSEEN, BrownTable
from ..text.flags import CAPITALISED, HAS_LOWER, HAS_UPPER, LOWERED_NAME
from ..text.words import AS_WRITTEN, LOWER, TITLE, UPPER, Words
from .template import Tables, tables_of

_NAME_RATIO = 2 * RARITY_PER_NAT
_RAREST_NAME = 14 * RARITY_PER_NAT
_FEWEST_WORDS = 2
_FEWEST_TITLE_WORDS = 6


@kernel
def caseless_tokens(flags: np.ndarray, breaks: np.ndarray) -> np.ndarray:
    """Mark the sentences all in lower, upper or title case, or that write names in lower case."""
    caseless = np.zeros(len(flags), np.bool_)
    start = 0
    n_words = n_upper = n_lower = n_capitalised = n_names = first_upper = 0
    for token in range(len(flags)):
        flag = flags[token]
        if flag & (HAS_UPPER | HAS_LOWER):
            if n_words == 0:
                first_upper = flag & HAS_UPPER != 0
            n_words += 1
            n_upper += flag & HAS_UPPER != 0
            n_lower += flag & HAS_LOWER != 0
            n_capitalised += flag & CAPITALISED != 0
            n_names += flag & LOWERED_NAME != 0
        if token + 1 == len(flags) or breaks[token + 1]:
            if (
                (n_words > 0 and n_upper == 0)
                or (n_words >= _FEWEST_WORDS and n_lower == 0)
                or (n_words >= _FEWEST_TITLE_WORDS and n_capitalised == n_words)
                or (n_upper == first_upper and n_names > 0)
            ):
                caseless[start : token + 1] = True
            start = token + 1
            n_words = n_upper = n_lower = n_capitalised = n_names = first_upper = 0
    return caseless


@kernel
def _flag_lowered_names(flags: np.ndarray, rarities: np.ndarray) -> None:
    for word in range(len(flags)):
        title = rarities[word, TITLE]
        lower_case = flags[word] & (HAS_UPPER | HAS_LOWER) == HAS_LOWER
        if lower_case and title < _RAREST_NAME and rarities[word, AS_WRITTEN] > title + _NAME_RATIO:
            flags[word] |= LOWERED_NAME


class Casing:
    """Knows each word's usual case from the frequencies in Brown tables."""

    def __init__(self, tables: Tables) -> None:
        self._tables = [table for _, table in tables_of(tables, BrownTable)]

    def _rarities(self, words: Words) -> np.ndarray:
        """Return (words, 4) rarities, with each spelling's from the table where it is commonest."""
        rarities = words.shared(self._tables[0].rarities)
        for table in self._tables[1:]:
            rarities = np.minimum(rarities, words.shared(table.rarities))
        return rarities

    def flag_lowered_names(self, words: Words, flags: np.ndarray) -> None:
        if self._tables:
            _flag_lowered_names(flags, self._rarities(words))

    def usual(self, texts: Sequence[str]) -> Words:
        """Return each word in its usual case, whatever it came in.

        Unknown words are taken for names.
        """
        words = Words([text.lower() for text in texts])
        if not self._tables:
            return words
        choices = np.array([LOWER, TITLE, UPPER])
        rarities = self._rarities(words)[:, choices]
        best = np.where(rarities.min(axis=1) == UNSEEN, TITLE, choices[rarities.argmin(axis=1)])
        recase = {LOWER: str.lower, TITLE: str.capitalize, UPPER: str.upper}
        return Words([recase[c](text) for c, text in zip(best.tolist(), words.texts, strict=True)])
