"""Conjunctions of word features at different offsets, such as `lower[-1] shape[0]`."""

import re
from collections.abc import Sequence

import numpy as np

from ..base.errors import UserError
from ..base.jit import kernel
from ..base.keys import NO_KEY, SEED, mix
from ..crf.sums import WINDOW
from ..text.tokens import Tokens
from ..text.words import Words
from .template import Tables, TokenTemplate, WordTemplate, templates

_PART = re.compile(r"(\S+)\[([+-]?[012])\]")
# Columns that exist once for each table, so that a pipeline may have none.
_TABLE_COLUMN = re.compile(r"brown\d+|cluster\d*|frequency|title_case|upper_case")
# "cluster" alone stands for each granularity in turn.
_CLUSTER_COLUMN = re.compile(r"cluster\d+:")


@kernel
def _conjoin(window: np.ndarray, keys: np.ndarray, parts: np.ndarray) -> np.ndarray:
    """Return each token's joint keys.

    `parts` is (columns, parts, 2): a slot and a column, or -1.
    """
    conjoined = np.empty((len(window), len(parts)), np.uint64)
    for token in range(len(window)):
        for column in range(len(parts)):
            state = SEED
            for part in range(parts.shape[1]):
                slot = parts[column, part, 0]
                if slot < 0 or state == NO_KEY:
                    break
                key = keys[np.uint32(window[token, slot]), np.uint32(parts[column, part, 1])]
                state = NO_KEY if key == NO_KEY else mix(state, key)
            conjoined[token, column] = state
    return conjoined


def _parse(pattern: str) -> list[tuple[str, int]]:
    parts = [_PART.fullmatch(part) for part in pattern.split()]
    if len(parts) < 2 or None in parts:
        raise UserError(
            f"The pair {pattern!r} should name two or more features, each with an offset from "
            "-2 to +2, as in 'lower[-1] shape[0]'."
        )
    return [(part[1], int(part[2])) for part in parts if part]


class Pairs(TokenTemplate):
    def __init__(self, patterns: Sequence[str]) -> None:
        super().__init__([])
        self._patterns = [_parse(pattern) for pattern in patterns]

    def bind(self, sources: dict[str, tuple[WordTemplate, int]], paired: list[str]) -> None:
        """Find the named word columns, and add them to those kept for each type."""
        self._sources = sources
        self._conjunctions = [
            parts for pattern in self._patterns for parts in self._for_each_table(pattern)
        ]
        self.columns = [
            " ".join(f"{name}[{offset:+}]" for name, offset in parts).replace("[+0]", "[0]")
            for parts in self._conjunctions
        ]
        most = max(map(len, self._conjunctions), default=0)
        self._parts = np.full((len(self.columns), most, 2), -1)
        for column, parts in enumerate(self._conjunctions):
            for number, (name, offset) in enumerate(parts):
                if name not in paired:
                    paired.append(name)
                self._parts[column, number] = WINDOW.index(offset), paired.index(name)

    def _for_each_table(self, pattern: list[tuple[str, int]]) -> list[list[tuple[str, int]]]:
        open_names = [name for name, _ in pattern if name not in self._sources]
        for name in open_names:
            if not _TABLE_COLUMN.fullmatch(name):
                raise UserError(
                    f"A pair uses {name!r}, which no template gives. "
                    f"These are given: {', '.join(self._sources)}."
                )
        if not open_names:
            return [pattern]
        if set(open_names) == {"cluster"}:
            columns = [name for name in self._sources if _CLUSTER_COLUMN.match(name)]
            return [
                [(c if name == "cluster" else name, at) for name, at in pattern] for c in columns
            ]
        tables = dict.fromkeys(template.table for template, _ in self._sources.values())
        return [
            [
                (f"{name}:{table}" if name in open_names else name, offset)
                for name, offset in pattern
            ]
            for table in tables
            if all(f"{name}:{table}" in self._sources for name in open_names)
        ]

    def keys(self, tokens: Tokens) -> np.ndarray:
        return _conjoin(tokens.window, tokens.facts.paired_keys, self._parts)

    def describe(self, tokens: Tokens, words: Words, rows: np.ndarray, column: int) -> list[str]:
        values = []
        for name, offset in self._conjunctions[column]:
            types, numbers = np.unique(
                tokens.window[rows, WINDOW.index(offset)], return_inverse=True
            )
            template, source_column = self._sources[name]
            described = template.describe(words, types.tolist(), source_column)
            values.append([described[number] for number in numbers.tolist()])
        return [" ".join(parts) for parts in zip(*values, strict=True)]


@templates.register("pairs")
def pairs(tables: Tables, of: Sequence[str]) -> list[TokenTemplate]:
    return [Pairs([of] if isinstance(of, str) else of)]
