"""Some words of a batch with their scores, ready to decode."""

from collections.abc import Iterator
from functools import cached_property
from typing import NamedTuple

import numpy as np
from spacy.attrs import ENT_TYPE

from ..base.iob import IOB_INSIDE, in_entity, runs
from ..base.jit import kernel
from ..crf.alternatives import likely_spans
from ..crf.decoding import constrain, decode, in_blocks
from ..crf.hints import NO_HINTS, apply_hints, banned
from ..crf.scheme import OUTSIDE, TagScheme
from ..crf.sums import tag_scores
from ..text.flags import CAPITALISED
from ..text.layout import SENTENCE
from ..text.tokens import Tokens, bounds_of, to_positions
from .name_hints import NameHints, in_order
from .weight_set import WeightSet

_REACH = 3


class Entities(NamedTuple):
    spans: np.ndarray  # (entities, 3): first position, position after the last, label number
    confidences: np.ndarray

    def take(self, chosen: np.ndarray) -> "Entities":
        return Entities(self.spans[chosen], self.confidences[chosen])


NO_ENTITIES = Entities(np.empty((0, 3), np.int64), np.empty(0))


def joined(parts: list[Entities]) -> Entities:
    if len(parts) < 2:
        return parts[0] if parts else NO_ENTITIES
    return Entities(*map(np.concatenate, zip(*parts, strict=True)))


def permitted_tags(tokens: Tokens, scheme: TagScheme) -> np.ndarray | None:
    """The (tokens, tags) mask that holds kept entities and blocked tokens in place, if any."""
    batch = tokens.batch
    if not batch.has_presets:
        return None
    permitted = np.ones((len(tokens), len(scheme)), bool)
    entity_types = batch.attribute(ENT_TYPE)
    preset = np.flatnonzero(in_entity(batch.kept_iob))
    opens = (batch.kept_iob[preset] != IOB_INSIDE) | np.isin(preset, batch.bounds)
    firsts, stops = runs(preset, opens)
    strings = batch.docs[0].vocab.strings
    label_of = {strings[label]: number for number, label in enumerate(scheme.labels)}
    starts, ends = tokens.positions.searchsorted([firsts, stops]).tolist()
    for start, end, entity_type in zip(starts, ends, entity_types[firsts].tolist(), strict=True):
        if not entity_type:
            permitted[start:end, OUTSIDE + 1 :] = False
        elif end > start:
            scheme.pin(permitted, start, end, label_of.get(entity_type))
    return permitted


@kernel
def _near(marked: np.ndarray, bounds: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The words within reach of a marked one in their sequence, and the sequences' new bounds."""
    kept, kept_bounds = np.empty(bounds[-1], np.int64), np.empty(len(bounds), np.int64)
    size = n_sequences = sequence = done = 0
    for word in marked:
        while bounds[sequence + 1] <= word:
            sequence += 1
        if done <= bounds[sequence]:
            kept_bounds[n_sequences], done = size, bounds[sequence]
            n_sequences += 1
        for near in range(max(word - _REACH, done), min(word + _REACH + 1, bounds[sequence + 1])):
            kept[size], done = near, near + 1
            size += 1
    kept_bounds[n_sequences] = size
    return kept[:size], kept_bounds[: n_sequences + 1]


class Scored:
    """Spans here count words, and not positions."""

    def __init__(
        self, weight_set: WeightSet, tokens: Tokens, names: NameHints, n_original: int
    ) -> None:
        self.weight_set, self.tokens = weight_set, tokens
        self.scheme, self.chain = weight_set.weights.layout.scheme, weight_set.weights.chain
        self._n_original, self.has_taught = n_original, n_original < len(self.scheme.labels)
        self.states = weight_set.states(tokens)
        self.scores = weight_set.add_states(weight_set.sparse_scores(tokens), self.states)
        self.bounds = bounds_of(tokens.breaks, SENTENCE)
        self.permitted = permitted_tags(tokens, self.scheme)
        self.hints_by_source: dict[str, np.ndarray] = {}
        self._hints = NO_HINTS
        self._has_names = any(names)
        if self._has_names:
            self.hints_by_source = names.by_source(tokens, self.name_like, self.scheme.labels)
            self._hints = in_order(self.hints_by_source)

    @cached_property
    def name_like(self) -> np.ndarray:
        """The encoder's candidates, or for want of an encoder the capitalised words."""
        if not self.states:
            return self.tokens.flags & CAPITALISED != 0
        marked = np.zeros(len(self.tokens), bool)
        marked[self.states[0].tokens] = True
        return marked

    def _plain_emissions(self, words: slice | np.ndarray) -> np.ndarray:
        scores = self.scores[words] if isinstance(words, slice) else self.scores.take(words, axis=0)
        emissions = tag_scores(scores, self.weight_set.weights.layout.tag_columns)
        return constrain(emissions, None if self.permitted is None else self.permitted[words])

    def emissions(self, bounds: np.ndarray) -> np.ndarray:
        """Those of a run of whole sequences, with presets and hints applied."""
        first, stop = bounds.item(0), bounds.item(-1)
        emissions = self._plain_emissions(slice(first, stop))
        if len(self._hints) or self.has_taught:
            own = self._hints[slice(*self._hint_starts.searchsorted([first, stop]))].copy()
            own["start"] -= first
            own["end"] -= first
            apply_hints(emissions, bounds - first, own, self._n_original, self.chain, self.scheme)
        return emissions

    @cached_property
    def _hint_starts(self) -> np.ndarray:
        return self._hints["start"].copy()

    def _worth_decoding(self) -> tuple[np.ndarray | None, np.ndarray]:
        """Where only the encoder scores, most words score nothing, and a few of them in a row
        separate two names as well as many do. So only those near a candidate or a preset stay."""
        if self.weight_set.features.has_sparse or len(self.states) != 1 or self._has_names:
            return None, self.bounds
        marked = self.states[0].tokens
        if self.permitted is not None:
            marked = np.union1d(marked, np.flatnonzero(~self.permitted.all(axis=1))).astype(
                np.int32
            )
        return _near(marked, self.bounds)

    def _blocks(
        self, kept: np.ndarray | None, every: np.ndarray
    ) -> Iterator[tuple[int, np.ndarray, np.ndarray]]:
        for bounds in in_blocks(every, len(self.scheme)) if len(every) > 1 else ():
            first = bounds.item(0)
            if kept is None:
                emissions = self.emissions(bounds)
            else:
                emissions = self._plain_emissions(kept[first : bounds.item(-1)])
            yield first, emissions, bounds - first if first else bounds

    def decode(self, least: float | None = None) -> tuple[Entities, Entities]:
        """The best reading's entities, and with `least` all spans of at least that probability."""
        best, likely, (kept, every) = [], [], self._worth_decoding()
        for first, emissions, bounds in self._blocks(kept, every):
            best.append(Entities(*decode(emissions, bounds, self.chain, self.scheme)[1:]))
            if least:
                likely.append(
                    Entities(*likely_spans(emissions, bounds, self.chain, self.scheme, least))
                )
            for found in best[-1:] + likely[-1:]:
                if kept is not None:
                    to_positions(found.spans, kept[first:])
                elif first:
                    found.spans[:, :2] += first
        others = joined(likely)
        if least and (bans := banned(self._hints)):
            others = others.take(
                np.array([tuple(s) not in bans for s in others.spans.tolist()], bool)
            )
        return joined(best), others
