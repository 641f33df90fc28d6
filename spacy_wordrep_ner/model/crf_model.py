"""A trained CRF: it sends each sentence to the right weights, and decodes."""

import gc
from collections.abc import Collection, Iterator, Sequence
from functools import cached_property
from typing import Any

from ..base.errors import UserError
from ..base.iob import in_entity
from ..crf.scheme import TagScheme
from ..features.casing import caseless_tokens
from ..features.feature_set import FeatureSet, Spec
from ..features.template import Tables
from ..text.batch import DocBatch
from ..text.tokens import Tokens
from .name_hints import NameHints
from .scored import NO_ENTITIES, Entities, Scored, joined
from .weight_set import Learned, WeightSet


def _new(found: Entities, batch: DocBatch) -> Entities:
    return found.take(~in_entity(batch.kept_iob[found.spans[:, 0]])) if batch.has_presets else found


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
        self.names = NameHints()
        # The labels after these were taught later.
        self.n_original = len(labels)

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

    def with_weights(self, features: FeatureSet, learned: dict[str, Learned]) -> "CrfModel":
        model = self.of(features, learned, self.borrowed)
        model.names, model.n_original = self.names, self.n_original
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

    def label_number(self, label: str) -> int:
        if label not in self.labels:
            known = ", ".join(self.labels)
            raise UserError(f"The model has no label {label!r}. Its labels: {known}.")
        return self.labels.index(label)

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

    def scored(self, batch: DocBatch) -> Iterator[Scored]:
        return (Scored(*part, self.names, self.n_original) for part in self.route(batch))

    def weigh(self, batch: DocBatch, least: float | None) -> tuple[Entities, Entities]:
        """The best reading's entities, and with `least` all spans of at least that probability.

        The entities that the batch keeps are not among them.
        """
        best, likely = [], []
        for part in self.scored(batch):
            found, others = part.decode(least)
            part.tokens.to_positions(found.spans)
            best.append(found)
            if least:
                part.tokens.to_positions(others.spans)
                likely.append(others)
        return _new(joined(best), batch), _new(joined(likely), batch) if least else NO_ENTITIES

    def predict(self, batch: DocBatch) -> Entities:
        return self.weigh(batch, None)[0]

    def to_dict(self) -> dict[str, Any]:
        found = self._learned.items()
        return {
            "labels": self.labels,
            "features": self._specs,
            "signature": self._signature,
            "weight_sets": {name: v if isinstance(v, bytes) else v.to_bytes() for name, v in found},
            "tables": self.tables,
            "borrowed": self.borrowed,
            "names": self.names._asdict(),
            "n_original": self.n_original,
        }

    @classmethod
    def from_dict(cls, saved: dict[str, Any]) -> "CrfModel":
        parts = "labels", "features", "signature", "weight_sets", "tables", "borrowed"
        model = cls(*(saved[part] for part in parts))
        model.names = NameHints(**saved.get("names", {}))
        model.n_original = saved.get("n_original", model.n_original)
        return model

    def __reduce__(self) -> tuple[Any, ...]:
        return self.from_dict, (self.to_dict(),)
