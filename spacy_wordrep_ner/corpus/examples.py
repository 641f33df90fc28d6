"""Labelled files as spaCy examples."""

import warnings
from collections import Counter
from collections.abc import Iterator
from itertools import pairwise
from pathlib import Path

from spacy.language import Language
from spacy.tokens import Doc, Span
from spacy.training import Example
from spacy.vocab import Vocab

from .contractions import rejoin_contractions
from .documents import read_documents
from .records import Annotated, Tokenised
from .standoff import without_overlaps

_OVERLAPPING = "spans that overlap a longer one were dropped"
_MISALIGNED = (
    "spans start or end inside a token: training skips them, and scoring counts them missed"
)


def tokenised_example(vocab: Vocab, document: Tokenised, keep_pos: bool = False) -> Example:
    words, starts, spans, tags = list[str](), [], [], list[str]()
    for sentence in document.sentences:
        spans += [(len(words) + a, len(words) + b, label) for a, b, label in sentence.spans]
        starts += [i == 0 for i in range(len(sentence.words))]
        words += sentence.words
        tags += sentence.parts_of_speech or ()
    reference = Doc(vocab, words, sent_starts=list(starts), tags=tags or None)
    reference.set_ents([Span(reference, *span) for span in spans])
    predicted = Doc(
        vocab, words, sent_starts=list(starts), tags=tags if tags and keep_pos else None
    )
    return Example(predicted, reference)


def _cut_at(doc: Doc, edges: set[int]) -> Doc:
    """A copy whose tokens also end at these characters."""
    words, spaces = [], []
    for token in doc:
        cuts = [0, *(i for i in range(1, len(token)) if token.idx + i in edges), len(token)]
        words += [token.text[start:end] for start, end in pairwise(cuts)]
        spaces += [False] * (len(cuts) - 2) + [bool(token.whitespace_)]
    return Doc(doc.vocab, words, spaces)


def annotated_example(nlp: Language, document: Annotated, notes: Counter[str]) -> Example:
    """The reference keeps every span's exact characters, even where the tokeniser disagrees."""
    spans, n_dropped = without_overlaps(document)
    predicted = nlp.tokenizer(document.text)
    misaligned = [span for span in spans if predicted.char_span(*span[:2]) is None]
    notes.update({_OVERLAPPING: n_dropped, _MISALIGNED: len(misaligned)})
    edges = {edge for span in misaligned for edge in span[:2]}
    reference = _cut_at(predicted, edges) if edges else predicted.copy()
    reference.set_ents([reference.char_span(*span) for span in spans])  # type: ignore[misc]
    return Example(predicted, reference)


def _stored_example(nlp: Language, reference: Doc, keep_pos: bool) -> Example:
    """A doc whose text is known is tokenised again. Any other is like a file of tokens."""
    if not reference.has_unknown_spaces:
        return Example(nlp.tokenizer(reference.text), reference)
    predicted = Doc(nlp.vocab, [token.text for token in reference])
    kept: list[int | str] = ["SENT_START", "TAG", "POS"] if keep_pos else ["SENT_START"]
    return Example(predicted.from_array(kept, reference.to_array(kept)), reference)  # type: ignore[arg-type]


def read_examples(
    nlp: Language,
    path: Path | str,
    *,
    sentences_per_doc: int = 1,
    keep_pos: bool = False,
    join_contractions: bool = False,
    encoding: str | None = None,
) -> Iterator[Example]:
    """Read a labelled file, folder or archive, and warn of what it leaves out.

    Where a file gives tokens and sentences, the docs to tag have them too, and with `keep_pos`
    its parts of speech. A file with no document marks is cut into docs of `sentences_per_doc`.
    """
    notes: Counter[str] = Counter()
    for document in read_documents(Path(path), nlp.vocab, sentences_per_doc, encoding, notes):
        if isinstance(document, Tokenised):
            joined = rejoin_contractions(document) if join_contractions else document
            example = tokenised_example(nlp.vocab, joined, keep_pos)
        elif isinstance(document, Annotated):
            example = annotated_example(nlp, document, notes)
        else:
            example = _stored_example(nlp, document, keep_pos)
        if len(example.reference):
            yield example
    for note, count in (+notes).items():
        warnings.warn(f"{path}: {count:,} {note}.", stacklevel=2)
