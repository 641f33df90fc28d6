"""`wordrep_details`: dates, amounts, addresses, identifiers and contacts."""

from dataclasses import replace
from pathlib import Path

from spacy.language import Language
from spacy.tokens import Span

from ..details.matching import matches
from ..details.overlaps import overruled, what_is_left
from ..details.patterns import candidates
from ..explaining.explanation import Explanation
from ..tagging.bundled import DETAILS_LAYOUT, bundled_details
from ..tagging.crf_model import CrfModel, Reading
from ..tagging.entities import Entities
from ..text.batch import Batch
from ..text.doc_entities import present_entities
from .bases.component import GetExamples
from .crf_ner import DETAILS, CrfNer

NAMES_KEY = "names"


class Details(CrfNer):
    """Adds details to `doc.ents`, in place of the names that they overlap.

    `doc.spans["names"]` keeps all the entities that were there before.

    >>> nlp.add_pipe("wordrep_crf_ner")
    >>> nlp.add_pipe("wordrep_details")
    """

    factory = DETAILS
    _first_layout = DETAILS_LAYOUT
    _corrects = False  # a number is never seen twice, and must not be saved

    @staticmethod
    def _bundled() -> CrfModel:
        return bundled_details()

    def _read(self, model: CrfModel, batch: Batch, least: float | None) -> Reading:
        reading = super()._read(model, batch, least)
        best, n_own = reading.best, len(model.layers[0].labels)
        for part in reading.parts[0]:
            best = overruled(best, matches(part.tokens, best, model.labels, n_own), batch)
        return reading._replace(best=best)

    def annotate(self, batch: Batch) -> None:
        batch.start_reading(self.layout)
        found, tags = self._find(batch), batch.tags
        spans, confidences, labels = present_entities(batch)
        if batch.docs:
            tags.alternatives[NAMES_KEY] = spans, confidences, labels
        if len(found.spans) and len(spans):
            names, taken = Entities(spans, confidences), found.cover(len(batch))
            losing = names.take(names.touch(taken))
            tags.remove(losing.spans)
            tags.add(*what_is_left(losing, taken, batch), labels)
        tags.add(*found, self.labels)

    def explain(self, span: Span, label: str | None = None) -> Explanation:
        why, text = super().explain(span, label), span.text
        for start, end, pattern in candidates(text) if why.score <= 0 else ():
            if pattern.label == why.label and span._.confidence and pattern.holds(text[start:end]):
                return replace(why, confidence=span._.confidence, pattern=pattern.what)
        return why

    def initialize(  # type: ignore[override]
        self,
        get_examples: GetExamples | None = None,
        *,
        nlp: Language | None = None,
        base: str | Path | Language | None = None,
        labels_marked: list[str] | None = None,
    ) -> None:
        """Teach a `base`. Without one nothing changes, so that `spacy train` leaves it alone.

        get_examples: Gives the examples to learn from.
        nlp: The pipeline that the component is in.
        base: The model to teach: "bundled", a pipeline, or its name or folder.
        labels_marked: The labels whose every entity is marked in the examples.
        """
        if base and get_examples:
            super().initialize(get_examples, nlp=nlp, base=base, labels_marked=labels_marked)
