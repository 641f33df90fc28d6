"""`wordrep_context`: the context encoder's state as `token._.context`."""

from pathlib import Path

from spacy import load
from spacy.language import Language

from ..base.errors import UserError
from ..representations.context.encoder import Encoder
from ..tagging.bundled import BUNDLED_LANGUAGES, bundled_encoder
from .bases.component import Component, GetExamples
from .bases.representation import Representation


class ContextEncoder(Representation):
    """Sets `token._.context` to a vector that depends on the words around the token.

    >>> nlp.add_pipe("wordrep_context").initialize(source="my_distilled_pipeline")
    """

    factory = "wordrep_context"
    bundled_in = BUNDLED_LANGUAGES

    def _default_table(self) -> Encoder:
        return bundled_encoder()

    def use(self, encoder: Encoder) -> None:
        self._table = encoder

    def initialize(
        self,
        get_examples: GetExamples | None = None,
        *,
        nlp: Language | None = None,
        source: str | Path | None = None,
    ) -> None:
        """Load the encoder.

        get_examples: Unused. spaCy passes it to every component.
        nlp: The pipeline that the component is in.
        source: A pipeline that `wordrep-ner distill` made. Without it, the present encoder stays.
        """
        if source is not None:
            held = (c.tables() for _, c in load(source).components if isinstance(c, Component))
            encoders = [table for tables in held for table in tables if isinstance(table, Encoder)]
            if not encoders:
                raise UserError(f"The pipeline {source} has no context encoder.")
            self.use(encoders[-1])
        self._record_terms(nlp)
