"""Labelled files as spaCy examples."""

import re
from collections.abc import Collection, Iterable, Iterator, Sequence
from itertools import pairwise
from pathlib import Path
from typing import Any

import numpy as np
from spacy.language import Language
from spacy.tokens import Doc, Span
from spacy.training import Example
from spacy.vocab import Vocab

from ..base.errors import UserError
from .contractions import rejoin_contractions
from .documents import Corpus, read_documents
from .notes import Notes
from .offsets.standoff import without_overlaps
from .records import FIELDS, Annotated, Stored, TextSpan, TokenFile, Tokenised
from .tags import UNKNOWN, TokenSpan

# How many sentences of a file with no document marks make one doc to train on.
SENTENCES_PER_DOC = 10

# The examples of a larger corpus are made anew for each pass, and not held in memory.
MOST_TOKENS_HELD = 320_000
# The key in the `user_data` of a doc to tag for the file and line that it was read from.
ORIGIN = "wordrep_origin"
_OVERLAPPING = "spans that overlap a longer one were dropped"
_MISALIGNED = (
    "spans start or end inside a token, so training skips them and scoring counts them missed"
)


def _set_entities(doc: Doc, spans: Sequence[TokenSpan]) -> None:
    """Set the entities.

    Tokens that only `UNKNOWN` spans cover get no label, and are not learned.
    """
    entities = [Span(doc, *span) for span in spans if span[2] != UNKNOWN]
    missing = []
    if len(entities) < len(spans):
        is_missing = bytearray(len(doc))
        for start, end, label in sorted(spans, key=lambda span: span[2] != UNKNOWN):
            is_missing[start:end] = bytes([label == UNKNOWN]) * (end - start)
        missing = [doc[run.start() : run.end()] for run in re.finditer(b"\1+", is_missing)]
    doc.set_ents(entities, missing=missing)


def tokenised_example(vocab: Vocab, document: Tokenised, keep_pos: bool = False) -> Example:
    words, starts, spans, tags, spaces = list[str](), [], [], list[str](), list[bool]()
    for sentence in document.sentences:
        spans += [(len(words) + a, len(words) + b, label) for a, b, label in sentence.spans]
        starts += [i == 0 for i in range(len(sentence.words))]
        words += sentence.words
        tags += sentence.parts_of_speech or ()
        spaces += sentence.spaces or ()
    # Arrays and a copy are several times quicker than `Doc`'s own arguments.
    predicted: Any = Doc(vocab, words, spaces or None)
    predicted.from_array("SENT_START", np.where(starts, 1, -1).astype(np.uint64))
    reference = predicted.copy()
    if tags and len(tags) == len(words):
        ids = {tag: vocab.strings.add(tag) for tag in set(tags)}
        column = np.array([ids[tag] for tag in tags], np.uint64)
        for doc in [reference, predicted] if keep_pos else [reference]:
            doc.from_array("TAG", column)
    _set_entities(reference, spans)
    if document.fields:
        reference.user_data[FIELDS] = dict(document.fields)
    return Example(predicted, reference)


def _cut_at(doc: Doc, edges: set[int], sentence_starts: Collection[int]) -> Doc:
    """Return a copy whose tokens also end at these characters."""
    words, spaces, starts = [], [], list[bool | int | None]()
    for token in doc:
        cuts = [0, *(i for i in range(1, len(token)) if token.idx + i in edges), len(token)]
        words += [token.text[start:end] for start, end in pairwise(cuts)]
        spaces += [False] * (len(cuts) - 2) + [bool(token.whitespace_)]
        starts += [token.idx + cut in sentence_starts for cut in cuts[:-1]]
    if not sentence_starts:
        return Doc(doc.vocab, words, spaces)
    return Doc(doc.vocab, words, spaces, sent_starts=[True, *starts[1:]])


def _token_spans(doc: Doc, spans: Iterable[TextSpan]) -> list[TokenSpan]:
    found = ((doc.char_span(a, b, alignment_mode="expand"), label) for a, b, label in spans)
    return [(span.start, span.end, label) for span, label in found if span is not None]


