"""`wordrep_crf_ner`: the CRF entity recogniser."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

from spacy.language import Language
from spacy.tokens import Doc, Span

from ..base.errors import UserError
from ..crf.training import TrainingSettings
from ..features.annotations import Extension
from ..features.defaults import DEFAULT_FEATURES
from ..features.feature_set import FeatureSet, Spec
from ..model.bundled import BUNDLED_LANGUAGES, bundled_model, bundled_tables
from ..model.crf_model import CrfModel, Entities
from ..model.explainer import strongest_features
from ..model.explanation import Explanation, Reason
from ..model.span_explainer import SpanExplainer
from ..model.training import train
from ..representations.table import Table
from ..text.batch import DocBatch
from .shared import resources
from .shared.component import GetExamples
from .shared.recogniser import NerComponent, ReadCorpus, TaggingSettings
from .shared.representation import table_digest
from .shared.setters import Setters, check_setters


class CrfNer(NerComponent):
    """Sets `doc.ents`, and `ent._.confidence` to the probability of that span with that label.

    >>> ner = nlp.add_pipe("wordrep_crf_ner")
    >>> ner.initialize(lambda: examples, nlp=nlp)
    """

    factory = "wordrep_crf_ner"
    bundled_in = BUNDLED_LANGUAGES

    def __init__(
        self,
        nlp: Language,
        name: str,
        tagging: TaggingSettings,
        settings: TrainingSettings,
        features: Sequence[Spec] | None,
        bundled_tables: bool,
    ) -> None:
        super().__init__(nlp, name, tagging)
        self._features = DEFAULT_FEATURES if features is None else features
        self._bundled_tables = bundled_tables
        self.settings = settings
        self._model: CrfModel | None = None
        self._is_bundled = nlp.lang in BUNDLED_LANGUAGES
        self._explainer: SpanExplainer | None = None
        self._setters: Setters = {}

    @property
    def model(self) -> CrfModel | None:
        """Until it is trained or loaded, it is the bundled model, in that model's languages."""
        if self._model is None and self._is_bundled:
            self._model = bundled_model()
        return self._model

    @property
    def labels(self) -> tuple[str, ...]:
        return self.model.labels if self.model else ()

    def _model_for(self, docs: Sequence[Doc]) -> CrfModel:
        if (model := self.model) is None:
            raise UserError(
                f"{self.name!r} is not trained, and there is no bundled model for the language "
                f'{self._language!r}. Train it with nlp.get_pipe("{self.name}").initialize('
                "lambda: examples, nlp=nlp), or load a trained pipeline."
            )
        for attribute, digest in model.borrowed.items():
            if any(table_digest(doc, attribute) != digest for doc in docs):
                raise UserError(
                    f"{self.name!r} was trained with the {model.tables[attribute].kind} table "
                    f"behind token._.{attribute}, and this doc has another or none. Put the "
                    "component that it was trained with before it, enabled, or train it again."
                )
        check_setters(self._setters, docs, self._nlp())
        return model

    def _predict(self, batch: DocBatch) -> Entities:
        return self._model_for(batch.docs).predict(batch)

    def explain(self, span: Span, label: str | None = None) -> Explanation:
        """Why a span of a tagged doc is, or is not, an entity.

        The label is `label`, or the span's own, or else the one that comes closest.
        """
        model = self._model_for([span.doc])
        if self._explainer is None or self._explainer.model is not model:
            self._explainer = SpanExplainer(model, self.layout)
        return self._explainer.explain(span, label, keep_entities=not self.overwrite)

    def strongest_features(self, label: str, most: int = 20) -> list[Reason]:
        return strongest_features(self._model_for([]), label, most)

    def initialize(
        self,
        get_examples: GetExamples,
        *,
        nlp: Language | None = None,
        corpus: ReadCorpus | None = None,
        brown: dict[str, str | Path | None] | None = None,
        vectors: dict[str, str | Path | None] | None = None,
        vector_dimensions: int = 128,
        gazetteers: dict[str, str | Path | list[str] | None] | None = None,
        corpus_gazetteers: dict[str, str | Path | None] | None = None,
        tagger: Any = None,
    ) -> None:
        """Train from scratch. A `corpus` reader replaces the examples that spaCy passes.

        `brown` names paths files, `vectors` sources of dense vectors,
        `gazetteers` files or lists of names, and
        `corpus_gazetteers` other labelled corpora whose entities serve as lists. `tagger` is
        "bundled" or a pipeline to stack on. The component keeps its own copy of each.
        """
        nlp = nlp or self._nlp()
        data = self._training_data(get_examples, nlp, corpus)
        if data is None:
            return
        examples, gold = data
        borrowed = resources.earlier_tables(examples, nlp, self)
        bundled = bundled_tables() if self._bundled_tables else {}
        tables = resources.join_tables(
            bundled,
            borrowed,
            resources.brown_tables(brown),
            resources.vector_tables(vectors, vector_dimensions, nlp, examples),
            resources.gazetteer_tables(gazetteers, corpus_gazetteers, nlp),
            {"tagger": resources.inner_model(tagger)} if tagger else {},
        )
        features = FeatureSet(self._features, tables)
        docs, setters = [example.predicted for example in examples], Setters()
        if any(template.reads_annotations for template in features.token):
            read = [found.name for found in features.token if isinstance(found, Extension)]
            docs, setters = resources.annotated_copies(examples, nlp, self, read)
            features = FeatureSet(
                resources.with_parts_of_speech(features.specs, docs, examples), tables, features
            )

        if not (features.has_sparse or features.encoder):
            raise UserError(
                f"{self.name!r} has no features: `features` is empty, or names only templates "
                "whose tables or annotations are missing."
            )
        self._announce(gold, len(docs), self.labels, trained=not self._is_bundled)
        if len(features.specs) < len(self._features):
            self._say(
                "no tagger or corpus gives parts of speech, so the `pos` template is left out"
            )
        self._say(f"tables: {', '.join(features.tables) or 'none'}")
        if unread := [name for name in tables if name not in {*features.tables, *bundled}]:
            self._say(f"no feature template reads these tables: {', '.join(unread)}")
        tokens = self._lay_out(docs, gold, self.settings.min_docs)
        self._model = train(tokens, gold, features, self.settings, borrowed)
        self._is_bundled, self._setters = False, setters
        self._finish_training(tokens.batch.layout, examples, nlp)

    def tables(self) -> list[Table]:
        return list(self.model.tables.values()) if self.model else []

    def _content(self) -> dict[str, Any]:
        own = {"model": self.model and self.model.to_dict(), "setters": self._setters}
        return super()._content() | own

    def _restore(self, content: dict[str, Any]) -> None:
        super()._restore(content)
        self._model = content["model"] and CrfModel.from_dict(content["model"])
        self._is_bundled, self._setters = False, content["setters"]

    def __getstate__(self) -> dict[str, Any]:
        return super().__getstate__() | {"_explainer": None}
