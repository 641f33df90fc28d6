"""The base of the components whose tables are made from word vectors."""

from collections.abc import Sequence
from pathlib import Path

from spacy.language import Language
from spacy.training import Example

from ...base.errors import UserError
from ...representations.embeddings import Embeddings
from ...representations.table import WordTable
from ...saving.vocab import save_without_text
from ...tagging.bundled import BUNDLED_TERMS
from ...training.tables import find_embeddings
from .component import GetExamples, is_placeholder
from .representation import Representation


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
        """Build the table from word vectors.

        get_examples: Gives the examples, from which prototypes are chosen.
        nlp: The pipeline that the component is in.
        source: A vectors file or a spaCy pipeline. Without it, a present table stays.
        """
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
