"""Lists of names, matched in running text whatever their case and accents."""

from collections.abc import Iterable, Mapping, Sequence
from functools import cached_property

import numpy as np

from ..base.errors import UserError
from ..base.jit import kernel
from ..base.keys import SEED, KeyIndex, mix, number_of
from .table import Table

MAX_LISTS = 63


@kernel
def prefix_keys(keys: np.ndarray, bounds: np.ndarray) -> np.ndarray:
    """Return, at each word of each name, one key for the name up to there."""
    prefixes = np.empty(len(keys), np.uint64)
    for name in range(len(bounds) - 1):
        state = SEED
        for token in range(bounds[name], bounds[name + 1]):
            prefixes[token] = state = mix(state, keys[token])
    return prefixes


@kernel
def find_names(
    keys: np.ndarray, breaks: np.ndarray, buckets: np.ndarray, values: np.ndarray
) -> np.ndarray:
    """Return (matches, 3): the start, end and value of each name. None crosses a true break.

    `buckets` number the `prefix_keys` of all names, and `values` are 0 for a mere beginning.
    """
    matches, size = np.empty((len(keys) + 1, 3), np.int64), 0
    for start in range(len(keys)):
        state = SEED
        for token in range(start, len(keys)):
            state = mix(state, keys[token])
            prefix = number_of(buckets, state)
            if prefix < 0 or (token > start and breaks[token]):
                break
            if values[prefix]:
                if size == len(matches):
                    matches = np.concatenate((matches, np.empty_like(matches)))
                matches[size, 0], matches[size, 1] = start, token + 1
                matches[size, 2] = values[prefix]
                size += 1
    return matches[:size]


@kernel
def first_come(spans: np.ndarray, taken: np.ndarray) -> np.ndarray:
    """Mark the spans that overlap neither `taken` nor an earlier marked one. It fills `taken`."""
    chosen = np.zeros(len(spans), np.bool_)
    for span in range(len(spans)):
        start, end = spans[span, 0], spans[span, 1]
        if not taken[start:end].any():
            chosen[span] = True
            taken[start:end] = True
    return chosen


def longest_first(matches: np.ndarray, taken: np.ndarray) -> np.ndarray:
    """Return the start, end and first list of the matches that overlap no longer or earlier one.

    `taken` marks the tokens that no match may cover, and is filled in.
    """
    ranked = matches[np.argsort(matches[:, 0] - matches[:, 1], kind="stable")]
    chosen = ranked[first_come(ranked, taken)]
    chosen[:, 2] = np.bitwise_count((chosen[:, 2] & -chosen[:, 2]) - 1)  # the lowest bit's place
    return chosen


class GazetteerTable(Table):
    """Holds a key for every beginning of every name, and a bit for each list that it completes."""

    kind = "gazetteer"

    @classmethod
    def of_keys(cls, lists: Mapping[str, Iterable[Sequence[int]]]) -> "GazetteerTable":
        """Build the table from lists of names, each of which is its tokens' folded keys."""
        tokens: list[int] = []
        bounds, numbers = [0], []
        for number, names in enumerate(lists.values()):
            for name in names:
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
        if len(names) > MAX_LISTS:
            raise UserError(f"At most {MAX_LISTS} lists of names fit, and there are {len(names)}.")
        prefixes, numbers = np.unique(prefix_keys(keys, bounds), return_inverse=True)
        members, has_words = np.zeros(len(prefixes), np.int64), np.diff(bounds) > 0
        np.bitwise_or.at(members, numbers[bounds[1:][has_words] - 1], 1 << lists[has_words])
        return cls.from_content({"names": names, "keys": prefixes, "lists": members})

    @property
    def names(self) -> list[str]:
        return self.content["names"]

    @cached_property
    def _index(self) -> KeyIndex:
        return KeyIndex.of(self.content["keys"])

    def find(self, folded_keys: np.ndarray, breaks: np.ndarray) -> np.ndarray:
        """Return (matches, 3): start, end and list bits, in order.

        None crosses a break that is True.
        """
        return find_names(folded_keys, breaks, self._index.buckets, self.content["lists"])
