"""Some words of a batch with their scores, ready to decode."""

from functools import cached_property

import numpy as np

from ..base.iob import IOB_INSIDE, in_entity, runs
from ..crf.alternatives import likely_spans
from ..crf.decoding import constrain, decode, in_blocks
from ..crf.hints import NO_HINTS, OUTRANKED, add_bonuses, apply_bans, banned
from ..crf.scheme import OUTSIDE, TagScheme
from ..crf.sums import tag_scores
from ..text.entity_tags import label_ids
from ..text.flags import CAPITALISED
from ..text.layout import SENTENCE
from ..text.tokens import Tokens, bounds_of
from . import released
from .entities import Entities, joined
from .layer import Layer
from .name_hints import NameHints
from .weight_set import WeightSet


def permitted_tags(tokens: Tokens, scheme: TagScheme) -> np.ndarray | None:
    """Return the (tokens, tags) mask that holds any kept entities and blocked tokens in place."""
    batch = tokens.batch
    if not batch.has_presets:
        return None
    permitted = np.ones((len(tokens), len(scheme)), bool)
    entity_types = batch.tags.types
    preset = np.flatnonzero(in_entity(batch.kept_iob))
    opens = (batch.kept_iob[preset] != IOB_INSIDE) | np.isin(preset, batch.bounds)
    firsts, stops = runs(preset, opens)
    label_of = {own: number for number, own in enumerate(label_ids(scheme.labels).tolist())}
    starts, ends = tokens.positions.searchsorted([firsts, stops]).tolist()
    for start, end, entity_type in zip(starts, ends, entity_types[firsts].tolist(), strict=True):
        if not entity_type:
            permitted[start:end, OUTSIDE + 1 :] = False
        elif end > start:
            scheme.pin(permitted, start, end, label_of.get(entity_type))
    return permitted


class Scored:
    """One layer's scores for the words that go to one of its sets of weights."""

    def __init__(
        self, layer: Layer, weight_set: WeightSet, tokens: Tokens, names: NameHints, is_taught: bool
    ) -> None:
        self.layer, self.weight_set, self.tokens = layer, weight_set, tokens
        self.is_taught = is_taught
        self.scheme, self.chain = weight_set.weights.layout.scheme, weight_set.weights.chain
        self.states = weight_set.states(tokens)
        self.scores = weight_set.add_states(weight_set.sparse_scores(tokens), self.states)
        self.bounds = bounds_of(tokens.breaks, SENTENCE)
        self.permitted = permitted_tags(tokens, self.scheme)
        # Marks the words of its entities that a later layer has taken.
        self.outranked: np.ndarray | None = None
        self.hints = NO_HINTS
        if len(names):
            self.hints = names.find(tokens, self.name_like, self.scheme.labels, is_taught)
        for table in layer.fingerprinted:
            hints = np.concatenate([self.hints, table.hints(tokens, self.name_like)])
            self.hints = hints[np.argsort(hints["start"], kind="stable")]

    @cached_property
    def name_like(self) -> np.ndarray:
        """The encoder's candidates, or for want of an encoder the capitalised words."""
        if not self.states:
            return self.tokens.flags & CAPITALISED != 0
        marked = np.zeros(len(self.tokens), bool)
        marked[self.states[0].tokens] = True
        return marked

    def emissions(self, bounds: np.ndarray) -> np.ndarray:
        """Return the emissions of a run of whole sequences, with presets and hints applied."""
        first, stop = bounds.item(0), bounds.item(-1)
        emissions = tag_scores(self.scores[first:stop], self.weight_set.weights.layout.tag_columns)
        constrain(emissions, None if self.permitted is None else self.permitted[first:stop])
        if not (len(self.hints) or self.layer.n_original or self.outranked is not None):
            return emissions
        own = self.hints[slice(*self._hint_starts.searchsorted([first, stop]))].copy()
        own["start"] -= first
        own["end"] -= first
        block = emissions, bounds - first, own, self.chain, self.scheme
        add_bonuses(*block)
        if self.layer.n_original:
            released.let_later_choose(*block, self.layer.n_original)
        if self.outranked is not None:
            emissions[self.outranked[first:stop], OUTSIDE + 1 :] -= OUTRANKED
        apply_bans(*block)
        return constrain(emissions, None)

    @cached_property
    def _hint_starts(self) -> np.ndarray:
        return self.hints["start"].copy()

    def _decode(self, least: float | None) -> tuple[Entities, Entities]:
        """Return the best spans and the likely ones, counted in words."""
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
        if least and (bans := banned(self.hints)):
            others = others.take(
                np.array([tuple(s) not in bans for s in others.spans.tolist()], bool)
            )
        return joined(best), others

    def entities(self, least: float | None, taken: np.ndarray | None) -> tuple[Entities, Entities]:
        """Return the best reading's entities, and with `least` all spans of that probability.

        `taken` marks the positions that later layers have. An entity that loses words to them is
        read again, so that the rest of it can be found, and all others stay exactly as they were.
        """
        best, likely = self._decode(least)
        if taken is not None:
            taken = taken[self.tokens.positions]
            likely = likely.take(~likely.touch(taken))
            if (displaced := best.touch(taken)).any():
                freed = best.take(displaced).cover(len(taken))
                self.outranked = taken & freed
                again = self._decode(None)[0]
                best = joined([best.take(~displaced), again.take(~again.touch(taken | ~freed))])
        for found in (best, likely) if least else [best]:
            self.tokens.to_positions(found.spans)
        return best, likely
