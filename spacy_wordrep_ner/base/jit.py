"""How kernels are compiled."""

import atexit
import os
import pickle
import subprocess
import sys
import time
import zlib
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from pathlib import Path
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


_PACKAGE = __name__.split(".")[0]
# The jobs of `model.compile_ahead`, with the kernels that are left to each.
AHEAD = {
    "encoder": {"through", "deep_layers"},
    "decoder": {
        "_steps",
        "add_states",
        "tag_scores",
        "rescale",
        "_viterbi",
        "_find_spans",
        "_forward",
        "_backward",
        "_span_probabilities",
    },
}
_IN_HELPER = "WORDREP_COMPILING_AHEAD"
_LONGEST_WAIT = 30


@cache
def _helpers() -> dict[str, subprocess.Popen[bytes]]:
    """numba compiles on one core. So while this process compiles the kernels that it needs first,
    others compile those that it will need next, and leave them in the cache. By kernel."""
    if _IN_HELPER in os.environ:
        return {}
    if sys.stderr and sys.stderr.isatty():
        logger.info("spacy-wordrep-ner: compiling kernels, once for this install...")
    # In a frozen or embedding program, `sys.executable` is that program.
    if not Path(sys.executable or "").name.lower().startswith("python"):
        return {}
    command = [sys.executable, "-m", f"{_PACKAGE}.model.compile_ahead"]
    options: dict[str, Any] = dict.fromkeys(["stdin", "stdout", "stderr"], subprocess.DEVNULL)
    own_settings = {_IN_HELPER: "1"}
    if folder := os.environ.get("NUMBA_CACHE_DIR"):
        own_settings["NUMBA_CACHE_DIR"] = str(Path(folder).absolute())
    options |= {"cwd": Path(__file__).parents[2], "env": os.environ | own_settings}
    helpers: dict[str, subprocess.Popen[bytes]] = {}
    jobs = list(AHEAD)
    n_helpers = min(_n_cores() - 1, len(jobs))
    with suppress(OSError):
        for own in (jobs[first::n_helpers] for first in range(n_helpers)):
            process = subprocess.Popen([*command, *own], **options)
            atexit.register(process.wait)
            atexit.register(process.terminate)
            helpers |= {name: process for job in own for name in AHEAD[job]}
    return helpers


def _n_cores() -> int:
    return len(os.sched_getaffinity(0)) if sys.platform == "linux" else os.cpu_count() or 1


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

    def _load(self, signature: Any, context: Any) -> Any:
        try:
            return super().load_overload(signature, context)
        except Exception:  # a damaged pickle can raise anything
            with suppress(OSError):
                self.flush()
            return None

    def load_overload(self, signature: Any, context: Any) -> Any:
        compiled = self._load(signature, context)
        if compiled is None and str(self._py_func.__module__).startswith(_PACKAGE):
            helper, last = _helpers().get(self._py_func.__name__), time.monotonic() + _LONGEST_WAIT
            running = helper is not None
            while helper and running and compiled is None and time.monotonic() < last:
                time.sleep(0.02)
                running, compiled = helper.poll() is None, self._load(signature, context)
        return compiled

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
    only_for_kernels: dict[str, Any] = {
        "no_cpython_wrapper": True,
        "forceinline": True,
        "_nrt": False,
    }
    return numba.njit(**_OPTIONS, **only_for_kernels)(function)
