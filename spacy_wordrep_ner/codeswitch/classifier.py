"""What a token classifier must do, and the registry that names them."""

from collections.abc import Sequence
from typing import Any, Protocol

import catalogue
import numpy as np

from ..base.errors import UserError
from .instances import Attribute

# Holds classes. Other packages can add theirs through the entry point group `wordrep_classifiers`.
classifiers = catalogue.create("wordrep", "classifiers", entry_points=True)


class Classifier(Protocol):
    """What a registered classifier must do. Its constructor takes the settings."""

    def fit(
        self, instances: np.ndarray, classes: np.ndarray, attributes: Sequence[Attribute]
    ) -> None:
        """Learn from (tokens, attributes) `instances`.

        Their `classes` count from 0, and each occurs.
        """

    def probabilities(self, instances: np.ndarray) -> np.ndarray:
        """Return (tokens, classes) probabilities. The highest is the answer."""

    def to_dict(self) -> dict[str, Any]:
        """Return all that was learned, as nested dicts of plain values and arrays."""

    def from_dict(self, saved: dict[str, Any]) -> None: ...


def make_classifier(name: str, settings: dict[str, Any]) -> Classifier:
    try:
        return classifiers.get(name)(**settings)
    except catalogue.RegistryError:
        known = ", ".join(sorted(classifiers.get_all()))
        raise UserError(
            f"There is no classifier {name!r}. These are registered: {known}."
        ) from None
    except TypeError as error:
        raise UserError(f"The settings of the classifier {name!r} are wrong: {error}.") from None
