"""How kernels are compiled."""

import sys
from collections.abc import Callable
from typing import Any, TypeVar

import numba
from numba.core import event

Result = TypeVar("Result")

# Kernels are serial, because numba's thread pool kills forked children. Sums may be reordered
# for SIMD, but infinities keep their meaning: they mark illegal tags.
_OPTIONS: dict[str, Any] = {
    "nogil": True,
    "fastmath": {"reassoc", "contract"},
    "error_model": "numpy",
}


class _Notice(event.Listener):
    """Tells a person at a terminal why the first run is slow."""

    _told = False

    def on_start(self, started: Any) -> None:
        ours = started.data["dispatcher"].py_func.__module__.startswith("spacy_wordrep_ner")
        if ours and not self._told and sys.stderr and sys.stderr.isatty():
            self._told = True
            print("spacy-wordrep-ner: compiling kernels, once for this install...", file=sys.stderr)

    def on_end(self, ended: Any) -> None:
        pass


event.register("numba:compile", _Notice())


def kernel(function: Callable[..., Result]) -> Callable[..., Result]:
    """Compile on first use, and keep the result on disk where a folder is writable."""
    try:
        return numba.njit(cache=True, **_OPTIONS)(function)
    except RuntimeError:
        return numba.njit(**_OPTIONS)(function)


def inlined(function: Callable[..., Result]) -> Callable[..., Result]:
    """A step that is compiled into the kernels that call it."""
    return numba.njit(inline="always", **_OPTIONS)(function)
