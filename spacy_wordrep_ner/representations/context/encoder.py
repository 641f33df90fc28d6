"""The context encoder, as a table."""

import weakref
from collections.abc import Callable
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
from spacy.tokens import Doc, Token

from ...saving import archive
from ...text.batch import Batch
from ...text.layout import Layout
from ...text.tokens import Tokens
from ...text.type_cache import TypeCache, TypeFacts, basic_facts
from ...text.words import Words
from ..table import AttributeTable
from . import forward
from .layers import CEILING, UNIT, Arrays, IntegerLayer
from .lexicon import Lexicon, affix_rows
from .shape import EncoderShape

# With a smaller cosine than this, a reader would see no likeness.
_ALIKE = 0.82


class Encoded(NamedTuple):
    window: np.ndarray  # (tokens, width) the window layer
    candidates: np.ndarray  # the tokens that may be names
    deep: np.ndarray  # (candidates, width) the last layer


class Encoder(AttributeTable):
    """The network. It works out once, as a row, all that a word type adds to its layers.

    One that `needs` another encoder reads that one's lexicon, and has none of its own.
    """

    kind = "context"
    # The last doc that `value` was asked about, and its states.
    _last: tuple[Callable[[], Doc | None], np.ndarray] | None = None

    @cached_property
    def shape(self) -> EncoderShape:
        return EncoderShape.of(self.content, 2 * self._saved_lexicon["packed"].shape[1])

    def check(self) -> None:
        self.shape.check()

    @property
    def _saved_lexicon(self) -> dict[str, Any]:
        return (self.needs[0] if self.needs else self).content["lexicon"]

    @cached_property
    def lexicon(self) -> Lexicon:
        lender: Any = self.needs and self.needs[0]
        return lender.lexicon if lender else Lexicon(self._saved_lexicon)

    @cached_property
    def layers(self) -> dict[str, IntegerLayer]:
        return {name: IntegerLayer(saved) for name, saved in self.content["layers"].items()}

    @property
    def labels(self) -> list[str]:
        """The labels that it learned. The `head` layer scores each, and then B, U, I and L."""
        return self.content["labels"]

    @cached_property
    def _deep_layers(self) -> tuple[tuple[Arrays, ...], np.ndarray, np.ndarray]:
        later = self.shape.later_layers
        arrays = tuple(self.layers[f"deep{number}"].arrays for number in range(len(later) + 1))
        offsets = np.array([own for own, _ in later], np.int64).reshape(-1, 3)
        return arrays, offsets, np.array([pools for _, pools in later], bool)

    def word_states(self, words: Words) -> np.ndarray:
        vectors = self.lexicon.look_up(words)
        rows = affix_rows(words, self.shape.shape_runs)
        inputs = forward.type_inputs(vectors, self.content["affixes"], rows)
        return forward.through(self.layers["word"].arrays, inputs, 0)

    def type_rows(self, words: Words) -> np.ndarray:
        return forward.through(self.layers["rows"].arrays, self.word_states(words), -CEILING)

    def encode(
        self, rows: np.ndarray, window: np.ndarray, breaks: np.ndarray, folded_keys: np.ndarray
    ) -> Encoded:
        """Run the network over some tokens. `window` numbers the `type_rows` that each one sees."""
        gate = self.content["gate"], self.content["threshold"]
        states, candidates = forward.window_layer(rows, window, *gate)
        read = window[:, 0].copy(), states, candidates, breaks, folded_keys
        return Encoded(states, candidates, forward.deep_layers(*self._deep_layers, rows, *read))

    def _doc_states(self, doc: Doc) -> np.ndarray:
        def describe(texts: list[str]) -> TypeFacts:
            return basic_facts(texts)._replace(context=self.type_rows(Words(texts)))

        tokens = Tokens.of(Batch.of_docs([doc], Layout()), TypeCache(describe).look_up)
        state = self.encode(tokens.facts.context, tokens.window, tokens.breaks, tokens.folded_keys)
        states = np.zeros((len(doc), self.shape.window + self.shape.deep), np.float32)
        states[tokens.positions, : self.shape.window] = state.window / UNIT
        states[tokens.positions[state.candidates], self.shape.window :] = state.deep / UNIT
        return states

    def value(self, token: Token) -> np.ndarray:
        """Return the token's window layer and last layer. What was not computed there is 0."""
        doc, last = token.doc, self._last
        # Merging or splitting tokens changes the length, and nothing else can change the words.
        if last is None or last[0]() is not doc or len(last[1]) != len(doc):
            self._last = last = weakref.ref(doc), self._doc_states(doc)
        return last[1][token.i].copy()

    @cached_property
    def known_names(self) -> list[str]:
        return archive.unpack_texts(self.content["known_names"])

    @cached_property
    def _known_directions(self) -> np.ndarray:
        return self._directions(self.known_names)

    def _directions(self, texts: list[str]) -> np.ndarray:
        states = self.word_states(Words(texts)).astype(np.float32)
        return states / np.maximum(np.linalg.norm(states, axis=1, keepdims=True), 1)

    def resembles(self, word: str, most: int = 3) -> list[str]:
        """Return the well-known names that the encoder reads most like this word as a name."""
        names, directions = self.known_names, self._known_directions
        spelling = word if word[:1].isupper() and len(word) <= 4 else word.capitalize()
        cosines = directions @ self._directions([spelling])[0]
        closest = np.flatnonzero(cosines >= _ALIKE)
        closest = closest[np.argsort(-cosines[closest])[: most + 2]]
        own = Words([word]).folded_keys[0]
        return [names[row] for row in closest if Words([names[row]]).folded_keys[0] != own][:most]
