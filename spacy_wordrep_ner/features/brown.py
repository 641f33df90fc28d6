"""Features from Brown tables: path prefixes, frequency and usual case."""

from collections import defaultdict
from collections.abc import Sequence

import numpy as np

from ..base.errors import UserError
from ..base.jit import kernel
from ..base.strings import hash_texts
from ..representations.brown import RARITY_PER_NAT, UNSEEN, BrownTable
from ..text.words import LOWER, TITLE, UPPER, Words
from .template import Tables, WordTemplate, tables_of, templates


class BrownPrefixes(WordTemplate):
    reveals_text = False

    def __init__(
        self, name: str, table: BrownTable, lengths: Sequence[int], window: int, context: bool
    ) -> None:
        if not all(isinstance(length, int) and length > 0 for length in lengths):
            raise UserError(f"Brown `prefixes` must be 1 or more, not {lengths}.")
        super().__init__([f"brown{length}" for length in lengths], window, context, name)
        self._table = table
        self._lengths = lengths
        self._paths = [*table.paths, "none"]
        prefixes = [path[:length] for path in self._paths for length in lengths]
        self._keys = hash_texts(prefixes).reshape(len(self._paths), len(lengths))

    def keys(self, words: Words) -> np.ndarray:
        return self._keys.take(words.shared(self._table.look_up), axis=0)

    def describe(self, words: Words, rows: list[int], column: int) -> list[str]:
        length = self._lengths[column]
        members = defaultdict(list)
        for path, word in self._table.commonest:
            members[path[:length]].append(word)
        names = {path: f"{path} (like {', '.join(found[:3])})" for path, found in members.items()}
        entries = words.shared(self._table.look_up)[rows]
        return [names.get(self._paths[entry][:length], "none") for entry in entries]


@templates.register("brown")
def brown(
    tables: Tables, prefixes: Sequence[int] = (4, 6, 10, 20), window: int = 2, context: bool = False
) -> list[WordTemplate]:
    found = tables_of(tables, BrownTable)
    return [BrownPrefixes(name, table, prefixes, window, context) for name, table in found]


_WIDEST_RATIO = 6
_UNKNOWN, _ONLY_OTHER, _ONLY_LOWER, _EVEN = 1, 2, 3, 4 + _WIDEST_RATIO


@kernel
def _bins(rarities: np.ndarray) -> np.ndarray:
    """Return (words, 3): rarity in nats, then how title and upper case compare with lower case."""
    bins = np.full((len(rarities), 3), _UNKNOWN, np.uint64)
    for word in range(len(rarities)):
        least = UNSEEN
        for rarity in rarities[word]:
            least = min(least, rarity)
        if least < UNSEEN:
            bins[word, 0] = _UNKNOWN + 1 + least // RARITY_PER_NAT
        lower = rarities[word, LOWER]
        for column, other in ((1, rarities[word, TITLE]), (2, rarities[word, UPPER])):
            if lower < UNSEEN and other < UNSEEN:
                ratio = (lower - other + RARITY_PER_NAT // 2) // RARITY_PER_NAT
                bins[word, column] = _EVEN + max(-_WIDEST_RATIO, min(ratio, _WIDEST_RATIO))
            elif lower < UNSEEN or other < UNSEEN:
                bins[word, column] = _ONLY_LOWER if lower < UNSEEN else _ONLY_OTHER
    return bins


def _rough(nats: float) -> str:
    return f"{float(f'{np.exp(nats):.1g}'):,.10g}"


def _frequency_range(found: int) -> str:
    nats = found - _UNKNOWN - 1
    return f"1 in {_rough(nats)} to 1 in {_rough(nats + 1)} words" if nats >= 0 else "unknown"


def _ratio_range(found: int) -> str:
    if name := {_UNKNOWN: "unknown", _ONLY_OTHER: "always", _ONLY_LOWER: "never"}.get(found):
        return name
    low, high = _rough(found - _EVEN - 0.5), _rough(found - _EVEN + 0.5)
    ends = {_WIDEST_RATIO: f"over {low}", -_WIDEST_RATIO: f"under {high}"}
    return f"{ends.get(found - _EVEN, f'{low} to {high}')} times as common as lower case"


class Frequency(WordTemplate):
    reveals_text = False

    def __init__(self, name: str, table: BrownTable, window: int, context: bool) -> None:
        super().__init__(["frequency", "title_case", "upper_case"], window, context, name)
        self._table = table

    def keys(self, words: Words) -> np.ndarray:
        return _bins(words.shared(self._table.rarities))

    def describe(self, words: Words, rows: list[int], column: int) -> list[str]:
        bins = self.keys(words)[rows, column].tolist()
        return list(map(_ratio_range if column else _frequency_range, bins))


@templates.register("frequency")
def frequency(tables: Tables, window: int = 2, context: bool = False) -> list[WordTemplate]:
    return [
        Frequency(name, table, window, context) for name, table in tables_of(tables, BrownTable)
    ]
