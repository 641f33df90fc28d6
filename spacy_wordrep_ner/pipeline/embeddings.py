"""`wordrep_clusters`, `wordrep_binarized` and `wordrep_prototypes`: tables made from vectors."""

from collections.abc import Iterator, Sequence
from pathlib import Path

from spacy.language import Language
from spacy.training import Example
from spacy.vocab import Vocab

from ..recogniser.bundled import bundled_table
from ..representations.bits import BinarizedTable, PrototypeTable, top_by_npmi
from ..representations.clusters import ClusterTable
from ..representations.embeddings import Embeddings
from ..representations.table import WordTable
from ..representations.vector_sources import read_vectors
from ..representations.vectors import VectorTable
from .component import GetExamples, is_placeholder
from .representation import Representation


def find_embeddings(
    source: str | Path | Vocab | None, nlp: Language | None, examples: Sequence[Example]
) -> Embeddings:
    """With no source: the pipeline's own vectors, or else the bundled Spanish ones."""
    words = (token.text for example in examples for token in example.predicted)
    if source is not None:
        return read_vectors(source, words)
    if nlp is not None and nlp.vocab.vectors.size:
        return read_vectors(nlp.vocab, words)
    return bundled_table("es_vectors", VectorTable).embeddings()


class _FromVectors(Representation):
    needs_labels = False
    # The source of the table, if it was built in this process.
    _sources: tuple[str | Path | None, ...] = ()

    def _suits(self, examples: Sequence[Example]) -> bool:
        return True

    def _build(self, embeddings: Embeddings, examples: Sequence[Example]) -> WordTable:
        raise NotImplementedError

    def initialize(
        self,
        get_examples: GetExamples | None = None,
        *,
        nlp: Language | None = None,
        source: str | Path | None = None,
    ) -> None:
        """`source` is a vectors file or a spaCy pipeline. Without one, a present table stays."""
        if source is None and self._table is not None and not self.needs_labels:
            return
        examples = list(get_examples()) if get_examples else []
        if self.needs_labels and is_placeholder(examples):
            return
        if source is None and self._table is not None:
            if not examples or self._suits(examples):
                return
            if not self._sources:
                raise ValueError(
                    f"{self.name!r} was built from other labels. Give its vectors again: "
                    f'nlp.get_pipe("{self.name}").initialize(lambda: examples, source=...).'
                )
            (source,) = self._sources
        self._table = self._build(find_embeddings(source, nlp or self._nlp(), examples), examples)
        self._sources = (source,)


class Clusters(_FromVectors):
    """Sets `token._.clusters` to one k-means id for each of `sizes`, or None."""

    factory = "wordrep_clusters"
    table_type = ClusterTable

    def __init__(self, nlp: Language, name: str, attribute: str, sizes: Sequence[int]) -> None:
        if not sizes or min(sizes) < 1 or len(set(sizes)) < len(sizes):
            raise ValueError(f"`sizes` must be different numbers of clusters, not {sizes}.")
        super().__init__(nlp, name, attribute)
        self._sizes = sizes

    def _build(self, embeddings: Embeddings, examples: Sequence[Example]) -> ClusterTable:
        return ClusterTable.build(embeddings, self._sizes)


class Binarized(_FromVectors):
    """Sets `token._.binarized` to +1, -1 or 0 for each dimension, or None."""

    factory = "wordrep_binarized"
    table_type = BinarizedTable

    def _build(self, embeddings: Embeddings, examples: Sequence[Example]) -> BinarizedTable:
        return BinarizedTable.build(embeddings)


def _tagged_words(examples: Sequence[Example]) -> Iterator[tuple[str, str]]:
    for example in examples:
        for token in example.reference:
            if token.ent_iob and not token.is_space:
                yield token.text, f"{token.ent_iob_}-{token.ent_type_}" if token.ent_type else "O"


class Prototypes(_FromVectors):
    """Sets `token._.prototypes` to the prototype words that the word is similar to.

    A tag's prototypes are its `per_tag` words of highest NPMI in the training examples.
    """

    factory = "wordrep_prototypes"
    table_type = PrototypeTable
    needs_labels = True

    def __init__(
        self, nlp: Language, name: str, attribute: str, per_tag: int, threshold: float
    ) -> None:
        if per_tag < 1 or not -1 <= threshold < 1:
            raise ValueError(
                "`per_tag` must be 1 or more and `threshold` a cosine below 1, "
                f"not {per_tag} and {threshold}."
            )
        super().__init__(nlp, name, attribute)
        self._per_tag = per_tag
        self._threshold = threshold

    def _suits(self, examples: Sequence[Example]) -> bool:
        by_tag = top_by_npmi(_tagged_words(examples), self._per_tag)
        return isinstance(self._table, PrototypeTable) and self._table.by_tag == by_tag

    def _build(self, embeddings: Embeddings, examples: Sequence[Example]) -> PrototypeTable:
        by_tag = top_by_npmi(_tagged_words(examples), self._per_tag)
        if not set(by_tag) - {"O"}:
            raise ValueError(
                f"{self.name!r} needs examples with entities: "
                f'nlp.get_pipe("{self.name}").initialize(lambda: examples, source=...).'
            )
        return PrototypeTable.build(embeddings, by_tag, self._threshold)
