"""How C4.5 (release 8) chooses a node's test. Counts are (branches, classes)."""

import numpy as np

from ..base.jit import inlined, kernel

_SLACK = 1e-6


@inlined
def _information(counts: np.ndarray) -> float:
    """Return entropy in bits, times the number of cases."""
    total, information = 0.0, 0.0
    for count in counts:
        if count > 0:
            total += count
            information -= count * np.log2(count)
    return information + total * np.log2(total) if total > 0 else 0.0


@kernel
def count_by_value(
    codes: np.ndarray, classes: np.ndarray, rows: np.ndarray, n_classes: int, places: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Return the codes that these rows have, in order, and their counts.

    `places` is all -1 scratch.
    """
    found = np.empty(min(len(rows), len(places)), np.int32)
    size = 0
    for row in rows:
        if places[codes[row]] < 0:
            places[codes[row]] = 0
            found[size] = codes[row]
            size += 1
    found = np.sort(found[:size])
    for place in range(size):
        places[found[place]] = place
    counts = np.zeros((size, n_classes))
    for row in rows:
        counts[places[codes[row]], classes[row]] += 1
    for place in range(size):
        places[found[place]] = -1
    return found, counts


@inlined
def _multiway(counts: np.ndarray, before: float, least: int) -> tuple[float, float]:
    """Return the gain and the split's own information, or a gain of -1 if it is no fit test."""
    sizes = counts.sum(axis=1)
    if (sizes >= least).sum() < 2:
        return -1.0, 0.0
    for branch in range(len(counts)):
        before -= _information(counts[branch])
    return before, _information(sizes)


@inlined
def _threshold(counts: np.ndarray, before: float, least: int) -> tuple[float, float, int]:
    """Return the gain, information and place of the best cut. Choosing among cuts costs gain."""
    right, total = counts.sum(axis=0), counts.sum()
    left = np.zeros_like(right)
    smallest = max(least, min(0.1 * total / len(right), 25.0))
    best, best_cut, best_size, n_cuts, size = 0.0, -1, 0.0, 0, 0.0
    for cut in range(len(counts) - 1):
        for label in range(len(right)):
            left[label] += counts[cut, label]
            right[label] -= counts[cut, label]
            size += counts[cut, label]
        if min(size, total - size) >= smallest:
            n_cuts += 1
            gain = before - _information(left) - _information(right)
            if gain > best + _SLACK * total:
                best, best_cut, best_size = gain, cut, size
    if best_cut < 0 or best - np.log2(n_cuts) <= _SLACK * total:
        return -1.0, 0.0, -1
    return best - np.log2(n_cuts), _information(np.array([best_size, total - best_size])), best_cut


@kernel
def best_test(
    codes: np.ndarray,
    numeric: np.ndarray,
    averaged: np.ndarray,
    classes: np.ndarray,
    rows: np.ndarray,
    n_classes: int,
    least: int,
    places: np.ndarray,
) -> tuple[int, int, int]:
    """Return the attribute of highest gain ratio among those of at least average gain, or -1.

    For a numeric one, also the codes on each side of its cut. `codes` is (attributes, cases).
    """
    gains, ratios = np.full(len(codes), -1.0), np.zeros(len(codes))
    sides = np.zeros((len(codes), 2), np.int64)
    total_gain, n_averaged = 0.0, 0
    for attribute in range(len(codes)):
        found, counts = count_by_value(codes[attribute], classes, rows, n_classes, places)
        before = _information(counts.sum(axis=0))
        if numeric[attribute]:
            gain, split, cut = _threshold(counts, before, least)
            sides[attribute, 0], sides[attribute, 1] = found[cut], found[cut + 1]
        else:
            gain, split = _multiway(counts, before, least)
        if split > 0:
            gains[attribute], ratios[attribute] = gain / len(rows), gain / split
            if averaged[attribute]:
                total_gain += gains[attribute]
                n_averaged += 1
    best, best_ratio = -1, 0.0
    for attribute in range(len(codes) if n_averaged else 0):
        good_enough = gains[attribute] >= total_gain / n_averaged - 1e-3
        if good_enough and ratios[attribute] > best_ratio + _SLACK:
            best, best_ratio = attribute, ratios[attribute]
    return best, sides[best, 0], sides[best, 1]
