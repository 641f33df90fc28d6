"""Spreading batches over processes, in order and with few in flight."""

import multiprocessing
import os
import signal
import threading
import traceback
from collections import deque
from collections.abc import Callable, Generator, Iterable
from contextlib import closing
from multiprocessing.connection import Connection, wait
from typing import Any, TypeVar

Item = TypeVar("Item")
Result = TypeVar("Result")

_WAITING_PER_WORKER = 3
_DIED = "A worker process died, perhaps for lack of memory. The run is stopped."


def _exit_with_parent() -> None:
    if parent := multiprocessing.parent_process():
        parent.join()
        os._exit(1)


def _serve(job: Callable[[Any], Any], parent: Connection) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # the parent answers Ctrl-C
    signal.signal(signal.SIGTERM, signal.SIG_DFL)
    threading.Thread(target=_exit_with_parent, daemon=True).start()
    while True:
        item = parent.recv()
        try:
            parent.send((job(item), None))
        except Exception as error:
            parent.send((traceback.format_exc(), error))


class _Pool:
    """Worker processes, each with a pipe of its own, which closes when it dies.

    The standard pools share one pipe and its lock, so they wait for ever on a worker that died in
    the middle of writing.
    """

    def __init__(self, job: Callable[[Any], Any], size: int) -> None:
        self._job, self._size = job, size
        self._processes: list[multiprocessing.Process] = []
        self._idle: list[Any] = []
        self._busy: dict[Any, int] = {}  # each pipe, with the number of its item
        self._results: dict[int, Any] = {}

    def _start_worker(self) -> None:
        ours, theirs = multiprocessing.Pipe()
        with theirs:
            process = multiprocessing.Process(target=_serve, args=(self._job, theirs), daemon=True)
            process.start()
        self._processes.append(process)
        self._idle.append(ours)

    def _collect(self) -> None:
        pipe: Any
        for pipe in wait(self._busy):
            try:
                result, error = pipe.recv()
            except (EOFError, OSError):
                raise OSError(_DIED) from None
            if error is not None:
                raise error from RuntimeError(f"In a worker:\n{result}")
            self._results[self._busy.pop(pipe)] = result
            self._idle.append(pipe)

    def submit(self, number: int, item: Any) -> None:
        """Send an item to an idle worker. Writing to a busy one could leave both ends waiting."""
        if not self._idle and len(self._processes) < self._size:
            self._start_worker()
        if not self._idle:
            self._collect()
        pipe = self._idle.pop()
        self._busy[pipe] = number
        try:
            pipe.send(item)
        except OSError:
            raise OSError(_DIED) from None

    def has_result(self, number: int) -> bool:
        return number in self._results

    def take_result(self, number: int) -> Any:
        while number not in self._results:
            self._collect()
        return self._results.pop(number)

    def close(self) -> None:
        for process in self._processes:
            process.kill()
        for process in self._processes:
            process.join()
        for pipe in [*self._idle, *self._busy]:
            pipe.close()


def in_order(
    job: Callable[[Item], Result], items: Iterable[Item], workers: int
) -> Generator[Result, None, None]:
    """Yield the job's result for each item, in order. Each process is sent the job only once."""
    if workers == 1:
        yield from map(job, items)
        return
    waiting: deque[int] = deque()
    most_waiting = _WAITING_PER_WORKER * workers
    with closing(_Pool(job, workers)) as pool:
        for number, item in enumerate(items):
            pool.submit(number, item)
            waiting.append(number)
            while waiting and (pool.has_result(waiting[0]) or len(waiting) >= most_waiting):
                yield pool.take_result(waiting.popleft())
        yield from map(pool.take_result, waiting)
