"""Batches for the student, varied so that it learns what clean prose would never show it."""

import unicodedata
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from ..base.jit import kernel
from ..crf.scheme import TagScheme
from ..text.layout import DOC, NO_BREAK
from ..text.words import Words
from .labelled import Labelled, joined

# A word's number is its type times len(SPELLINGS), plus its spelling.
_AS_WRITTEN, _LOWER, _BARE, _UPPER, _TITLE = range(5)
SPELLINGS = (
    str,
    str.lower,
    lambda word: (
        unicodedata.normalize("NFKD", word.lower()).encode("ascii", "ignore").decode() or word
    ),
    str.upper,
    lambda word: word[:1].upper() + word[1:],
)
_N_SPELLINGS = len(SPELLINGS)
# Three more ways to write a doc: names in capitals, as in contracts; some common nouns capitalised;
# and lower case but for each sentence's first word, as phones type it.
_NAMES_UPPER, _SOME_TITLE, _FIRST_TITLE = range(5, 8)
_STYLE_SHARES = [0.72, 0.07, 0.045, 0.045, 0.03, 0.03, 0.03, 0.03]
_SHORT_WORD = 3
_BATCH_TOKENS = 8000
_LONGEST_NAME = 8


class WeightedText(NamedTuple):
    text: Labelled
    repeats: float = 1.0  # how often each doc is seen in one pass
    swaps: float = 0.0  # the share of its names that give way to others of the same label


class VariedBatch(NamedTuple):
    words: np.ndarray
    breaks: np.ndarray
    tags: np.ndarray
    weights: np.ndarray
    sources: np.ndarray  # the number of each token's `WeightedText`


@kernel
def _spelling(style: int, in_name: bool, is_first: bool, length: int, draw: float) -> int:
    if style == _NAMES_UPPER:
        return _UPPER if in_name else _AS_WRITTEN
    if style == _FIRST_TITLE:
        return _AS_WRITTEN if is_first else _LOWER
    if style == _SOME_TITLE:
        return _TITLE if length > _SHORT_WORD + 1 and draw < 0.2 and not in_name else _AS_WRITTEN
    if style == _TITLE and length <= _SHORT_WORD and draw < 0.8:
        return _AS_WRITTEN
    return style


@kernel
def _write_docs(
    docs: np.ndarray,
    styles: np.ndarray,
    swaps: np.ndarray,
    text: tuple[np.ndarray, ...],
    names: tuple[np.ndarray, np.ndarray],
    role_tags: np.ndarray,
    seed: int,
) -> tuple[np.ndarray, ...]:
    """Return the words, breaks, tags and weights of some docs, each in its style.

    `docs` is (docs, 2): first token and end. `names` are spans, and where each label's begin.
    """
    types, breaks, spans, confidences, lengths, span_starts = text
    spare_names, label_bounds = names
    np.random.seed(seed)
    room = _LONGEST_NAME * (docs[:, 1] - docs[:, 0]).sum()
    words, tags = np.empty(room, np.int32), np.zeros(room, np.int64)
    new_breaks, weights = np.empty(room, np.uint8), np.empty(room, np.float32)
    size = 0
    for doc in range(len(docs)):
        token, span = docs[doc, 0], np.searchsorted(span_starts, docs[doc, 0])
        while token < docs[doc, 1]:
            first, stop, label, weight, following = token, token + 1, -1, 1.0, token + 1
            if span < len(spans) and spans[span, 0] == token:
                stop, label, weight = spans[span, 1], spans[span, 2], confidences[span]
                following, span = stop, span + 1
                choices = label_bounds[label], label_bounds[label + 1]
                if choices[1] > choices[0] and weight > 0.8 and np.random.random() < swaps[doc]:
                    name = np.random.randint(choices[0], choices[1])
                    first, stop = spare_names[name, 0], spare_names[name, 1]
            for source in range(first, stop):
                new_breaks[size] = breaks[token] if source == first else NO_BREAK
                length, draw = lengths[types[source]], np.random.random()
                spelling = _spelling(styles[doc], label >= 0, new_breaks[size] > 0, length, draw)
                words[size], weights[size] = types[source] * _N_SPELLINGS + spelling, weight
                if label >= 0:
                    tags[size] = role_tags[label, int(source == first), int(source == stop - 1)]
                size += 1
            token = following
    return words[:size], new_breaks[:size], tags[:size], weights[:size]


class TrainingText:
    def __init__(self, sources: Sequence[WeightedText], names: Labelled | None = None) -> None:
        """Join the sources. The entities of `names` are those that are swapped in."""
        parts = [source.text for source in sources]
        self.text = text = joined([*parts, names] if names else parts)
        self.scheme = scheme = TagScheme(text.labels)
        bounds, n_tokens = text.doc_bounds(), np.cumsum([len(part.types) for part in parts])
        self._docs = np.column_stack([bounds[:-1], bounds[1:]])[bounds[:-1] < n_tokens[-1]]
        self.labels_by_source = [part.labels for part in parts]
        self._source_of = source_of = n_tokens.searchsorted(self._docs[:, 0], side="right")
        self._repeats = np.array([source.repeats for source in sources])[source_of]
        self._swaps = np.array([source.swaps for source in sources])[source_of]

        spare = text.spans[text.spans[:, 0] >= n_tokens[-1]]
        spare = spare[spare[:, 1] - spare[:, 0] <= _LONGEST_NAME]
        spare = spare[np.argsort(spare[:, 2], kind="stable")]
        self._names = spare, spare[:, 2].searchsorted(np.arange(len(text.labels) + 1))
        lengths = np.array([len(word) for word in text.words], np.int32)
        sureness = text.confidences.astype(np.float32)
        self._arrays = (
            text.types,
            text.breaks,
            text.spans,
            sureness,
            lengths,
            text.spans[:, 0].copy(),
        )
        # By label, by whether a token is its entity's first, and by whether it is the last.
        tags = [(scheme.span_tags(n, 3), scheme.span_tags(n, 1)) for n in range(len(text.labels))]
        self._role_tags = np.array([[[i, last], [first, u]] for (first, i, last), (u,) in tags])

    def spelled(self, spelling: int) -> Words:
        return Words(list(map(SPELLINGS[spelling], self.text.words)))

    def plan(self, passes: float, seed: int = 0) -> list[np.ndarray]:
        """Return the numbers of the docs in each batch."""
        random, docs = np.random.default_rng(seed), []
        for share in np.diff(np.append(np.arange(passes), passes)):
            times = (self._repeats * share + random.random(len(self._repeats))).astype(int)
            docs.append(random.permutation(np.repeat(np.arange(len(times)), times)))
        order = np.concatenate(docs)
        batches = np.cumsum(np.diff(self._docs[order])[:, 0]) // _BATCH_TOKENS
        return np.split(order, np.flatnonzero(np.diff(batches)) + 1)

    def batch(self, docs: np.ndarray, seed: int, varied: bool = True) -> VariedBatch:
        styles = np.random.default_rng(seed).choice(len(_STYLE_SHARES), len(docs), p=_STYLE_SHARES)
        choices = self._docs[docs], styles * varied, self._swaps[docs] * varied
        given = self._arrays, self._names, self._role_tags, seed
        words, breaks, tags, weights = _write_docs(*choices, *given)
        sources = self._source_of[docs][np.cumsum(breaks == DOC) - 1]
        return VariedBatch(words, breaks, tags, weights, sources)
