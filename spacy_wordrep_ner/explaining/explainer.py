"""Why a span was, or was not, found: the weights that separate two readings of a sentence."""

from collections import defaultdict
from collections.abc import Iterator

import numpy as np

from ..base.errors import UserError
from ..crf.decoding import constrain, decode
from ..crf.scheme import OUTSIDE
from ..crf.sums import tag_scores
from ..crf.weights import TokenInputs
from ..tagging.crf_model import CrfModel
from ..tagging.scored import Scored
from ..text.batch import Batch
from ..text.tokens import Tokens
from .context_reasons import context_reasons, resembling
from .explanation import (
    FROM_HINTS,
    FROM_TAUGHT,
    Explanation,
    Reason,
    Word,
    totals_by_word,
    with_pulls,
)
from .plain_reasons import in_plain_words

# Tags further than this from a span keep their best values while readings are compared.
_REACH = 100
# How many words are shown on each side of a span.
_SHOWN_WORDS = 12


class _Part:
    """One weight set's share of a doc, scored once for all its explanations."""

    def __init__(self, scored: Scored) -> None:
        self.weight_set, self.tokens = weight_set, tokens = scored.weight_set, scored.tokens
        self.inputs, self.bounds = weight_set.token_inputs(tokens), scored.bounds
        self.context_scores = weight_set.add_states(np.zeros_like(scored.scores), scored.states)
        self.plain = tag_scores(scored.scores, weight_set.weights.layout.tag_columns)
        hinted = scored.every_emission()
        self.hints = scored.hints
        self.gives_way = bool(scored.layer.n_original) or scored.outranked is not None
        self.emissions, self.permitted = hinted, hinted > -np.inf
        self.token_of = dict(zip(tokens.types.tolist(), range(len(tokens)), strict=True))
        path = scored.chain.best_path(hinted, self.bounds)
        self._outside = np.flatnonzero(path == OUTSIDE)

    def around(self, first: int, last: int) -> tuple[int, int]:
        """Return the span's sequence, cut down to lie between two O's if it is long."""
        number = int(self.bounds.searchsorted(first, side="right"))
        start, stop = self.bounds[number - 1 : number + 1].tolist()
        before, after = self._outside.searchsorted([first - _REACH, last + _REACH])
        start = max([start, *(self._outside[max(before - 1, 0) : before] + 1).tolist()])
        return start, min([stop, *self._outside[after : after + 1].tolist()])


class _Sentence:
    """A stretch of one sequence, on which readings are compared. Places count from its start."""

    def __init__(self, part: _Part, start: int, stop: int) -> None:
        self.offset = start
        self.scheme = part.weight_set.weights.layout.scheme
        self.chain = part.weight_set.weights.chain
        self.emissions = part.emissions[start:stop]
        self.permitted = part.permitted[start:stop]
        self.bounds = np.array([0, stop - start])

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
        """Return the best reading in which the span has another tag, or goes on further."""
        rivals = []
        for token in range(start, min(end + 1, len(path))):
            permitted = self.permitted.copy()
            permitted[token, path[token] if token < end else ~self.scheme.continues] = False
            rivals.append(self.best(permitted))
        return max(rivals, key=lambda rival: rival[0])

    def best_otherwise(self, start: int, end: int, label: int) -> tuple[float, np.ndarray]:
        """Return the best reading in which no word of the span has the label."""
        permitted = self.permitted.copy()
        permitted[start:end, self.scheme.label_of == label] = False
        return self.best(permitted)

    def spans(self, path: np.ndarray) -> dict[tuple[int, ...], float]:
        emissions = constrain(self.emissions.copy(), self.permitted)
        _, spans, probabilities = decode(emissions, self.bounds, self.chain, self.scheme, path)
        return dict(zip(map(tuple, spans.tolist()), probabilities.tolist(), strict=True))


def _seen_words(inputs: TokenInputs, token: int) -> Iterator[tuple[int, int, float]]:
    """Yield (slot, word type, weight) for each word that a token sees."""
    for slot, word in enumerate(inputs.window[token].tolist()):
        yield slot, word, 1.0
    for links in inputs.links:
        yield from (link[1:] for link in links[links["token"] == token].tolist())


def _feature_weights(
    part: _Part, changes: dict[int, np.ndarray]
) -> Iterator[tuple[str, str, object, str, float]]:
    """Yield (word, slot, template, feature, weight) for all that two readings differ by.

    `changes` gives, for each token, what turns a row of weights into the first reading's lead.
    """
    weight_set, tokens, inputs = part.weight_set, part.tokens, part.inputs
    weights, features, names = weight_set.weights, weight_set.features, weight_set.feature_names
    seen = [(token, *found) for token in changes for found in _seen_words(inputs, token)]
    texts = [tokens.text(part.token_of[word]) if word else "" for _, _, word, _ in seen]
    words, _ = weight_set.word_inputs(texts)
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


def _hint_reasons(
    part: _Part, places: np.ndarray, own: np.ndarray, rival: np.ndarray
) -> list[Reason]:
    """Return what hints add to the lead, at the tokens where two readings differ."""
    beside = part.emissions[places].astype(np.float64) - part.plain[places]
    rows = np.arange(len(places))
    lead = float((beside[rows, own] - beside[rows, rival]).sum())
    if not abs(lead) > 1e-4:
        return []
    hints = part.hints[(part.hints["start"] <= places[-1]) & (part.hints["end"] > places[0])]
    if len(hints):
        return [Reason(FROM_HINTS[hints["kind"].max()], lead)]
    return [Reason(FROM_TAUGHT if part.gives_way else "the encoder sees no name here", lead)]


