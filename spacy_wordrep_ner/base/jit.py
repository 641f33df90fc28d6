"""How kernels are compiled."""

from collections.abc import Callable
from contextlib import suppress
from typing import Any, TypeVar

import numba

Result = TypeVar("Result")

# Kernels are serial, because numba's thread pool kills forked children. Sums may be reordered
# for SIMD, but infinities keep their meaning: they mark illegal tags.
_OPTIONS: dict[str, Any] = {
    "nogil": True,
    "fastmath": {"reassoc", "contract"},
    "error_model": "numpy",
    "no_cfunc_wrapper": True,
}


def kernel(function: Callable[..., Result]) -> Callable[..., Result]:
    """Compile a function on first use, and keep the result on disk where a folder is writable."""
    with suppress(RuntimeError):
        return numba.njit(cache=True, **_OPTIONS)(function)
    return numba.njit(**_OPTIONS)(function)


def inlined(function: Callable[..., Result]) -> Callable[..., Result]:
    """Compile a step into each kernel that calls it."""
    return numba.njit(inline="always", **_OPTIONS)(function)


def helper(function: Callable[..., Result]) -> Callable[..., Result]:
    """Compile a step once, for LLVM to copy into its callers. It must allocate nothing."""
    only_for_kernels: dict[str, Any] = {
        "no_cpython_wrapper": True,
        "forceinline": True,
        "_nrt": False,
    }
    return numba.njit(**_OPTIONS, **only_for_kernels)(function)
