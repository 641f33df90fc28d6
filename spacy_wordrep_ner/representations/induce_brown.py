"""Brown clustering: exchange words between classes, then merge the classes into a tree.

Both steps maximise the mutual information of adjacent classes. With `pairs` the (classes,
classes) counts of adjacent tokens and `sizes` its margins, that is, up to a constant,
sum(f(pairs)) - 2 * sum(f(sizes)), where f(n) = n log n. The last class holds the rare words.
"""

from pathlib import Path
from typing import NamedTuple

import numpy as np
from scipy import sparse
from scipy.special import xlogy
from tqdm import tqdm

from ..base.errors import UserError
from ..base.files import replacing
from ..base.jit import inlined, kernel
from ..base.text_files import open_file
from .raw_text import LINE_END, NumberedText

MAX_CLASSES = 5000
_MOST_PASSES = 20
_SETTLED = 0.005  # share of tokens whose word moved in a pass
_WORDS_PER_UPDATE = 2000
_TABULATED = 2**16


class Clustering(NamedTuple):
    words: list[str]
    paths: list[str]
    counts: list[int]


def _bigrams(text: NumberedText, frequent: np.ndarray) -> sparse.csr_array:
    """Count adjacent words by rank. Line breaks are ignored, as in Liang's `wcluster`."""
    rank_of = np.full(len(text.words), len(frequent), np.int32)
    rank_of[frequent] = np.arange(len(frequent))
    counts = sparse.csr_array((len(frequent) + 1,) * 2, dtype=np.int64)
    ranks = rank_of[:0]
    for numbers in text.blocks:
        ranks = np.concatenate([ranks[-1:], rank_of[numbers[numbers != LINE_END]]])
        ones = np.ones(max(len(ranks) - 1, 0), np.int64)
        counts += sparse.csr_array((ones, (ranks[:-1], ranks[1:])), shape=counts.shape)
    return counts


@inlined
def _f(n: int, table: np.ndarray) -> float:
    return table[np.uint64(n)] if n < _TABULATED else n * np.log(n)


@inlined
def _neighbour_classes(
    word: int,
    bigrams: tuple[np.ndarray, ...],
    classes: np.ndarray,
    totals: np.ndarray,
    found: np.ndarray,
) -> int:
    """Count the word's neighbours by class into `totals`, and list those classes in `found`."""
    bounds, neighbours, counts = bigrams
    size = 0
    for i in range(bounds[word], bounds[word + 1]):
        if neighbours[i] != word:
            neighbour = classes[neighbours[i]]
            if totals[neighbour] == 0:
                found[size] = neighbour
                size += 1
            totals[neighbour] += counts[i]
    return size


@inlined
def _shift(
    pairs: np.ndarray, own: int, totals: np.ndarray, found: np.ndarray, side: int, sign: int
) -> None:
    """Add or take away a word's neighbours.

    `pairs[0]` is (first, second), `pairs[1]` the reverse.
    """
    for other in found:
        pairs[side, own, other] += sign * totals[other]
        pairs[1 - side, other, own] += sign * totals[other]


