"""What a user's labels say, and leave unsaid, to a model that knows some labels already."""

from collections.abc import Collection
from typing import NamedTuple

import numpy as np

from ..base.errors import UserError
from ..crf.decoding import best_spans, constrain
from ..crf.scheme import OUTSIDE
from ..crf.sums import tag_scores
from ..text.batch import DocBatch
from .crf_model import CrfModel
from .gold import Gold
from .scored import Scored

_SURE = 0.9
_FEWEST_UNMARKED = 3


def in_words(gold: Gold, part: Scored) -> list[tuple[int, int, str]]:
    """The gold spans that lie in this part, counted in its words."""
    edges = part.tokens.positions.searchsorted([span[:2] for span in gold.spans]).tolist()
    pairs = zip(edges, gold.spans, strict=True)
    return [(start, end, span[2]) for (start, end), span in pairs if end > start]


class Lesson(NamedTuple):
    gold: Gold
    new_labels: list[str]
    # For each old label, the largest share of a new label's spans that the model gives it.
    overlaps: np.ndarray
    # The labels for which a name that is left unmarked is known not to be one.
    complete: frozenset[str]
    # Whether the user said so.
    stated: bool

    @classmethod
    def of(
        cls, model: CrfModel, batch: DocBatch, gold: Gold, stated: Collection[str] | None
    ) -> "Lesson":
        used = {label for _, _, label in gold.spans}
        if unknown := sorted(set(stated or ()) - used - set(model.labels)):
            raise UserError(
                f"Neither the examples nor the base has the label {unknown[0]!r}. They have "
                f"{', '.join(sorted(used | set(model.labels)))}."
            )
        spans, confidences = model.predict(batch)
        new, overlaps = sorted(used - set(model.labels)), np.zeros(len(model.labels))
        found = np.full(len(gold.known), len(model.labels))
        for start, end, number in spans.tolist():
            found[start:end] = number
        for label in new:
            under = [found[start:end].min() for start, end, own in gold.spans if own == label]
            shares = np.bincount(under, minlength=len(overlaps) + 1) / len(under)
            overlaps = np.maximum(overlaps, shares[:-1])
        if stated is not None:
            return cls(gold, new, overlaps, frozenset({*stated, *new}), True)
        marked = gold.marked()
        is_marked = [
            bool(marked[start:end].any())
            for start, end, label in spans[confidences >= _SURE].tolist()
            if model.labels[label] in used and gold.known[start:end].all()
        ]
        # Someone who marks only the mistakes leaves most of the plain names alone.
        only_mistakes = is_marked.count(False) >= max(_FEWEST_UNMARKED, is_marked.count(True))
        return cls(gold, new, overlaps, frozenset(new if only_mistakes else used), False)

    def filled_in(self, model: CrfModel, batch: DocBatch, tier: np.ndarray) -> Gold:
        """The user's spans, and the model's own wherever the user has said nothing.

        Only the labels that `tier` marks count.
        """
        scheme, marked, known = model.scheme, self.gold.marked(), self.gold.known.copy()
        spans = [span for span in self.gold.spans if tier[scheme.labels.index(span[2])]]
        unsaid = tier & [label not in self.complete for label in scheme.labels]
        for part in model.scored(batch) if unsaid.any() else ():
            columns = part.weight_set.weights.layout.tag_columns
            free = ~marked[part.tokens.positions] & known[part.tokens.positions]
            permitted = free[:, None] & unsaid[scheme.label_of]
            permitted[:, OUTSIDE] = True
            emissions = constrain(tag_scores(part.scores, columns), permitted)
            found = best_spans(emissions, part.bounds, part.chain, scheme)
            part.tokens.to_positions(found)
            spans += [(start, end, scheme.labels[label]) for start, end, label in found.tolist()]
        gold = self.gold._replace(spans=spans, known=known)
        if tier[0]:  # an original label may well fit what a taught one takes
            known &= ~marked | gold.marked()
        return gold
