"""Keeping items on disk until they are needed, so that memory does not grow with their number."""

import copy
import pickle
import tempfile
import weakref
from collections.abc import Iterable, Sequence
from typing import Any, TypeVar

Item = TypeVar("Item")


class Spool(Sequence[Item]):
    """A list in a temporary file. The file has no name, so only this object reads what it wrote."""

    def __init__(self, items: Iterable[Item]) -> None:
        self._file = tempfile.TemporaryFile()  # noqa: SIM115
        weakref.finalize(self, self._file.close)
        self._places = []
        self._whole: Spool[Item] | None = None
        for item in items:
            self._places.append(self._file.tell())
            pickle.dump(item, self._file, pickle.HIGHEST_PROTOCOL)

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
