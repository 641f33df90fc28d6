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
from ..text.tokens import Tokens, bounds_among, bounds_of, renumber
from . import released
from .entities import NO_ENTITIES, Entities, joined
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
        self.permitted = permitted_tags(tokens, self.scheme)
        # Marks the words of its entities that a later layer has taken.
        self.outranked: np.ndarray | None = None
        self.hints = NO_HINTS
        if len(names):
            self.hints = names.find(tokens, self.name_like, self.scheme.labels, is_taught)
        for table in layer.fingerprinted:
            hints = np.concatenate([self.hints, table.hints(tokens, self.name_like)])
            self.hints = hints[np.argsort(hints["start"], kind="stable")]

    @property
    def bounds(self) -> np.ndarray:
        """The edges of the sentences."""
        return bounds_of(self.tokens.breaks, SENTENCE)

    def _open_words(self) -> np.ndarray:
        """Return the words that a gated layer may put in an entity."""
        if not len(self.hints) and self.permitted is None:
            return self.states[0].tokens.astype(np.int64)
        spans = np.column_stack([self.hints["start"], self.hints["end"]])
        is_open = self.name_like | Entities(spans, self.hints["bonus"]).cover(len(self.tokens))
        if self.permitted is not None:
            is_open |= ~self.permitted.all(axis=1)
        return np.flatnonzero(is_open)

    @cached_property
    def name_like(self) -> np.ndarray:
        """The encoder's candidates, or for want of an encoder the capitalised words."""
        if not self.states:
            return self.tokens.flags & CAPITALISED != 0
        marked = np.zeros(len(self.tokens), bool)
        marked[self.states[0].tokens] = True
        return marked

    def every_emission(self) -> np.ndarray:
        """Return the emissions of all words. Those that a gated layer skips are as good as O."""
        emissions = self._emissions(self.bounds, None)
        if self.layer.gated:
            is_shut = np.ones(len(emissions), bool)
            is_shut[self._open_words()] = False
            emissions[is_shut, OUTSIDE + 1 :] -= OUTRANKED
        return emissions

    def _emissions(self, bounds: np.ndarray, words: np.ndarray | None) -> np.ndarray:
        """Return the emissions of a run of whole sequences, with presets and hints applied.

        With `words`, the bounds count only those.
        """
        first, stop = bounds.item(0), bounds.item(-1)
        rows = slice(first, stop) if words is None else words[first:stop]
        emissions = tag_scores(self.scores[rows], self.weight_set.weights.layout.tag_columns)
        constrain(emissions, None if self.permitted is None else self.permitted[rows])
        if not (len(self.hints) or self.layer.n_original or self.outranked is not None):
            return emissions
        numbers = np.arange(first, stop) if words is None else words[first:stop]
        own = self.hints[slice(*self._hint_starts.searchsorted(numbers[[0, -1]] + [0, 1]))].copy()
        own["start"], own["end"] = numbers.searchsorted([own["start"], own["end"]])
        block = emissions, bounds - first, own, self.chain, self.scheme
        add_bonuses(*block)
        if self.layer.n_original:
            released.let_later_choose(*block, self.layer.n_original)
        if self.outranked is not None:
            emissions[self.outranked[rows], OUTSIDE + 1 :] -= OUTRANKED
        apply_bans(*block)
        return constrain(emissions, None)

    @cached_property
    def _hint_starts(self) -> np.ndarray:
        return self.hints["start"].copy()

    def _decode(self, least: float | None) -> tuple[Entities, Entities]:
        """Return the best spans and the likely ones, counted in words."""
        best, likely = [], []
        words = self._open_words() if self.layer.gated else None
        if words is not None and not len(words):
            return NO_ENTITIES, NO_ENTITIES
        every = self.bounds if words is None else bounds_among(words, self.tokens.breaks)
        for bounds in in_blocks(every, len(self.scheme)):
            first = bounds.item(0)
            block = self._emissions(bounds, words), bounds - first, self.chain, self.scheme
            best.append(Entities(*decode(*block)[1:]))
            if least:
                likely.append(Entities(*likely_spans(*block, least)))
            for found in best[-1:] + likely[-1:]:
                if words is not None:
                    renumber(found.spans, words[first:])
                elif first:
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
