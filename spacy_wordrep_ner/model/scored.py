"""Some words of a batch with their scores, ready to decode."""

from functools import cached_property
from typing import NamedTuple

import numpy as np
from spacy.attrs import ENT_TYPE

from ..base.iob import IOB_INSIDE, in_entity, runs
from ..crf.alternatives import likely_spans
from ..crf.decoding import constrain, decode, in_blocks
from ..crf.hints import NO_HINTS, apply_hints, banned
from ..crf.scheme import OUTSIDE, TagScheme
from ..crf.sums import tag_scores
from ..text.flags import CAPITALISED
from ..text.layout import SENTENCE
from ..text.tokens import Tokens, bounds_of
from .name_hints import NameHints, in_order
from .weight_set import WeightSet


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
        if any(names):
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

    def emissions(self, bounds: np.ndarray) -> np.ndarray:
        """Those of a run of whole sequences, with presets and hints applied."""
        first, stop = bounds.item(0), bounds.item(-1)
        emissions = tag_scores(self.scores[first:stop], self.weight_set.weights.layout.tag_columns)
        constrain(emissions, None if self.permitted is None else self.permitted[first:stop])
        if len(self._hints) or self.has_taught:
            own = self._hints[slice(*self._hint_starts.searchsorted([first, stop]))].copy()
            own["start"] -= first
            own["end"] -= first
            apply_hints(emissions, bounds - first, own, self._n_original, self.chain, self.scheme)
        return emissions

    @cached_property
    def _hint_starts(self) -> np.ndarray:
        return self._hints["start"].copy()

    def decode(self, least: float | None = None) -> tuple[Entities, Entities]:
        """The best reading's entities, and with `least` all spans of at least that probability."""
        best, likely = [], []
        for bounds in in_blocks(self.bounds, len(self.scheme)):
            first = bounds.item(0)
            block = self.emissions(bounds), bounds - first, self.chain, self.scheme
            best.append(Entities(*decode(*block)[1:]))
            if least:
                likely.append(Entities(*likely_spans(*block, least)))
            for found in best[-1:] + likely[-1:] if first else ():
                found.spans[:, :2] += first
        others = joined(likely)
        if least and (bans := banned(self._hints)):
            others = others.take(
                np.array([tuple(s) not in bans for s in others.spans.tolist()], bool)
            )
        return joined(best), others