def annotated_example(nlp: Language, document: Annotated, notes: Notes) -> Example:
    """Return an example whose reference keeps each span's characters, even inside a token."""
    spans, dropped = without_overlaps(document)
    predicted = nlp.tokenizer(document.text)
    misaligned = [span for span in spans if predicted.char_span(*span[:2]) is None]
    for note, noted in [(_OVERLAPPING, dropped), (_MISALIGNED, misaligned)]:
        for start, end, _ in noted:
            notes.add(note, document.origin, document.text[start:end])
    edges = {edge for span in misaligned for edge in span[:2]}
    if edges or document.sentence_starts:
        reference = _cut_at(predicted, edges, document.sentence_starts)
    else:
        reference = predicted.copy()
    unknown = [(start, end, UNKNOWN) for start, end, _ in dropped]
    unknown += [span for span in document.spans if span[2] == UNKNOWN]
    everything = [(0, len(reference), UNKNOWN)] if document.partial else []
    _set_entities(reference, _token_spans(reference, spans + unknown) + everything)
    if document.fields:
        reference.user_data[FIELDS] = dict(document.fields)
    predicted.user_data[ORIGIN] = document.origin
    return Example(predicted, reference)


def _stored_docs(stored: Stored, vocab: Vocab) -> Iterator[Doc]:
    try:
        yield from stored.docs.get_docs(vocab)
    except (ValueError, LookupError, TypeError):
        raise UserError(f"{stored.origin} is not a whole DocBin.") from None


def _stored_example(nlp: Language, reference: Doc, keep_pos: bool) -> Example:
    """Return an example of a stored doc, which is tokenised again if its text is known."""
    if not reference.has_unknown_spaces:
        return Example(nlp.tokenizer(reference.text), reference)
    predicted = Doc(nlp.vocab, [token.text for token in reference])
    kept: list[int | str] = ["SENT_START", "TAG", "POS"] if keep_pos else ["SENT_START"]
    return Example(predicted.from_array(kept, reference.to_array(kept)), reference)  # type: ignore[arg-type]


def make_examples(
    nlp: Language,
    corpus: Corpus,
    *,
    sentences_per_doc: int = 1,
    keep_pos: bool = False,
    join_contractions: bool = False,
) -> Iterator[Example]:
    """Yield new examples. Where a file gives tokens and sentences, the docs to tag have them too.

    nlp: The pipeline whose tokeniser and vocab the docs get.
    corpus: What `read_documents` gave. It is left as it is.
    sentences_per_doc: How many sentences make a doc, in a file with no document marks.
    keep_pos: Whether the docs to tag get the file's parts of speech.
    join_contractions: Whether to rejoin Portuguese "de o" to "do", and so on.
    """
    notes = Notes()
    for document in corpus.documents:
        examples: Iterable[Example]
        if isinstance(document, Annotated):
            examples = [annotated_example(nlp, document, notes)]
        elif isinstance(document, Stored):
            docs = _stored_docs(document, nlp.vocab)
            examples = (_stored_example(nlp, doc, keep_pos) for doc in docs)
        else:
            parts = (
                document.documents(sentences_per_doc)
                if isinstance(document, TokenFile)
                else iter([document])
            )
            joined = map(rejoin_contractions, parts) if join_contractions else parts
            examples = (tokenised_example(nlp.vocab, part, keep_pos) for part in joined)
        yield from (example for example in examples if len(example.reference))
    notes.warn(corpus.path)


def read_examples(
    nlp: Language,
    path: Path | str,
    *,
    sentences_per_doc: int = 1,
    keep_pos: bool = False,
    join_contractions: bool = False,
    encoding: str | None = None,
    tag_names: str | Sequence[str] | None = None,
) -> Iterator[Example]:
    """Read labelled text as examples. The arguments are those of the two functions it calls."""
    yield from make_examples(
        nlp,
        read_documents(path, encoding=encoding, tag_names=tag_names),
        sentences_per_doc=sentences_per_doc,
        keep_pos=keep_pos,
        join_contractions=join_contractions,
    )
