"""Layers in whole numbers. Their sums are exact, so a doc's state does not depend on its batch.

Activations are int16, in units of 1 / `UNIT`. A layer's outputs are a multiple of `OUTPUT_BLOCK`.
"""

from functools import cached_property
from typing import Any

import numpy as np
from llvmlite.binding import get_host_cpu_features

from ...base.jit import helper, inlined, kernel
from ...base.simd import INT_LANES, aligned_empty, filled, load, pair_products, store

UNIT = 64
CEILING = 1023
OUTPUT_BLOCK = 2 * INT_LANES
# With activations up to CEILING, so many inputs of so large a weight fit a sum of 32 bits.
MOST_INPUTS, _LARGEST_WEIGHT = 1024, 2047
_TILE, _ITEMS_AT_ONCE = 4, 64
# Without AVX-512, the sums of a whole block do not fit in the registers.
_OUTPUTS_AT_ONCE = OUTPUT_BLOCK if get_host_cpu_features().get("avx512bw") else INT_LANES

# Rows of activations, and the (items, n) rows of them that each item reads; -1 reads zeros.
View = tuple[np.ndarray, np.ndarray]
# See `IntegerLayer.arrays`.
Arrays = tuple[np.ndarray, np.ndarray, np.ndarray]


@helper
def _add_to(sums: np.ndarray, at: int, lanes: Any) -> None:
    store(sums, at, load(sums, at) + lanes)


@helper
def _multiply(
    sums: np.ndarray,
    source: np.ndarray,
    weights: np.ndarray,
    first_pair: int,
    places: np.ndarray,
    size: int,
) -> None:
    """Add one slot's part. `places` are (items, 2): where each begins in `source` and in `sums`.

    It takes four items by a block of outputs at a time, whose sums all stay in registers.
    """
    n_outputs = weights.shape[2]
    is_wide = n_outputs > INT_LANES
    for block in range(len(weights)):
        for item in range(0, size, _TILE):
            a, b = places[item, 0], places[item + 1, 0]
            c, d = places[item + 2, 0], places[item + 3, 0]
            a0 = a1 = b0 = b1 = c0 = c1 = d0 = d1 = filled(np.int32(0))
            low = (block * weights.shape[1] + first_pair) * 2 * n_outputs
            for column in range(0, source.shape[1] * (not is_wide), 2):
                a0 += pair_products(weights, low, source, a + column)
                b0 += pair_products(weights, low, source, b + column)
                c0 += pair_products(weights, low, source, c + column)
                d0 += pair_products(weights, low, source, d + column)
                low += 2 * INT_LANES
            for column in range(0, source.shape[1] * is_wide, 2):
                high = low + 2 * INT_LANES
                a0 += pair_products(weights, low, source, a + column)
                a1 += pair_products(weights, high, source, a + column)
                b0 += pair_products(weights, low, source, b + column)
                b1 += pair_products(weights, high, source, b + column)
                c0 += pair_products(weights, low, source, c + column)
                c1 += pair_products(weights, high, source, c + column)
                d0 += pair_products(weights, low, source, d + column)
                d1 += pair_products(weights, high, source, d + column)
                low += 4 * INT_LANES
            first = block * n_outputs
            _add_to(sums, places[item, 1] + first, a0)
            _add_to(sums, places[item + 1, 1] + first, b0)
            _add_to(sums, places[item + 2, 1] + first, c0)
            _add_to(sums, places[item + 3, 1] + first, d0)
            if is_wide:
                _add_to(sums, places[item, 1] + first + INT_LANES, a1)
                _add_to(sums, places[item + 1, 1] + first + INT_LANES, b1)
                _add_to(sums, places[item + 2, 1] + first + INT_LANES, c1)
                _add_to(sums, places[item + 3, 1] + first + INT_LANES, d1)


