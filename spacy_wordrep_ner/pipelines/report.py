"""The page of `wordrep-ner evaluate --report`."""

from collections import Counter
from collections.abc import Collection, Iterable, Sequence
from typing import Any

import numpy as np
from spacy.tokens import Span
from spacy.training import Example

from ..components.crf_ner import CrfNer, crf_for
from ..corpus.scoring import Scores
from ..explaining.explanation import Explanation
from ..pages import page
from .disagreements import KINDS, NO_MATCH, Disagreement, confidence, confusions, disagreements
from .evaluation import key

_SHOWN_ERRORS = 200
_WEIGHED_MISSES = 1000
_CONTEXT_TOKENS = 12
_THRESHOLDS = np.linspace(0, 0.95, 20)


def _confusion_rows(examples: Sequence[Example]) -> list[Any]:
    counts: Counter[tuple[str, str]] = Counter()
    for example in examples:
        counts.update(confusions(example))
    labels = [*sorted({label for pair in counts for label in pair} - {NO_MATCH}), NO_MATCH]
    rows = [[gold, *(counts[gold, found] or "" for found in labels)] for gold in labels]
    return [["Gold ↓, found →", *labels], *rows]


def _name(span: Span) -> str:
    """Return a name without its case and spacing, so that tokenisation does not matter."""
    return "".join(span.text.casefold().split())


def seen_names(examples: Iterable[Example]) -> set[str]:
    return {_name(span) for example in examples for span in example.reference.ents}


def _seen_rows(examples: Sequence[Example], seen: Collection[str]) -> list[Any]:
    sides: dict[bool, list[list[list[tuple[int, int, str]]]]] = {True: [], False: []}
    for example in examples:
        docs = example.predicted, example.reference
        known = [[(key(span), _name(span) in seen) for span in doc.ents] for doc in docs]
        for wanted, documents in sides.items():
            documents.append(
                [[span for span, is_seen in side if is_seen == wanted] for side in known]
            )
    rows = {
        wanted: Scores((found, gold) for found, gold in docs).rows()
        for wanted, docs in sides.items()
    }
    named = [
        ("Entities", rows[True][0]),
        ("Seen in training", rows[True][-1]),
        ("Unseen", rows[False][-1]),
    ]
    return [(name, *row[1:]) for name, row in named]


def _curve(examples: Sequence[Example], n_gold: int) -> list[tuple[float, float, float]]:
    """Return each threshold, with the precision and recall that it gives."""
    found = [
        (confidence(span), key(span) in gold)
        for example in examples
        for gold in [set(map(key, example.reference.ents))]
        for span in example.predicted.ents
    ]
    if all(sureness is None for sureness, _ in found):
        return []
    sure, right = np.array([(1.0 if c is None else c, is_right) for c, is_right in found]).T
    kept = [(t, right[sure >= t]) for t in _THRESHOLDS if (sure >= t).any()]
    return [(t, chosen.mean(), chosen.sum() / n_gold) for t, chosen in kept]


def _explain(explainers: Sequence[CrfNer], error: Disagreement) -> Explanation | None:
    """Explain why the first found entity was found, or else why the gold one was not."""
    first = (error.found or error.gold)[0]
    span = error.example.predicted.char_span(first.start_char, first.end_char)
    try:
        return (
            crf_for(explainers, first.label_).explain(span, first.label_)
            if explainers and span
            else None
        )
    except ValueError:  # a label that the model lacks, or a span over a sentence boundary
        return None


def _ranked(
    errors: list[Disagreement], explainers: Sequence[CrfNer]
) -> list[tuple[float | None, Disagreement]]:
    """Sort the errors by how sure the model was of what it found, or that a missed span is none.

    The latter is taken per word, since any long span is improbable.
    """
    ranked: list[tuple[float | None, Disagreement]] = []
    n_weighed = 0
    for error in errors:
        sure = max((c for c in map(confidence, error.found) if c is not None), default=None)
        if not error.found and (n_weighed := n_weighed + 1) <= _WEIGHED_MISSES:
            explanation = _explain(explainers, error)
            sure = 1 - explanation.confidence ** (1 / len(error.gold[0])) if explanation else None
        ranked.append((sure, error))
    return sorted(ranked, key=lambda item: -(item[0] or 0))


def _in_context(error: Disagreement, spans: list[Span], sure: bool) -> Iterable[page.Piece]:
    every = error.found + error.gold
    first, last = min(span.start_char for span in every), max(span.end_char for span in every)
    doc = every[0].doc
    inner = doc.char_span(first, last, alignment_mode="expand") or every[0]
    context = doc[max(inner.start - _CONTEXT_TOKENS, 0) : inner.end + _CONTEXT_TOKENS]
    shift = context.start_char
    marks = [
        (
            span.start_char - shift,
            span.end_char - shift,
            span.label_,
            confidence(span) if sure else None,
        )
        for span in spans
    ]
    return page.marked_pieces(context.text, marks)


def evaluation_page(
    title: str,
    examples: Sequence[Example],
    scores: Scores,
    seen: Collection[str] | None,
    explainers: Sequence[CrfNer],
) -> str:
    """Return the page for tagged `examples`. `seen` is the `seen_names` of the training set."""
    errors = [error for example in examples for error in disagreements(example)]
    shown = (
        {
            "kind": error.kind,
            "sureness": sureness,
            "gold": _in_context(error, error.gold, sure=False),
            "found": _in_context(error, error.found, sure=True),
            "why": _explain(explainers, error),
        }
        for sureness, error in _ranked(errors, explainers)[:_SHOWN_ERRORS]
    )
    curve = _curve(examples, scores.total[2])
    curve_rows = [(f"{t:.2f}", f"{100 * p:.1f}", f"{100 * r:.1f}") for t, p, r in curve]
    parts = page.render(
        "report",
        title=title,
        scores=scores,
        confusions=_confusion_rows(examples),
        seen=seen and _seen_rows(examples, seen),
        curve=curve,
        curve_rows=[("Threshold", "Precision", "Recall"), *curve_rows],
        kinds=Counter(error.kind for error in errors),
        kind_meanings=KINDS,
        interval=scores.interval,
        most_errors=_SHOWN_ERRORS,
        errors=shown,
    )
    return "".join(parts)
