"""The four kinds of feature template, and the registry that names them."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import TypeVar

import catalogue
import numpy as np

from ..base.errors import UserError
from ..base.strings import hash_texts
from ..crf.sums import WINDOW
from ..representations.table import Table
from ..text.tokens import Tokens
from ..text.words import Words

# Holds functions `(tables, **settings) -> list of templates`. Other packages can add theirs
# through the entry point group `wordrep_templates`.
templates = catalogue.create("wordrep", "templates", entry_points=True)

Tables = Mapping[str, Table]
AnyTable = TypeVar("AnyTable", bound=Table)


def tables_of(tables: Tables, kind: type[AnyTable]) -> list[tuple[str, AnyTable]]:
    return [(name, table) for name, table in tables.items() if isinstance(table, kind)]


def check_window(window: int) -> None:
    if window not in range(max(WINDOW) + 1):
        raise UserError(f"A template's `window` must be 0, 1 or 2, not {window!r}.")


class Template:
    # Whether a value can be a word of the text, or part of one. Rare ones are then not learned.
    reveals_text = True

    def __init__(self, columns: Sequence[str], table: str | None = None) -> None:
        """Name the `columns`. `table` names the table that is read, and is added to each name."""
        self.columns = [f"{column}:{table}" if table else column for column in columns]
        self.table = table


class _PerWord(Template):
    """Depends on the word type alone, so it is computed once a type."""

    def __init__(
        self,
        columns: Sequence[str],
        window: int = 2,
        context: bool = False,
        table: str | None = None,
    ) -> None:
        """Name the `columns`, and the `table` that is read if there is one.

        A token sees the words up to `window` away, or with `context` those in every slot.
        """
        super().__init__(columns, table)
        check_window(window)
        if context and window != max(WINDOW):
            raise UserError(f"`context` needs the full window of 2, not {window}.")
        self.window = window
        self.context = context


class WordTemplate(_PerWord):
    def keys(self, words: Words) -> np.ndarray:
        """Return (words, columns) of uint64: any number that tells values apart, or 0 for none."""
        raise NotImplementedError

    def describe(self, words: Words, rows: list[int], column: int) -> list[str]:
        """Return the readable values of the words at `rows`, in one column."""
        raise NotImplementedError


class DenseTemplate(_PerWord):
    def values(self, words: Words) -> np.ndarray:
        """Return (words, columns) of float32, or of uint8 if all are 0 or 1."""
        raise NotImplementedError


class TokenTemplate(Template):
    """Depends on more than one word type, or on a token's annotations."""

    reads_annotations = False

    def keys(self, tokens: Tokens) -> np.ndarray:
        """Return (tokens, columns) of uint64, with 0 for none."""
        raise NotImplementedError

    def describe(self, tokens: Tokens, words: Words, rows: np.ndarray, column: int) -> list[str]:
        """Return the readable values of the tokens at `rows`, in one column.

        `words` are their types.
        """
        raise NotImplementedError


class ContextTemplate(Template):
    """Adds slots, one a column, through which tokens see words outside their window."""

    # Whether a short text may have none of these links. If so, training also sees such text.
    optional = True

    def links(self, tokens: Tokens, first_slot: int) -> np.ndarray:
        """Return an array of `crf.sums.LINK`, whose slots count from `first_slot`."""
        raise NotImplementedError


class WordFunction(WordTemplate):
    """A template from a plain function of the word: it returns a value, None, or a list."""

    def __init__(
        self,
        name: str,
        function: Callable[[str], object],
        max_values: int = 1,
        window: int = 2,
        context: bool = False,
    ) -> None:
        """Wrap the function.

        name: What explanations call the feature.
        function: Takes a word, and gives a value, None, or a list of values.
        max_values: The most values that it gives for one word.
        window: How many words on each side a token sees through it: 0, 1 or 2.
        context: Whether tokens also see the further words that context templates pick.
        """
        super().__init__([name] * max_values, window, context)
        self._function = function

    def _values(self, word: str) -> list[str | None]:
        found = self._function(word) if word.strip() else None
        values = list(found) if isinstance(found, list | tuple) else [found]
        if len(values) > len(self.columns):
            raise UserError(
                f"The template {self.columns[0]!r} gave {len(values)} values for {word!r}, but "
                f"its `max_values` is {len(self.columns)}."
            )
        padding = [None] * (len(self.columns) - len(values))
        return [None if value is None else str(value) for value in values + padding]

    def keys(self, words: Words) -> np.ndarray:
        values = [value for word in words.texts for value in self._values(word)]
        return keys_of(values).reshape(len(words), len(self.columns))

    def describe(self, words: Words, rows: list[int], column: int) -> list[str]:
        return [str(self._values(words.texts[row])[column]) for row in rows]


def keys_of(values: Sequence[str | None]) -> np.ndarray:
    present = np.array([value is not None for value in values], bool)
    return hash_texts([value or "" for value in values]) * present


def quoted(texts: Iterable[str]) -> list[str]:
    return [f"“{text}”" if text else "(sentence edge)" for text in texts]
