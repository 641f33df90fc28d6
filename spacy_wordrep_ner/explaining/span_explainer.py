"""Explaining the spans of a tagged doc, without scoring the whole doc again for each."""

from spacy.tokens import Doc, Span

from ..base.iob import IOB_OUTSIDE
from ..features.annotations import PartOfSpeech
from ..tagging.crf_model import CrfModel
from ..text.batch import Batch
from ..text.layout import Layout
from .explainer import Explainer
from .explanation import Explanation

_READ: list[int | str] = ["ORTH", "SPACY", "SENT_START", "ENT_IOB", "ENT_TYPE", "TAG", "POS"]


def _before_tagging(doc: Doc, layout: Layout, keep_entities: bool) -> Batch:
    batch = Batch.of_docs([doc], layout).read_as(layout, keep_entities)
    for ent in doc.ents:
        if ent._.confidence is not None:
            batch.kept_iob[ent.start : ent.end] = 0
    batch.kept_iob[batch.kept_iob == IOB_OUTSIDE] = 0
    return batch


class SpanExplainer:
    """Keeps the scores of the last doc for as long as all that they depend on is unchanged."""

    def __init__(self, model: CrfModel, layout: Layout) -> None:
        self.model, self._layout = model, layout
        # Nothing cheap tells whether an extension's values have changed.
        self._may_keep = all(
            isinstance(template, PartOfSpeech) or not template.reads_annotations
            for template in model.layers[0].features.token
        )
        self._last: tuple[object, Explainer] | None = None

    def _scored(self, span: Span, keep_entities: bool) -> Explainer:
        doc, last = span.doc, self._last
        state = id(doc), keep_entities, doc.to_array(_READ).tobytes()
        if last and last[0] == state and not last[1].batch.kept_iob[span.start : span.end].any():
            return last[1]
        batch = _before_tagging(doc, self._layout, keep_entities)
        # Presets under the span are lifted, and then the scores serve this span only.
        lifted = batch.kept_iob[span.start : span.end].any()
        for ent in [*doc.ents, span] if lifted else ():
            if ent.start < span.end and span.start < ent.end:
                batch.kept_iob[ent.start : ent.end] = 0
        explainer = Explainer(self.model, batch)
        self._last = (state, explainer) if self._may_keep and not lifted else None
        return explainer

    def explain(self, span: Span, label: str | None, keep_entities: bool) -> Explanation:
        explainer = self._scored(span, keep_entities)
        return explainer.explain(span.start, span.end, label or span.label_ or None)
