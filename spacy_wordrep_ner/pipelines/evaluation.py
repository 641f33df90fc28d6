"""Running any spaCy pipeline over labelled examples."""

from collections.abc import Collection, Iterable, Iterator, Sequence
from pathlib import Path
from typing import Any

from spacy.language import Language
from spacy.tokens import Doc, Span
from spacy.training import Example

from ..base.errors import UserError
from ..corpus.examples import read_examples
from ..corpus.records import TextSpan
from ..corpus.scoring import Scores
from ..tagging.crf_model import same_label
from ..training.annotations import copy_doc

_BATCH_DOCS = 256


def key(ent: Span) -> TextSpan:
    return ent.start_char, ent.end_char, ent.label_


def character_spans(doc: Doc) -> list[TextSpan]:
    return list(map(key, doc.ents))


def read_test_set(nlp: Language, path: Path, **options: Any) -> Iterator[Example]:
    """Read examples to score. A pipeline with no tagger gets the corpus's parts of speech."""
    tagged = any("token.tag" in nlp.get_pipe_meta(name).assigns for name in nlp.pipe_names)
    return read_examples(nlp, path, keep_pos=not tagged, **options)


def labels_to_score(
    nlp: Language, marked: Collection[str], chosen: Iterable[str] | None
) -> list[str]:
    """Return those `chosen`, or else all that are `marked`, as the pipeline spells them."""
    own = [label for name in nlp.pipe_names for label in nlp.pipe_labels.get(name, ())]
    known = [*own, *sorted(marked)]
    labels = sorted({same_label(same_label(label, known), own) for label in chosen or marked})
    if unknown := [label for label in labels if label not in known]:
        raise UserError(f"Neither the model nor the file has the label {unknown[0]!r}.")
    return labels


def in_vocab_of(nlp: Language, examples: Iterable[Example]) -> Iterator[Example]:
    """Yield examples that another pipeline read, with docs that this one can tag."""
    for example in examples:
        yield Example(copy_doc(example.predicted, nlp.vocab), example.reference)


def predict(nlp: Language, examples: Iterable[Example]) -> Iterator[Example]:
    """Tag each example's predicted doc, in place."""
    pairs = ((example.predicted, example.reference) for example in examples)
    for doc, reference in nlp.pipe(pairs, as_tuples=True, batch_size=_BATCH_DOCS):
        yield Example(doc, reference)


def _scored_spans(example: Example) -> tuple[list[TextSpan], list[TextSpan]]:
    """Return the found and gold spans, without those found wholly on tokens that have no label."""
    found, reference = character_spans(example.predicted), example.reference
    if not reference.has_annotation("ENT_IOB", require_complete=True):
        under = (reference.char_span(a, b, alignment_mode="expand") or () for a, b, _ in found)
        found = [
            span for span, own in zip(found, under, strict=True) if any(t.ent_iob for t in own)
        ]
    return found, character_spans(reference)


def score(predictions: Iterable[Example]) -> Scores:
    return Scores(map(_scored_spans, predictions))


def score_pipeline(nlp: Language, examples: Iterable[Example]) -> Scores:
    """Score a pipeline on examples that another pipeline may have read."""
    return score(predict(nlp, in_vocab_of(nlp, examples)))


def with_only(predictions: Iterable[Example], labels: Sequence[str]) -> Iterator[Example]:
    """Drop the entities of other labels, in place. Labels that differ only in case are one."""
    for example in predictions:
        for doc in (example.predicted, example.reference):
            if any(ent.label_ not in labels for ent in doc.ents):
                renamed = [(ent, same_label(ent.label_, labels)) for ent in doc.ents]
                kept = [Span(doc, e.start, e.end, own) for e, own in renamed if own in labels]
                others = [ent for ent, own in renamed if own not in labels]
                doc.set_ents(kept, outside=others, default="unmodified")
        yield example
