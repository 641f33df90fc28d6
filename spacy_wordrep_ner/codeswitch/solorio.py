"""The features of Solorio and López López 2005, over a window of three words."""

from collections.abc import Callable, Iterator

import numpy as np

from ..base.strings import hash_texts
from ..crf.sums import WINDOW
from ..features.template import keys_of
from ..tagging.stacking import InnerOutput
from ..text.flags import CAPITALISED, HAS_LOWER, HAS_UPPER
from ..text.layout import GUESSED
from ..text.tokens import Tokens, bounds_of, windows
from ..text.words import Words
from .instances import Column, named

_PLACES = {"previous ": -1, "": 0, "next ": 1}
_EDGE = "(sentence edge)"
_ORTHOGRAPHY = (_EDGE, "all capitals", "lower case", "capitalised", "has digits", "punctuation")


def orthography(words: Words, flags: np.ndarray) -> np.ndarray:
    """Return the number of each word's spelling among the six `_ORTHOGRAPHY` states."""
    digits = np.array([any(map(str.isdigit, text)) for text in words.texts])
    states = [
        digits,
        flags & (HAS_UPPER | HAS_LOWER) == HAS_UPPER,
        flags & CAPITALISED > 0,
        flags & HAS_LOWER > 0,
    ]
    return np.select(states, [4, 1, 3, 2], 5).astype(np.int32)


def _in_window(
    name: str, keys: np.ndarray, describe: Callable[[int], str], breaks: np.ndarray
) -> Iterator[Column]:
    around = windows(keys, breaks)
    for place, offset in _PLACES.items():
        seen = around[:, WINDOW.index(offset)]

        def at(row: int, seen: np.ndarray = seen, offset: int = offset) -> str:
            return describe(row + offset) if seen[row] else _EDGE

        yield Column(place + name, seen | np.uint64(seen == 0), at, reveals_text=name == "word")


def internal_columns(tokens: Tokens, word_keys: np.ndarray, states: np.ndarray) -> Iterator[Column]:
    """Yield the word, its orthography and its position. `word_keys` and `states` are by token."""
    yield from _in_window("word", word_keys, tokens.text, tokens.breaks)
    around = windows(states, tokens.breaks)
    bounds = bounds_of(tokens.breaks, GUESSED)
    places = np.arange(1, len(tokens) + 1) - np.repeat(bounds[:-1], np.diff(bounds))
    positions = windows(places, tokens.breaks)
    for place, offset in _PLACES.items():
        yield named(f"{place}orthography", around[:, WINDOW.index(offset)], _ORTHOGRAPHY)
        yield Column(f"{place}position", positions[:, WINDOW.index(offset)])


def external_columns(tokens: Tokens, output: InnerOutput, types: bool) -> Iterator[Column]:
    """Yield the wrapped tagger's BIO tag, and its part of speech if it gives one."""
    names = [name if types else name[0] for name in output.tag_names]
    tags = output.tags[tokens.positions]
    yield from _in_window("tag", hash_texts(names)[tags], lambda t: names[tags[t]], tokens.breaks)
    if output.parts_of_speech is not None:
        found = [output.parts_of_speech[place] or "none" for place in tokens.positions.tolist()]
        yield from _in_window("part of speech", keys_of(found), found.__getitem__, tokens.breaks)
