"""Tables that give each word a row of yes-or-no values: binarised vectors and prototypes."""

from collections import Counter
from collections.abc import Container, Iterable
from math import log

import numpy as np

from ..base.errors import UserError
from ..text.words import Words, plain
from .embeddings import Embeddings, unit_length
from .table import WordTable


class BitTable(WordTable):
    @property
    def names(self) -> list[str]:
        """What each bit stands for."""
        return self.content["names"]

    def _bits(self, entries: np.ndarray) -> np.ndarray:
        packed = self.content["bits"].take(entries, axis=0)
        packed[entries < 0] = 0
        return np.unpackbits(packed, axis=1, count=len(self.names))

    def indicators(self, words: Words) -> np.ndarray:
        return self._bits(self.look_up(words))


class BinarizedTable(BitTable):
    kind = "binarized"

    @classmethod
    def build(cls, embeddings: Embeddings) -> "BinarizedTable":
        """Give +1 from the mean of a dimension's positives up, and -1 likewise for negatives."""
        words_in_row = np.bincount(embeddings.entries, minlength=embeddings.n_rows).astype(float)
        totals, counts = np.zeros((2, 2 * embeddings.dimensions))
        for place, block in embeddings.blocks("Finding thresholds"):
            both_signs = np.hstack([block, -block])
            totals += words_in_row[place] @ np.maximum(both_signs, 0)
            counts += words_in_row[place] @ (both_signs > 0)
        means = np.where(counts > 0, totals / np.maximum(counts, 1), np.inf).astype(np.float32)
        bits = [
            np.packbits(np.hstack([block, -block]) >= means, axis=1)
            for _, block in embeddings.blocks("Binarising")
        ]
        names = [f"dimension {i} {side}" for side in "+-" for i in range(embeddings.dimensions)]
        content = cls.word_content(embeddings.words, entries=embeddings.entries)
        return cls.from_content(content | {"names": names, "bits": np.concatenate(bits)})

    def _entry_value(self, entry: int) -> tuple[int, ...] | None:
        if entry < 0:
            return None
        high, low = self._bits(np.array([entry])).astype(int).reshape(2, -1)
        return tuple((high - low).tolist())


def top_by_npmi(
    labelled_words: Iterable[tuple[str, str]], size: int, allowed: Container[str]
) -> dict[str, list[str]]:
    """Return the allowed words of highest normalised PMI with each tag in (word, tag) pairs."""
    pairs = Counter((plain(word), tag) for word, tag in labelled_words)
    word_counts: Counter[str] = Counter()
    tag_counts: Counter[str] = Counter()
    for (word, tag), count in pairs.items():
        word_counts[word] += count
        tag_counts[tag] += count
    total = pairs.total()

    def npmi(pair: tuple[str, str]) -> float:
        count = pairs[pair]
        pmi = log(count * total / (word_counts[pair[0]] * tag_counts[pair[1]]))
        return pmi / log(total / count) if count < total else 1.0

    best: dict[str, list[str]] = {tag: [] for tag in sorted(tag_counts)}
    for word, tag in sorted(pairs, key=lambda pair: (-npmi(pair), pair)):
        if len(best[tag]) < size and word in allowed:
            best[tag].append(word)
    return best


class PrototypeTable(BitTable):
    kind = "prototypes"

    @classmethod
    def build(
        cls, embeddings: Embeddings, by_tag: dict[str, list[str]], threshold: float
    ) -> "PrototypeTable":
        """Give each word the prototypes that have a cosine above `threshold` with it."""
        wanted = dict.fromkeys(word for words in by_tag.values() for word in words)
        pairs = zip(map(plain, embeddings.words), embeddings.entries, strict=True)
        row_of = dict(reversed([pair for pair in pairs if pair[0] in wanted]))
        names = [word for word in wanted if word in row_of]
        if not names:
            raise UserError("No prototype word has a vector. Are they for the same language?")
        prototypes = unit_length(embeddings.take(np.array([row_of[word] for word in names])))
        bits = [
            np.packbits(unit_length(block) @ prototypes.T > threshold, axis=1)
            for _, block in embeddings.blocks("Matching prototypes")
        ]
        content = cls.word_content(embeddings.words, entries=embeddings.entries)
        own = {"names": names, "by_tag": by_tag, "bits": np.concatenate(bits)}
        return cls.from_content(content | own)

    @property
    def by_tag(self) -> dict[str, list[str]]:
        return {tag: list(words) for tag, words in self.content["by_tag"].items()}

    def _entry_value(self, entry: int) -> tuple[str, ...]:
        return tuple(self.names[bit] for bit in np.flatnonzero(self._bits(np.array([entry]))))
