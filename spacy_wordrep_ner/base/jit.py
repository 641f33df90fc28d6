"""How kernels are compiled."""

from collections.abc import Callable
from typing import Any, TypeVar

import numba

Result = TypeVar("Result")

# Kernels are serial, because numba's thread pool kills forked children. Sums may be reordered
# for SIMD, but infinities keep their meaning: they mark illegal tags.
_OPTIONS: dict[str, Any] = {
    "nogil": True,
    "fastmath": {"reassoc", "contract"},
    "error_model": "numpy",
}


def kernel(function: Callable[..., Result]) -> Callable[..., Result]:
    """Compile on first use, and keep the result on disk where a folder is writable."""
    try:
        return numba.njit(cache=True, **_OPTIONS)(function)
    except RuntimeError:
        return numba.njit(**_OPTIONS)(function)


def inlined(function: Callable[..., Result]) -> Callable[..., Result]:
    """A step that is compiled into the kernels that call it."""
    return numba.njit(inline="always", **_OPTIONS)(function)