def _words_around(tokens: Tokens, first: int, last: int) -> list[Word]:
    """Return the words from `first` up to `last`, with their neighbours in the sentence."""
    start, stop = max(first - _SHOWN_WORDS, 0), min(last + _SHOWN_WORDS, len(tokens))
    edges = start + np.flatnonzero(tokens.breaks[start:stop])
    places = np.arange(
        edges[edges <= first].max(initial=start), edges[edges >= last].min(initial=stop)
    )
    starts = tokens.batch.characters[tokens.positions[places]]
    touches = (
        starts + tokens.batch.lengths[tokens.positions[places]] == np.roll(starts, -1)
    ).tolist()
    return [
        Word(
            tokens.text(place),
            "" if touch else " ",
            min(place - first, 0) + max(place - last + 1, 0),
            0.0,
        )
        for place, touch in zip(places.tolist(), touches, strict=True)
    ]


def _reasons(part: _Part, sentence: _Sentence, path: np.ndarray, rival: np.ndarray) -> list[Reason]:
    """Return the reasons for `path` over `rival`. One template's features of a word make one."""
    basis = part.weight_set.weights.layout.basis.astype(np.float64)
    changes = {
        sentence.offset + token: basis[:, path[token]] - basis[:, rival[token]]
        for token in np.flatnonzero(path != rival).tolist()
    }
    groups: dict[tuple[str, str, object], dict[str, float]] = defaultdict(
        lambda: defaultdict(float)
    )
    for word, slot, source, feature, weight in _feature_weights(part, changes):
        if weight:
            groups[word, slot, source][feature] += float(weight)
    order = sentence.transition_score(path) - sentence.transition_score(rival)
    reasons = [Reason("the order of the tags", order)]
    differ = np.flatnonzero(path != rival)
    reasons += _hint_reasons(part, sentence.offset + differ, path[differ], rival[differ])
    reasons += context_reasons(part.weight_set, part.tokens, part.context_scores, changes)
    for (word, slot, _), members in groups.items():
        total = sum(members.values())
        strongest = max(members, key=lambda feature: members[feature] * total)
        related = f", and {len(members) - 1} related" if len(members) > 1 else ""
        shown = f"“{word}”" if word else "(sentence edge)"
        reasons.append(Reason(f"{slot} {shown}: {strongest}{related}", total, word))
    return sorted(reasons, key=lambda reason: -reason.weight)


class Explainer:
    """Explains spans of a batch's one doc."""

    def __init__(self, model: CrfModel, batch: Batch) -> None:
        self.model, self.batch = model, batch
        self._by_layer = [list(map(_Part, parts)) for parts in model.read(batch).parts]

    def _locate(
        self, parts: list[_Part], start: int, end: int
    ) -> tuple[_Part, _Sentence, int, int] | None:
        places = [(part, part.tokens.positions.searchsorted([start, end])) for part in parts]
        places = [(part, edges) for part, edges in places if edges[1] > edges[0]]
        if len(places) == 1:
            part, (first, last) = places[0][0], places[0][1].tolist()
            offset, stop = part.around(first, last)
            if last <= stop:
                return part, _Sentence(part, offset, stop), first - offset, last - offset
        return None

    def explain(self, start: int, end: int, label: str | None) -> Explanation:
        """Explain tokens `start` to `end` as `label`, or else as the likeliest."""
        label = label and self.model.labels[self.model.label_number(label)]
        explanations = [
            self._in_layer(*place, start, end, label)
            for layer, parts in zip(self.model.layers, self._by_layer, strict=True)
            if label in (None, *layer.labels) and (place := self._locate(parts, start, end))
        ]
        if not explanations:
            raise UserError(
                f"{self.batch.docs[0][start:end].text!r} can never be an entity: it is blank, or "
                "it crosses a sentence boundary."
            )
        # The last layer that finds it has the say.
        found = [why for why in explanations if why.score > 0]
        return found[-1] if found else max(explanations, key=lambda why: why.score)

    def _in_layer(
        self,
        part: _Part,
        sentence: _Sentence,
        first: int,
        last: int,
        start: int,
        end: int,
        label: str | None,
    ) -> Explanation:
        labels, doc = sentence.scheme.labels, self.batch.docs[0]
        numbers = range(len(labels)) if label is None else [labels.index(label)]
        readings = [(*sentence.best_with(first, last, number), number) for number in numbers]
        score, path, number = max(readings, key=lambda reading: reading[0])
        rival_score, rival = sentence.best_without(first, last, path)
        spans = sentence.spans(path)
        others = np.array([span for span in sentence.spans(rival) if span not in spans], np.int64)
        others = others.reshape(-1, 3) + np.array([sentence.offset, sentence.offset, 0])
        part.tokens.to_positions(others)
        runner_up = [(doc[a:b].text, labels[found]) for a, b, found in others.tolist()]
        reasons = _reasons(part, sentence, path, rival)
        words = _words_around(part.tokens, sentence.offset + first, sentence.offset + last)
        inside, grounds = [word.text for word in words if not word.offset], reasons
        # A runner-up that only moves an edge says nothing of why these words have this label.
        if score > rival_score and (sentence.scheme.label_of[rival[first:last]] == number).any():
            grounds = _reasons(
                part, sentence, path, sentence.best_otherwise(first, last, number)[1]
            )
        return Explanation(
            text=doc[start:end].text,
            label=labels[number],
            confidence=spans[first, last, number],
            score=score - rival_score,
            runner_up=runner_up,
            reasons=reasons,
            words=with_pulls(words, totals_by_word(reasons)),
            grounds=in_plain_words(
                with_pulls(words, totals_by_word(grounds)),
                grounds,
                {word: resembling(part.weight_set, word) for word in inside},
            ),
        )
