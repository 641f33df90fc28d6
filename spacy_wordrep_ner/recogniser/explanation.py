"""Why a span was, or was not, found: the weights that separate two readings of a sentence."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from ..crf.decoding import constrain, decode
from ..crf.scheme import OUTSIDE
from ..crf.weights import TokenInputs
from ..features.tokens import SENTENCE, DocBatch, Tokens, bounds_of
from .model import Recogniser, permitted_tags
from .tagger import Tagger

_SHOWN = 6


class Reason(NamedTuple):
    feature: str
    weight: float
    word: str = ""


@dataclass(frozen=True)
class Explanation:
    """Compares the best reading that has this entity with the best that does not.

    `score` is the log of their ratio of probability, so it is positive for a found entity and
    negative for a missed one. The weights of `reasons`, strongest for first, sum to it.
    """

    text: str
    label: str
    confidence: float
    score: float
    runner_up: list[tuple[str, str]]  # the other reading's entities here, as text and label
    reasons: list[Reason]

    def reasons_for(self, most: int = _SHOWN) -> list[Reason]:
        return [reason for reason in self.reasons[:most] if reason.weight > 0]

    def reasons_against(self, most: int = _SHOWN) -> list[Reason]:
        return [reason for reason in self.reasons[::-1][:most] if reason.weight < 0]

    def by_word(self) -> list[tuple[str, float]]:
        """What each word adds to the score through all its features, the weightiest first."""
        totals: dict[str, float] = defaultdict(float)
        for reason in self.reasons:
            totals[reason.word] += reason.weight
        return sorted((item for item in totals.items() if item[0]), key=lambda item: -abs(item[1]))

    @property
    def rival(self) -> str:
        return ", ".join(f"“{text}” as {label}" for text, label in self.runner_up) or "no entity"

    def describe(self, most: int = _SHOWN) -> str:
        shown = self.reasons_for(most) + self.reasons_against(most)
        rest = self.score - sum(reason.weight for reason in shown)
        return "\n".join(
            [
                f"“{self.text}” as {self.label}: confidence {self.confidence:.3f}",
                f"  {self.score:+6.2f}  against {self.rival}, made up of",
                *(f"  {reason.weight:+6.2f}  {reason.feature}" for reason in shown),
                f"  {rest:+6.2f}  {len(self.reasons) - len(shown)} weaker features",
                "  By word: "
                + ", ".join(f"{w} {total:+.1f}" for w, total in self.by_word()[:most]),
            ]
        )

    def __str__(self) -> str:
        return self.describe()


class _Sentence:
    """One sequence of a doc, on which readings are compared. Places count from its start."""

    def __init__(self, tagger: Tagger, tokens: Tokens, first: int) -> None:
        bounds = bounds_of(tokens.breaks, SENTENCE)
        number = int(bounds.searchsorted(first, side="right"))
        self.offset, stop = bounds[number - 1 : number + 1].tolist()
        self.scheme = tagger.weights.layout.scheme
        self.chain = tagger.weights.chain
        self.emissions = tagger.emissions(tokens)[self.offset : stop]
        permitted = permitted_tags(tokens, self.scheme)
        free = np.ones(self.emissions.shape, bool)
        self.permitted = free if permitted is None else permitted[self.offset : stop]
        self.bounds = np.array([0, stop - self.offset])

    def transition_score(self, path: np.ndarray) -> float:
        padded = np.pad(path, 1, constant_values=OUTSIDE)
        return float(self.chain.transitions[padded[:-1], padded[1:]].sum())

    def best(self, permitted: np.ndarray) -> tuple[float, np.ndarray]:
        path = self.chain.best_path(np.where(permitted, self.emissions, -np.inf), self.bounds)
        cells = np.arange(len(path)), path
        score = self.emissions[cells].sum(dtype=float) + self.transition_score(path)
        return (float(score) if permitted[cells].all() else -np.inf), path

    def best_with(self, start: int, end: int, label: int) -> tuple[float, np.ndarray]:
        permitted = self.permitted.copy()
        self.scheme.pin(permitted, start, end, label)
        return self.best(permitted)

    def best_without(self, start: int, end: int, path: np.ndarray) -> tuple[float, np.ndarray]:
        """Either some tag of the span differs, or the entity goes on past its end."""
        rivals = []
        for token in range(start, min(end + 1, len(path))):
            permitted = self.permitted.copy()
            permitted[token, path[token] if token < end else ~self.scheme.continues] = False
            rivals.append(self.best(permitted))
        return max(rivals, key=lambda rival: rival[0])

    def spans(self, path: np.ndarray) -> dict[tuple[int, ...], float]:
        emissions = constrain(self.emissions.copy(), self.permitted)
        _, spans, probabilities = decode(emissions, self.bounds, self.chain, self.scheme, path)
        return dict(zip(map(tuple, spans.tolist()), probabilities.tolist(), strict=True))


def _seen_words(inputs: TokenInputs, token: int) -> Iterator[tuple[int, int, float]]:
    """(slot, word type, weight) for each word that a token sees."""
    for slot, word in enumerate(inputs.window[token].tolist()):
        yield slot, word, 1.0
    for links in inputs.links:
        own = links.tokens == token
        yield from zip(*(part[own].tolist() for part in links[1:]), strict=True)


def _feature_weights(
    tagger: Tagger, tokens: Tokens, changes: dict[int, np.ndarray]
) -> Iterator[tuple[str, str, object, str, float]]:
    """(word, where it is seen, template, feature, weight) for all that two readings differ by.

    `changes` gives, for each token, what turns a row of weights into the first reading's lead.
    """
    weights, features, names = tagger.weights, tagger.reader.features, tagger.feature_names
    inputs = tagger.token_inputs(tokens)
    token_of = dict(zip(tokens.types.tolist(), range(len(tokens)), strict=True))
    seen = [(token, *found) for token in changes for found in _seen_words(inputs, token)]
    texts = [tokens.text(token_of[word]) if word else "" for _, _, word, _ in seen]
    words, _ = tagger.word_inputs(texts)
    for row, (token, slot, _, strength) in enumerate(seen):
        change, place = strength * changes[token], (texts[row], features.slots[slot])
        for (source, _), feature in zip(features.word_columns, words.features[row], strict=True):
            if feature >= 0 and slot < weights.layout.reaches[feature]:
                yield *place, source, names[feature], weights.of_feature(feature)[slot] @ change
        for template, values, block in zip(features.dense, words.dense, weights.dense, strict=True):
            if slot < features.reach(template):
                leads = values[row] * (block.reshape(len(block), -1, len(change))[:, slot] @ change)
                for name, lead in zip(template.columns, leads.tolist(), strict=True):
                    yield *place, template, name, lead
    for token, change in changes.items():
        for feature in inputs.features[token].tolist():
            if feature >= 0:
                weight = weights.of_feature(feature)[0] @ change
                yield tokens.text(token), features.slots[0], feature, names[feature], weight


def _reasons(
    tagger: Tagger, tokens: Tokens, sentence: _Sentence, path: np.ndarray, rival: np.ndarray
) -> list[Reason]:
    """One template's features of one word say much the same, so they make one reason."""
    basis = tagger.weights.layout.basis.astype(np.float64)
    changes = {
        sentence.offset + token: basis[:, path[token]] - basis[:, rival[token]]
        for token in np.flatnonzero(path != rival).tolist()
    }
    groups: dict[tuple[str, str, object], dict[str, float]] = defaultdict(
        lambda: defaultdict(float)
    )
    for word, slot, source, feature, weight in _feature_weights(tagger, tokens, changes):
        if weight:
            groups[word, slot, source][feature] += float(weight)
    order = sentence.transition_score(path) - sentence.transition_score(rival)
    reasons = [Reason("the order of the tags", order)]
    for (word, slot, _), members in groups.items():
        total = sum(members.values())
        strongest = max(members, key=lambda feature: members[feature] * total)
        related = f", and {len(members) - 1} related" if len(members) > 1 else ""
        shown = f"“{word}”" if word else "(sentence edge)"
        reasons.append(Reason(f"{slot} {shown}: {strongest}{related}", total, word))
    return sorted(reasons, key=lambda reason: -reason.weight)


