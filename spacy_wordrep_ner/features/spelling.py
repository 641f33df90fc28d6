"""Features of a word's spelling: the baseline of Copara et al. 2016, section 4.2."""

from collections.abc import Callable, Sequence
from functools import lru_cache

import numpy as np

from ..base.errors import UserError
from ..text.words import AS_WRITTEN, LOWER, Words
from .template import Tables, WordTemplate, quoted, templates

# The longest run of one kind of character in the shape, and in the short shape.
_SHAPE_RUNS = np.array([4, 1])


class Identity(WordTemplate):
    def __init__(self, columns: Sequence[str], window: int, context: bool) -> None:
        super().__init__(columns, window, context)
        self._variants = np.array([{"word": AS_WRITTEN, "lower": LOWER}[name] for name in columns])

    def keys(self, words: Words) -> np.ndarray:
        return words.variants.take(self._variants, axis=1)

    def describe(self, words: Words, rows: list[int], column: int) -> list[str]:
        return quoted(map(words.spelling(self._variants[column]).text, rows))


@templates.register("word")
def word(tables: Tables, window: int = 2, context: bool = False) -> list[WordTemplate]:
    return [Identity(["word"], window, context)]


@templates.register("lower")
def lower(tables: Tables, window: int = 2, context: bool = False) -> list[WordTemplate]:
    return [Identity(["lower"], window, context)]


class Shape(WordTemplate):
    reveals_text = False

    def keys(self, words: Words) -> np.ndarray:
        return words.shape.squeezed_hashes(_SHAPE_RUNS)

    def describe(self, words: Words, rows: list[int], column: int) -> list[str]:
        return quoted(map(words.shape.squeeze(_SHAPE_RUNS[column]).text, rows))


@templates.register("shape")
def shape(tables: Tables, window: int = 2, context: bool = False) -> list[WordTemplate]:
    return [Shape(["shape", "short_shape"], window, context)]


class Affixes(WordTemplate):
    def __init__(self, prefixes: Sequence[int], suffixes: Sequence[int], window: int) -> None:
        if not all(isinstance(length, int) and length > 0 for length in [*prefixes, *suffixes]):
            raise UserError(f"Affix lengths must be 1 or more, not {prefixes} and {suffixes}.")
        names = [f"prefix{length}" for length in prefixes]
        super().__init__(names + [f"suffix{length}" for length in suffixes], window)
        self._lengths = np.array([*prefixes, *(-length for length in suffixes)], np.int64)

    def keys(self, words: Words) -> np.ndarray:
        return words.written.affix_hashes(self._lengths)

    def describe(self, words: Words, rows: list[int], column: int) -> list[str]:
        length = int(self._lengths[column])
        part = slice(length) if length > 0 else slice(length, None)
        return quoted(words.texts[row][part] for row in rows)


@templates.register("affixes")
def affixes(
    tables: Tables,
    prefixes: Sequence[int] = (1, 2, 3, 4),
    suffixes: Sequence[int] = (1, 2, 3, 4),
    window: int = 2,
) -> list[WordTemplate]:
    return [Affixes(prefixes, suffixes, window)]


def _digits_with(others: str) -> Callable[[str], bool]:
    return lambda shape: "d" in shape and bool(set(shape) - {"d"}) and set(shape) <= {"d", *others}


# Tests on a word's shape.
_CHARACTER_TESTS: dict[str, Callable[[str], bool]] = {
    "two_digits": lambda shape: shape == "dd",
    "four_digits": lambda shape: shape == "dddd",
    "digits_and_letters": _digits_with("Xxa"),
    "digits_and_hyphen": _digits_with("-"),
    "digits_and_slash": _digits_with("/"),
    "digits_and_comma": _digits_with(","),
    "digits_and_period": _digits_with("."),
    "capitals_and_period": lambda shape: set(shape) == {"X", "."},
    "initial_capital": lambda shape: shape.startswith("X"),
    "all_capitals": lambda shape: set(shape) == {"X"},
    "all_lower_case": lambda shape: set(shape) == {"x"},
    "all_letters": lambda shape: set(shape) <= set("Xxa"),
    "all_digits": lambda shape: set(shape) == {"d"},
    "all_letters_or_digits": lambda shape: set(shape) <= set("Xxad"),
    "all_symbols": lambda shape: set(shape).isdisjoint("Xxad"),
    "has_capital": lambda shape: "X" in shape,
    "has_lower_case": lambda shape: "x" in shape,
    "has_digit": lambda shape: "d" in shape,
    "has_letter_or_digit": lambda shape: not set(shape).isdisjoint("Xxad"),
    "has_symbol": lambda shape: not set(shape) <= set("Xxad"),
}


@lru_cache(maxsize=4096)
def _passed_tests(shape: str) -> list[bool]:
    return [bool(shape) and test(shape) for test in _CHARACTER_TESTS.values()]


class CharacterTypes(WordTemplate):
    reveals_text = False

    def keys(self, words: Words) -> np.ndarray:
        # Five of a kind tell four digits from more. Few shapes are distinct, so test each once.
        shapes = words.shape.squeeze(5)
        _, rows, numbers = np.unique(shapes.hashes(), return_index=True, return_inverse=True)
        return np.array([_passed_tests(shapes.text(row)) for row in rows], np.uint64)[numbers]

    def describe(self, words: Words, rows: list[int], column: int) -> list[str]:
        return ["yes"] * len(rows)


@templates.register("character_types")
def character_types(tables: Tables, window: int = 2) -> list[WordTemplate]:
    return [CharacterTypes(list(_CHARACTER_TESTS), window)]
