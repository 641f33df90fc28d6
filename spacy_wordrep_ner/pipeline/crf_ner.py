"""`wordrep_crf_ner`: the CRF entity recogniser."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

from spacy.language import Language
from spacy.tokens import Doc, Span

from ..codeswitch.wrapped import WrappedTagger
from ..crf.training import TrainingSettings
from ..features.annotations import Extension
from ..features.feature_set import FeatureSet, Spec
from ..features.tokens import DocBatch
from ..recogniser.bundled import BUNDLED_LANGUAGE, bundled_model, bundled_tables, terms_of
from ..recogniser.explainer import strongest_features
from ..recogniser.explanation import Explanation, Reason
from ..recogniser.model import Entities, Recogniser
from ..recogniser.saved import SavedRecogniser
from ..recogniser.training import train
from .component import GetExamples
from .default_features import DEFAULT_FEATURES
from .explaining import SpanExplainer
from .recogniser import EntityRecogniser, ReadCorpus, Scorer
from .representation import table_digest
from .setters import Setters, check_setters
from .training_inputs import (
    annotated_copies,
    brown_tables,
    earlier_tables,
    gazetteer_tables,
    join_tables,
    vector_tables,
    with_parts_of_speech,
    wrap_tagger,
)


class CrfRecogniser(EntityRecogniser):
    """Sets `doc.ents`, and `ent._.confidence` to the probability of that span with that label.

    >>> ner = nlp.add_pipe("wordrep_crf_ner")
    >>> ner.initialize(lambda: examples, nlp=nlp)
    """

    factory = "wordrep_crf_ner"
    bundled_in = (BUNDLED_LANGUAGE,)

    def __init__(
        self,
        nlp: Language,
        name: str,
        *,
        features: Sequence[Spec] | None,
        overwrite: bool | None,
        threshold: float,
        line_breaks: str | None,
        scorer: Scorer | None,
        caseless: bool,
        bundled_tables: bool,
        settings: TrainingSettings,
    ) -> None:
        super().__init__(nlp, name, overwrite, threshold, line_breaks, scorer)
        self._features = DEFAULT_FEATURES if features is None else features
        self._caseless = caseless
        self._bundled_tables = bundled_tables
        self.settings = settings
        self._saved: SavedRecogniser | None = None
        self._opened: Recogniser | None = None
        self._explainer: SpanExplainer | None = None
        self._setters: Setters = {}

    def _model(self) -> SavedRecogniser | None:
        """Until it is trained or loaded, a Spanish component is the bundled model."""
        if self._saved is None and self._language == BUNDLED_LANGUAGE:
            return bundled_model()
        return self._saved

    @property
    def labels(self) -> tuple[str, ...]:
        model = self._model()
        return model.labels if model else ()

    def _recogniser(self, docs: Sequence[Doc]) -> Recogniser:
        model = self._model()
        if model is None:
            raise ValueError(
                f"{self.name!r} is not trained, and there is no bundled model for the language "
                f'{self._language!r}. Train it with nlp.get_pipe("{self.name}").initialize('
                "lambda: examples, nlp=nlp), or load a trained pipeline."
            )
        for attribute, digest in model.borrowed.items():
            if any(table_digest(doc, attribute) != digest for doc in docs):
                raise ValueError(
                    f"{self.name!r} was trained with the {model.tables[attribute]['kind']} table "
                    f"behind token._.{attribute}, and this doc has another or none. Put the "
                    "component that it was trained with before it, enabled, or train it again."
                )
        check_setters(self._setters, docs, self._nlp())
        if self._opened is None:
            self._opened = model.open()
        return self._opened

    def _predict(self, batch: DocBatch) -> Entities:
        return self._recogniser(batch.docs).predict(batch)

    def explain(self, span: Span, label: str | None = None) -> Explanation:
        """Why a span of a tagged doc is, or is not, an entity.

        The label is `label`, or the span's own, or else the one that comes closest.
        """
        recogniser = self._recogniser([span.doc])
        if self._explainer is None or self._explainer.recogniser is not recogniser:
            self._explainer = SpanExplainer(recogniser, self.layout)
        return self._explainer.explain(span, label, keep_entities=not self.overwrite)

    def strongest_features(self, label: str, most: int = 20) -> list[Reason]:
        return strongest_features(self._recogniser([]), label, most)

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
        borrowed = earlier_tables(examples, nlp, self)
        bundled = bundled_tables() if self._bundled_tables else {}
        tables = join_tables(
            bundled,
            borrowed,
            brown_tables(brown),
            vector_tables(vectors, vector_dimensions, nlp, examples),
            gazetteer_tables(gazetteers, corpus_gazetteers, nlp),
        )
        features = FeatureSet(self._features, tables)
        if tagger:
            tables = join_tables(tables, {"tagger": wrap_tagger(tagger, features.tables.values())})
            features = FeatureSet(self._features, tables)
        docs, setters = [example.predicted for example in examples], Setters()
        if any(template.reads_annotations for template in features.token):
            read = [found.name for found in features.token if isinstance(found, Extension)]
            docs, setters = annotated_copies(examples, nlp, self, read)
            features = FeatureSet(with_parts_of_speech(features.specs, docs, examples), tables)

        if not (features.word_columns or features.dense or features.token_columns):
            raise ValueError(
                f"{self.name!r} has no features: `features` is empty, or names only templates "
                "whose tables or annotations are missing."
            )
        self._announce(gold, len(docs), self.labels, trained=self._saved is not None)
        if len(features.specs) < len(self._features):
            self._say(
                "no tagger or corpus gives parts of speech, so the `pos` template is left out"
            )
        self._say(f"tables: {', '.join(features.tables) or 'none'}")
        if unread := [name for name in tables if name not in {*features.tables, *bundled}]:
            self._say(f"no feature template reads these tables: {', '.join(unread)}")
        tokens = self._lay_out(docs, gold, self.settings.min_docs)
        recogniser = train(tokens, gold, features, self.settings, self._caseless)
        self._saved = SavedRecogniser.of(recogniser, borrowed)
        self._opened, self._setters = recogniser, setters
        self._finish_training(tokens.batch.layout, examples, nlp)

    def sources(self) -> list[dict[str, str]]:
        model = self._model()
        tables = model.tables.values() if model else ()
        taggers = [table["data"] for table in tables if table["kind"] == WrappedTagger.kind]
        wrapped = [WrappedTagger.from_bytes(data).source for data in taggers]
        return terms_of(table["digest"] for table in tables) + wrapped

    def _content(self) -> dict[str, Any]:
        model = self._model()
        own = {"recogniser": model and model.to_dict(), "setters": self._setters}
        return super()._content() | own

    def _restore(self, content: dict[str, Any]) -> None:
        super()._restore(content)
        self._saved = content["recogniser"] and SavedRecogniser.from_dict(content["recogniser"])
        self._opened, self._setters = None, content["setters"]

    def __getstate__(self) -> dict[str, Any]:
        return super().__getstate__() | {"_opened": None, "_explainer": None}
