"""Making a fork wait until no other thread is tagging.

A child has only the thread that forked. A lock that another thread held, whether ours, numba's or
Python's, would never be released there, and a cache could be half filled.
"""

import os
import threading
import weakref
from contextlib import AbstractContextManager, ExitStack

_registry = threading.RLock()
_locks: "weakref.WeakKeyDictionary[threading.Thread, threading.RLock]" = weakref.WeakKeyDictionary()
_held: list[ExitStack] = []


def delaying_forks() -> AbstractContextManager[bool]:
    """Return this thread's own lock, which a fork waits for. Threads do not wait for each other."""
    thread = threading.current_thread()
    if (lock := _locks.get(thread)) is None:
        with _registry:
            lock = _locks[thread] = threading.RLock()
    return lock


def _wait_for_threads() -> None:
    stack = ExitStack()
    stack.enter_context(_registry)
    for lock in list(_locks.values()):
        stack.enter_context(lock)
    _held.append(stack)


def _let_threads_go_on() -> None:
    _held.pop().close()


if hasattr(os, "register_at_fork"):  # Windows cannot fork
    os.register_at_fork(
        before=_wait_for_threads,
        after_in_parent=_let_threads_go_on,
        after_in_child=_let_threads_go_on,
    )
