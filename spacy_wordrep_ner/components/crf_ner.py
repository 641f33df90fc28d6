"""`wordrep_crf_ner`: the CRF entity recogniser."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
from spacy import load
from spacy.language import Language
from spacy.tokens import Doc, Span

from ..base.errors import UserError
from ..crf.training import TrainingSettings
from ..explaining.explanation import Explanation, Reason
from ..explaining.span_explainer import SpanExplainer
from ..explaining.strongest import strongest_features
from ..features.defaults import default_features
from ..features.feature_set import FeatureSet, Spec
from ..representations.table import Table
from ..saving.terms import add_terms
from ..tagging.bundled import BUNDLED, BUNDLED_LANGUAGES, bundled_model, bundled_tables
from ..tagging.crf_model import CrfModel, Reading, same_label
from ..tagging.entities import Entities
from ..tagging.name_hints import ANY_LABEL, NO_NAMES, NameHints
from ..tagging.recall import FindMore, floors_of, with_alternatives, with_more
from ..teaching.corrections import Correction
from ..teaching.everyday import everyday_texts
from ..teaching.teach import teach
from ..text.batch import Batch
from ..text.layout import Layout
from ..text.tokenizer import blank
from ..training.annotations import Setters, check_setters, training_batch
from ..training.examples import TrainingExamples
from ..training.lists import NameList, read_hints
from ..training.tables import (
    brown_tables,
    gazetteer_tables,
    given,
    inner_model,
    join_tables,
    vector_tables,
)
from ..training.train import train
from .bases.component import GetExamples
from .bases.recogniser import NerComponent, ReadCorpus, TaggingSettings
from .bases.representation import earlier_tables, table_digest

# `spans_key` gets the spans of at least this probability.
LEAST_ALTERNATIVE = 0.02
DETAILS = "wordrep_details"


class CrfNer(NerComponent):
    """Sets `doc.ents`, and `ent._.confidence` to the probability of that span with that label.

    >>> ner = nlp.add_pipe("wordrep_crf_ner")
    >>> ner.initialize(lambda: examples, nlp=nlp)
    """

    factory = "wordrep_crf_ner"
    bundled_in = BUNDLED_LANGUAGES
    _teaching = " To keep what it knows, also pass base=nlp."
    # Whether a few examples of a label that it has correct those names, and teach nothing more.
    _corrects = True

    def __init__(
        self,
        nlp: Language,
        name: str,
        tagging: TaggingSettings,
        settings: TrainingSettings,
        features: Sequence[Spec] | None,
        bundled_tables: bool,
        find_more: FindMore,
        spans_key: str | None,
    ) -> None:
        super().__init__(nlp, name, tagging)
        self._features = features
        self._bundled_tables = bundled_tables
        self.settings, self.find_more, self.spans_key = settings, find_more, spans_key
        self._model: CrfModel | None = None
        self._is_bundled = nlp.lang in BUNDLED_LANGUAGES
        self._explainer: SpanExplainer | None = None
        self._setters: Setters = {}
        # Those of the last teaching in this process. They are not saved as text.
        self.corrections: list[Correction] = []

    @property
    def model(self) -> CrfModel | None:
        """Until it is trained or loaded, it is the bundled model, in that model's languages."""
        if self._model is None and self._is_bundled:
            self._model = self._bundled()
        return self._model

    @staticmethod
    def _bundled() -> CrfModel:
        return bundled_model()

    @property
    def labels(self) -> tuple[str, ...]:
        return self.model.labels if self.model else ()

    def _model_for(self, docs: Sequence[Doc], tables: Mapping[str, str] | None = None) -> CrfModel:
        """Return the model. Refuse docs, or a batch's `tables`, that lack something it reads."""
        if (model := self.model) is None:
            raise UserError(
                f"{self.name!r} is not trained, and there is no bundled model for the language "
                f'{self._language!r}. Train it with nlp.get_pipe("{self.name}").initialize('
                "lambda: examples, nlp=nlp), or load a trained pipeline."
            )
        for attribute, digest in model.borrowed.items():
            digests = {table_digest(doc, attribute) for doc in docs}
            if (digests if tables is None else {tables.get(attribute)}) - {digest}:
                raise UserError(
                    f"{self.name!r} was trained with the {model.tables[attribute].kind} table "
                    f"behind token._.{attribute}, and this doc has another or none. Put the "
                    "component that it was trained with before it, enabled, or train it again."
                )
        check_setters(self._setters, docs, self._nlp())
        return model

    @property
    def needs_docs(self) -> bool:
        return bool(self.model and self.model.needs_docs)

    def _read(self, model: CrfModel, batch: Batch, least: float | None) -> Reading:
        return model.read(batch, least, self.threshold)

    def _find(self, batch: Batch) -> Entities:
        model = self._model_for(batch.docs, None if batch.docs else batch.tables)
        least = LEAST_ALTERNATIVE if self.spans_key else None
        if not self.find_more:
            best, likely, _ = self._read(model, batch, least)
        else:
            floors = floors_of(self.find_more, model.labels)
            best, likely, _ = self._read(model, batch, min(least or 1, floors.min()))
            best = with_more(best, likely, floors, len(batch))
        if self.spans_key:
            spans = with_alternatives(best, likely, LEAST_ALTERNATIVE)
            batch.tags.alternatives[self.spans_key] = *spans, model.labels
        return best

    def add_label(self, label: str) -> int:
        if label in self.labels:
            return 0
        raise UserError(
            f"{self.name!r} learns a label from examples of it. To add {label!r} and keep the "
            f'others, call nlp.get_pipe("{self.name}").initialize(lambda: examples, nlp=nlp, '
            "base=nlp), or run `wordrep-ner train LABELS --base bundled`."
        )

    def add_names(
        self,
        names: Mapping[str, NameList] | None = None,
        *,
        never: Mapping[str, NameList] | NameList | None = None,
    ) -> None:
        """Make listed names likelier. The context still decides.

        names: A file or a list of names for each label.
        never: Names that are never found, by label. One list alone rules out every label.
        """
        model = self._model_for([])
        nlp = self._nlp() or blank(str(self._language))  # a sourced one may outlive its pipeline
        banned = never if isinstance(never, Mapping | None) else {ANY_LABEL: never}
        hints = [model.hints]
        for argument, lists in {"names": names, "never": banned}.items():
            for label, source in given(argument, lists).items():
                label = same_label(label, model.labels)
                if label not in model.labels and (argument, label) != ("never", ANY_LABEL):
                    raise UserError(
                        f"The model has no label {label!r}, only {', '.join(model.labels)}. Teach "
                        "it that label first, or match the list with spaCy's `entity_ruler`."
                    )
                hints.append(read_hints(label, source, argument == "never", nlp))
        self._model = model.with_hints(NameHints.joined(hints))

    def explain(self, span: Span, label: str | None = None) -> Explanation:
        """Explain why a span is, or is not, an entity.

        span: Any span of a doc that this pipeline has tagged.
        label: The label to weigh. By default the span's own, or else the one that comes closest.
        """
        model = self._model_for([span.doc])
        if self._explainer is None or self._explainer.model is not model:
            self._explainer = SpanExplainer(model, self.layout)
        why = self._explainer.explain(span, label, keep_entities=not self.overwrite)
        as_entity = Span(span.doc, span.start, span.end, why.label)
        if self.find_more and why.score <= 0 and as_entity in span.doc.ents:
            least = floors_of(self.find_more, model.labels)[model.label_number(why.label)]
            return replace(why, kept_from=float(least)) if why.confidence >= least else why
        return why

    def strongest_features(self, label: str, most: int = 20) -> list[Reason]:
        """Return the `most` features that favour a `label` most, in any text."""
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
        tagger: str | Path | Language | None = None,
        base: str | Path | Language | None = None,
        labels_marked: list[str] | None = None,
    ) -> None:
        """Train from scratch, or teach a `base`. The model keeps its own copy of each resource.

        get_examples: Gives the examples to learn from.
        nlp: The pipeline that the component is in.
        corpus: A reader whose examples replace those that spaCy passes.
        brown: Paths files, each under a name for its table.
        vectors: Vectors files or spaCy pipelines, each under a name for its table.
        vector_dimensions: How many dimensions of those vectors to keep.
        gazetteers: Files or lists of names, each under a name for its list.
        corpus_gazetteers: Other labelled corpora, whose entities serve as lists.
        tagger: A model to stack on: "bundled", a pipeline, or its name or folder.
        base: The model to teach, given in the same way.
        labels_marked: When teaching, the labels whose every entity is marked in the examples.
        """
        nlp = nlp or self._nlp()
        examples = self._training_data(get_examples, nlp, corpus, not (base and labels_marked))
        if examples is None:
            return
        gold = examples.gold
        borrowed = earlier_tables(examples, nlp, self)
        if base:
            lists = {"brown": brown, "vectors": vectors, "gazetteers": gazetteers}
            if tagger or corpus_gazetteers or any(map(given, lists, lists.values())):
                raise UserError(
                    "With a `base`, the model keeps the base's tables and takes no others. For "
                    "lists of names, call `add_names` afterwards."
                )
            self._teach(base, examples, nlp, borrowed, labels_marked)
            return
        bundled = bundled_tables() if self._bundled_tables else {}
        tables = join_tables(
            bundled,
            borrowed,
            brown_tables(brown),
            vector_tables(vectors, vector_dimensions, nlp, examples),
            gazetteer_tables(gazetteers, corpus_gazetteers, nlp),
            {"tagger": inner_model(tagger)} if tagger else {},
        )
        specs = default_features(len(gold.spans)) if self._features is None else self._features
        features = FeatureSet(specs, tables)
        batch, setters, settled = training_batch(features, examples, nlp, self)
        features = FeatureSet(settled, tables, features)
        if not (features.has_sparse or features.encoder):
            raise UserError(
                f"{self.name!r} has no features: `features` is empty, or names only templates "
                "whose tables or annotations are missing."
            )
        self._announce(gold, len(examples), self.labels, trained=not self._is_bundled)
        if len(features.specs) < len(specs):
            self._say(
                "no tagger or corpus gives parts of speech, so the `pos` template is left out"
            )
        self._say(f"tables: {', '.join(features.tables) or 'none'}")
        if unread := [name for name in tables if name not in {*features.tables, *bundled}]:
            self._say(f"no feature template reads these tables: {', '.join(unread)}")
        batch = self._lay_out(batch, gold, self.settings.min_docs)
        layer = train(batch, gold, features, self.settings, len(examples))
        digests = {name: t.digest for name, t in layer.tables.items() if name in borrowed}
        hints = self._model.hints.only_lists() if self._model else NO_NAMES
        self._model, self.corrections = CrfModel([layer], hints, digests), []
        self._is_bundled, self._setters = False, setters
        self._finish_training(batch.layout, examples, nlp)

    def _teach(
        self,
        source: str | Path | Language,
        examples: TrainingExamples,
        nlp: Language | None,
        earlier: Mapping[str, Table],
        labels_marked: Collection[str] | None,
    ) -> None:
        (base, layout), gold = self._base(source, nlp), examples.gold
        features = base.layers[0].features
        batch, setters, _ = training_batch(features, examples, nlp, self)
        # Those texts lack the annotations that earlier components gave the examples.
        texts = [] if features.reads_annotations else everyday_texts(for_rehearsal=True)
        everyday = list(map(nlp.make_doc, texts)) if nlp else []
        layout = replace(layout, line_breaks=self._line_breaks or layout.line_breaks)
        batch.start_reading(layout)
        np.copyto(batch.sentence_starts, gold.sentence_starts, where=gold.sentence_starts != 0)
        if self._model and self._model is not base:
            base = base.with_hints(NameHints.joined([base.hints, self._model.hints.only_lists()]))
        self._say(f"teaching from {len(examples):,} docs and {len(gold.spans):,} entities")
        marked = [labels_marked] if isinstance(labels_marked, str) else labels_marked or []
        model, learned, self.corrections = teach(
            base,
            batch,
            gold,
            marked,
            everyday,
            self.settings,
            self._corrects,
            lambda position: examples.place_of(int(batch.doc_numbers(np.array(position)))),
        )
        n_kept = sum(not correction.problem for correction in self.corrections)
        self._say(f"labels learned: {', '.join(learned) or 'none'}; corrections kept: {n_kept:,}")
        digests = {name: table.digest for name, table in earlier.items()}
        self._model = CrfModel(
            model.layers, model.hints, dict(model.borrowed.items() & digests.items())
        )
        self._is_bundled, self._setters = False, setters
        self._finish_training(layout, examples, nlp)

    def _base(self, source: str | Path | Language, nlp: Language | None) -> tuple[CrfModel, Layout]:
        """Load the model to teach, and copy its licence terms into this pipeline."""
        if source == BUNDLED:
            return self._bundled(), self._first_layout
        other = source if isinstance(source, Language) else load(source)
        found = self if other is nlp else last_crf(other, self.factory)
        if found is None or found.model is None:
            raise UserError(f"The base has no trained {self.factory} component to teach.")
        for terms in other.meta.get("sources") or ():
            add_terms(nlp, terms)
        return found.model, found.layout

    def tables(self) -> list[Table]:
        return list(self.model.tables.values()) if self.model else []

    def _borrowed_digests(self) -> Collection[str]:
        return self.model.borrowed.values() if self.model else ()

    def _content(self) -> dict[str, Any]:
        own = {"model": self.model and self.model.to_dict(), "setters": self._setters}
        return super()._content() | own

    def _restore(self, content: dict[str, Any]) -> None:
        super()._restore(content)
        self._model = content["model"] and CrfModel.from_dict(content["model"])
        self._is_bundled, self._setters = False, content["setters"]

    def __getstate__(self) -> dict[str, Any]:
        return super().__getstate__() | {"_explainer": None, "corrections": []}


def last_crf(nlp: Language, factory: str = CrfNer.factory) -> CrfNer | None:
    """Return the pipeline's last enabled `wordrep_crf_ner`, or component of another `factory`."""
    pipes = (pipe for _, pipe in nlp.pipeline[::-1] if isinstance(pipe, CrfNer))
    return next((pipe for pipe in pipes if pipe.factory == factory), None)


def crfs_of(nlp: Language) -> list[CrfNer]:
    """Return the pipeline's CRF for names and that for details, as far as it has them."""
    return [crf for factory in (CrfNer.factory, DETAILS) if (crf := last_crf(nlp, factory))]


def crf_for(crfs: Sequence[CrfNer], label: str) -> CrfNer:
    """Return the last of the CRFs that has a label, or else the first of them."""
    return next((crf for crf in crfs[::-1] if same_label(label, crf.labels) in crf.labels), crfs[0])
