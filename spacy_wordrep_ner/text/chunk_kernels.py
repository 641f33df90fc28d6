"""Finding chunks, the stretches between whitespace, and laying their cached tokens end to end.

Most chunks are one plain word with perhaps some punctuation. Rules that do not name that word
split "(Lima)," as they split "(Quito),", so such chunks share one key, that of their *pattern*.
"""

from functools import cache

import numpy as np

from ..base.jit import helper, kernel
from ..base.keys import SEED, mix, number_of
from ..base.strings import hash_of

OTHER, SPACE, PUNCTUATION, LOWER, UPPER = range(5)
_PUNCTUATION = '.,;:!?¿¡()"«»“”'
_LAST_LETTER, _LAST_SPACE = 0xFF, 0x3000
_PATTERN = np.uint64(0x110000)  # no character's code
# With no plain word, `word_length` is 0. A mark is a piece of markup, and always one token.
CHUNK = np.dtype(
    [("word_key", "u8"), ("start", "i4"), ("end", "i4"), ("word_length", "i4"), ("is_mark", "i4")]
)
# A token's edges within its chunk. Each lies further by the word's length if it is past the word.
TOKEN = np.dtype([("start", "i4"), ("end", "i4"), ("starts_past", "i4"), ("ends_past", "i4")])


@cache
def character_kinds(with_patterns: bool) -> np.ndarray:
    """Return the kind of each character, by its code. The last stands for all higher ones."""
    kinds = np.array([chr(code).isspace() for code in range(_LAST_SPACE + 2)], np.uint8) * SPACE
    if with_patterns:
        kinds[list(map(ord, _PUNCTUATION))] = PUNCTUATION
        for code in [*range(128), *range(0xC0, _LAST_LETTER + 1)]:
            if chr(code).isalpha():
                kinds[code] = UPPER if chr(code).isupper() else LOWER
    return kinds


@helper
def _kind(kinds: np.ndarray, chars: np.ndarray, at: int) -> int:
    return kinds[min(chars[np.uint64(at)], np.uint32(_LAST_SPACE + 1))]


@helper
def _then(key: np.uint64, chars: np.ndarray, at: int) -> np.uint64:
    return mix(key, np.uint64(chars[np.uint64(at)]))


@helper
def _joins(named: np.ndarray, chars: np.ndarray, at: int, stop: int) -> bool:
    """Return whether a rule such as "EE. UU." may reach over a space here."""
    if at + 1 >= stop or chars[np.uint64(at)] != ord(" "):
        return False
    return number_of(named, hash_of(chars, at - 1, at + 2)) >= 0  # type: ignore[return-value]


@kernel
def find_chunks(
    chars: np.ndarray, bounds: np.ndarray, marks: np.ndarray, kinds: np.ndarray, named: np.ndarray
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Return each chunk's key, the chunks, and the first chunk of each text.

    One space after a token belongs to no chunk, and any other run of whitespace is one. `named` has
    the words that rules name, and the three characters around each space that they may reach over.
    """
    keys, chunks = np.empty(len(chars), np.uint64), np.empty(len(chars), CHUNK)
    firsts = np.empty(len(bounds), np.int64)
    size = mark = 0
    for text in range(len(bounds) - 1):
        firsts[text], at, end = size, bounds[text], bounds[text + 1]
        while at < end:
            stop = min(end, marks[mark, 0]) if mark < len(marks) else end
            start, key, word_key, length = at, SEED, SEED, 0
            is_mark = at == stop
            is_blank = not is_mark and _kind(kinds, chars, at) == SPACE
            if is_mark:
                at, mark, stop = marks[mark, 1], mark + 1, end
                key = mix(hash_of(chars, start, at), SEED)
            elif is_blank:
                while at < stop and _kind(kinds, chars, at) == SPACE:
                    key, at = _then(key, chars, at), at + 1
            else:
                while at < stop and _kind(kinds, chars, at) == PUNCTUATION:
                    key, at = _then(key, chars, at), at + 1
                first = at
                while at < stop and _kind(kinds, chars, at) >= LOWER:
                    word_key, at = _then(word_key, chars, at), at + 1
                length = at - first
                if length:
                    # Rules look at the case of a word's first letter, and of its last two.
                    cases = 8 * _kind(kinds, chars, first) + _kind(kinds, chars, at - 1)
                    cases = 8 * cases + _kind(kinds, chars, max(at - 2, first)) * (length > 1)
                    key = mix(key, _PATTERN + np.uint64(cases))
                while at < stop and _kind(kinds, chars, at) == PUNCTUATION:
                    key, at = _then(key, chars, at), at + 1
                goes_on = at < stop and _kind(kinds, chars, at) != SPACE
                if goes_on or _joins(named, chars, at, stop) or number_of(named, word_key) >= 0:
                    while at < stop and (
                        _kind(kinds, chars, at) != SPACE or _joins(named, chars, at, stop)
                    ):
                        at += 1
                    key, length = hash_of(chars, start, at), 0
            keys[size], chunk = key, chunks[size]
            chunk.word_key, chunk.word_length = word_key, length
            chunk.start, chunk.end, chunk.is_mark = start, at, is_mark
            size += 1
            if not is_blank and at < stop and chars[at] == ord(" "):
                at += 1
    firsts[len(bounds) - 1] = size
    return keys[:size], chunks[:size], firsts


@kernel
def lay_out(
    chars: np.ndarray,
    bounds: np.ndarray,
    chunks: np.ndarray,
    firsts: np.ndarray,
    numbers: np.ndarray,
    edges: np.ndarray,
    tokens: np.ndarray,
) -> tuple[np.ndarray, ...]:
    """Return each token's key, first character in its text and length, and each text's first token.

    Chunk c has the `tokens` from `edges[numbers[c]]` up to the next edge.
    """
    size = 0
    for number in numbers:
        size += edges[number + 1] - edges[number]
    keys, first_tokens = np.empty(size, np.uint64), np.empty(len(firsts), np.int64)
    characters, lengths = np.empty(size, np.int64), np.empty(size, np.int64)
    size = 0
    for text in range(len(firsts) - 1):
        first_tokens[text] = size
        for place in range(firsts[text], firsts[text + 1]):
            chunk = chunks[place]
            for row in range(edges[numbers[place]], edges[numbers[place] + 1]):
                token = tokens[row]
                start = chunk.start + token.start + token.starts_past * chunk.word_length
                end = chunk.start + token.end + token.ends_past * chunk.word_length
                is_word = token.start == token.end
                keys[size] = chunk.word_key if is_word else hash_of(chars, start, end)
                characters[size], lengths[size] = start - bounds[text], end - start
                size += 1
    first_tokens[len(firsts) - 1] = size
    return keys, characters, lengths, first_tokens
