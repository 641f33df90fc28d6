"""The base of the components whose tables are made from word vectors."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

from spacy.language import Language
from spacy.strings import StringStore
from spacy.tokens import Doc
from spacy.training import Example
from spacy.vocab import Vocab

from ...base.errors import UserError
from ...model.bundled import BUNDLED_TERMS, bundled_table
from ...representations.embeddings import Embeddings
from ...representations.table import WordTable
from ...representations.vector_sources import read_vectors
from ...representations.vectors import VectorTable
from ...text.words import may_be_private
from .component import GetExamples, is_placeholder
from .representation import Representation
from .saving import save_without_text

_MIN_DOCS = 3


def common_words(docs: Iterable[Doc], min_docs: int = _MIN_DOCS) -> list[str]:
    """The words that enough docs have for a model to hold them."""
    counts = Counter(word for doc in docs for word in {token.text for token in doc})
    return sorted(
        word
        for word, count in counts.items()
        if count >= min_docs and not (min_docs > 1 and may_be_private(word))
    )


def find_embeddings(
    source: str | Path | Vocab | None, nlp: Language | None, examples: Sequence[Example]
) -> Embeddings:
    """With no source: the pipeline's own vectors, or else the bundled ones."""

    def floret_words() -> Iterator[str]:
        yield from common_words(example.predicted for example in examples)
        # Once a vocab has met the training text, only its saved form is safe to take words from.
        if nlp and source in (None, nlp.vocab):
            if nlp.path:
                yield from StringStore().from_disk(nlp.path / "vocab" / "strings.json")
            elif not examples:
                yield from nlp.vocab.strings

    words = floret_words()
    if source is not None:
        return read_vectors(source, words)
    if nlp is not None and nlp.vocab.vectors.size:
        return read_vectors(nlp.vocab, words)
    return bundled_table("es_vectors", VectorTable).embeddings()


class FromVectors(Representation):
    needs_labels = False
    # The source of the table, if it was built in this process.
    _sources: tuple[str | Path | None, ...] = ()

    _from_bundled = False

    def sources(self) -> list[dict[str, str]]:
        return [BUNDLED_TERMS] if self._from_bundled else []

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
                raise UserError(
                    f"{self.name!r} was built from other labels. Give its vectors again: "
                    f'nlp.get_pipe("{self.name}").initialize(lambda: examples, source=...).'
                )
            (source,) = self._sources
        nlp = nlp or self._nlp()
        self._table = self._build(find_embeddings(source, nlp, examples), examples)
        self._sources = (source,)
        self._from_bundled = source is None and not (nlp and nlp.vocab.vectors.size)
        self._record_terms(nlp)
        save_without_text(self)
