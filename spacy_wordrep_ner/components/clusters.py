"""`wordrep_clusters`: k-means clusters of word vectors."""

from collections.abc import Sequence

from spacy.language import Language
from spacy.training import Example

from ..base.errors import UserError
from ..representations.clusters import ClusterTable
from ..representations.embeddings import Embeddings
from .bases.from_vectors import FromVectors


class Clusters(FromVectors):
    """Sets `token._.clusters` to one k-means id for each of `sizes`, or None."""

    factory = "wordrep_clusters"

    def __init__(self, nlp: Language, name: str, attribute: str, sizes: Sequence[int]) -> None:
        if not sizes or min(sizes) < 1 or len(set(sizes)) < len(sizes):
            raise UserError(f"`sizes` must be different numbers of clusters, not {sizes}.")
        super().__init__(nlp, name, attribute)
        self._sizes = sizes

    def _build(self, embeddings: Embeddings, examples: Sequence[Example]) -> ClusterTable:
        return ClusterTable.build(embeddings, self._sizes)
