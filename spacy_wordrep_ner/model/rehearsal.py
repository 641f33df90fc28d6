"""Everyday text, on which a model that is being taught goes over what it knew.

A user's examples show few of the names that a new label must leave alone.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from spacy.tokens import Doc

from ..text.batch import DocBatch
from ..text.layout import Layout
from .crf_model import CrfModel
from .gold import Gold
from .scored import NO_ENTITIES, Entities

_SURE, _LEAST = 0.7, 0.002
_COMMON, _FEW_TOKENS = 15, 600
# An overlap understates how much of an old label goes, since the model misses some of it too.
_OVERLAP_FACTOR, _MOST_LEFT_OUT = 1.5, 0.9
# A name with less probability of a new label is always rehearsed.
_UNLIKE = 0.05


class Rehearsal(NamedTuple):
    """Names in `docs`, as the model tags them. The rest of that text may well hold new labels."""

    docs: Sequence[Doc]
    names: Entities

    # Marks the commonest words, where those are known to have no label.
    plain: np.ndarray

    @classmethod
    def of(cls, docs: Sequence[Doc], model: CrfModel, own: DocBatch, gold: Gold) -> "Rehearsal":
        """`own` and `gold` are the user's. A few sentences lack even "y" and ",", and then these
        texts must show that such words are no entities."""
        if not docs:
            return cls(docs, NO_ENTITIES, np.empty(0, bool))
        batch = DocBatch(docs, own.layout)
        _, numbers, counts = np.unique(batch.orths, return_inverse=True, return_counts=True)
        plain = (counts[numbers] >= _COMMON) & ~np.isin(batch.orths, own.orths[gold.marked()])
        return cls(docs, model.predict(batch), plain & (len(own.orths) < _FEW_TOKENS))

    def without(self, labels: np.ndarray) -> "Rehearsal":
        """`labels` marks those to leave out."""
        return self._replace(names=self.names.take(~labels[self.names.spans[:, 2]]))

    def unlike_new(self, draft: CrfModel, layout: Layout, overlaps: np.ndarray) -> "Rehearsal":
        """Some MISC names here are what the user now calls PRODUCT. Of each old label, leave out
        those that a `draft` of the new model likes best for a new one: its share in `overlaps`."""
        batch = DocBatch(self.docs, layout)
        likely = draft.weigh(batch, _LEAST)[1]
        of_new, newness = (
            likely.take(likely.spans[:, 2] >= len(overlaps)),
            np.zeros(len(batch.orths)),
        )
        for (start, end, _), probability in zip(
            of_new.spans.tolist(), of_new.confidences, strict=True
        ):
            newness[start:end] += probability
        scores = np.array(
            [newness[start:end].mean() for start, end, _ in self.names.spans.tolist()]
        )
        kept = np.ones(len(scores), bool)
        for label, share in enumerate(np.minimum(overlaps * _OVERLAP_FACTOR, _MOST_LEFT_OUT)):
            own = np.flatnonzero(self.names.spans[:, 2] == label)
            kept[own[np.argsort(-scores[own], kind="stable")[: int(share * len(own))]]] = False
        return self._replace(names=self.names.take(kept | (scores < _UNLIKE)))

    def after(self, gold: Gold, labels: Sequence[str], tier: np.ndarray) -> Gold:
        """`gold`, and then these names. Those whose labels are not in `tier` count as O."""
        # The original labels are all known here, and taught ones only where another name stands.
        offset, known = len(gold.known), self.plain | tier[0]
        spans = list(gold.spans)
        names, confidences = self.names
        for (start, end, label), is_sure in zip(names.tolist(), confidences >= _SURE, strict=True):
            if tier[label] and is_sure:
                spans.append((offset + start, offset + end, labels[label]))
            known[start:end] = is_sure and (tier[label] or not tier[0])
        starts = np.append(gold.sentence_starts, np.zeros(len(known), np.int8))
        return Gold(spans, np.append(gold.known, known), starts)
