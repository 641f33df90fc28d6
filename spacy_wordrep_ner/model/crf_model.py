"""A trained CRF: it sends each sentence to the right weights, and decodes."""

import gc
from collections.abc import Collection, Iterator, Sequence
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
from spacy.attrs import ENT_TYPE

from ..base.errors import UserError
from ..base.iob import IOB_INSIDE, in_entity, runs
from ..crf.decoding import constrain, decode, in_blocks
from ..crf.scheme import OUTSIDE, TagScheme
from ..crf.sums import tag_scores
from ..features.casing import caseless_tokens
from ..features.feature_set import FeatureSet, Spec
from ..features.template import Tables
from ..text.batch import DocBatch
from ..text.layout import SENTENCE
from ..text.tokens import Tokens, bounds_of
from .weight_set import Learned, WeightSet


class Entities(NamedTuple):
    spans: np.ndarray  # (entities, 3): first position, position after the last, label number
    confidences: np.ndarray


NO_ENTITIES = Entities(np.empty((0, 3), np.int64), np.empty(0))


class CrfModel:
    """It builds its features when first used, so that loading and saving it cost little."""

    def __init__(
        self,
        labels: Sequence[str],
        specs: Sequence[Spec],
        signature: Sequence[str],
        learned: dict[str, Learned | bytes],
        tables: Tables,
        borrowed: dict[str, str],
    ) -> None:
        """`learned` has "cased" weights, "caseless" ones, or both.

        `borrowed` gives the digest of each table that an earlier component must have set.
        """
        self.labels, self.tables, self.borrowed = tuple(labels), tables, borrowed
        self._specs, self._signature, self._learned = specs, list(signature), learned

    @classmethod
    def of(
        cls, features: FeatureSet, learned: dict[str, Learned], borrowed: Collection[str] = ()
    ) -> "CrfModel":
        labels = next(iter(learned.values())).weights.layout.scheme.labels
        digests = {name: t.digest for name, t in features.tables.items() if name in borrowed}
        model = cls(
            labels, features.specs, features.signature, {**learned}, features.tables, digests
        )
        model.features = features
        return model

    @cached_property
    def features(self) -> FeatureSet:
        # The first kernel call imports much of numba, which would set off full collections.
        collecting = gc.isenabled()
        gc.disable()
        try:
            features = FeatureSet(self._specs, self.tables)
        finally:
            if collecting:
                gc.enable()
        if features.signature != self._signature:
            changed = sorted(set(features.signature) ^ set(self._signature))
            raise UserError(
                f"The templates no longer give what this model was trained with: {changed}. "
                "Register the templates as they were, or train again."
            )
        return features

    @cached_property
    def weight_sets(self) -> list[WeightSet]:
        """The first takes all text, but for caseless text if there is a second."""
        found = self._learned.items()
        return [WeightSet(self.features, name == "caseless", learned) for name, learned in found]

    @cached_property
    def scheme(self) -> TagScheme:
        return self.weight_sets[0].weights.layout.scheme

    def route(self, batch: DocBatch) -> Iterator[tuple[WeightSet, Tokens]]:
        """Each set of weights with its share of the tokens."""
        first, last = self.weight_sets[0], self.weight_sets[-1]
        tokens = Tokens.of(batch, first.cache.look_up)
        if last is not first and (caseless := caseless_tokens(tokens.flags, tokens.breaks)).any():
            rest = tokens.select(caseless)
            types, facts = last.cache.look_up(batch, rest.positions)
            yield last, Tokens(batch, rest.positions, rest.breaks, types, facts)
            tokens = tokens.select(~caseless)
        if len(tokens):
            yield first, tokens

    def predict(self, batch: DocBatch) -> Entities:
        """The entities outside those that the batch keeps."""
        found = [block for part in self.route(batch) for block in self._decode(*part)]
        if len(found) == 1:
            spans, confidences = found[0]
        else:
            spans, confidences = map(np.concatenate, zip(NO_ENTITIES, *found, strict=True))
        if not batch.has_presets:
            return Entities(spans, confidences)
        new = ~in_entity(batch.kept_iob[spans[:, 0]])
        return Entities(spans[new], confidences[new])

    def _decode(self, weight_set: WeightSet, tokens: Tokens) -> Iterator[Entities]:
        weights = weight_set.weights
        scores = weight_set.scores(tokens)
        permitted = permitted_tags(tokens, self.scheme)
        for bounds in in_blocks(bounds_of(tokens.breaks, SENTENCE), len(self.scheme)):
            block = slice(bounds.item(0), bounds.item(-1))
            emissions = tag_scores(scores[block], weights.layout.tag_columns)
            constrain(emissions, None if permitted is None else permitted[block])
            found = decode(emissions, bounds - block.start, weights.chain, self.scheme)
            found.spans[:, :2] += block.start
            tokens.to_positions(found.spans)
            yield Entities(found.spans, found.probabilities)

    def to_dict(self) -> dict[str, Any]:
        found = self._learned.items()
        return {
            "labels": self.labels,
            "features": self._specs,
            "signature": self._signature,
            "weight_sets": {name: v if isinstance(v, bytes) else v.to_bytes() for name, v in found},
            "tables": self.tables,
            "borrowed": self.borrowed,
        }

    @classmethod
    def from_dict(cls, saved: dict[str, Any]) -> "CrfModel":
        parts = "labels", "features", "signature", "weight_sets", "tables", "borrowed"
        return cls(*(saved[part] for part in parts))

    def __reduce__(self) -> tuple[Any, ...]:
        return self.from_dict, (self.to_dict(),)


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
