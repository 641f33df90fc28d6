"""Word vectors at full precision, read a block at a time so that memory stays bounded."""

from collections.abc import Iterator, Sequence

import numpy as np
from tqdm import tqdm

from ..base.spool import Spool

BLOCK_ROWS = 5000


class Embeddings:
    """Word vectors. Word i has the row `entries[i]`, and in a pruned table words share rows."""

    def __init__(
        self,
        words: Sequence[str],
        rows: np.ndarray | Spool[np.ndarray],
        entries: np.ndarray | None = None,
    ) -> None:
        """Hold the rows, which are one array or blocks of `BLOCK_ROWS` on disk."""
        self.words = words
        self.entries = np.asarray(range(len(words)) if entries is None else entries, np.int32)
        edges = range(BLOCK_ROWS, len(rows), BLOCK_ROWS)
        self._blocks = rows if isinstance(rows, Spool) else np.split(rows, edges)
        n_last, self.dimensions = self._blocks[-1].shape
        self.n_rows = (len(self._blocks) - 1) * BLOCK_ROWS + n_last

    def blocks(self, title: str) -> Iterator[tuple[slice, np.ndarray]]:
        """Yield each block of rows with its place, under a progress bar."""
        for number, block in enumerate(tqdm(self._blocks, title, leave=False, disable=None)):
            start = number * BLOCK_ROWS
            yield slice(start, start + len(block)), np.asarray(block, np.float32)

    def take(self, rows: np.ndarray) -> np.ndarray:
        taken = np.empty((len(rows), self.dimensions), np.float32)
        for place, block in self.blocks("Picking vectors"):
            inside = (rows >= place.start) & (rows < place.stop)
            taken[inside] = block[rows[inside] - place.start]
        return taken

    def sample(self, size: int) -> np.ndarray:
        """Return all the rows, or `size` of them at random: the same ones every time."""
        rows = np.random.default_rng(0).permutation(self.n_rows)[:size]
        return self.take(np.sort(rows))


def unit_length(vectors: np.ndarray) -> np.ndarray:
    return vectors / np.maximum(np.linalg.norm(vectors, axis=-1, keepdims=True), 1e-12)