def _locate(
    recogniser: Recogniser, batch: DocBatch, start: int, end: int
) -> tuple[Tagger, Tokens, _Sentence, int, int]:
    """The weights and the sequence that a span falls to, and its place there."""
    parts = [
        (tagger, tokens, tokens.positions.searchsorted([start, end]).tolist())
        for tagger, tokens in recogniser.route(batch)
    ]
    parts = [part for part in parts if part[2][1] > part[2][0]]
    if len(parts) == 1:
        tagger, tokens, (first, last) = parts[0]
        sentence = _Sentence(tagger, tokens, first)
        if last - sentence.offset <= len(sentence.emissions):
            return tagger, tokens, sentence, first - sentence.offset, last - sentence.offset
    raise ValueError(
        f"{batch.docs[0][start:end].text!r} can never be an entity: it is blank, or it crosses a "
        "sentence boundary."
    )


def explain(
    recogniser: Recogniser, batch: DocBatch, start: int, end: int, label: str | None
) -> Explanation:
    """Explain tokens `start` to `end` of a batch's one doc as `label`, or else the likeliest."""
    labels, doc = recogniser.scheme.labels, batch.docs[0]
    if label is not None and label not in labels:
        raise ValueError(f"The model has no label {label!r}. Its labels: {', '.join(labels)}.")
    tagger, tokens, sentence, first, last = _locate(recogniser, batch, start, end)
    numbers = range(len(labels)) if label is None else [labels.index(label)]
    readings = [(*sentence.best_with(first, last, number), number) for number in numbers]
    score, path, number = max(readings, key=lambda reading: reading[0])
    rival_score, rival = sentence.best_without(first, last, path)
    reasons = _reasons(tagger, tokens, sentence, path, rival)
    positions = tokens.positions[sentence.offset :].tolist()
    spans = sentence.spans(path)
    runner_up = [
        (doc[positions[a] : positions[b - 1] + 1].text, labels[found])
        for a, b, found in sentence.spans(rival)
        if (a, b, found) not in spans
    ]
    confidence = spans[first, last, number]
    return Explanation(
        doc[start:end].text, labels[number], confidence, score - rival_score, runner_up, reasons
    )


def strongest_features(recogniser: Recogniser, label: str, most: int) -> list[Reason]:
    """The single features that most favour a label's tags, on average, over all other tags."""
    tagger, scheme = recogniser.taggers[0], recogniser.scheme
    if label not in scheme.labels:
        raise ValueError(
            f"The model has no label {label!r}. Its labels: {', '.join(scheme.labels)}."
        )
    layout = tagger.weights.layout
    own = scheme.label_of == scheme.labels.index(label)
    lead = layout.basis[:, own].mean(axis=1) - layout.basis[:, ~own].mean(axis=1)
    leads = tagger.weights.vector[: layout.offsets[-1]].reshape(-1, layout.width) @ lead
    first_rows = layout.offsets // layout.width
    rows = np.argsort(-leads, kind="stable")[:most]
    features = first_rows.searchsorted(rows, side="right") - 1
    slots = recogniser.features.slots
    return [
        Reason(
            f"{slots[row - first_rows[feature]]}: {tagger.feature_names[feature]}",
            float(leads[row]),
        )
        for row, feature in zip(rows, features, strict=True)
    ]
