"""Many strings as one array of code points, so that kernels can spell and hash them in bulk."""

from collections.abc import Sequence
from itertools import accumulate
from typing import NamedTuple

import numpy as np

from .jit import inlined, kernel
from .keys import SEED, mix


@inlined
def hash_of(chars: np.ndarray, start: int, end: int) -> np.uint64:
    key = SEED
    for i in range(start, end):
        key = mix(key, np.uint64(chars[i]))
    return key


@kernel
def _hashes(chars: np.ndarray, bounds: np.ndarray) -> np.ndarray:
    keys = np.empty(len(bounds) - 1, np.uint64)
    for i in range(len(keys)):
        keys[i] = hash_of(chars, bounds[i], bounds[i + 1])
    return keys


@kernel
def affix_hashes(chars: np.ndarray, bounds: np.ndarray, lengths: np.ndarray) -> np.ndarray:
    keys = np.zeros((len(bounds) - 1, len(lengths)), np.uint64)
    for i in range(len(keys)):
        start, end = bounds[i], bounds[i + 1]
        for column, length in enumerate(lengths):
            if 0 < length <= end - start:
                keys[i, column] = hash_of(chars, start, start + length)
            elif 0 < -length <= end - start:
                keys[i, column] = hash_of(chars, end + length, end)
    return keys


@kernel
def translate(
    chars: np.ndarray, bounds: np.ndarray, first: np.ndarray, rest: np.ndarray
) -> np.ndarray:
    translated = np.empty(len(chars), np.uint32)
    for i in range(len(bounds) - 1):
        for j in range(bounds[i], bounds[i + 1]):
            if chars[j] >= len(rest):
                translated[j] = chars[j]
            else:
                translated[j] = first[chars[j]] if j == bounds[i] else rest[chars[j]]
    return translated


@kernel
def _squeeze(chars: np.ndarray, bounds: np.ndarray, limit: int) -> tuple[np.ndarray, np.ndarray]:
    kept = np.empty(len(chars), np.uint32)
    kept_bounds = np.zeros(len(bounds), np.int64)
    size = 0
    for i in range(len(bounds) - 1):
        run = 0
        for j in range(bounds[i], bounds[i + 1]):
            run = run + 1 if run and chars[j] == chars[j - 1] else 1
            if run <= limit:
                kept[size] = chars[j]
                size += 1
        kept_bounds[i + 1] = size
    return kept[:size], kept_bounds


@kernel
def squeezed_hashes(chars: np.ndarray, bounds: np.ndarray, limits: np.ndarray) -> np.ndarray:
    keys = np.empty((len(bounds) - 1, len(limits)), np.uint64)
    for column, limit in enumerate(limits):
        kept, kept_bounds = _squeeze(chars, bounds, limit)
        for i in range(len(keys)):
            keys[i, column] = hash_of(kept, kept_bounds[i], kept_bounds[i + 1])
    return keys


@kernel
def utf8_hashes(utf8: np.ndarray, lengths: np.ndarray) -> np.ndarray:
    """Return `hash_texts` of joined strings of these lengths, without the cost of decoding them."""
    keys = np.empty(len(lengths), np.uint64)
    place = 0
    for i in range(len(lengths)):
        key = SEED
        for _ in range(lengths[i]):
            char = np.int64(utf8[place])
            size = 1 if char < 0x80 else 2 if char < 0xE0 else 3 if char < 0xF0 else 4
            if size > 1:
                char &= 0x7F >> size
                for following in range(place + 1, place + size):
                    char = char << 6 | utf8[following] & 0x3F
            key = mix(key, np.uint64(char))
            place += size
        keys[i] = key
    return keys


def code_points(text: str) -> np.ndarray:
    return np.frombuffer(bytearray(text, "utf-32-le"), np.uint32)


class Strings(NamedTuple):
    """Many strings in one array. String i is `chars[bounds[i]:bounds[i + 1]]`."""

    chars: np.ndarray
    bounds: np.ndarray

    @classmethod
    def of(cls, texts: Sequence[str], joined: str | None = None) -> "Strings":
        bounds = np.fromiter(accumulate(map(len, texts), initial=0), np.int64, len(texts) + 1)
        return cls(code_points(joined or "".join(texts)), bounds)

    def text(self, i: int) -> str:
        return self.chars[self.bounds[i] : self.bounds[i + 1]].tobytes().decode("utf-32-le")

    def hashes(self) -> np.ndarray:
        return _hashes(self.chars, self.bounds)

    def affix_hashes(self, lengths: np.ndarray) -> np.ndarray:
        """Return (strings, lengths) keys of prefixes, or of suffixes for negative lengths."""
        return affix_hashes(self.chars, self.bounds, lengths)

    def translate(self, first: np.ndarray, rest: np.ndarray) -> "Strings":
        """Map each string's first character through one table and the others through another."""
        return Strings(translate(self.chars, self.bounds, first, rest), self.bounds)

    def squeezed_hashes(self, limits: np.ndarray) -> np.ndarray:
        """Return (strings, limits) keys after `squeeze`."""
        return squeezed_hashes(self.chars, self.bounds, limits)

    def squeeze(self, limit: int) -> "Strings":
        """Cut each run of one character to `limit`."""
        return Strings(*_squeeze(self.chars, self.bounds, limit))


def hash_texts(texts: Sequence[str]) -> np.ndarray:
    return Strings.of(texts).hashes()