@kernel
def _exchange(
    first: int,
    last: int,
    following: tuple[np.ndarray, ...],
    preceding: tuple[np.ndarray, ...],
    repeats: np.ndarray,
    counts: np.ndarray,
    classes: np.ndarray,
    pairs: np.ndarray,
    sizes: np.ndarray,
    table: np.ndarray,
) -> int:
    """Move each of these words to its best class. Returns how many tokens moved."""
    n_classes = len(sizes) - 1
    totals = np.zeros((2, n_classes + 1), np.int64)
    found = np.empty((2, n_classes + 1), np.int64)
    gains = np.empty(n_classes)
    size_terms = np.array([_f(size, table) for size in sizes])
    moved = 0
    for word in range(first, last):
        old, count = classes[word], counts[word]
        if old < n_classes and sizes[old] == count:
            continue  # no class may empty
        n_after = _neighbour_classes(word, following, classes, totals[0], found[0])
        n_before = _neighbour_classes(word, preceding, classes, totals[1], found[1])
        seen = (found[0, :n_after], found[1, :n_before])
        for side in range(2):
            _shift(pairs, old, totals[side], seen[side], side, -1)
            pairs[side, old, old] -= repeats[word]
        sizes[old] -= count
        size_terms[old] = _f(sizes[old], table)

        for new in range(n_classes):
            # The loops below add to the diagonal from each side apart; it must be done at once.
            own, after, before = pairs[0, new, new], totals[0, new], totals[1, new]
            gains[new] = 2 * (size_terms[new] - _f(sizes[new] + count, table))
            if repeats[word] or (after and before):
                gains[new] += _f(own + after + before + repeats[word], table) + _f(own, table)
                gains[new] -= _f(own + after, table) + _f(own + before, table)
        for side in range(2):
            for other in seen[side]:
                added, row = totals[side, other], pairs[1 - side, other]
                for new in range(n_classes):
                    gains[new] += _f(row[new] + added, table) - _f(row[new], table)
        best = gains.argmax()
        if old < n_classes and gains[best] <= gains[old] + 1e-6:
            best = old

        for side in range(2):
            _shift(pairs, best, totals[side], seen[side], side, 1)
            pairs[side, best, best] += repeats[word]
            totals[side][seen[side]] = 0
        sizes[best] += count
        size_terms[best] = _f(sizes[best], table)
        classes[word] = best
        moved += count if best != old else 0
    return moved


def _flat_classes(
    bigrams: sparse.csr_array, counts: np.ndarray, n_classes: int
) -> tuple[np.ndarray, np.ndarray]:
    """Return each word's class, and the counts of adjacent classes.

    The commonest words each start a class, and the rest join from among the rare words in order
    of frequency. Classes are improved each time the number of words in them has doubled.
    """
    n_words = len(counts)
    classes = np.minimum(np.arange(n_words + 1), n_classes)
    members = sparse.csr_array((np.ones(n_words + 1, np.int64), (np.arange(n_words + 1), classes)))
    pairs = (members.T @ bigrams @ members).toarray()
    both_ways = np.ascontiguousarray([pairs, pairs.T])
    sizes = np.bincount(classes[:-1], counts, n_classes + 1).astype(np.int64)
    sides = [
        (side.indptr.astype(np.int64), side.indices.astype(np.int32), side.data)
        for side in (bigrams, bigrams.T.tocsr())
    ]
    table = xlogy(np.arange(_TABULATED), np.arange(_TABULATED))
    state = (*sides, bigrams.diagonal(), counts, classes, both_ways, sizes, table)

    stages = [min(n_classes << power, n_words) for power in range(1, n_words.bit_length() + 1)]
    with tqdm(desc="Clustering", unit=" words", unit_scale=True, leave=False, disable=None) as bar:
        for stage in dict.fromkeys(stages):
            for _ in range(_MOST_PASSES):
                moved = 0
                for first in range(0, stage, _WORDS_PER_UPDATE):
                    last = min(first + _WORDS_PER_UPDATE, stage)
                    moved += _exchange(first, last, *state)
                    bar.update(last - first)
                if moved <= _SETTLED * counts[:stage].sum():
                    break
    return classes[:-1], both_ways[0]


@inlined
def _joined(a: float, b: float) -> float:
    """Return f(a + b) - f(a) - f(b)"""
    return 0.0 if a == 0 or b == 0 else a * np.log1p(b / a) + b * np.log1p(a / b)


@inlined
def _through(pairs: np.ndarray, i: int, j: int, other: int) -> float:
    """Return what a third class adds to the gain of merging i and j."""
    return _joined(pairs[i, other], pairs[j, other]) + _joined(pairs[other, i], pairs[other, j])


