"""One trained CRF: its labels, its features, and the weights that each sentence goes to."""

import copy
import gc
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, fields, replace
from functools import cached_property
from typing import Any

from ..base.errors import UserError
from ..features.casing import caseless_tokens
from ..features.feature_set import FeatureSet, Spec
from ..features.template import Tables
from ..text.batch import Batch
from ..text.tokens import Tokens
from .released import FingerprintedNames
from .weight_set import Learned, WeightSet


@dataclass(eq=False)
class Layer:
    """One CRF.

    It builds its features when first used, so that loading and saving it cost little.
    """

    labels: Sequence[str]
    specs: Sequence[Spec]
    signature: Sequence[str]  # of its features, to notice a template that has changed
    learned: dict[str, Learned | bytes]  # "cased" weights, "caseless" ones, or both
    tables: Tables
    # The settings of the `Layout` in which a taught layer differs from the model's.
    reading: dict[str, Any] = field(default_factory=dict)
    # Whether only the encoder's candidates, and words that a hint or a preset names, can be in an
    # entity. A CRF that reads the encoder alone knows nothing of the others, and skips them.
    gated: bool = False
    # These two are for models of format 2: see `released`.
    n_original: int | None = None
    fingerprinted: Sequence[FingerprintedNames] = ()

    @classmethod
    def of(cls, features: FeatureSet, learned: dict[str, Learned]) -> "Layer":
        labels = next(iter(learned.values())).weights.layout.scheme.labels
        layer = cls(labels, features.specs, features.signature, {**learned}, features.tables)
        layer.features = features
        return layer

    @cached_property
    def features(self) -> FeatureSet:
        # The first kernel call imports much of numba, which would set off full collections.
        collecting = gc.isenabled()
        gc.disable()
        try:
            features = FeatureSet(self.specs, self.tables)
        finally:
            if collecting:
                gc.enable()
        if features.signature != list(self.signature):
            changed = sorted(set(features.signature) ^ set(self.signature))
            raise UserError(
                f"The templates no longer give what this model was trained with: {changed}. "
                "Register the templates as they were, or train again."
            )
        return features

    @cached_property
    def weight_sets(self) -> list[WeightSet]:
        """The main weights, and then any for sentences whose case says nothing."""
        found = self.learned.items()
        return [WeightSet(self.features, name == "caseless", learned) for name, learned in found]

    def route(self, batch: Batch) -> Iterator[tuple[WeightSet, Tokens]]:
        """Yield each set of weights with its share of the tokens."""
        if self.reading:
            batch = copy.copy(batch)
            own = {name: tuple(values) for name, values in self.reading.items()}
            batch.layout = replace(batch.layout, **own)  # type: ignore[arg-type]
        first, last = self.weight_sets[0], self.weight_sets[-1]
        tokens = Tokens.of(batch, first.cache.look_up)
        if last is not first and (caseless := caseless_tokens(tokens.flags, tokens.breaks)).any():
            rest = tokens.select(caseless)
            types, facts = last.cache.look_up(batch, rest.positions)
            yield last, Tokens(batch, rest.positions, rest.breaks, types, facts)
            tokens = tokens.select(~caseless)
        if len(tokens):
            yield first, tokens

    def to_dict(self) -> dict[str, Any]:
        packed = {
            name: v if isinstance(v, bytes) else v.to_bytes() for name, v in self.learned.items()
        }
        return {part.name: getattr(self, part.name) for part in fields(self)} | {"learned": packed}
