"""Features from lists of names."""

import numpy as np

from ..base.jit import kernel
from ..representations.gazetteer import GazetteerTable
from ..text.flags import CAPITALISED
from ..text.tokens import Tokens
from ..text.words import Words
from .template import Tables, TokenTemplate, tables_of, templates

_ROLES = ("a whole name", "first word of a name", "inside a name", "last word of a name")


@kernel
def _roles(matches: np.ndarray, flags: np.ndarray, n_lists: int) -> np.ndarray:
    """Return (tokens, lists) keys of each token's role in the longest match, and of its case."""
    roles = np.zeros((len(flags), n_lists), np.uint64)
    longest = np.zeros((len(flags), n_lists), np.int32)
    for match in range(len(matches)):
        start, end, lists = matches[match, 0], matches[match, 1], matches[match, 2]
        capitalised = 1 if flags[start] & flags[end - 1] & CAPITALISED else 0
        for column in range(n_lists):
            if lists >> column & 1:
                for token in range(start, end):
                    if end - start > longest[token, column]:
                        longest[token, column] = end - start
                        role = 1 if token == start else 3 if token == end - 1 else 2
                        roles[token, column] = (
                            1 + capitalised + 2 * (role if end > start + 1 else 0)
                        )
    return roles


class Gazetteers(TokenTemplate):
    reveals_text = False

    def __init__(self, name: str, table: GazetteerTable) -> None:
        super().__init__([f"list {list_name}" for list_name in table.names], name)
        self._table = table

    def keys(self, tokens: Tokens) -> np.ndarray:
        matches = self._table.find(tokens.folded_keys, tokens.breaks > 0)
        return _roles(matches, tokens.flags, len(self.columns))

    def describe(self, tokens: Tokens, words: Words, rows: np.ndarray, column: int) -> list[str]:
        found = (divmod(key - 1, 2) for key in self.keys(tokens)[rows, column].tolist())
        return [_ROLES[role] + (", capitalised" if capital else "") for role, capital in found]


@templates.register("gazetteers")
def gazetteers(tables: Tables) -> list[TokenTemplate]:
    return [Gazetteers(name, table) for name, table in tables_of(tables, GazetteerTable)]
