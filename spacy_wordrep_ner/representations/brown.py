"""Brown clusters, with each word's frequency."""

import re
from collections.abc import Sequence
from functools import cached_property
from pathlib import Path

import numpy as np

from ..base.errors import UserError
from ..base.jit import kernel
from ..base.keys import number_of
from ..base.text_files import read_lines
from ..text.words import Words
from .table import WordTable

# Rarity is -log P(word) in eighths of a nat, so that it fits a byte.
RARITY_PER_NAT = 8
UNSEEN = 255

_PATHS_ROW = re.compile(r"\s*([01]+)[\t ]+([^\t\r\n]+?)(?:[\t ]+(\d+))?[\t \r\n]*")


@kernel
def _rarities(variants: np.ndarray, buckets: np.ndarray, rarities: np.ndarray) -> np.ndarray:
    found = np.empty(variants.shape, np.int32)
    for word in range(len(variants)):
        for variant in range(variants.shape[1]):
            row = number_of(buckets, variants[word, variant])
            found[word, variant] = rarities[row] if row >= 0 else UNSEEN
    return found


class BrownTable(WordTable):
    kind = "brown"

    @classmethod
    def build(
        cls, words: Sequence[str], paths: Sequence[str | None], log_probabilities: np.ndarray
    ) -> "BrownTable":
        distinct = sorted({path for path in paths if path})
        entry_of = {path: entry for entry, path in enumerate(distinct)}
        entries = np.array([entry_of[path] if path else -1 for path in paths], np.int32)
        rarities = np.clip(np.round(-log_probabilities * RARITY_PER_NAT), 0, UNSEEN - 1)
        content = cls.word_content(words, entries=entries, rarities=rarities.astype(np.uint8))
        return cls.from_content(content | {"paths": distinct})

    @property
    def paths(self) -> list[str]:
        return self.content["paths"]

    def rarities(self, words: Words) -> np.ndarray:
        """Return (words, 4): the rarity of each case variant."""
        return _rarities(words.variants, self._index.buckets, self.content["rarities"])

    @cached_property
    def commonest(self) -> list[tuple[str, str]]:
        """(path, word) for the three commonest words of each cluster, commonest first."""
        order = np.lexsort((self.content["rarities"], self.entries))
        entries = self.entries[order]
        place = np.arange(len(order)) - np.searchsorted(entries, entries)
        rows = order[(place < 3) & (entries >= 0)]
        rows = rows[np.argsort(self.content["rarities"][rows], kind="stable")]
        words = self.words()
        return [(self.paths[self.entries[row]], words.text(row)) for row in rows]

    def _entry_value(self, entry: int) -> str | None:
        return self.paths[entry] if entry >= 0 else None


def read_paths(path: Path) -> BrownTable:
    """Read Liang's format: a bit path, a word and its count on each line."""
    words, paths, counts = [], [], []
    for number, line in enumerate(read_lines(path), 1):
        if row := _PATHS_ROW.fullmatch(line):
            paths.append(row[1])
            words.append(row[2])
            counts.append(float(row[3] or 1))
        elif line.strip():
            raise UserError(
                f"{path}, line {number}: expected a path of 0s and 1s, a word and a count, "
                f"but found {line.strip()[:60]!r}."
            )
    if not words:
        raise UserError(f"{path} holds no Brown clusters.")
    frequencies = np.maximum(counts, 1)
    return BrownTable.build(words, paths, np.log(frequencies / frequencies.sum()))


def read_lookups(language: str, max_words: int | None = None) -> BrownTable:
    """Return the clusters and frequencies of the commonest words in spacy-lookups-data."""
    from spacy.util import load_language_data, registry

    if language not in registry.lookups:
        raise UserError(
            f"Reading the {language!r} clusters needs `pip install spacy-lookups-data`."
        )
    files = registry.lookups.get(language)
    clusters = dict(load_language_data(files["lexeme_cluster"]))
    log_probabilities = dict(load_language_data(files["lexeme_prob"]))
    words = sorted(log_probabilities, key=log_probabilities.__getitem__, reverse=True)[:max_words]
    path_of = _restore_paths(set(clusters.values()) - {0})
    paths = [path_of.get(clusters.get(word, 0)) for word in words]
    return BrownTable.build(words, paths, np.array([log_probabilities[word] for word in words]))


def _restore_paths(numbers: set[int]) -> dict[int, str]:
    """Return each number's path. It is the path reversed, less the zeros that make it a leaf."""
    paths = {number: f"{number:b}"[::-1] for number in numbers}
    branches = {path[:length] for path in paths.values() for length in range(len(path))}
    for number in paths:
        while paths[number] in branches:
            paths[number] += "0"
    return paths
