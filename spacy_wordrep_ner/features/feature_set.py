"""The templates that a config names, applied together."""

import inspect
from collections.abc import Sequence
from typing import Any

import catalogue
import numpy as np

from ..base.jit import kernel
from ..base.keys import NO_KEY, mix
from ..base.strings import hash_texts
from ..crf.sums import WINDOW
from ..representations.words import Words
from ..text.flags import word_flags
from .pairs import Pairs
from .template import (
    ContextTemplate,
    DenseTemplate,
    Tables,
    Template,
    TokenTemplate,
    WordTemplate,
    templates,
)
from .tokens import Tokens, TypeFacts

# A template's name, or its settings with the name under "template".
Spec = str | dict[str, Any]

_WINDOW_SLOTS = ("this word", "previous word", "next word", "two words back", "two words on")


def complete_spec(spec: Spec) -> dict[str, Any]:
    """Check a spec and write its defaults out, so that a saved model keeps its meaning."""
    settings = dict(spec) if isinstance(spec, dict) else {"template": spec}
    name = settings.pop("template", None)
    try:
        function = templates.get(str(name))
    except catalogue.RegistryError:
        raise ValueError(
            f"There is no feature template {name!r}. If it is your own, import the code that "
            f"registers it first. These are registered: {', '.join(sorted(templates.get_all()))}."
        ) from None
    signature = inspect.signature(function)
    try:
        bound = signature.bind(None, **settings)
    except TypeError as error:
        allowed = ", ".join(list(signature.parameters)[1:]) or "none"
        raise ValueError(f"Feature template {name!r}: {error}. Its settings: {allowed}.") from None
    bound.apply_defaults()
    return {"template": name, **dict(list(bound.arguments.items())[1:]), **bound.kwargs}


def _build(spec: dict[str, Any], tables: Tables) -> list[Template]:
    settings = {name: value for name, value in spec.items() if name != "template"}
    return list(templates.get(spec["template"])(tables, **settings))


@kernel
def _salt(keys: np.ndarray, salts: np.ndarray) -> np.ndarray:
    """Make equal values in different columns differ."""
    for row in range(len(keys)):
        for column in range(len(salts)):
            if keys[row, column] != NO_KEY:
                keys[row, column] = mix(salts[column], keys[row, column])
    return keys


def _side_by_side(blocks: list[np.ndarray], n_rows: int, salts: np.ndarray) -> np.ndarray:
    keys = np.empty((n_rows, len(salts)), np.uint64)
    if blocks:
        np.concatenate(blocks, axis=1, out=keys)
    return _salt(keys, salts)


class FeatureSet:
    def __init__(self, specs: Sequence[Spec], tables: Tables) -> None:
        self.specs = [complete_spec(spec) for spec in specs]
        built = [template for spec in self.specs for template in _build(spec, tables)]
        read = {template.table for template in built}
        self.tables = {name: table for name, table in tables.items() if name in read}
        self.word = [template for template in built if isinstance(template, WordTemplate)]
        self.dense = [template for template in built if isinstance(template, DenseTemplate)]
        self.token = [template for template in built if isinstance(template, TokenTemplate)]
        self.context = [template for template in built if isinstance(template, ContextTemplate)]
        self.slots = [*_WINDOW_SLOTS, *(slot for found in self.context for slot in found.columns)]

        self.word_columns = [(found, i) for found in self.word for i in range(len(found.columns))]
        word_names = [template.columns[i] for template, i in self.word_columns]
        paired: list[str] = []
        for template in self.token:
            if isinstance(template, Pairs):
                template.bind(dict(zip(word_names, self.word_columns, strict=True)), paired)
        self._paired = np.array([word_names.index(name) for name in paired], np.int64)
        self.token_columns = [(found, i) for found in self.token for i in range(len(found.columns))]
        token_names = [template.columns[i] for template, i in self.token_columns]

        self._word_salts = hash_texts([f"word {name}" for name in word_names])
        self._token_salts = hash_texts([f"token {name}" for name in token_names])
        dense_names = [name for template in self.dense for name in template.columns]
        self.signature = [*word_names, *dense_names, *token_names, *self.slots]

    def reach(self, template: WordTemplate | DenseTemplate) -> int:
        """How many slots, from the first, a template's features are seen in."""
        return len(self.slots) if template.context else 2 * template.window + 1

    def word_keys(self, words: Words) -> np.ndarray:
        blocks = [template.keys(words) for template in self.word]
        return _side_by_side(blocks, len(words), self._word_salts)

    def word_values(self, words: Words) -> list[np.ndarray]:
        return [template.values(words) for template in self.dense]

    def type_facts(self, texts: Sequence[str], words: Words, word_keys: np.ndarray) -> TypeFacts:
        return TypeFacts(
            word_flags(texts, words), words.folded_keys, word_keys.take(self._paired, axis=1)
        )

    def token_keys(self, tokens: Tokens) -> np.ndarray:
        blocks = [template.keys(tokens) for template in self.token]
        return _side_by_side(blocks, len(tokens), self._token_salts)

    def links(self, tokens: Tokens) -> list[np.ndarray]:
        found, first_slot = [], len(WINDOW)
        for template in self.context:
            found.append(template.links(tokens, first_slot))
            first_slot += len(template.columns)
        return found
