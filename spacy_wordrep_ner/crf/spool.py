"""Blocks of a training set that wait on disk, so that memory does not grow with their number."""

import copy
import pickle
import tempfile
import weakref
from collections.abc import Iterable, Sequence
from typing import Any

from .objective import Block


class SpooledBlocks(Sequence[Block]):
    """The file has no name, so only this object reads what it wrote."""

    def __init__(self, blocks: Iterable[Block]) -> None:
        self._file = tempfile.TemporaryFile()  # noqa: SIM115
        self._places = []
        self._whole: SpooledBlocks | None = None
        for block in blocks:
            self._places.append(self._file.tell())
            pickle.dump(block, self._file, pickle.HIGHEST_PROTOCOL)
        weakref.finalize(self, self._file.close)

    def __len__(self) -> int:
        return len(self._places)

    def __getitem__(self, number: Any) -> Any:
        if isinstance(number, slice):
            part = copy.copy(self)
            # It keeps the whole alive, and so the file open.
            part._places, part._whole = self._places[number], self
            return part
        self._file.seek(self._places[number])
        return pickle.load(self._file)
