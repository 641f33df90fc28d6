"""The templates that a config names, applied together."""

import inspect
from collections.abc import Sequence
from typing import Any

import catalogue
import numpy as np

from ..base.errors import UserError
from ..base.jit import kernel
from ..base.keys import NO_KEY, mix
from ..base.strings import hash_texts
from ..crf.sums import WINDOW
from ..text.flags import word_flags
from ..text.tokens import Tokens
from ..text.type_cache import TypeFacts
from ..text.words import Words
from .casing import Casing
from .checks import checked_keys, checked_links, checked_values
from .context import Context
from .pairs import Pairs
from .stacked import Stacked
from .template import (
    ContextTemplate,
    DenseTemplate,
    Tables,
    Template,
    TokenTemplate,
    WordTemplate,
    templates,
)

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
        raise UserError(
            f"There is no feature template {name!r}. If it is your own, import the code that "
            f"registers it first. These are registered: {', '.join(sorted(templates.get_all()))}."
        ) from None
    signature = inspect.signature(function)
    try:
        bound = signature.bind(None, **settings)
    except TypeError as error:
        allowed = ", ".join(list(signature.parameters)[1:]) or "none"
        raise UserError(f"Feature template {name!r}: {error}. Its settings: {allowed}.") from None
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


def _side_by_side(chosen: Sequence[Any], items: Words | Tokens, salts: np.ndarray) -> np.ndarray:
    keys = np.empty((len(items), len(salts)), np.uint64)
    if not chosen:
        return keys
    blocks = [checked_keys(template, template.keys(items), len(items)) for template in chosen]
    np.concatenate(blocks, axis=1, out=keys)
    return _salt(keys, salts)


class FeatureSet:
    def __init__(
        self, specs: Sequence[Spec], tables: Tables, like: "FeatureSet | None" = None
    ) -> None:
        """Build the templates, but for those that the set `like` has built from the same tables."""
        self.specs = [complete_spec(spec) for spec in specs]
        self._built: dict[str, list[Template]] = dict(like._built) if like else {}
        built = []
        for spec in self.specs:
            if (name := repr(spec)) not in self._built:
                self._built[name] = _build(spec, tables)
            built += self._built[name]
        read = {template.table for template in built}
        self.tables = {name: table for name, table in tables.items() if name in read}
        self._casing = Casing(self.tables)
        self.word = [template for template in built if isinstance(template, WordTemplate)]
        self.dense = [template for template in built if isinstance(template, DenseTemplate)]
        self.token = [template for template in built if isinstance(template, TokenTemplate)]
        self.context = [template for template in built if isinstance(template, ContextTemplate)]
        self.encoder = next((found for found in built if isinstance(found, Context)), None)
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

        # Whether there are any features but the encoder's.
        self.has_sparse = bool(self.word or self.dense or self.token_columns)

        self.reads_annotations = any(template.reads_annotations for template in self.token)
        self.needs_docs = self.reads_annotations or any(
            isinstance(t, Stacked) and t.needs_docs for t in self.token
        )
        # A user's own template may read the docs too.
        self.needs_docs |= any(
            not type(t).__module__.startswith(__package__) for t in [*self.token, *self.context]
        )
        self._word_salts = hash_texts([f"word {name}" for name in word_names])
        self._token_salts = hash_texts([f"token {name}" for name in token_names])
        dense_names = [name for template in self.dense for name in template.columns]
        self.signature = [*word_names, *dense_names, *token_names, *self.slots]
        self.signature += self.encoder.columns if self.encoder else []

    def reach(self, template: WordTemplate | DenseTemplate) -> int:
        """Return how many slots, from the first, a template's features are seen in."""
        return len(self.slots) if template.context else 2 * template.window + 1

    def layout_sizes(self, reaches: np.ndarray) -> tuple[int, np.ndarray, list[Any], list[int]]:
        """Return the arguments of a `WeightLayout` that come after its tags."""
        dense_shapes = [(len(found.columns), self.reach(found)) for found in self.dense]
        state_sizes = [basis.shape[1] for basis in self.encoder.bases] if self.encoder else []
        return len(self.slots), reaches, dense_shapes, state_sizes

    def read_types(self, texts: list[str], caseless: bool) -> tuple[Words, np.ndarray, TypeFacts]:
        """Return the words as features see them, their (words, columns) keys, and their facts."""
        words = self._casing.usual(texts) if caseless else Words(texts)
        keys = _side_by_side(self.word, words, self._word_salts)
        flags = word_flags(texts, words)
        self._casing.flag_lowered_names(words, flags)
        facts = TypeFacts(flags, words.folded_keys, keys.take(self._paired, axis=1))
        if self.encoder:
            # The encoder knows lower case well, and a guess at the usual case would mislead it.
            read = Words([text.lower() for text in texts]) if caseless else words
            facts = facts._replace(context=self.encoder.encoder.type_rows(read))
        return words, keys, facts

    def word_values(self, words: Words) -> list[np.ndarray]:
        return [checked_values(found, found.values(words), len(words)) for found in self.dense]

    def token_keys(self, tokens: Tokens) -> np.ndarray:
        return _side_by_side(self.token, tokens, self._token_salts)

    def links(self, tokens: Tokens) -> list[np.ndarray]:
        found, first_slot = [], len(WINDOW)
        for template in self.context:
            links = template.links(tokens, first_slot)
            found.append(checked_links(template, links, tokens, first_slot))
            first_slot += len(template.columns)
        return found
