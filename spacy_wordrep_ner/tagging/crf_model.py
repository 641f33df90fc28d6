"""A trained model: one CRF, any that were taught on top of it, and hints about names."""

from collections.abc import Sequence
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from ..base.errors import UserError
from ..base.iob import in_entity
from ..features.template import Tables
from ..text.batch import Batch
from . import released
from .entities import NO_ENTITIES, Entities, joined
from .layer import Layer
from .name_hints import NO_NAMES, NameHints
from .scored import Scored

# A taught label with less confidence is no reason to give up another entity.
_LEAST_TAUGHT = 0.25


class Reading(NamedTuple):
    """What a model makes of a batch. Entities that the batch keeps are not among these."""

    best: Entities
    likely: Entities  # every span of the least probability that was asked for
    parts: list[list[Scored]]  # by layer


def same_label(label: str, known: Sequence[str]) -> str:
    """Return the known label that this is but for its case, or else the label itself."""
    alike = (other for other in known if other.casefold() == label.casefold())
    return label if label in known else next(alike, label)


def _not_preset(found: Entities, batch: Batch) -> Entities:
    return found.take(~in_entity(batch.kept_iob[found.spans[:, 0]])) if batch.has_presets else found


class CrfModel:
    """CRFs in layers. Each decodes alone, and a later one takes the words that it wants."""

    def __init__(
        self,
        layers: Sequence[Layer],
        hints: NameHints = NO_NAMES,
        borrowed: dict[str, str] | None = None,
    ) -> None:
        """Hold the layers.

        `borrowed` has the digests of the tables that earlier components must set.
        """
        self.layers, self.hints, self.borrowed = list(layers), hints, borrowed or {}
        self.labels = tuple(dict.fromkeys(label for own in layers for label in own.labels))

    def with_hints(self, hints: NameHints) -> "CrfModel":
        return CrfModel(self.layers, hints, self.borrowed)

    @property
    def tables(self) -> Tables:
        return {name: table for layer in self.layers for name, table in layer.tables.items()}

    @cached_property
    def needs_docs(self) -> bool:
        return any(layer.features.needs_docs for layer in self.layers)

    def label_number(self, label: str) -> int:
        if (label := same_label(label, self.labels)) not in self.labels:
            known = ", ".join(self.labels)
            raise UserError(f"The model has no label {label!r}. Its labels: {known}.")
        return self.labels.index(label)

    def read(self, batch: Batch, least: float | None = None, threshold: float = 0.0) -> Reading:
        """Find the entities that reach the `threshold`, and with `least` other likely spans."""
        parts = [
            [Scored(layer, *part, self.hints, is_taught=depth > 0) for part in layer.route(batch)]
            for depth, layer in enumerate(self.layers)
        ]
        best: list[Entities] = []
        likely: list[Entities] = []
        for layer, own in zip(self.layers[::-1], parts[::-1], strict=True):
            taken = joined(best).cover(len(batch)) if best else None
            for part in own:
                found, others = part.entities(least, taken)
                if floor := max(threshold, _LEAST_TAUGHT if part.is_taught else 0):
                    found = found.take(found.confidences >= floor)
                if part.is_taught:
                    numbers = np.array(list(map(self.labels.index, layer.labels)))
                    for spans in (found.spans, others.spans):
                        spans[:, 2] = numbers[spans[:, 2]]
                best.append(found)
                likely.append(others)
        others = _not_preset(joined(likely), batch) if least else NO_ENTITIES
        return Reading(_not_preset(joined(best), batch), others, parts)

    def predict(self, batch: Batch) -> Entities:
        return self.read(batch).best

    def to_dict(self) -> dict[str, Any]:
        layers = [layer.to_dict() for layer in self.layers]
        return {"layers": layers, "hints": self.hints.to_dict(), "borrowed": self.borrowed}

    @classmethod
    def from_dict(cls, saved: dict[str, Any]) -> "CrfModel":
        saved = saved if "layers" in saved else released.in_layers(saved)
        layers = [Layer(**layer) for layer in saved["layers"]]
        return cls(layers, NameHints.from_dict(saved["hints"]), saved["borrowed"])

    def __reduce__(self) -> tuple[Any, ...]:
        return self.from_dict, (self.to_dict(),)
