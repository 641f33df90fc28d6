"""The page of `wordrep-ner evaluate --report`."""

from collections import Counter
from collections.abc import Collection, Iterable, Sequence
from html import escape

import numpy as np
from spacy.tokens import Span
from spacy.training import Example

from ..corpus.scoring import Scores
from ..pipeline.crf_ner import CrfRecogniser
from ..recogniser.explanation import Explanation
from . import page
from .errors import NO_MATCH, Disagreement, confidence, confusions, disagreements, key

_SHOWN_ERRORS = 200
_WEIGHED_MISSES = 1000
_CONTEXT_TOKENS = 12
_THRESHOLDS = np.linspace(0, 0.95, 20)


def _confusion_table(examples: Sequence[Example]) -> str:
    counts: Counter[tuple[str, str]] = Counter()
    for example in examples:
        counts.update(confusions(example))
    labels = [*sorted({label for pair in counts for label in pair} - {NO_MATCH}), NO_MATCH]
    rows = [[gold, *(counts[gold, found] or "" for found in labels)] for gold in labels]
    return page.table([["Gold ↓, found →", *labels], *rows])


def _name(span: Span) -> str:
    """Blind to case and to spacing, so that tokenisation does not matter."""
    return "".join(span.text.casefold().split())


def seen_names(examples: Iterable[Example]) -> set[str]:
    return {_name(span) for example in examples for span in example.reference.ents}


def _seen_table(examples: Sequence[Example], seen: Collection[str]) -> str:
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
    return page.table([(name, *row[1:]) for name, row in named])


def _threshold_chart(examples: Sequence[Example], n_gold: int) -> str:
    found = [
        (confidence(span), key(span) in gold)
        for example in examples
        for gold in [set(map(key, example.reference.ents))]
        for span in example.predicted.ents
    ]
    if all(sureness is None for sureness, _ in found):
        return "<p>This pipeline gives no confidences.</p>"
    sure, right = np.array([(1.0 if c is None else c, is_right) for c, is_right in found]).T
    kept = [(t, right[sure >= t]) for t in _THRESHOLDS if (sure >= t).any()]
    points = [(t, chosen.mean(), chosen.sum() / n_gold) for t, chosen in kept]
    parts = []
    for tick in np.linspace(0, 1, 6):
        x, y = 40 + 400 * tick, 210 - 200 * tick
        parts.append(
            f'<path d="M40 {y}h400" stroke="#e4e4e4"/><text x="{x}" y="226" text-anchor="middle">'
            f'{tick:.1f}</text><text x="34" y="{y + 4}" text-anchor="end">{tick:.0%}</text>'
        )
    for column, name, colour in ((1, "Precision", "#1f6fb2"), (2, "Recall", "#c2571a")):
        line = " ".join(f"{40 + 400 * p[0]:.0f},{210 - 200 * p[column]:.1f}" for p in points)
        parts.append(
            f'<polyline points="{line}" fill="none" stroke="{colour}" stroke-width="2"/>'
            f'<text x="50" y="{168 + 16 * column}" fill="{colour}">{name}</text>'
        )
    parts.append('<text x="240" y="244" text-anchor="middle">Threshold</text>')
    rows = [(f"{t:.2f}", f"{100 * p:.1f}", f"{100 * r:.1f}") for t, p, r in points]
    numbers = page.table([("Threshold", "Precision", "Recall"), *rows])
    chart = f'<svg viewBox="0 0 460 250" role="img">{"".join(parts)}</svg>'
    return f"{chart}<details><summary>The numbers</summary>{numbers}</details>"


def _explain(explainer: CrfRecogniser | None, error: Disagreement) -> Explanation | None:
    """Why the first found entity was found, or else why the gold one was not."""
    first = (error.found or error.gold)[0]
    span = error.example.predicted.char_span(first.start_char, first.end_char)
    try:
        return explainer.explain(span, first.label_) if explainer and span else None
    except ValueError:  # a label that the model lacks, or a span over a sentence boundary
        return None


def _ranked(
    errors: list[Disagreement], explainer: CrfRecogniser | None
) -> list[tuple[float | None, Disagreement]]:
    """The model's confidence is in what it found, or for a miss that the gold entity is none.

    The latter is taken per word, since any long span is improbable.
    """
    ranked: list[tuple[float | None, Disagreement]] = []
    n_weighed = 0
    for error in errors:
        sure = max((c for c in map(confidence, error.found) if c is not None), default=None)
        if not error.found and (n_weighed := n_weighed + 1) <= _WEIGHED_MISSES:
            explanation = _explain(explainer, error)
            sure = 1 - explanation.confidence ** (1 / len(error.gold[0])) if explanation else None
        ranked.append((sure, error))
    return sorted(ranked, key=lambda item: -(item[0] or 0))


def _in_context(error: Disagreement, spans: list[Span], sure: bool) -> str:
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
    return page.marked_text(context.text.replace("\n", " ").replace("\r", " "), marks)


def _error_list(examples: Sequence[Example], explainer: CrfRecogniser | None) -> str:
    errors = [error for example in examples for error in disagreements(example)]
    kinds = ", ".join(
        f"{kind.lower()}: {n:,}" for kind, n in Counter(e.kind for e in errors).most_common()
    )
    parts = [
        f"<p>{len(errors):,} disagreements ({kinds or 'none'}). Up to {_SHOWN_ERRORS} follow, "
        "the model's surest first: those are often mistakes in the gold labels.</p>"
    ]
    for sure, error in _ranked(errors, explainer)[:_SHOWN_ERRORS]:
        explanation = _explain(explainer, error)
        sureness = "" if sure is None else f" · {sure:.3f}"
        why = f"<details><summary>Why</summary><pre>{escape(str(explanation))}</pre></details>"
        parts.append(
            f'<article><p class="note"><b>{error.kind}</b>{sureness}</p>'
            f'<div class="pair"><small>Gold</small>{_in_context(error, error.gold, False)}'
            f"<small>Found</small>{_in_context(error, error.found, True)}</div>"
            f"{why if explanation else ''}</article>\n"
        )
    return "".join(parts)


def evaluation_page(
    title: str,
    examples: Sequence[Example],
    scores: Scores,
    seen: Collection[str] | None,
    explainer: CrfRecogniser | None,
) -> str:
    """`examples` are tagged. `seen` comes from `seen_names` of the training set."""
    interval = f"<p>{scores.interval_line()}</p>"
    unknown = "<p>Give --train FILE to score the names that training had apart from new ones.</p>"
    sections = {
        "Scores by label": page.table(scores.rows()) + interval,
        "Confusions": _confusion_table(examples),
        "Seen and unseen entities": unknown if seen is None else _seen_table(examples, seen),
        "Precision and recall against the threshold": _threshold_chart(examples, scores.total[2]),
        "Errors": _error_list(examples, explainer),
    }
    body = "".join(f"<h2>{heading}</h2>{content}\n" for heading, content in sections.items())
    return page.opening(title) + body + page.CLOSING
