"""The two forms in which readers give labelled text."""

from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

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
    from spacy.util import minibatch

    return map(Tokenised, minibatch(sentences, size))
