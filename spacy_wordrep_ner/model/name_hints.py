"""Names that a model is told about beside its weights: users' lists, and corrections."""

import re
from collections.abc import Iterable, Sequence
from functools import cache, cached_property
from typing import Any, NamedTuple

import numpy as np

from ..base.jit import inlined, kernel
from ..base.keys import SEED, KeyIndex, mix, number_of
from ..crf.hints import HINT, NO_HINTS
from ..representations.brown import RARITY_PER_NAT, BrownTable
from ..representations.gazetteer import GazetteerTable
from ..representations.table import Table
from ..text.layout import SENTENCE
from ..text.tokens import Tokens
from ..text.words import LOWER, Words
from .everyday import everyday_texts

# What a listed name adds to its log probability: for its first word, and for each further one.
_LISTED, _LONGER, _MOST = 5.0, 3.0, 12.0
# One that is also an ordinary word, such as "Claro", will often be that word.
_LISTED_ORDINARY, _ORDINARY_RARITY = 2.5, 12 * RARITY_PER_NAT
# The more names there are, the more match by chance, and the less a first word counts.
_DIGITS_OF_SIZE, _WORTH_OF_SIZE = (4.3, 6.0), (1.0, 0.45)
_MOST_SALTS = 200
# In a list of names that are never entities, this stands for every label.
ANY_LABEL = "*"


@inlined
def _fingerprint(key: np.uint64, length: int, bits: int, salt: int) -> np.uint64:
    return mix(mix(SEED, np.uint64(length)), mix(key, np.uint64(salt)) >> np.uint64(64 - bits))


@kernel
def name_keys(keys: np.ndarray, spans: np.ndarray) -> np.ndarray:
    """One key for the words of each span."""
    found = np.empty(len(spans), np.uint64)
    for span in range(len(spans)):
        key = SEED
        for token in range(spans[span, 0], spans[span, 1]):
            key = mix(key, keys[token])
        found[span] = key
    return found


@kernel
def _fingerprints(keys: np.ndarray, lengths: np.ndarray, bits: int, salt: int) -> np.ndarray:
    found = np.empty(len(keys), np.uint64)
    for name in range(len(keys)):
        found[name] = _fingerprint(keys[name], lengths[name], bits, salt)
    return found


@kernel
def _matches(
    keys: np.ndarray,
    breaks: np.ndarray,
    edges: np.ndarray,
    buckets: np.ndarray,
    longest: int,
    bits: int,
    salt: int,
) -> np.ndarray:
    """(matches, 3): start, end and number. A match begins and ends on a token of `edges`."""
    found = []
    for start in range(len(keys)):
        key = SEED
        for end in range(start + 1, min(start + longest, len(keys)) + 1 if edges[start] else 0):
            if end > start + 1 and breaks[end - 1] >= SENTENCE:
                break
            key = mix(key, keys[end - 1])
            if edges[end - 1]:
                number = number_of(buckets, _fingerprint(key, end - start, bits, salt))
                if number >= 0:
                    found.append((start, end, np.int64(number)))
    matches = np.empty((len(found), 3), np.int64)
    for row, (start, end, entry) in enumerate(found):
        matches[row, 0], matches[row, 1], matches[row, 2] = start, end, entry
    return matches


def _hints(matches: np.ndarray, bonuses: np.ndarray) -> np.ndarray:
    """From (matches, labels) bonuses, of which most are 0."""
    rows, labels = np.nonzero(bonuses)
    hints = np.empty(len(rows), HINT)
    hints["start"], hints["end"] = matches[rows, 0], matches[rows, 1]
    hints["label"], hints["bonus"] = labels, bonuses[rows, labels]
    return hints


@cache
def _everyday_words() -> np.ndarray:
    """Their keys as names of one word."""
    words = Words(sorted(set(re.findall(r"\w+|\S", " ".join(everyday_texts())))))
    return name_keys(words.folded_keys, np.arange(len(words))[:, None] + np.arange(3))


