"""How kernels are compiled."""

import pickle
import sys
import zlib
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from typing import Any, TypeVar

import numba
from numba.core import caching, serialize

from .errors import UserError
from .messages import logger

Result = TypeVar("Result")

# Kernels are serial, because numba's thread pool kills forked children. Sums may be reordered
# for SIMD, but infinities keep their meaning: they mark illegal tags.
_OPTIONS: dict[str, Any] = {
    "nogil": True,
    "fastmath": {"reassoc", "contract"},
    "error_model": "numpy",
    "no_cfunc_wrapper": True,
}


@cache
def _say_why_it_is_slow() -> None:
    if sys.stderr and sys.stderr.isatty():
        logger.info("spacy-wordrep-ner: compiling kernels, once for this install...")


class _Checksummed(caching.CompileResultCacheImpl):
    """Damaged machine code would otherwise be loaded and run."""

    def reduce(self, compiled: Any) -> tuple[int, bytes]:
        data = serialize.dumps(super().reduce(compiled))
        return zlib.crc32(data), data

    def rebuild(self, context: Any, stored: tuple[int, bytes]) -> Any:
        checksum, data = stored
        if zlib.crc32(data) != checksum:
            raise UserError("The cached kernel is damaged.")
        return super().rebuild(context, pickle.loads(data))


class _KernelCache(caching.FunctionCache):
    """numba's cache on disk, where a damaged file or a full disk only costs a compilation."""

    _impl_class = _Checksummed

    def load_overload(self, signature: Any, context: Any) -> Any:
        try:
            if (compiled := super().load_overload(signature, context)) is not None:
                return compiled
        except Exception:  # a damaged pickle can raise anything
            with suppress(OSError):
                self.flush()
        _say_why_it_is_slow()
        return None

    def save_overload(self, signature: Any, compiled: Any) -> None:
        with suppress(Exception):  # saving reads the index too
            super().save_overload(signature, compiled)


def kernel(function: Callable[..., Result]) -> Callable[..., Result]:
    """Compile on first use, and keep the result on disk where a folder is writable."""
    compiled: Any = numba.njit(**_OPTIONS)(function)
    with suppress(RuntimeError):
        compiled._cache = _KernelCache(function)  # what `cache=True` does, with our class
    return compiled


def inlined(function: Callable[..., Result]) -> Callable[..., Result]:
    """A step that is compiled into the kernels that call it."""
    return numba.njit(inline="always", **_OPTIONS)(function)


def helper(function: Callable[..., Result]) -> Callable[..., Result]:
    """A step that is compiled once, and that LLVM copies into its callers. It allocates nothing."""
    only_for_kernels = {"no_cpython_wrapper": True, "forceinline": True, "_nrt": False}
    return numba.njit(**_OPTIONS, **only_for_kernels)(function)
