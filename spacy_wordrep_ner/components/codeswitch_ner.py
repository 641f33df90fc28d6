"""`wordrep_codeswitch_ner`: a token classifier on a tagger's output and its own features."""

from pathlib import Path
from typing import Any

from spacy.language import Language
from spacy.tokens import Span

from ..base.errors import UserError
from ..codeswitch import c45_rules
from ..codeswitch.c45 import C45, Node
from ..codeswitch.stacker import Stacker, StackerSettings
from ..corpus.name_lists import read_names
from ..representations.table import Table
from ..tagging.bundled import BUNDLED
from ..tagging.entities import Entities
from ..text.batch import Batch
from ..training.tables import given, inner_model
from .bases.component import GetExamples
from .bases.recogniser import NerComponent, ReadCorpus, TaggingSettings


class CodeswitchNer(NerComponent):
    """Sets `doc.ents`, and `ent._.confidence` to the classifier's share for its least sure token.

    >>> ner = nlp.add_pipe("wordrep_codeswitch_ner")
    >>> ner.initialize(lambda: examples, nlp=nlp, tagger="es_core_news_md")
    """

    factory = "wordrep_codeswitch_ner"

    def __init__(
        self, nlp: Language, name: str, tagging: TaggingSettings, settings: StackerSettings
    ) -> None:
        super().__init__(nlp, name, tagging)
        self.settings = settings
        self._stacker: Stacker | None = None

    @property
    def labels(self) -> tuple[str, ...]:
        return self._stacker.labels if self._stacker else ()

    @property
    def stacker(self) -> Stacker:
        if self._stacker is None:
            raise UserError(
                f'{self.name!r} is not trained. Train it with nlp.get_pipe("{self.name}")'
                ".initialize(lambda: examples, nlp=nlp), or load a trained pipeline."
            )
        return self._stacker

    @property
    def needs_docs(self) -> bool:
        return bool(self._stacker and self._stacker.tagger and self._stacker.tagger.needs_docs)

    def _find(self, batch: Batch) -> Entities:
        found = self.stacker.predict(batch)
        return found.take(found.confidences >= self.threshold)

    def initialize(
        self,
        get_examples: GetExamples,
        *,
        nlp: Language | None = None,
        corpus: ReadCorpus | None = None,
        tagger: str | Path | Language = BUNDLED,
        lists: dict[str, str | Path | list[str] | None] | None = None,
    ) -> None:
        """Train from scratch.

        get_examples: Gives the examples to learn from.
        nlp: The pipeline that the component is in.
        corpus: A reader whose examples replace those that spaCy passes.
        tagger: The model to stack on: "bundled", a pipeline, or its name or folder.
        lists: Claeser's `surnames`, `first_names` and `places`, each with its commonest first.
        """
        nlp = nlp or self._nlp()
        examples = self._training_data(get_examples, nlp, corpus)
        if examples is None:
            return
        gold = examples.gold
        self._announce(
            gold, len(examples), self.labels if self.settings.types else (), trained=True
        )
        stacker = Stacker.untrained(
            self.settings,
            inner_model(tagger) if "external" in self.settings.features else None,
            {name: read_names(source).names for name, source in given("lists", lists).items()},
        )
        batch = self._lay_out(examples.batch(with_docs=True), gold, self.settings.min_docs)
        stacker.fit(batch, gold)
        self._stacker = stacker
        self._finish_training(batch.layout, examples, nlp)

    def _tree(self) -> Node:
        if not isinstance(self.stacker.classifier, C45):
            raise UserError(
                f"Only the c45 classifier has rules, not {self.stacker.settings.classifier}."
            )
        return self.stacker.classifier.root

    def rules(self) -> list[str]:
        """Return the C4.5 tree, as one rule a leaf."""
        stacker = self.stacker
        return list(c45_rules.rules(self._tree(), stacker.schema.attributes, stacker.class_names))

    def rules_for(self, span: Span) -> list[tuple[str, str]]:
        """Return each word of a span, with the rule that gave it its tag."""
        tree, stacker = self._tree(), self.stacker
        tokens, instances = stacker.instances(Batch.of_docs([span.doc], self.layout))
        names = stacker.schema.attributes, stacker.class_names
        return [
            (tokens.text(row), c45_rules.rule_for(tree, instances[row], *names))
            for row in range(*tokens.positions.searchsorted([span.start, span.end]))
        ]

    def tables(self) -> list[Table]:
        stacker = self._stacker
        return [*stacker.tables, *filter(None, [stacker.tagger])] if stacker else []

    def _content(self) -> dict[str, Any]:
        return super()._content() | {"stacker": self._stacker and self._stacker.to_dict()}

    def _restore(self, content: dict[str, Any]) -> None:
        super()._restore(content)
        self._stacker = content["stacker"] and Stacker.from_dict(content["stacker"])
