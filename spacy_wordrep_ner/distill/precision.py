"""Which narrow number types this processor multiplies faster than ordinary floats.

Without the right instructions torch emulates them, up to sixty times slower, so each is timed.
"""

import timeit
from collections.abc import Callable
from functools import cache

import torch

_ROWS, _WIDTH = 128, 768
# Converting to the narrow type and back takes time too.
_LEAST_GAIN = 1.5


def _seconds(multiply: Callable[..., torch.Tensor], dtype: torch.dtype) -> float:
    left, right = torch.ones(_ROWS, _WIDTH, dtype=dtype), torch.ones(_WIDTH, _WIDTH, dtype=dtype)
    return min(timeit.repeat(lambda: multiply(left, right), number=1, repeat=5))


@cache
def is_fast(dtype: torch.dtype) -> bool:
    """Return whether the CPU multiplies matrices of bfloat16 or int8 faster than of float32."""
    multiply = torch._int_mm if dtype == torch.int8 else torch.mm
    return _seconds(multiply, dtype) * _LEAST_GAIN < _seconds(torch.mm, torch.float32)
