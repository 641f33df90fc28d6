"""Spanish, English or neither for each token, from word frequencies and context."""

from functools import cache

import numpy as np

from ..base.jit import kernel
from ..crf.chain import Chain
from ..representations.brown import RARITY_PER_NAT, UNSEEN, BrownTable
from ..text.flags import HAS_LOWER, HAS_UPPER
from ..text.layout import GUESSED
from ..text.tokens import Tokens, bounds_of
from ..text.words import LINK, MENTION, Words

LANGUAGES = (None, "es", "en")
NEITHER, SPANISH, ENGLISH = range(3)

# In nats, chosen on tweets. Each table holds stray words of the other language, so one word's
# evidence is capped.
_SWITCH_COST = 2.5
_MOST_EVIDENCE = 6.0
_RAREST = 19 * RARITY_PER_NAT


@cache
def _chain() -> Chain:
    """Return the chain of languages. NEITHER is only the edge that it begins and ends on."""
    transitions = np.zeros((3, 3))
    transitions[SPANISH, ENGLISH] = transitions[ENGLISH, SPANISH] = -_SWITCH_COST
    return Chain(transitions, np.ones((3, 3), bool))


def frequencies(words: Words, spanish: BrownTable, english: BrownTable) -> np.ndarray:
    """Return (words, 2): the rarity of each word's commonest spelling in each language."""
    return np.stack([words.shared(table.rarities).min(axis=1) for table in (spanish, english)], 1)


def evidence(words: Words, flags: np.ndarray, rarities: np.ndarray) -> np.ndarray:
    """Return how many nats each word favours Spanish by, or NaN if it is a word of neither."""
    spanish, english = np.minimum(rarities, _RAREST).T
    lead = np.clip((english - spanish) / RARITY_PER_NAT, -_MOST_EVIDENCE, _MOST_EVIDENCE)
    known = rarities.min(axis=1) < UNSEEN
    for row, text in enumerate(words.texts):
        foreign = not known[row] and min(text, default="") > "\u024f"
        if text in (MENTION, LINK) or text.startswith("#") or foreign:
            lead[row] = np.nan
    return np.where(flags & (HAS_LOWER | HAS_UPPER), lead, np.nan).astype(np.float32)


def identify(tokens: Tokens, leads: np.ndarray) -> np.ndarray:
    """Return the likeliest run of languages in each sentence, given each token's `evidence`."""
    words = np.flatnonzero(~np.isnan(leads))
    emissions = np.zeros((len(words), 3), np.float32)
    emissions[:, NEITHER] = -np.inf
    emissions[:, SPANISH] = leads[words]
    bounds = words.searchsorted(bounds_of(tokens.breaks, GUESSED))
    languages = np.full(len(tokens), NEITHER, np.int32)
    languages[words] = _chain().best_path(emissions, bounds)
    return languages


@kernel
def majority_and_switches(languages: np.ndarray, bounds: np.ndarray) -> np.ndarray:
    """Return (tokens, 2): whether each is in its stretch's main language, and if it switches.

    A tie goes to Spanish. Tokens of neither language are passed over.
    """
    found = np.zeros((len(languages), 2), np.bool_)
    for stretch in range(len(bounds) - 1):
        own = languages[bounds[stretch] : bounds[stretch + 1]]
        majority = SPANISH if (own == SPANISH).sum() >= (own == ENGLISH).sum() else ENGLISH
        previous = NEITHER
        for token in range(bounds[stretch], bounds[stretch + 1]):
            if languages[token] != NEITHER:
                found[token, 0] = languages[token] == majority
                found[token, 1] = previous != NEITHER and languages[token] != previous
                previous = languages[token]
    return found