def in_blocks_of_outputs(weights: np.ndarray) -> np.ndarray:
    """Return (inputs, outputs) weights as the kernels read them: (blocks, pairs, outputs, 2)."""
    pairs = weights.reshape(len(weights) // 2, 2, -1, _OUTPUTS_AT_ONCE).transpose(2, 0, 3, 1)
    blocks = aligned_empty(pairs.shape, np.int16)
    blocks[:] = pairs
    return blocks


@kernel
def product(source: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """Return the int32 product of int16 rows with weights from `in_blocks_of_outputs`."""
    size, width = len(source), len(weights) * weights.shape[2]
    sums, places = np.zeros((size + 1, width), np.int32), np.empty((size + _TILE, 2), np.int64)
    for item in range(len(places)):
        places[item, 0] = min(item, size - 1) * source.shape[1]
        places[item, 1] = min(item, size) * width
    for start in range(0, size, _ITEMS_AT_ONCE):
        n_items = min(_ITEMS_AT_ONCE, size - start)
        _multiply(sums, source, weights, np.int64(0), places[start:], n_items)
    return sums[:size]


@kernel
def apply_layer(layer: Arrays, views: tuple[View, View, View], floor: int) -> np.ndarray:
    """Apply a layer: a rectified one with the `floor` at 0, and a linear one at -CEILING.

    It goes slot by slot, so that those which read nothing cost nothing.
    """
    weights, scales, bias = layer
    size, width = len(views[0][1]), len(bias)
    outputs = np.empty((size, width), np.int16)
    # The last row takes the sums of the items that only fill up a tile.
    n_rows = min(size, _ITEMS_AT_ONCE)
    sums, places = np.empty((n_rows + 1, width), np.int32), np.empty((n_rows + _TILE, 2), np.int64)
    lowest, highest = np.float32(floor), np.float32(CEILING)
    for start in range(0, size, _ITEMS_AT_ONCE):
        n_items, first_pair = min(_ITEMS_AT_ONCE, size - start), np.int64(0)
        for at in range(0, n_items * width, INT_LANES):
            store(sums, at, filled(np.int32(0)))
        for source, rows in views:
            for slot in range(rows.shape[1]):
                n_read = np.int64(0)
                for item in range(n_items):
                    row = rows[start + item, slot]
                    places[n_read, 0], places[n_read, 1] = row * source.shape[1], item * width
                    n_read += row >= 0
                for spare in range(n_read, n_read + _TILE - 1):
                    places[spare, 0], places[spare, 1] = 0, n_rows * width
                _multiply(sums, source, weights, first_pair, places, n_read)
                first_pair += source.shape[1] // 2
        for item in range(n_items):
            own, output = sums[item], outputs[start + item]
            for i in range(width):
                value = np.rint(np.float32(own[i]) * scales[i] + bias[i])
                output[i] = np.int32(min(max(value, lowest), highest))
    return outputs


@kernel
def group_means(
    source: np.ndarray, rows: np.ndarray, groups: np.ndarray, first: int, width: int
) -> np.ndarray:
    """Return the mean of `source[rows[i], first : first + width]` for each value of `groups[i]`."""
    n_groups = 0
    for group in groups:
        n_groups = max(n_groups, group + 1)
    totals, sizes = np.zeros((n_groups, width), np.int32), np.zeros(n_groups, np.int32)
    for item in range(len(rows)):
        total, found = totals[groups[item]], source[rows[item], first:]
        sizes[groups[item]] += 1
        for i in range(width):
            total[i] += found[i]
    means = np.empty(totals.shape, np.int16)
    for group in range(n_groups):
        share, total, mean = np.float32(1 / sizes[group]), totals[group], means[group]
        for i in range(width):
            mean[i] = np.int32(np.rint(np.float32(total[i]) * share))
    return means


class IntegerLayer:
    def __init__(self, saved: dict[str, Any]) -> None:
        self.weights = saved["weights"]  # (inputs, outputs)
        self.scales, self.bias = saved["scales"], saved["bias"]

    @staticmethod
    def saved(weights: np.ndarray, bias: np.ndarray) -> dict[str, Any]:
        scales = np.abs(weights).max(axis=0) / _LARGEST_WEIGHT + 1e-12
        return {
            "weights": np.rint(weights / scales).astype(np.int16),
            "scales": scales.astype(np.float32),
            "bias": (bias * UNIT).astype(np.float32),
        }

    @cached_property
    def arrays(self) -> Arrays:
        return in_blocks_of_outputs(self.weights), self.scales, self.bias


@inlined
def alone(source: np.ndarray, rows: np.ndarray) -> tuple[View, View, View]:
    """Return one view and two empty ones. Layers always take three, to be compiled only once."""
    unread = source, np.empty((len(rows), 0), np.int32)
    return (source, rows), unread, unread
