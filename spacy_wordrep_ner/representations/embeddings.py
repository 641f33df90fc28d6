"""Word vectors at full precision, read a block at a time so that memory stays bounded."""

import tempfile
import weakref
from collections.abc import Iterable, Iterator, Sequence

import numpy as np
from tqdm import tqdm

BLOCK_ROWS = 5000


class _Spool:
    """Rows of float32 in a temporary file."""

    def __init__(self, blocks: Iterable[np.ndarray]) -> None:
        self._file = tempfile.TemporaryFile()  # noqa: SIM115
        weakref.finalize(self, self._file.close)
        self.shape = (0, 0)
        for block in blocks:
            self._file.write(np.ascontiguousarray(block, np.float32).data)
            self.shape = (self.shape[0] + len(block), block.shape[1])

    def __getitem__(self, rows: slice) -> np.ndarray:
        row_bytes = 4 * self.shape[1]
        self._file.seek(rows.start * row_bytes)
        data = self._file.read((rows.stop - rows.start) * row_bytes)
        return np.frombuffer(data, np.float32).reshape(-1, self.shape[1])


class Embeddings:
    """Word i has the vector in row `entries[i]`. In a pruned table, words share rows."""

    def __init__(
        self, words: Sequence[str], rows: np.ndarray | _Spool, entries: np.ndarray | None = None
    ) -> None:
        self.words = words
        self.entries = np.asarray(range(len(words)) if entries is None else entries, np.int32)
        self.n_rows, self.dimensions = rows.shape
        self._rows = rows

    @classmethod
    def spooled(cls, words: Sequence[str], blocks: Iterable[np.ndarray]) -> "Embeddings":
        return cls(words, _Spool(blocks))

    def blocks(self, title: str) -> Iterator[tuple[slice, np.ndarray]]:
        """Each block of rows with its place, under a progress bar."""
        for start in tqdm(range(0, self.n_rows, BLOCK_ROWS), title, leave=False, disable=None):
            place = slice(start, min(start + BLOCK_ROWS, self.n_rows))
            yield place, np.asarray(self._rows[place], np.float32)

    def take(self, rows: np.ndarray) -> np.ndarray:
        taken = np.empty((len(rows), self.dimensions), np.float32)
        for place, block in self.blocks("Picking vectors"):
            inside = (rows >= place.start) & (rows < place.stop)
            taken[inside] = block[rows[inside] - place.start]
        return taken

    def sample(self, size: int) -> np.ndarray:
        """The same rows every time: all of them, or `size` at random."""
        rows = np.random.default_rng(0).permutation(self.n_rows)[:size]
        return self.take(np.sort(rows))


def unit_length(vectors: np.ndarray) -> np.ndarray:
    return vectors / np.maximum(np.linalg.norm(vectors, axis=-1, keepdims=True), 1e-12)
