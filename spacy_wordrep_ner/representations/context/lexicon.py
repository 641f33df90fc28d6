"""What the encoder is told of a word type: its row in a lexicon, and its affixes and shape."""

from typing import Any

import numpy as np

from ...base.jit import kernel
from ...base.keys import mix
from ...base.strings import affix_hashes, squeezed_hashes, translate
from ...text.words import Words, lower_case

# A word's vector has whole numbers from -LIMIT to LIMIT, each saved in half a byte.
LIMIT = 7
AFFIX_ROWS = 2**15
_HALF = np.uint64(32)
_AFFIXES = np.array([2, 3, 4, -1, -2, -3, -4])


@kernel
def short_keys(folded_keys: np.ndarray) -> np.ndarray:
    """Return 32 bits of each key, which nearly always tell a million words apart."""
    keys = np.empty(len(folded_keys), np.uint32)
    for word, key in enumerate(folded_keys):
        keys[word] = key >> _HALF
    return keys


@kernel
def _affix_rows(
    chars: np.ndarray, shapes: np.ndarray, bounds: np.ndarray, lower: np.ndarray, runs: np.ndarray
) -> np.ndarray:
    affixes = affix_hashes(translate(chars, bounds, lower, lower), bounds, _AFFIXES)
    squeezed = squeezed_hashes(shapes, bounds, runs)
    rows, first = np.empty((len(affixes), len(_AFFIXES) + len(runs)), np.int32), len(_AFFIXES)
    for word in range(len(rows)):
        for column in range(rows.shape[1]):
            key = affixes[word, column] if column < first else squeezed[word, column - first]
            rows[word, column] = mix(np.uint64(column), key) % np.uint64(AFFIX_ROWS)
    return rows


def affix_rows(words: Words, shape_runs: tuple[int, ...]) -> np.ndarray:
    """Return each word's rows of the table of affixes and shapes, which they share by hash."""
    return _affix_rows(words.written.chars, *words.shape, lower_case(), np.array(shape_runs))


@kernel
def find_rows(sorted_keys: np.ndarray, keys: np.ndarray) -> np.ndarray:
    """Return the place of each key, or -1.

    Keys are spread evenly, so the search starts close by.
    """
    rows = np.empty(len(keys), np.int32)
    last = len(sorted_keys) - 1
    for word, key in enumerate(keys):
        row: Any = np.int64(key) * last >> 32
        for _ in range(2):
            row = min(
                max(row + ((np.int64(key) - np.int64(sorted_keys[row])) * last >> 32), 0), last
            )
        while row < last and sorted_keys[row] < key:
            row += 1
        while row > 0 and sorted_keys[row] > key:
            row -= 1
        rows[word] = row if sorted_keys[row] == key else -1
    return rows


@kernel
def _unpack(packed: np.ndarray, rows: np.ndarray) -> np.ndarray:
    half = packed.shape[1]
    vectors = np.zeros((len(rows), 2 * half), np.int8)
    for word, row in enumerate(rows):
        for i in range(half if row >= 0 else 0):
            vectors[word, i] = (packed[row, i] & 15) - LIMIT
            vectors[word, half + i] = (packed[row, i] >> 4) - LIMIT
    return vectors


@kernel
def _look_up(sorted_keys: np.ndarray, packed: np.ndarray, folded_keys: np.ndarray) -> np.ndarray:
    return _unpack(packed, find_rows(sorted_keys, short_keys(folded_keys)))


class Lexicon:
    """A vector for each known word, whatever its case and accents."""

    def __init__(self, saved: dict[str, Any]) -> None:
        self.keys = np.cumsum(saved["key_gaps"], dtype=np.uint32)
        self._packed = saved["packed"]

    @staticmethod
    def saved(sorted_keys: np.ndarray, vectors: np.ndarray) -> dict[str, Any]:
        low, high = np.hsplit((vectors + LIMIT).astype(np.uint8), 2)
        return {"key_gaps": np.diff(sorted_keys, prepend=np.uint32(0)), "packed": low | high << 4}

    def vectors(self, rows: np.ndarray) -> np.ndarray:
        """Return the (rows, dimensions) vectors as int8, with zeros for the row -1."""
        return _unpack(self._packed, rows)

    def look_up(self, words: Words) -> np.ndarray:
        return _look_up(self.keys, self._packed, words.folded_keys)
