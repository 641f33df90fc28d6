"""Yes-or-no facts about word types, from which sentences and layout are read."""

import re
from collections.abc import Sequence
from functools import cache, lru_cache

import numpy as np

from ..base.jit import inlined, kernel
from . import markup
from .words import Words

LINE_BREAKS = 3  # two bits: how many a whitespace token holds
(
    SPACE,
    CAPITALISED,
    HAS_UPPER,
    HAS_LOWER,
    INITIAL,
    TERMINAL,  # . ! ?
    PERIOD,
    CLOSER,  # cannot start a sentence
    LOWERED_NAME,  # a name in lower case; only a model with word frequencies sets it
    ABBREVIATION,  # a full stop after it need not end a sentence
    COLON,
    BULLET,  # at the start of a line, opens an item or a heading
    HEADING,
    HYPHENATED,  # ends in a hyphen
    CELL_EDGE,
    MARK,  # markup, which the words are read through
    BLOCK,  # markup that ends a paragraph
    LINK_START,
    LINK_END,
    BRACKET,  # may start a link
    QUOTE,  # at the start of a line, marks a quoted reply
    DIGIT,  # starts with one
    REJOINED,  # a later token of a word that was split over two lines
    HAS_DIGIT,
    DOTTED,  # has "@", or a small letter after a full stop, as addresses on the net do
) = (4 << bit for bit in range(25))

_PATTERNS = {
    MARK | BLOCK: markup.BLOCK_MARK,
    MARK: rf"[*_]|{markup.INLINE_MARK}",
    LINK_START: markup.LINK_START,
    LINK_END: markup.LINK_END,
    BRACKET: r"\[",
    QUOTE: ">+",
    COLON: ":",
    BULLET: r"[-–*+•·▪●◦‣■□✓✔➢►]|#+|\d{1,2}[.)]",
    HEADING: "#+",
    HYPHENATED: r"(?:.*[^\W\d_])?[-‐\xad]",
    # spaCy keeps one space with the word before, so two here are three in the text.
    CELL_EDGE: r"[|│]+|\s*[\t\f\u2029]\s*| {2,}",
}
_TESTS = [(flag, re.compile(pattern).fullmatch) for flag, pattern in _PATTERNS.items()]
# Most tokens with other characters than letters are numbers or compounds, and pass no test.
_ORDINARY = re.compile(r"\w.+[^\W_¹²³⁰⁴-⁹]").fullmatch

# Those that stand inside names. Initials, "EE" of "EE. UU." and words without vowels count too.
_ABBREVIATIONS = """
    alte apdo arq asoc atl av avda ave bco blvd bros cap capt cdad cía cia cnel co col corp cra
    cte ctra dep depto dna doña dpto dra dto edif edo esc fac fco fed fund gen gob gov gral hnos
    hosp inc ing inst int lic ltda ma mcal min mons mpio mun nac ntra nstra pje pl pres prof prov
    pta pte pto pza rep rev rod sec sen sgto soc sra srta sta sto tte univ urb vda vs
"""
_VOWELS = np.array([ord(vowel) for vowel in "aeiouyAEIOUY"], np.uint32)
_LONGEST_WITHOUT_VOWELS = 4


@cache
def _abbreviation_keys() -> np.ndarray:
    return np.sort(Words(_ABBREVIATIONS.split()).folded_keys)


@inlined
def _shape_flags(shapes: np.ndarray, bounds: np.ndarray) -> np.ndarray:
    flags = np.zeros(len(bounds) - 1, np.int32)
    for word in range(len(flags)):
        start, length = bounds[word], bounds[word + 1] - bounds[word]
        if length == 0:
            continue
        first, found, stops, before = shapes[start], 0, 0, np.uint32(0)
        for char in shapes[start : start + length]:
            found |= HAS_UPPER if char == ord("X") else HAS_LOWER if char == ord("x") else 0
            found |= HAS_DIGIT if char == ord("d") else 0
            found |= (
                DOTTED if before == ord("@") or (before == ord(".") and char == ord("x")) else 0
            )
            stops += char == ord(".") or char == ord("!") or char == ord("?")
            before = char
        if first == ord("X"):
            found |= CAPITALISED | (INITIAL if length == 1 else 0)
        elif first == ord("d"):
            found |= DIGIT
        elif first == ord(" ") or first == ord("\n"):
            found |= SPACE | (length if first == ord("\n") else 0)
        elif stops == length:
            found |= TERMINAL | CLOSER | (PERIOD if length == 1 and first == ord(".") else 0)
        elif first == ord(")") or first == ord("]") or first == ord(",") or first == ord(";"):
            found |= CLOSER
        flags[word] = found
    return flags


@kernel
def _spelling_flags(
    chars: np.ndarray, shapes: np.ndarray, bounds: np.ndarray, keys: np.ndarray, listed: np.ndarray
) -> np.ndarray:
    """Return the flags of each word's shape, and mark abbreviations, such as the `listed`."""
    flags = _shape_flags(shapes, bounds)
    for word in range(len(flags)):
        letters = chars[bounds[word] : bounds[word + 1]]
        if len(letters) > _LONGEST_WITHOUT_VOWELS or not flags[word] & (HAS_UPPER | HAS_LOWER):
            continue
        found = len(letters) == 1 or (len(letters) == 2 and letters[0] == letters[1])
        without_vowels = flags[word] & HAS_LOWER != 0
        for letter in letters:
            without_vowels &= letter < 128 and letter not in _VOWELS
        if found or without_vowels or keys[word] in listed:
            flags[word] |= ABBREVIATION
    return flags


@lru_cache(maxsize=4096)
def _layout_flags(text: str) -> int:
    flags = 0
    for flag, matches in _TESTS:
        if matches(text):
            flags |= flag
    return flags


def word_flags(texts: Sequence[str], words: Words) -> np.ndarray:
    """Return each word's flags. `texts` are as written, and `words` as features see them."""
    chars, keys = words.written.chars, words.folded_keys
    flags = _spelling_flags(chars, *words.shape, keys, _abbreviation_keys())
    for row in words.not_letters:
        if not _ORDINARY(texts[row]):
            flags[row] |= _layout_flags(texts[row])
    return flags
