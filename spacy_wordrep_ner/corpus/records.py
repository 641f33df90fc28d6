"""The forms in which readers give labelled text. A span may have the label `UNKNOWN`."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from itertools import islice
from types import MappingProxyType
from typing import Any, NamedTuple

from spacy.tokens import Doc, DocBin
from spacy.util import minibatch

from .tags import UNKNOWN, TokenSpan

# First character, the character after the last, label.
TextSpan = tuple[int, int, str]

NO_FIELDS: Mapping[str, Any] = MappingProxyType({})
# The key in a reference doc's `user_data` for its record's id, meta and the like.
FIELDS = "fields"


class Sentence(NamedTuple):
    words: Sequence[str]
    spans: Sequence[TokenSpan]
    parts_of_speech: Sequence[str] | None = None
    spaces: Sequence[bool] | None = None


class Tokenised(NamedTuple):
    """A document whose tokens and sentences are given."""

    sentences: Sequence[Sentence]
    fields: Mapping[str, Any] = NO_FIELDS


class TokenFile(NamedTuple):
    """All the sentences of a file, and how many each document has if the file marks them."""

    sentences: Sequence[Sentence]
    origin: str
    document_sizes: Sequence[int] | None = None

    def documents(self, sentences_per_doc: int) -> Iterator[Tokenised]:
        if self.document_sizes is None:
            return map(Tokenised, minibatch(self.sentences, sentences_per_doc))
        sentences = iter(self.sentences)
        return (Tokenised(list(islice(sentences, size))) for size in self.document_sizes)


class Annotated(NamedTuple):
    """Running text, as one annotator marked it."""

    text: str
    spans: Sequence[TextSpan]
    origin: str
    fields: Mapping[str, Any] = NO_FIELDS
    final: bool = False  # ground truth, curated or reviewed
    partial: bool = False  # nothing is known of the text outside the spans
    sentence_starts: Collection[int] = ()


class Stored(NamedTuple):
    docs: DocBin
    origin: str


Document = Annotated | Tokenised | TokenFile | Stored


def tokenised(doc: Doc, keep_unknown: bool = False) -> Tokenised:
    """Return a doc's words without whitespace.

    Sentences are its own, and also end at blank lines.
    """
    sentences: list[Sentence] = []
    words: list[str] = []
    spans: list[TokenSpan] = []
    spaces: list[bool] = []
    ended = False
    for token in doc:
        ended |= bool(token.is_sent_start) or token.text.count("\n") > 1
        if token.is_space:
            if spaces:
                spaces[-1] = True
            continue
        if ended and words and token.ent_iob_ != "I":
            sentences.append(Sentence(words, spans, None, spaces))
            words, spans, spaces = [], [], []
        ended = False
        if token.ent_iob_ == "I" and spans and spans[-1][1:] == (len(words), token.ent_type_):
            spans[-1] = (spans[-1][0], len(words) + 1, token.ent_type_)
        elif token.ent_type:
            spans.append((len(words), len(words) + 1, token.ent_type_))
        elif keep_unknown and not token.ent_iob_:
            spans.append((len(words), len(words) + 1, UNKNOWN))
        words.append(token.text)
        spaces.append(bool(token.whitespace_))
    return Tokenised([*sentences, Sentence(words, spans, None, spaces)] if words else sentences)
