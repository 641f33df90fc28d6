"""Features from what earlier components put on tokens: parts of speech and extensions."""

import numpy as np
from spacy.tokens import Token

from ..base.errors import UserError
from ..crf.sums import WINDOW
from ..text.tokens import Tokens, windows
from ..text.words import Words
from .template import Tables, TokenTemplate, check_window, keys_of, templates

POS_ATTRIBUTES = ("TAG", "POS")


class _Annotation(TokenTemplate):
    reads_annotations = True

    def __init__(self, name: str, window: int) -> None:
        check_window(window)
        super().__init__([f"{name}[{offset}]" for offset in WINDOW[: 2 * window + 1]])

    def _token_keys(self, tokens: Tokens) -> np.ndarray:
        return keys_of(self._values(tokens, tokens.positions))

    def _value(self, token: Token) -> object:
        raise NotImplementedError

    def _values(self, tokens: Tokens, positions: np.ndarray) -> list[str | None]:
        batch = tokens.batch
        docs = batch.doc_numbers(positions)
        places = zip(docs.tolist(), (positions - batch.bounds[docs]).tolist(), strict=True)
        values = (self._value(batch.docs[doc][i]) for doc, i in places)
        # A set's order changes from one process to the next.
        ordered = (sorted(map(str, v)) if isinstance(v, set | frozenset) else v for v in values)
        return [None if value is None else str(value) for value in ordered]

    def keys(self, tokens: Tokens) -> np.ndarray:
        return windows(self._token_keys(tokens), tokens.breaks)[:, : len(self.columns)]

    def describe(self, tokens: Tokens, words: Words, rows: np.ndarray, column: int) -> list[str]:
        return list(map(str, self._values(tokens, tokens.positions[rows + WINDOW[column]])))


class PartOfSpeech(_Annotation):
    reveals_text = False

    def __init__(self, attribute: str, window: int) -> None:
        if attribute not in POS_ATTRIBUTES:
            raise UserError(f"`attribute` must be one of {POS_ATTRIBUTES}, not {attribute!r}.")
        super().__init__(attribute.lower(), window)
        self.attribute = attribute

    def _token_keys(self, tokens: Tokens) -> np.ndarray:
        keys = np.concatenate([doc.to_array(self.attribute) for doc in tokens.batch.docs])
        keys = keys[tokens.positions]
        for doc in set(tokens.batch.doc_numbers(tokens.positions[keys == 0]).tolist()):
            if not tokens.batch.docs[doc].has_annotation(self.attribute):
                raise UserError(
                    f"This model was trained with parts of speech (token.{self.attribute.lower()}_)"
                    ", and the doc has none. Put a tagger that sets them before it, or train "
                    "without the 'pos' template."
                )
        return keys

    def _value(self, token: Token) -> object:
        return token.tag_ if self.attribute == "TAG" else token.pos_


@templates.register("pos")
def pos(tables: Tables, attribute: str = "TAG", window: int = 2) -> list[TokenTemplate]:
    return [PartOfSpeech(attribute, window)]


class Extension(_Annotation):
    def __init__(self, name: str, window: int) -> None:
        super().__init__(f"_.{name}", window)
        self.name = name

    def _token_keys(self, tokens: Tokens) -> np.ndarray:
        if not Token.has_extension(self.name):
            raise UserError(
                f"This model reads token._.{self.name}, which is not registered. Put the "
                "component that sets it before the recogniser."
            )
        return super()._token_keys(tokens)

    def _value(self, token: Token) -> object:
        return token._.get(self.name)


@templates.register("extension")
def extension(tables: Tables, name: str, window: int = 2) -> list[TokenTemplate]:
    return [Extension(name, window)]
