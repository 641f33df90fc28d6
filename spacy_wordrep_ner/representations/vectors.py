"""Dense word vectors as features: centred, on their principal axes, one byte a dimension."""

import numpy as np

from ..base.jit import kernel
from ..saving import archive
from ..text.words import Words
from .embeddings import Embeddings, unit_length
from .table import WordTable

_UNIT = 128
_SAMPLE_ROWS = 50_000


@kernel
def _scaled_rows(rows: np.ndarray, entries: np.ndarray, scale: float) -> np.ndarray:
    vectors = np.zeros((len(entries), rows.shape[1]), np.float32)
    for word, entry in enumerate(entries):
        if entry >= 0:
            for dimension in range(rows.shape[1]):
                vectors[word, dimension] = rows[entry, dimension] * np.float32(scale)
    return vectors


class VectorTable(WordTable):
    kind = "vectors"

    @classmethod
    def build(cls, embeddings: Embeddings, dimensions: int, step: int = 1) -> "VectorTable":
        """Keep the strongest `dimensions`. A larger `step` rounds harder, for a smaller file.

        Uncorrelated dimensions also let the trainer converge in far fewer steps.
        """
        sample = unit_length(embeddings.sample(_SAMPLE_ROWS))
        mean = sample.mean(axis=0)
        _, axes = np.linalg.eigh((sample - mean).T @ (sample - mean))
        axes = axes[:, ::-1][:, :dimensions]
        rows = np.empty((embeddings.n_rows, axes.shape[1]), np.int8)
        for place, block in embeddings.blocks("Compacting vectors"):
            projected = unit_length((unit_length(block) - mean) @ axes)
            rows[place] = np.clip(np.round(projected * _UNIT / step) * step, -127, 127)
        content = cls.word_content(embeddings.words, entries=embeddings.entries)
        return cls.from_content(content | {"rows": rows})

    @property
    def rows(self) -> np.ndarray:
        return self.content["rows"]

    def vectors(self, words: Words, length: float) -> np.ndarray:
        """Return (words, dimensions) vectors, scaled to `length`, and zero for unknown words."""
        return _scaled_rows(self.rows, self.look_up(words), length / _UNIT)

    def embeddings(self) -> Embeddings:
        words = archive.unpack_texts(self.content["words"])
        return Embeddings(words, self.rows / np.float32(_UNIT), self.entries)
