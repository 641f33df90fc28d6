"""The entities that a batch has so far, as arrays with a row for each token."""

from collections.abc import Iterable, Sequence
from functools import lru_cache

import numpy as np
from spacy.attrs import ENT_TYPE
from spacy.strings import get_string_id
from spacy.tokens import Doc

from ..base.iob import IOB_BEGIN, IOB_INSIDE, IOB_OUTSIDE, in_entity
from ..base.jit import kernel

# First position, the position after the last, and the id of a label.
TypedSpan = tuple[int, int, int]


@lru_cache(maxsize=64)
def label_ids(labels: tuple[str, ...]) -> np.ndarray:
    """Return the number by which spaCy knows each label."""
    return np.array(list(map(get_string_id, labels)), np.uint64)


@kernel
def _tag(
    columns: tuple[np.ndarray, np.ndarray, np.ndarray],
    spans: np.ndarray,
    ids: np.ndarray,
    confidences: np.ndarray,
) -> None:
    iob, types, sureness = columns
    for token in range(len(iob)):
        iob[token] = iob[token] or IOB_OUTSIDE
    for span in range(len(spans)):
        for token in range(spans[span, 0], spans[span, 1]):
            iob[token], types[token] = IOB_INSIDE, ids[spans[span, 2]]
        iob[spans[span, 0]], sureness[spans[span, 0]] = IOB_BEGIN, confidences[span]


@kernel
def _entities(iob: np.ndarray, types: np.ndarray, bounds: np.ndarray) -> np.ndarray:
    found, size = np.empty((len(iob), 3), np.int64), 0
    for text in range(len(bounds) - 1):
        for token in range(bounds[text], bounds[text + 1]):
            if iob[token] == IOB_BEGIN and types[token]:
                found[size, 0], found[size, 1], found[size, 2] = text, token, token
                size += 1
            elif iob[token] == IOB_INSIDE and size and found[size - 1, 2] == token - 1:
                found[size - 1, 2] = token
    return found[:size]


class EntityTags:
    """A batch's entities. It starts with those of the Docs, if there are any, and notes changes."""

    def __init__(self, iob: np.ndarray, docs: Sequence[Doc]) -> None:
        self.iob = iob
        self.any = bool(np.count_nonzero(iob))  # whether any token has a tag, even O
        # The id of each token's label, or 0.
        self.types = np.zeros(len(iob), np.uint64)
        if self.any and docs:
            self.types = np.concatenate([doc.to_array(ENT_TYPE) for doc in docs])
        # At the first token of each entity that a recogniser has added here, and elsewhere NaN.
        self.confidences = np.empty(len(iob))
        self.confidences.fill(np.nan)
        # The labels that have been added, by their ids.
        self.labels: dict[int, str] = {}
        self.is_changed = self.was_cleared = False
        # The spans whose earlier confidences no longer hold.
        self.removed: list[tuple[int, int]] = []
        # By a `spans_key`: (spans, 3) of start, end and label number, confidences, and the labels.
        self.alternatives: dict[str, tuple[np.ndarray, np.ndarray, Sequence[str]]] = {}
        # Marks the entities that rules had set before a recogniser, which later rules must spare.
        self.presets: np.ndarray | None = None

    def name_labels(self, labels: tuple[str, ...]) -> np.ndarray:
        """Return the labels' ids, and remember which each stands for."""
        ids = label_ids(labels)
        self.labels.update(zip(ids.tolist(), labels, strict=True))
        return ids

    def add(self, spans: np.ndarray, confidences: np.ndarray, labels: tuple[str, ...]) -> None:
        """Add a recogniser's entities, on tokens that have none, and mark all other tokens O.

        spans: Each one's first position, the position after its last, and its place in `labels`.
        """
        _tag((self.iob, self.types, self.confidences), spans, self.name_labels(labels), confidences)
        self.any = self.is_changed = True

    def replace(self, removed: Iterable[TypedSpan], added: Iterable[TypedSpan]) -> None:
        """Replace some entities with others that a rule made, which have no confidence."""
        iob, types = self.iob, self.types
        for start, end, _ in removed:
            iob[start:end], types[start:end], self.confidences[start] = IOB_OUTSIDE, 0, np.nan
            self.removed.append((start, end))
        for start, end, label_id in added:
            iob[start], iob[start + 1 : end], types[start:end] = IOB_BEGIN, IOB_INSIDE, label_id
            self.removed.append((start, end))
        self.any = self.is_changed = True

    def remove(self, spans: np.ndarray) -> None:
        """Remove the entities at these (start, end, anything) rows."""
        self.replace(spans.tolist(), ())

    def clear(self) -> None:
        self.types[:], self.confidences[:], self.iob[:] = 0, np.nan, 0
        self.presets, self.was_cleared = None, True

    def note_presets(self) -> None:
        """Mark the entities that are there and that no recogniser has added here."""
        firsts = np.maximum.accumulate(np.arange(len(self.iob)) * (self.iob == IOB_BEGIN))
        self.presets = in_entity(self.iob) & np.isnan(self.confidences[firsts])

    def entities(self, bounds: np.ndarray) -> np.ndarray:
        """Return (entities, 3): the number of each one's text, and its first and last position."""
        return _entities(self.iob, self.types, bounds)
