"""k-means clusters of word vectors, at several granularities."""

import warnings
from collections.abc import Sequence

import numpy as np
from tqdm import tqdm

from .embeddings import Embeddings
from .table import WordTable

_SAMPLE_ROWS = 100_000
# k-means++ costs more than all the rest beyond this many clusters, and gains little there.
_MOST_SEEDED = 100


class ClusterTable(WordTable):
    kind = "clusters"

    @classmethod
    def build(cls, embeddings: Embeddings, sizes: Sequence[int]) -> "ClusterTable":
        """Fit the centres on a sample, and give every word its nearest."""
        from sklearn.cluster import MiniBatchKMeans

        sample = embeddings.sample(_SAMPLE_ROWS)
        models = []
        for size in tqdm(sizes, "Fitting k-means", leave=False, disable=None):
            few = size <= _MOST_SEEDED
            model = MiniBatchKMeans(
                min(size, len(sample)),
                init="k-means++" if few else "random",
                n_init=3 if few else 1,
                max_iter=5,
                batch_size=4096,
                reassignment_ratio=0,
                compute_labels=False,
                random_state=0,
            )
            with warnings.catch_warnings():
                warnings.filterwarnings("ignore", "init_size")
                models.append(model.fit(sample))
        ids = np.empty((embeddings.n_rows, len(sizes)), np.int32)
        for place, block in embeddings.blocks("Assigning clusters"):
            ids[place] = np.transpose([model.predict(block) for model in models])
        content = cls.word_content(embeddings.words, entries=embeddings.entries)
        return cls.from_content(content | {"sizes": list(sizes), "ids": ids})

    @property
    def sizes(self) -> list[int]:
        return self.content["sizes"]

    @property
    def ids(self) -> np.ndarray:
        """(entries, granularities)"""
        return self.content["ids"]

    def _entry_value(self, entry: int) -> tuple[int, ...] | None:
        return tuple(self.ids[entry].tolist()) if entry >= 0 else None
