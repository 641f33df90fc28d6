"""Names that a model is told about beside its weights: lists, `never` and corrections."""

from collections.abc import Iterable, Sequence
from functools import cached_property
from typing import Any

import numpy as np

from ..base.keys import KeyIndex
from ..base.strings import hash_texts
from ..crf.hints import HINT
from ..representations.gazetteer import find_names, prefix_keys
from ..text.flags import CAPITALISED
from ..text.layout import SENTENCE
from ..text.tokens import Tokens

# The kinds of hint. An *ordinary* name is also made of common words, as "Claro" is.
LISTED, LISTED_ORDINARY, CORRECTED, CORRECTED_ORDINARY, NEVER = range(5)
# In a list of names that are never entities, this stands for every label.
ANY_LABEL = "*"

# What a listed name adds to its log probability: for its first word, and for each further one.
_FIRST_WORD, _FIRST_ORDINARY_WORD, _FURTHER_WORD, _MOST = 5.0, 2.5, 3.0, 12.0
# "Tesla" in a list is little evidence for cutting "Nikola Tesla" in two.
_MOST_INSIDE_ANOTHER = 1.0
# The more names there are, the more match by chance, and the less a first word counts.
_DIGITS_OF_SIZE, _WORTH_OF_SIZE = (4.3, 6.0), (1.0, 0.45)

# A `key` stands for a whole name, and a `label` is a place in the table's own labels. With a
# `spelling`, the name must have those very accents: "Peña" is not "Pena".
ROW = np.dtype(
    [("key", "u8"), ("spelling", "u8"), ("label", "i2"), ("kind", "u1"), ("bonus", "f4")]
)


def spelling_key(words: Iterable[str]) -> int:
    """Return a key for a name that is blind to its case, but not to its accents."""
    return hash_texts([" ".join(words).lower()]).item()


def _is_correction(rows: np.ndarray) -> np.ndarray:
    return (rows["kind"] == CORRECTED) | (rows["kind"] == CORRECTED_ORDINARY)


