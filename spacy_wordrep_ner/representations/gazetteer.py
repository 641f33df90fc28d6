"""Lists of names, matched in running text whatever their case and accents."""

from collections.abc import Iterable, Mapping, Sequence
from functools import cached_property

import numpy as np

from ..base.errors import UserError
from ..base.jit import kernel
from ..base.keys import SEED, KeyIndex, mix, number_of
from ..text.words import Words
from .table import Table

MAX_LISTS = 63
MAX_NAME_TOKENS = 12


@kernel
def _prefix_keys(keys: np.ndarray, bounds: np.ndarray) -> np.ndarray:
    prefixes = np.empty(len(keys), np.uint64)
    for name in range(len(bounds) - 1):
        state = SEED
        for token in range(bounds[name], bounds[name + 1]):
            prefixes[token] = state = mix(state, keys[token])
    return prefixes


@kernel
def _find(
    keys: np.ndarray, breaks: np.ndarray, buckets: np.ndarray, lists: np.ndarray
) -> np.ndarray:
    matches = np.empty((len(keys) + MAX_NAME_TOKENS, 3), np.int64)
    size = 0
    for start in range(len(keys)):
        if size + MAX_NAME_TOKENS > len(matches):
            matches = np.concatenate((matches, np.empty_like(matches)))
        state = SEED
        for token in range(start, len(keys)):
            state = mix(state, keys[token])
            prefix = number_of(buckets, state)
            if prefix < 0 or (token > start and breaks[token]):
                break
            if lists[prefix]:
                matches[size, 0] = start
                matches[size, 1] = token + 1
                matches[size, 2] = lists[prefix]
                size += 1
    return matches[:size]


@kernel
def longest_first(matches: np.ndarray, taken: np.ndarray) -> np.ndarray:
    """(matches, 3): start, end and first list of those that overlap no longer or earlier one.

    `taken` marks the tokens that no match may cover, and is filled in.
    """
    chosen = np.empty_like(matches)
    size = 0
    for length in range(MAX_NAME_TOKENS, 0, -1):
        for match in range(len(matches)):
            start, end, first_list = matches[match, 0], matches[match, 1], 0
            if end - start == length and not taken[start:end].any():
                taken[start:end] = True
                while not matches[match, 2] >> first_list & 1:
                    first_list += 1
                chosen[size, 0], chosen[size, 1], chosen[size, 2] = start, end, first_list
                size += 1
    return chosen[:size]


class GazetteerTable(Table):
    """Holds a key for every beginning of every name, and a bit for each list that it completes."""

    kind = "gazetteer"

    @classmethod
    def build(cls, lists: Mapping[str, Iterable[Sequence[str]]]) -> "GazetteerTable":
        """Each list gives its names as tokens."""
        names = {label: list(found) for label, found in lists.items()}
        tokens = list({token for found in names.values() for name in found for token in name})
        key_of = dict(zip(tokens, Words(tokens).folded_keys.tolist(), strict=True))
        return cls.of_keys(
            {label: ([key_of[t] for t in name] for name in found) for label, found in names.items()}
        )

    @classmethod
    def of_keys(cls, lists: Mapping[str, Iterable[Sequence[int]]]) -> "GazetteerTable":
        """Each name is its tokens' folded keys. Those past `MAX_NAME_TOKENS` are left out."""
        if len(lists) > MAX_LISTS:
            raise UserError(f"At most {MAX_LISTS} gazetteers fit, and {len(lists)} were given.")
        tokens: list[int] = []
        bounds, bits = [0], []
        for number, names in enumerate(lists.values()):
            for name in names:
                if 0 < len(name) <= MAX_NAME_TOKENS:
                    tokens += name
                    bounds.append(len(tokens))
                    bits.append(1 << number)
        prefixes = _prefix_keys(np.array(tokens, np.uint64), np.array(bounds))
        keys, numbers = np.unique(prefixes, return_inverse=True)
        members = np.zeros(len(keys), np.int64)
        np.bitwise_or.at(members, numbers[np.array(bounds[1:], int) - 1], np.array(bits, np.int64))
        return cls.from_content({"names": list(lists), "keys": keys, "lists": members})

    @property
    def names(self) -> list[str]:
        return self.content["names"]

    @cached_property
    def _index(self) -> KeyIndex:
        return KeyIndex.of(self.content["keys"])

    def find(self, folded_keys: np.ndarray, breaks: np.ndarray) -> np.ndarray:
        """(matches, 3): start, end and list bits, in order. None crosses a break that is True."""
        return _find(folded_keys, breaks, self._index.buckets, self.content["lists"])