class Corrections(Table):
    """A bonus for each label, for names that are known only by a few bits of their hash."""

    kind = "corrections"

    @classmethod
    def build(
        cls, keys: np.ndarray, lengths: np.ndarray, bonuses: np.ndarray, odds: int, anywhere: bool
    ) -> "Corrections":
        """One in `odds` of all other names matches too. Unless they match `anywhere`, these do so
        only on words that look like names to the model."""
        bits = min((len(keys) * odds).bit_length(), 64)
        common = np.setdiff1d(_everyday_words(), keys)

        def n_matched(salt: int) -> int:
            theirs = _fingerprints(common, np.ones(len(common), np.int64), bits, salt)
            return int(np.isin(theirs, _fingerprints(keys, lengths, bits, salt)).sum())

        # A common word that matched by chance would be wrong in every other sentence.
        salt = next((salt for salt in range(_MOST_SALTS) if not n_matched(salt)), 0)
        own = _fingerprints(keys, lengths, bits, salt)
        fingerprints, firsts = np.unique(own, return_index=True)
        content = {"bits": bits, "salt": salt, "longest": int(lengths.max()), "anywhere": anywhere}
        rounded = np.round(bonuses[firsts] * 2).astype(np.float32) / 2
        return cls.from_content(content | {"fingerprints": fingerprints, "bonuses": rounded})

    @cached_property
    def _index(self) -> KeyIndex:
        return KeyIndex.of(self.content["fingerprints"])

    def hints(self, tokens: Tokens, name_like: np.ndarray) -> np.ndarray:
        saved = self.content
        edges = np.ones_like(name_like) if saved["anywhere"] else name_like
        sizes = saved["longest"], saved["bits"], saved["salt"]
        matches = _matches(tokens.folded_keys, tokens.breaks, edges, self._index.buckets, *sizes)
        return _hints(matches, saved["bonuses"][matches[:, 2]])


def _listed(
    table: GazetteerTable, tokens: Tokens, labels: Sequence[str]
) -> tuple[np.ndarray, np.ndarray]:
    """The matches, and a (matches, labels) mask of the lists that have each."""
    matches = table.find(tokens.folded_keys, tokens.breaks >= SENTENCE)
    bits = [
        sum(1 << n for n, name in enumerate(table.names) if name in (label, ANY_LABEL))
        for label in labels
    ]
    return matches, matches[:, 2:] & np.array(bits, np.int64) != 0


def ordinary_words(names: Iterable[str], tables: Iterable[BrownTable]) -> GazetteerTable:
    """The names of one word that is common in lower case."""
    words = Words([name for name in names if name.isalpha()])
    common = np.any([t.rarities(words)[:, LOWER] < _ORDINARY_RARITY for t in tables], axis=0)
    return GazetteerTable.of_keys({ANY_LABEL: words.folded_keys[common, None].tolist()})


class NameHints(NamedTuple):
    listed: GazetteerTable | None = None  # each list is named by its label
    never: GazetteerTable | None = None
    corrections: Sequence[Corrections] = ()
    ordinary: GazetteerTable | None = None  # the listed names that are ordinary words too

    def with_lists(self, other: "NameHints") -> "NameHints":
        merged: dict[str, Any] = {}
        for kind in ("listed", "never", "ordinary"):
            own, more = getattr(self, kind), getattr(other, kind)
            merged[kind] = own.merged(more) if own and more and own is not more else own or more
        return self._replace(**merged)

    def by_source(
        self, tokens: Tokens, name_like: np.ndarray, labels: Sequence[str]
    ) -> dict[str, np.ndarray]:
        found = {}
        if self.listed and self.ordinary:
            matches, wanted = _listed(self.listed, tokens, labels)
            further = matches[:, 1] - matches[:, 0] - 1
            ordinary = self.ordinary.holds(tokens.folded_keys[matches[:, 0]]) & (further == 0)
            worth = np.interp(np.log10(self.listed.size + 1), _DIGITS_OF_SIZE, _WORTH_OF_SIZE)
            first = worth * np.where(ordinary, _LISTED_ORDINARY, _LISTED)
            bonuses = np.minimum(first + _LONGER * further, _MOST)
            found["list"] = _hints(matches, wanted * bonuses[:, None])
        if self.corrections:
            hints = [table.hints(tokens, name_like) for table in self.corrections]
            found["correction"] = np.concatenate(hints)
        if self.never:
            matches, unwanted = _listed(self.never, tokens, labels)
            found["never"] = _hints(matches, np.where(unwanted, -np.inf, 0.0))
        return found


def in_order(groups: dict[str, np.ndarray]) -> np.ndarray:
    hints = np.concatenate([NO_HINTS, *groups.values()])
    return hints[np.argsort(hints["start"], kind="stable")]
