"""Training word2vec on raw text, with gensim."""

import os
from collections.abc import Iterator
from itertools import pairwise
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np
from tqdm import tqdm

from ..base.files import replacing
from ..base.text_files import format_suffix
from .raw_text import LINE_END, NumberedText

if TYPE_CHECKING:
    from gensim.models import KeyedVectors

# gensim silently drops the rest of a longer sentence.
_LONGEST_SENTENCE = 10_000


class _Sentences:
    def __init__(self, text: NumberedText, progress: tqdm) -> None:
        self._text = text
        self._words = np.array(text.words, object)
        self._progress = progress

    def __iter__(self) -> Iterator[list[str]]:
        for numbers in self._text.blocks:
            words = self._words[numbers].tolist()
            ends = np.flatnonzero(numbers == LINE_END).tolist()
            for before, end in pairwise([-1, *ends, len(words)]):
                for start in range(before + 1, end, _LONGEST_SENTENCE):
                    yield words[start : min(start + _LONGEST_SENTENCE, end)]
                self._progress.update(end - before - 1)


def induce_vectors(
    text: NumberedText,
    dimensions: int = 100,
    window: int = 2,
    min_count: int = 3,
    epochs: int = 5,
    workers: int | None = None,
) -> "KeyedVectors":
    """Train skip-gram vectors. A narrow window groups words by their role, which suits tagging.

    Only `workers=1` gives the same vectors on every run.
    """
    from gensim.models import Word2Vec

    model = Word2Vec(
        vector_size=dimensions, window=window, min_count=1, sg=1, workers=workers or os.cpu_count()
    )
    model.build_vocab_from_freq(
        {text.words[n]: int(text.counts[n]) for n in text.frequent(min_count)}
    )
    n_words = int(text.counts.sum())
    with tqdm(
        desc="word2vec", total=epochs * n_words, unit_scale=True, leave=False, disable=None
    ) as bar:
        model.train(_Sentences(text, bar), total_words=n_words, epochs=epochs)
    return model.wv


def write_vectors(vectors: "KeyedVectors", path: Path) -> None:
    """Write in word2vec's format: binary for a `.bin` path, and text for any other."""
    with replacing(path) as scratch:
        vectors.save_word2vec_format(str(scratch), binary=format_suffix(path) == ".bin")
