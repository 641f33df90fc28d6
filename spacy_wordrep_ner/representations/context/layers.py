"""Layers in whole numbers. Their sums are exact, so a doc's state does not depend on its batch.

Activations are int16, in units of 1 / `UNIT`. A layer's outputs are a multiple of `OUTPUT_BLOCK`.
"""

from functools import cached_property
from typing import Any

import numpy as np

from ...base.jit import inlined, kernel
from ...base.simd import INT_LANES, filled, pair_products, store

UNIT = 64
CEILING = 1023
OUTPUT_BLOCK = 2 * INT_LANES
# With activations up to CEILING, a thousand inputs then fit a sum of 32 bits.
_LARGEST_WEIGHT = 2047
_TILE = 4

# Rows of activations, and the (items, n) rows of them that each item reads; -1 reads zeros.
View = tuple[np.ndarray, np.ndarray]
# See `Layer.arrays`.
Arrays = tuple[np.ndarray, np.ndarray, np.ndarray]


@inlined
def _gather(inputs: np.ndarray, views: tuple[View, ...], item: int) -> None:
    column = 0
    for source, rows in views:
        for slot in range(rows.shape[1]):
            found, target = source[max(rows[item, slot], 0)], inputs[column:]
            present = np.int16(rows[item, slot] >= 0)
            for i in range(len(found)):
                target[i] = found[i] * present
            column += len(found)


@inlined
def _multiply(sums: np.ndarray, pairs: np.ndarray, weights: np.ndarray) -> None:
    """Four items by a block of outputs at a time, whose sums all stay in registers."""
    n_pairs, width = pairs.shape[1], sums.shape[1]
    for block in range(len(weights)):
        a0 = a1 = b0 = b1 = c0 = c1 = d0 = d1 = filled(np.int32(0))
        for pair in range(n_pairs):
            first = (block * n_pairs + pair) * 2 * OUTPUT_BLOCK
            second = first + OUTPUT_BLOCK
            a0 += pair_products(weights, first, pairs, pair)
            a1 += pair_products(weights, second, pairs, pair)
            b0 += pair_products(weights, first, pairs, n_pairs + pair)
            b1 += pair_products(weights, second, pairs, n_pairs + pair)
            c0 += pair_products(weights, first, pairs, 2 * n_pairs + pair)
            c1 += pair_products(weights, second, pairs, 2 * n_pairs + pair)
            d0 += pair_products(weights, first, pairs, 3 * n_pairs + pair)
            d1 += pair_products(weights, second, pairs, 3 * n_pairs + pair)
        for item, (low, high) in enumerate(((a0, a1), (b0, b1), (c0, c1), (d0, d1))):
            store(sums, item * width + block * OUTPUT_BLOCK, low)
            store(sums, item * width + block * OUTPUT_BLOCK + INT_LANES, high)


@kernel
def apply_layer(layer: Arrays, views: tuple[View, View, View], floor: int) -> np.ndarray:
    """With the `floor` at 0 this is a rectified layer, and at -CEILING a linear one."""
    weights, scales, bias = layer
    size, width = len(views[0][1]), len(bias)
    outputs = np.empty((size, width), np.int16)
    inputs, sums = (
        np.zeros((_TILE, 2 * weights.shape[1]), np.int16),
        np.empty((_TILE, width), np.int32),
    )
    pairs, lowest, highest = inputs.view(np.int32), np.float32(floor), np.float32(CEILING)
    for start in range(0, size, _TILE):
        n_items = min(_TILE, size - start)
        for item in range(n_items):
            _gather(inputs[item], views, start + item)
        _multiply(sums, pairs, weights)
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
    """Item i is `source[rows[i], first : first + width]`, in group `groups[i]`, numbered from 0."""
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


class Layer:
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
        """The weights are (blocks of outputs, pairs of inputs, outputs, 2), as the kernel reads."""
        pairs = self.weights.reshape(len(self.weights) // 2, 2, -1, OUTPUT_BLOCK)
        return np.ascontiguousarray(pairs.transpose(2, 0, 3, 1)), self.scales, self.bias


@inlined
def alone(source: np.ndarray, rows: np.ndarray) -> tuple[View, View, View]:
    """Layers always take three views, so that they are compiled once."""
    unread = source, np.empty((len(rows), 0), np.int32)
    return (source, rows), unread, unread
