"""The two forms in which readers give labelled text."""

from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from spacy.tokens import Doc
from spacy.util import minibatch

from .tags import TokenSpan


class Sentence(NamedTuple):
    words: Sequence[str]
    spans: Sequence[TokenSpan]
    parts_of_speech: Sequence[str] | None = None


class Tokenised(NamedTuple):
    """A document whose tokens and sentences are given."""

    sentences: Sequence[Sentence]


class Annotated(NamedTuple):
    """Running text. Spans are (first character, character after the last, label)."""

    text: str
    spans: Sequence[tuple[int, int, str]]
    origin: str


def in_groups(sentences: Iterable[Sentence], size: int) -> Iterator[Tokenised]:
    return map(Tokenised, minibatch(sentences, size))


def tokenised(doc: Doc) -> Tokenised:
    """A doc's words without whitespace. Sentences are its own, and also end at blank lines."""
    sentences: list[Sentence] = []
    words: list[str] = []
    spans: list[TokenSpan] = []
    ended = False
    for token in doc:
        ended |= bool(token.is_sent_start) or token.text.count("\n") > 1
        if token.is_space:
            continue
        if ended and words and token.ent_iob_ != "I":
            sentences.append(Sentence(words, spans))
            words, spans = [], []
        ended = False
        if token.ent_iob_ == "I" and spans and spans[-1][1:] == (len(words), token.ent_type_):
            spans[-1] = (spans[-1][0], len(words) + 1, token.ent_type_)
        elif token.ent_type:
            spans.append((len(words), len(words) + 1, token.ent_type_))
        words.append(token.text)
    return Tokenised([*sentences, Sentence(words, spans)] if words else sentences)
