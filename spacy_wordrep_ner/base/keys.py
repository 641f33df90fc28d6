"""64-bit keys, and an index that numbers them. Saved models depend on these hash functions."""

import numpy as np

from .jit import inlined, kernel
from .simd import prefetch

NO_KEY = np.uint64(0)
SEED = np.uint64(0xCBF29CE484222325)
_MULTIPLIER = np.uint64(0x9E3779B97F4A7C15)
_HALF = np.uint64(32)
_ONE = np.uint64(1)
# A large index is not in the CPU's cache, so each bucket is asked for this many keys early.
_AHEAD = np.uint64(32)
_BLOCK = 512


@inlined
def mix(state: np.uint64, value: np.uint64) -> np.uint64:
    """Return the key of a sequence, from the key of its beginning and its next value."""
    product = (state ^ value) * _MULTIPLIER
    return product ^ (product >> _HALF)


@inlined
def _home(buckets: np.ndarray, key: np.uint64) -> np.uint64:
    return ((key * _MULTIPLIER) >> _HALF) & np.uint64(len(buckets) - 1)


@inlined
def _holds_another(buckets: np.ndarray, bucket: np.uint64, key: np.uint64) -> bool:
    # One test, which is seldom true, in place of two that cannot be predicted.
    return min(buckets[bucket, 0] ^ key, buckets[bucket, 0]) != NO_KEY


@inlined
def probe(buckets: np.ndarray, key: np.uint64) -> np.uint64:
    """Return the bucket that holds `key`, or the empty one where it belongs."""
    mask = np.uint64(len(buckets) - 1)
    bucket = _home(buckets, key)
    while _holds_another(buckets, bucket, key):
        bucket = (bucket + _ONE) & mask
    return bucket


@inlined
def number_of(buckets: np.ndarray, key: np.uint64) -> np.int32:
    """Return the number of `key`, or -1.

    Buckets store number + 1, so that an empty one gives -1.
    """
    return np.int32(buckets[probe(buckets, key), 1]) - np.int32(1)


@inlined
def set_number(buckets: np.ndarray, key: np.uint64, number: int) -> None:
    bucket = probe(buckets, key)
    buckets[bucket, 0] = key
    buckets[bucket, 1] = number + 1


@kernel
def bucket_count(n_keys: int) -> int:
    """Return a power of two that leaves the buckets at most half full."""
    count = 2
    while count <= 2 * n_keys:
        count *= 2
    return count


@kernel
def _find(buckets: np.ndarray, keys: np.ndarray) -> np.ndarray:
    """Return `number_of` for many keys.

    Most are settled by one look, in a loop without branches.
    """
    numbers = np.empty(len(keys), np.int32)
    displaced = np.empty(_BLOCK, np.uint64)
    for start in range(0, len(keys), _BLOCK):
        n_displaced = np.uint64(0)
        for i in range(np.uint64(start), np.uint64(min(start + _BLOCK, len(keys)))):
            upcoming = keys[min(i + _AHEAD, np.uint64(len(keys) - 1))]
            prefetch(buckets, 2 * np.int64(_home(buckets, upcoming)))
            bucket = _home(buckets, keys[i])
            numbers[i] = np.int32(buckets[bucket, 1]) - np.int32(1)
            displaced[n_displaced] = i
            n_displaced += np.uint64(_holds_another(buckets, bucket, keys[i]))
        for i in displaced[:n_displaced]:
            numbers[i] = number_of(buckets, keys[i])
    return numbers


@kernel
def _add(buckets: np.ndarray, size: int, keys: np.ndarray, numbers: np.ndarray) -> tuple[int, int]:
    """Add keys until the buckets are half full, and return how many were read and the size."""
    for i in range(len(keys)):
        bucket = probe(buckets, keys[i])
        if buckets[bucket, 0] != keys[i]:
            if 2 * size >= len(buckets):
                return i, size
            size += 1
            buckets[bucket, 0] = keys[i]
            buckets[bucket, 1] = size
        numbers[i] = np.int32(buckets[bucket, 1]) - 1
    return len(keys), size


@kernel
def _rehash(old: np.ndarray, new: np.ndarray) -> None:
    for i in range(len(old)):
        if old[i, 0] != NO_KEY:
            set_number(new, old[i, 0], np.int64(old[i, 1]) - 1)


class KeyIndex:
    """Numbers distinct keys from 0, in order of first appearance. `NO_KEY` is always -1."""

    def __init__(self, expected: int = 512) -> None:
        self.buckets = np.zeros((bucket_count(expected), 2), np.uint64)
        self.size = 0

    @classmethod
    def of(cls, keys: np.ndarray) -> "KeyIndex":
        index = cls(len(keys))
        index.add(keys)
        return index

    def find(self, keys: np.ndarray) -> np.ndarray:
        """Return the number of each key, in any shape, or -1."""
        return _find(self.buckets, keys.ravel()).reshape(keys.shape)

    def add(self, keys: np.ndarray) -> np.ndarray:
        """Return the number of each key, in any shape. Unknown keys get the next numbers."""
        flat = keys.ravel()
        numbers = np.empty(len(flat), np.int32)
        done = 0
        while True:
            read, self.size = _add(self.buckets, self.size, flat[done:], numbers[done:])
            done += read
            if done == len(flat):
                return numbers.reshape(keys.shape)
            grown = np.zeros((4 * len(self.buckets), 2), np.uint64)
            _rehash(self.buckets, grown)
            self.buckets = grown


@kernel
def first_positions(numbers: np.ndarray, start: int, stop: int) -> np.ndarray:
    """Return where each number from `start` to `stop` first stands in a result of `add`."""
    positions = np.empty(stop - start, np.int64)
    expected = start
    for i in range(len(numbers)):
        if numbers[i] == expected:
            positions[expected - start] = i
            expected += 1
    return positions