@inlined
def _merge_gain(pairs: np.ndarray, sizes: np.ndarray, i: int, j: int) -> float:
    from_i, from_j = pairs[i, i] + pairs[i, j], pairs[j, i] + pairs[j, j]
    gain = _joined(pairs[i, i], pairs[i, j]) + _joined(pairs[j, i], pairs[j, j])
    gain += _joined(from_i, from_j) - 2 * _joined(sizes[i], sizes[j])
    for other in range(len(pairs)):
        if other != i and other != j:
            gain += _through(pairs, i, j, other)
    return gain


@kernel
def _merge_gains(pairs: np.ndarray, sizes: np.ndarray, i: int, gains: np.ndarray) -> None:
    for j in range(len(sizes)):
        if j != i and sizes[j] > 0:
            gains[min(i, j), max(i, j)] = _merge_gain(pairs, sizes, i, j)


@kernel
def _merge(pairs: np.ndarray, sizes: np.ndarray, gains: np.ndarray, kept: int, gone: int) -> None:
    """Merge two classes, and update the gains of all other pairs for it."""
    live = np.flatnonzero(sizes)
    for a in range(len(live)):
        i = live[a]
        for j in live[a + 1 :]:
            gains[i, j] -= _through(pairs, i, j, kept) + _through(pairs, i, j, gone)
            gains[i, j] += _joined(pairs[i, kept] + pairs[i, gone], pairs[j, kept] + pairs[j, gone])
            gains[i, j] += _joined(pairs[kept, i] + pairs[gone, i], pairs[kept, j] + pairs[gone, j])
    for other in range(len(pairs)):
        pairs[kept, other] += pairs[gone, other]
        pairs[gone, other] = 0
    for other in range(len(pairs)):
        pairs[other, kept] += pairs[other, gone]
        pairs[other, gone] = 0
    sizes[kept] += sizes[gone]
    sizes[gone] = 0


def _class_paths(pairs: np.ndarray, sizes: np.ndarray) -> list[str]:
    """Merge the two classes that lose the least, again and again, and read paths off the tree."""
    gains = np.full((len(sizes),) * 2, -np.inf)
    for i in range(len(sizes)):
        _merge_gains(pairs, sizes[: i + 1], i, gains)
    paths = [""] * len(sizes)
    leaves = [[i] for i in range(len(sizes))]
    for _ in tqdm(range(len(sizes) - 1), "Building the tree", leave=False, disable=None):
        kept, gone = divmod(int(gains.argmax()), len(sizes))
        for bit, branch in zip("01", (kept, gone), strict=True):
            for leaf in leaves[branch]:
                paths[leaf] = bit + paths[leaf]
        leaves[kept] += leaves[gone]
        _merge(pairs, sizes, gains, kept, gone)
        gains[gone] = gains[:, gone] = -np.inf
        _merge_gains(pairs, sizes, kept, gains)
    return paths


def check_classes(n_classes: int) -> None:
    if not 2 <= n_classes <= MAX_CLASSES:
        raise UserError(f"The number of classes must be from 2 to {MAX_CLASSES}, not {n_classes}.")


def induce_brown(text: NumberedText, n_classes: int = 1000, min_count: int = 3) -> Clustering:
    check_classes(n_classes)
    frequent = text.frequent(min_count)
    counts = text.counts[frequent]
    classes, pairs = _flat_classes(_bigrams(text, frequent), counts, min(n_classes, len(counts)))
    paths = _class_paths(pairs.astype(np.float64), np.bincount(classes, counts))
    return Clustering(
        [text.words[n] for n in frequent], [paths[c] for c in classes], counts.tolist()
    )


def write_paths(clustering: Clustering, path: Path) -> None:
    rows = sorted(zip(*clustering, strict=True), key=lambda row: row[1])
    with replacing(path) as scratch, open_file(scratch, "w", encoding="utf-8") as file:
        file.writelines(f"{bits}\t{word}\t{count}\n" for word, bits, count in rows)
