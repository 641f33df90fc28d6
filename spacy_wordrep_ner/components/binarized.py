"""`wordrep_binarized`: the extreme dimensions of word vectors."""

from collections.abc import Sequence

from spacy.training import Example

from ..representations.bits import BinarizedTable
from ..representations.embeddings import Embeddings
from .bases.from_vectors import FromVectors


class Binarized(FromVectors):
    """Sets `token._.binarized` to +1, -1 or 0 for each dimension, or None."""

    factory = "wordrep_binarized"

    def _build(self, embeddings: Embeddings, examples: Sequence[Example]) -> BinarizedTable:
        return BinarizedTable.build(embeddings)
