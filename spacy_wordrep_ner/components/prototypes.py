"""`wordrep_prototypes`: each word's likeness to the typical words of each tag."""

from collections.abc import Iterator, Sequence

from spacy.language import Language
from spacy.training import Example

from ..base.errors import UserError
from ..representations.bits import PrototypeTable, top_by_npmi
from ..representations.embeddings import Embeddings
from ..text.words import plain
from ..training.tables import common_words
from .bases.from_vectors import FromVectors


def _tagged_words(examples: Sequence[Example]) -> Iterator[tuple[str, str]]:
    for example in examples:
        for token in example.reference:
            if token.ent_iob and not token.is_space:
                yield token.text, f"{token.ent_iob_}-{token.ent_type_}" if token.ent_type else "O"


class Prototypes(FromVectors):
    """Sets `token._.prototypes` to the prototype words that the word is similar to.

    A tag's prototypes are its `per_tag` words of highest NPMI in the training examples.
    """

    factory = "wordrep_prototypes"
    needs_labels = True

    def __init__(
        self,
        nlp: Language,
        name: str,
        attribute: str,
        per_tag: int,
        threshold: float,
        min_docs: int,
    ) -> None:
        if per_tag < 1 or not -1 <= threshold < 1:
            raise UserError(
                "`per_tag` must be 1 or more and `threshold` a cosine below 1, "
                f"not {per_tag} and {threshold}."
            )
        super().__init__(nlp, name, attribute)
        self._per_tag = per_tag
        self._threshold = threshold
        self._min_docs = min_docs

    def _prototypes(self, examples: Sequence[Example]) -> dict[str, list[str]]:
        docs = (example.reference for example in examples)
        allowed = set(map(plain, common_words(docs, self._min_docs)))
        return top_by_npmi(_tagged_words(examples), self._per_tag, allowed)

    def _suits(self, examples: Sequence[Example]) -> bool:
        by_tag = self._prototypes(examples)
        return isinstance(self._table, PrototypeTable) and self._table.by_tag == by_tag

    def _build(self, embeddings: Embeddings, examples: Sequence[Example]) -> PrototypeTable:
        by_tag = self._prototypes(examples)
        if not any(words for tag, words in by_tag.items() if tag != "O"):
            raise UserError(
                f"{self.name!r} needs examples with entities, whose words are in at least "
                f"`min_docs` ({self._min_docs}) docs: "
                f'nlp.get_pipe("{self.name}").initialize(lambda: examples, source=...).'
            )
        return PrototypeTable.build(embeddings, by_tag, self._threshold)
