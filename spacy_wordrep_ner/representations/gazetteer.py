"""Lists of names, matched in running text whatever their case and accents."""

from collections.abc import Iterable, Mapping, Sequence
from functools import cached_property

import numpy as np

from ..base.errors import UserError
from ..base.jit import kernel
from ..base.keys import SEED, KeyIndex, mix, number_of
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
    def of_keys(cls, lists: Mapping[str, Iterable[Sequence[int]]]) -> "GazetteerTable":
        """Each name is its tokens' folded keys. Those past `MAX_NAME_TOKENS` are left out."""
        tokens: list[int] = []
        bounds, numbers = [0], []
        for number, names in enumerate(lists.values()):
            for name in names:
                if 0 < len(name) <= MAX_NAME_TOKENS:
                    tokens += name
                    bounds.append(len(tokens))
                    numbers.append(number)
        arrays = np.array(tokens, np.uint64), np.array(bounds), np.array(numbers, np.int64)
        return cls.of_arrays(list(lists), *arrays)

    @classmethod
    def of_arrays(
        cls, names: list[str], keys: np.ndarray, bounds: np.ndarray, lists: np.ndarray
    ) -> "GazetteerTable":
        """Name n has the folded keys `keys[bounds[n] : bounds[n + 1]]`, and is in `lists[n]`."""
        bits, lengths = np.zeros(len(keys), np.int64), np.diff(bounds)
        fits = (lengths > 0) & (lengths <= MAX_NAME_TOKENS)
        bits[bounds[1:][fits] - 1] = 1 << lists[fits]
        kept = np.repeat(fits, lengths)
        return cls._of_prefixes(names, _prefix_keys(keys, bounds)[kept], bits[kept])

    @classmethod
    def _of_prefixes(
        cls, names: list[str], prefixes: np.ndarray, bits: np.ndarray
    ) -> "GazetteerTable":
        if len(names) > MAX_LISTS:
            raise UserError(f"At most {MAX_LISTS} lists of names fit, and there are {len(names)}.")
        keys, numbers = np.unique(prefixes, return_inverse=True)
        members = np.zeros(len(keys), np.int64)
        np.bitwise_or.at(members, numbers, bits)
        return cls.from_content({"names": names, "keys": keys, "lists": members})

    def merged(self, other: "GazetteerTable") -> "GazetteerTable":
        """Lists of the same name become one."""
        names = list(dict.fromkeys([*self.names, *other.names]))
        moved = sum(
            (other.content["lists"] >> bit & 1) << names.index(name)
            for bit, name in enumerate(other.names)
        )
        keys = np.concatenate([self.content["keys"], other.content["keys"]])
        return self._of_prefixes(names, keys, np.append(self.content["lists"], moved))

    @property
    def names(self) -> list[str]:
        return self.content["names"]

    @cached_property
    def size(self) -> int:
        return int(np.count_nonzero(self.content["lists"]))

    def holds(self, folded_keys: np.ndarray) -> np.ndarray:
        """Whether a name begins with each of these words."""
        return self._index.find(_prefix_keys(folded_keys, np.arange(len(folded_keys) + 1))) >= 0

    @cached_property
    def _index(self) -> KeyIndex:
        return KeyIndex.of(self.content["keys"])

    def find(self, folded_keys: np.ndarray, breaks: np.ndarray) -> np.ndarray:
        """(matches, 3): start, end and list bits, in order. None crosses a break that is True."""
        return _find(folded_keys, breaks, self._index.buckets, self.content["lists"])
