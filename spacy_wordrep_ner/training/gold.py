"""Gold entities and sentence starts, moved from the reference tokens to the predicted ones."""

import warnings
from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from spacy.attrs import ENT_IOB, IS_SPACE, LENGTH, ORTH, SENT_START
from spacy.tokens import Doc
from spacy.training import Example

from ..base.errors import UserError
from ..base.iob import IOB_MISSING

_MOST_WARNINGS = 5


class Gold(NamedTuple):
    """The gold entities. Positions count the tokens of all predicted docs, as in `Batch`."""

    spans: list[tuple[int, int, str]]
    known: np.ndarray  # (positions,) False where the label is missing or misaligned
    sentence_starts: np.ndarray  # (positions,) 1 for yes, -1 for no, and 0 if not marked

    def marked(self) -> np.ndarray:
        """Mark the positions that are inside the spans."""
        marked = np.zeros(len(self.known), bool)
        for start, end, _ in self.spans:
            marked[start:end] = True
        return marked


def _edges(doc: Doc) -> np.ndarray:
    """Return (tokens + 1,) offsets that skip whitespace, on which two tokenisations agree."""
    lengths, spaces = doc.to_array([LENGTH, IS_SPACE]).astype(np.int64).T
    return np.concatenate([[0], np.cumsum(lengths * (1 - spaces))])


def align(example: Example, misaligned: list[str]) -> Gold:
    reference, predicted = example.reference, example.predicted
    orths, iob, starts = reference.to_array([ORTH, ENT_IOB, SENT_START]).T
    spans = [(ent.start, ent.end, ent.label_) for ent in reference.ents]
    if np.array_equal(orths, predicted.to_array(ORTH)):
        return Gold(spans, iob != IOB_MISSING, starts.astype(np.int8))

    gold_edges, edges = _edges(reference), _edges(predicted)
    if gold_edges[-1] != edges[-1]:
        # Tokens with spaces inside them, or different texts.
        gold_edges, edges = (
            np.cumsum([0, *(len("".join(token.text.split())) for token in doc)])
            for doc in (reference, predicted)
        )
    if gold_edges[-1] != edges[-1]:
        raise UserError(
            f"An example's two docs differ in more than whitespace: {reference.text[:60]!r}."
        )
    # The predicted tokens that each reference token overlaps.
    firsts = edges.searchsorted(gold_edges[:-1], side="right") - 1
    lasts = edges.searchsorted(gold_edges[1:], side="left")
    known = np.ones(len(predicted), bool)
    for token in np.flatnonzero(iob == IOB_MISSING):
        known[firsts[token] : lasts[token]] = False
    aligned = []
    for start, end, label in spans:
        first, last = int(firsts[start]), int(lasts[end - 1])
        if edges[first] == gold_edges[start] and edges[last] == gold_edges[end]:
            aligned.append((first, last, label))
        else:
            known[first:last] = False
            misaligned.append(f"{reference[start:end].text!r} in {reference.text[:60]!r}")
    sentence_starts = np.zeros(len(predicted) + 1, np.int8)
    if starts[1:].all():
        sentence_starts[:] = -1
    sentence_starts[firsts[(starts == 1) & (edges[firsts] == gold_edges[:-1])]] = 1
    return Gold(aligned, known, sentence_starts[:-1])


def joined_gold(parts: Sequence[Gold], misaligned: list[str]) -> Gold:
    if misaligned:
        warnings.warn(
            f"{len(misaligned)} gold entities do not begin and end with a token, so their tokens "
            f"are left out of training: {'; '.join(misaligned[:_MOST_WARNINGS])}"
            + ("; ..." if len(misaligned) > _MOST_WARNINGS else "."),
            stacklevel=2,
        )
    # Labels that differ only in case are one, in its commonest spelling.
    counts = Counter(label for part in parts for _, _, label in part.spans)
    usual = {
        label.casefold(): label
        for label in sorted(counts, key=lambda own: (counts[own], own.isupper(), own))
    }
    spans, offset = [], 0
    for part in parts:
        spans += [(a + offset, b + offset, usual[label.casefold()]) for a, b, label in part.spans]
        offset += len(part.known)
    known = np.concatenate([np.empty(0, bool), *(part.known for part in parts)])
    starts = np.concatenate([np.empty(0, np.int8), *(part.sentence_starts for part in parts)])
    return Gold(spans, known, starts)


def read_gold(examples: Sequence[Example]) -> Gold:
    """Return the gold of examples that are all at hand, in their order."""
    misaligned: list[str] = []
    return joined_gold([align(example, misaligned) for example in examples], misaligned)
