"""A trained recogniser: it sends each sentence to the right weights, and decodes."""

from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np
from spacy.attrs import ENT_TYPE

from ..base.iob import IOB_INSIDE, runs
from ..crf.decoding import constrain, decode, in_blocks
from ..crf.scheme import OUTSIDE, TagScheme
from ..crf.sums import tag_scores
from ..features.feature_set import FeatureSet
from ..features.template import Tables
from ..features.tokens import DocBatch, Tokens, bounds_of
from ..text.layout import SENTENCE
from .casing import caseless_tokens
from .reader import Reader
from .tagger import Tagger


class Entities(NamedTuple):
    spans: np.ndarray  # (entities, 3): first position, position after the last, label number
    confidences: np.ndarray


NO_ENTITIES = Entities(np.empty((0, 3), np.int64), np.empty(0))


class Recogniser:
    def __init__(self, features: FeatureSet, taggers: list[Tagger]) -> None:
        """The first tagger takes all text, but for caseless text if there is a second."""
        self.features = features
        self.taggers = taggers
        self.scheme = taggers[0].weights.layout.scheme

    def route(self, batch: DocBatch) -> Iterator[tuple[Tagger, Tokens]]:
        """Each tagger with its share of the tokens."""
        first, last = self.taggers[0], self.taggers[-1]
        tokens = Tokens.of(batch, first.cache.look_up)
        caseless = caseless_tokens(tokens.flags, tokens.breaks)
        if last is not first and np.count_nonzero(caseless):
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
        new = batch.kept_iob[spans[:, 0]] % 2 == 0
        return Entities(spans[new], confidences[new])

    def _decode(self, tagger: Tagger, tokens: Tokens) -> Iterator[Entities]:
        weights = tagger.weights
        scores = weights.scores(tokens.facts.rows, tagger.token_inputs(tokens))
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
        names = ["caseless" if tagger.reader.caseless else "cased" for tagger in self.taggers]
        return {
            "features": self.features.specs,
            "signature": self.features.signature,
            "taggers": dict(zip(names, (tagger.data for tagger in self.taggers), strict=True)),
        }

    @classmethod
    def from_dict(cls, saved: dict[str, Any], tables: Tables) -> "Recogniser":
        features = FeatureSet(saved["features"], tables)
        if features.signature != list(saved["signature"]):
            changed = sorted(set(features.signature) ^ set(saved["signature"]))
            raise ValueError(
                f"The templates no longer give what this model was trained with: {changed}. "
                "Register the templates as they were, or train again."
            )
        taggers = [
            Tagger(Reader(features, caseless=name == "caseless"), tagger)
            for name, tagger in saved["taggers"].items()
        ]
        return cls(features, taggers)


def permitted_tags(tokens: Tokens, scheme: TagScheme) -> np.ndarray | None:
    """The (tokens, tags) mask that holds kept entities and blocked tokens in place, if any."""
    batch = tokens.batch
    if not batch.has_presets:
        return None
    permitted = np.ones((len(tokens), len(scheme)), bool)
    entity_types = batch.attribute(ENT_TYPE)
    preset = np.flatnonzero(batch.kept_iob & 1)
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