class NameHints:
    """A row for each name, label and kind. Names are matched exactly, but for case and accents."""

    def __init__(self, labels: Sequence[str], rows: np.ndarray, prefixes: np.ndarray) -> None:
        """Hold the rows. `prefixes` are the keys of all the names and of their beginnings."""
        self.labels, self._prefixes = list(labels), np.unique(prefixes)
        rows = rows[np.lexsort([rows["kind"], rows["label"], rows["key"]])]
        self._rows = rows[np.append(True, rows[1:] != rows[:-1])[: len(rows)]]

    @classmethod
    def of(
        cls,
        keys: np.ndarray,
        bounds: np.ndarray,
        label: str,
        kinds: np.ndarray | int,
        bonus: float = 0.0,
        spelling: int = 0,
    ) -> "NameHints":
        """Return hints for one label. Name n has the folded `keys[bounds[n] : bounds[n + 1]]`."""
        prefixes, rows = prefix_keys(keys, bounds), np.zeros(len(bounds) - 1, ROW)
        rows["key"], rows["kind"], rows["bonus"] = prefixes[bounds[1:] - 1], kinds, bonus
        rows["spelling"] = spelling
        return cls([label], rows, prefixes)

    @classmethod
    def joined(cls, parts: Sequence["NameHints"]) -> "NameHints":
        labels = list(dict.fromkeys(label for part in parts for label in part.labels))
        rows, prefixes = [np.empty(0, ROW)], [np.empty(0, np.uint64)]
        for part in parts:
            rows.append(part._rows.copy())
            rows[-1]["label"] = np.array(list(map(labels.index, part.labels)))[part._rows["label"]]
            prefixes.append(part._prefixes)
        return cls(labels, np.concatenate(rows), np.concatenate(prefixes))

    def __len__(self) -> int:
        return len(self._rows)

    def only_lists(self) -> "NameHints":
        """Return the hints without the corrections."""
        if not (corrected := _is_correction(self._rows)).any():
            return self
        rows = self._rows[~corrected]
        gone = np.setdiff1d(self._rows["key"][corrected], rows["key"])
        prefixes = np.setdiff1d(self._prefixes, gone) if len(rows) else rows["key"]
        return NameHints(self.labels, rows, prefixes)

    def corrected_by(self, newer: "NameHints") -> "NameHints":
        """Return both, except that a name's newer corrections replace its earlier ones."""
        replaced = _is_correction(self._rows) & np.isin(self._rows["key"], newer._rows["key"])
        return self.joined([NameHints(self.labels, self._rows[~replaced], self._prefixes), newer])

    @cached_property
    def _lookup(self) -> tuple[KeyIndex, np.ndarray, np.ndarray]:
        """The prefixes' index, each one's number as a name or 0, and the names' first rows."""
        keys, firsts = np.unique(self._rows["key"], return_index=True)
        numbers = np.zeros(len(self._prefixes), np.int64)
        numbers[self._prefixes.searchsorted(keys)] = np.arange(1, len(keys) + 1)
        return KeyIndex.of(self._prefixes), numbers, np.append(firsts, len(self))

    @cached_property
    def _worth(self) -> float:
        n_listed = len(np.unique(self._rows["key"][self._rows["kind"] <= LISTED_ORDINARY]))
        return float(np.interp(np.log10(n_listed + 1), _DIGITS_OF_SIZE, _WORTH_OF_SIZE))

    def _matches(self, tokens: Tokens, name_like: np.ndarray) -> np.ndarray:
        """Return a hint for each row of each name in the text, with this table's label numbers."""
        index, numbers, firsts = self._lookup
        matches = find_names(tokens.folded_keys, tokens.breaks >= SENTENCE, index.buckets, numbers)
        starts, counts = firsts[matches[:, 2] - 1], np.diff(firsts[matches[:, 2:] + [-1, 0]])[:, 0]
        rows = self._rows[
            np.repeat(starts - counts.cumsum() + counts, counts) + np.arange(counts.sum())
        ]
        hints = np.zeros(len(rows), HINT)
        hints["start"], hints["end"] = np.repeat(matches[:, :2], counts, axis=0).T
        hints["label"], hints["kind"] = rows["label"], (kinds := rows["kind"])

        first_word = self._worth * np.where(kinds == LISTED, _FIRST_WORD, _FIRST_ORDINARY_WORD)
        listed = np.minimum(first_word + _FURTHER_WORD * (hints["end"] - hints["start"] - 1), _MOST)
        is_listed = kinds <= LISTED_ORDINARY
        hints["bonus"] = np.select([is_listed, kinds == NEVER], [listed, -np.inf], rows["bonus"])
        hints["inside"] = is_listed * np.minimum(listed, _MOST_INSIDE_ANOTHER)
        as_a_name = name_like[hints["start"]] & (tokens.flags[hints["start"]] & CAPITALISED != 0)
        for row in np.flatnonzero(as_a_name & (rows["spelling"] > 0)).tolist():
            words = map(tokens.text, range(hints["start"][row], hints["end"][row]))
            as_a_name[row] = spelling_key(words) == rows["spelling"].item(row)
        return hints[as_a_name | (kinds != CORRECTED_ORDINARY)]

    def find(
        self, tokens: Tokens, name_like: np.ndarray, labels: Sequence[str], has_rivals: bool
    ) -> np.ndarray:
        """Return the hints for a layer with these labels, in the order of the text.

        name_like: Marks the words that the layer takes for possible names.
        has_rivals: Whether a hint for a label that the layer lacks counts against its own.
        """
        hints = self._matches(tokens, name_like)
        applies = np.array([[own in (label, ANY_LABEL) for label in labels] for own in self.labels])
        signs = applies[hints["label"]].astype(float)
        if has_rivals:
            signs[~signs.any(axis=1) & (hints["bonus"] > 0)] = -1
        rows, numbers = np.nonzero(signs)
        hints = hints[rows]
        hints["label"] = numbers
        hints["bonus"] *= signs[rows, numbers]
        hints["inside"] *= signs[rows, numbers]
        return hints

    def to_dict(self) -> dict[str, Any]:
        columns = {name: self._rows[name].copy() for name in ROW.names or ()}
        return {"labels": self.labels, "rows": columns, "prefixes": self._prefixes}

    @classmethod
    def from_dict(cls, saved: dict[str, Any]) -> "NameHints":
        rows = np.zeros(len(saved["rows"]["key"]), ROW)
        for name, column in saved["rows"].items():
            rows[name] = column
        return cls(saved["labels"], rows, saved["prefixes"])


NO_NAMES = NameHints.joined([])
