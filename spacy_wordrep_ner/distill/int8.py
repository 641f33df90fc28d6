"""A transformer's linear layers in 8-bit integers, which a CPU multiplies faster than floats."""

from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from functools import partial

import numpy as np
import torch

from ..base.jit import kernel
from ..representations.context.layers import OUTPUT_BLOCK, in_blocks_of_outputs, product
from .precision import is_fast

_LARGEST = 127
# The classifier's own layer is small, and stays exact.
_FEWEST_OUTPUTS = 128


@kernel
def _to_integers(values: np.ndarray, damping: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    integers = np.empty(values.shape, np.int8)
    steps = np.empty(len(values), np.float32)
    damped = np.empty(values.shape[1], np.float32)
    # Without its sign, a float's bits rise with it, and integers vectorise where floats would not.
    bits, largest = damped.view(np.int32), np.empty(1, np.int32)
    for row in range(len(values)):
        for column in range(len(damped)):
            damped[column] = values[row, column] * damping[column]
        most = np.int32(1 << 23)
        for column in range(len(damped)):
            most = max(most, np.int32(bits[column] & 0x7FFFFFFF))
        largest[0] = most
        steps[row] = largest.view(np.float32)[0] / _LARGEST
        scale = np.float32(1) / steps[row]
        for column in range(len(damped)):
            integers[row, column] = np.int32(np.rint(damped[column] * scale))
    return integers, steps


@kernel
def _to_floats(
    sums: np.ndarray, row_steps: np.ndarray, column_steps: np.ndarray, bias: np.ndarray
) -> np.ndarray:
    values = np.empty(sums.shape, np.float32)
    for row in range(len(sums)):
        step = row_steps[row]
        for column in range(sums.shape[1]):
            values[row, column] = (
                np.float32(sums[row, column]) * step * column_steps[column] + bias[column]
            )
    return values


def _by_torch(weights: torch.Tensor, rows: np.ndarray) -> np.ndarray:
    return torch._int_mm(torch.from_numpy(rows), weights).numpy()


def _by_our_kernel(weights: np.ndarray, rows: np.ndarray) -> np.ndarray:
    """Multiply in 16 bits, for a processor that has no instructions for 8."""
    parts = np.array_split(rows.astype(np.int16), min(torch.get_num_threads(), len(rows)))
    if len(parts) == 1:
        return product(parts[0], weights)
    with ThreadPoolExecutor(len(parts)) as threads:
        return np.concatenate(list(threads.map(product, parts, [weights] * len(parts))))


class _Int8Linear(torch.nn.Module):
    """A linear layer in int8.

    A few inputs are huge, so they are damped and their weights raised.
    """

    def __init__(self, exact: torch.nn.Linear, largest_inputs: torch.Tensor) -> None:
        super().__init__()
        weight = exact.weight.detach()
        gains = (largest_inputs.clamp(min=1e-3) / weight.abs().amax(0).clamp(min=1e-3)).sqrt()
        steps = (weight * gains).abs().amax(1).clamp(min=1e-9) / _LARGEST
        integers = (weight * gains / steps[:, None]).round().to(torch.int8).T.contiguous()
        if not is_fast(torch.int8):
            self._multiply = partial(_by_our_kernel, in_blocks_of_outputs(integers.numpy()))
        else:
            self._multiply = partial(_by_torch, integers)
        self._damping, self._steps = (1 / gains).numpy(), steps.numpy()
        self._bias = (
            np.zeros_like(self._steps) if exact.bias is None else exact.bias.detach().numpy()
        )

    def forward(self, values: torch.Tensor) -> torch.Tensor:
        integers, steps = _to_integers(values.flatten(0, -2).contiguous().numpy(), self._damping)
        sums = self._multiply(integers)
        outputs = _to_floats(sums, steps, self._steps, self._bias)
        return torch.from_numpy(outputs).view(*values.shape[:-1], -1)


def quantise(model: torch.nn.Module, run_on_a_sample: Callable[[], object]) -> None:
    largest: dict[str, torch.Tensor] = {}

    def watch(name: str, _: torch.nn.Module, inputs: tuple[torch.Tensor, ...]) -> None:
        found = inputs[0].flatten(0, -2).abs().amax(0)
        largest[name] = torch.maximum(found, largest.get(name, found))

    layers = {
        name: layer
        for name, layer in model.named_modules()
        if isinstance(layer, torch.nn.Linear) and layer.out_features >= _FEWEST_OUTPUTS
        if layer.out_features % OUTPUT_BLOCK == 0 and layer.in_features % 2 == 0
    }
    for name, layer in layers.items():
        layer.register_forward_pre_hook(partial(watch, name))
    run_on_a_sample()
    for name in largest:
        model.set_submodule(name, _Int8Linear(layers[name], largest[name]))
