"""From words and their gold tags to the arrays that the CRF trains on."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from ..base.keys import KeyIndex, first_positions
from ..crf.decoding import in_blocks
from ..crf.objective import Block, TrainingSet
from ..crf.scheme import OUTSIDE, TagScheme
from ..crf.training import TrainingSettings, fit
from ..crf.weights import States, TokenInputs, WeightLayout, WordInputs
from ..features.feature_set import FeatureSet
from ..features.spelling import Fingerprint
from ..features.template import Template
from ..text.batch import DocBatch
from ..text.layout import SENTENCE
from ..text.tokens import Tokens, bounds_of, count_docs
from ..text.type_cache import TypeFacts
from .gold import Gold
from .weight_set import Learned

_WITHOUT_CONTEXT = 0.3


class Start(NamedTuple):
    """The trained weights that the new ones will add to."""

    layout: WeightLayout
    scores: Callable[[DocBatch], np.ndarray]  # of each word
    # The docs from this position on are not the user's, and must not make a word seem common.
    first_rehearsed: int


class _Numbering:
    """Numbers the features in a (items, columns) array of keys, and remembers where each is.

    They are in the order of their keys, which says nothing of the order of the text.
    """

    def __init__(
        self, keys: np.ndarray, item_counts: np.ndarray, items: np.ndarray, breaks: np.ndarray
    ) -> None:
        """`items` gives each token's row of `keys`. Docs are counted as far as `breaks` go."""
        index = KeyIndex()
        self.numbers = index.add(keys)
        firsts = first_positions(self.numbers.ravel(), 0, index.size)
        self.keys = keys.ravel()[firsts]
        self.items, self.columns = np.divmod(firsts, max(keys.shape[1], 1))
        self.docs = count_docs(self.numbers, items[: len(breaks)], breaks, index.size)
        self.counts = np.zeros(index.size)
        for column in self.numbers.T:
            self.counts += np.bincount(column + 1, item_counts, index.size + 1)[1:]

    def private(self, columns: Sequence[tuple[Template, int]], min_docs: int) -> np.ndarray:
        revealing = np.array([template.reveals_text for template, _ in columns], bool)
        return revealing[self.columns] & (self.docs < min_docs)

    def keep(self, kept: np.ndarray, first_number: int = 0) -> None:
        order = np.flatnonzero(kept)
        order = order[np.argsort(self.keys[order])]
        renumbered = np.full(len(kept) + 1, -1, np.int32)
        renumbered[order] = np.arange(len(order)) + first_number
        self.numbers = renumbered[self.numbers]
        for name in ("keys", "items", "columns", "counts", "docs"):
            setattr(self, name, getattr(self, name)[order])


class Problem:
    """The training set as arrays, for weights that read its words as written or blind to case."""

    def __init__(
        self,
        features: FeatureSet,
        caseless: bool,
        batch: DocBatch,
        gold: Gold,
        rare_names: np.ndarray,
        settings: TrainingSettings,
        start: Start | None = None,
    ) -> None:
        self.features, self.caseless = features, caseless
        self.settings = settings
        self.tokens = tokens = Tokens.of(batch, self._read_types)
        scheme = TagScheme(sorted({label for _, _, label in gold.spans}), settings.scheme)
        scheme, tag_columns = (
            (start.layout.scheme, start.layout.tag_columns)
            if start
            else (scheme, settings.tag_columns(scheme))
        )
        tags, known = _gold_tags(tokens, gold, scheme)

        breaks = tokens.breaks[: start and tokens.positions.searchsorted(start.first_rehearsed)]
        type_counts = np.bincount(tokens.types, minlength=len(self.words))
        type_counts[0] = np.count_nonzero(tokens.breaks)
        self._of_words = of_words = _Numbering(self._word_keys, type_counts, tokens.types, breaks)
        of_words.docs[of_words.items == 0] = settings.min_docs  # the edge of a sentence is no word
        kept = ~of_words.private(features.word_columns, settings.min_docs) & (of_words.counts > 0)
        for column, (template, _) in enumerate(features.word_columns):
            if isinstance(template, Fingerprint):
                kept[of_words.columns == column] = False
                if template is features.word[-1]:  # the others are those of earlier lessons
                    kept[of_words.numbers[tokens.types[rare_names], column]] = True
        of_words.keep(kept)
        n_word_features = len(of_words.keys)
        keys, every = features.token_keys(tokens), np.arange(len(tokens))
        self._of_tokens = of_tokens = _Numbering(keys, np.where(known, 1.0, 0.0), every, breaks)
        private = of_tokens.private(features.token_columns, settings.min_docs)
        of_tokens.keep((of_tokens.counts >= settings.min_count) & ~private, n_word_features)

        column_reaches = np.array(
            [features.reach(found) for found, _ in features.word_columns], int
        )
        common = self._of_words.counts >= settings.min_count
        reaches = np.ones(n_word_features + len(self._of_tokens.keys), np.uint8)
        reaches[:n_word_features][common] = column_reaches[self._of_words.columns[common]]
        layout = WeightLayout(scheme, tag_columns, *features.layout_sizes(reaches))
        states = features.encoder.features_of(tokens) if features.encoder else []
        inputs = TokenInputs(
            tokens.window, _thinned_links(features, tokens), self._of_tokens.numbers, states
        )
        self.data = TrainingSet(
            layout,
            WordInputs(self._of_words.numbers, features.word_values(self.words)),
            _batches(
                inputs, tokens.breaks, tags, known, len(scheme), start and start.scores(batch)
            ),
        )

    def _read_types(self, batch: DocBatch) -> tuple[np.ndarray, TypeFacts]:
        types, texts = batch.number_types(KeyIndex())
        self.words, self._word_keys, facts = self.features.read_types(texts, self.caseless)
        return types, facts

    def solve(self) -> Learned:
        title = "Training caseless weights" if self.caseless else "Training"
        weights, kept = fit(self.data, self.settings, title).compacted()
        keys = np.concatenate([self._of_words.keys, self._of_tokens.keys])
        names = self._names()[kept].tolist()
        return Learned.of(weights, keys[kept], names)

    def _names(self) -> np.ndarray:
        features = self.features
        word_names = np.empty(len(self._of_words.keys), object)
        for number, (word_template, column) in enumerate(features.word_columns):
            found = np.flatnonzero(self._of_words.columns == number)
            values = word_template.describe(
                self.words, self._of_words.items[found].tolist(), column
            )
            word_names[found] = [f"{word_template.columns[column]} = {value}" for value in values]
        token_names = np.empty(len(self._of_tokens.keys), object)
        for number, (template, column) in enumerate(features.token_columns):
            found = np.flatnonzero(self._of_tokens.columns == number)
            values = template.describe(
                self.tokens, self.words, self._of_tokens.items[found], column
            )
            token_names[found] = [f"{template.columns[column]} = {value}" for value in values]
        return np.concatenate([word_names, token_names])


def _thinned_links(features: FeatureSet, tokens: Tokens) -> list[np.ndarray]:
    """Hide the wider context from some sentences.

    In articles it is always there, and weights that counted on it would miss the names in a
    short text.
    """
    sentences = np.cumsum(tokens.breaks > 0)
    draws = np.random.default_rng(0).random(len(tokens) + 1)[sentences]
    thinned = []
    for template, links in zip(features.context, features.links(tokens), strict=True):
        kept = (draws[links["token"]] >= _WITHOUT_CONTEXT) | (not template.optional)
        thinned.append(links[kept])
    return thinned


def _gold_tags(tokens: Tokens, gold: Gold, scheme: TagScheme) -> tuple[np.ndarray, np.ndarray]:
    tags = np.full(len(tokens), OUTSIDE, np.int32)
    known = gold.known[tokens.positions]
    edges = tokens.positions.searchsorted([span[:2] for span in gold.spans]).tolist()
    for (start, end), (_, _, label) in zip(edges, gold.spans, strict=True):
        if end > start:
            tags[start:end] = scheme.span_tags(scheme.labels.index(label), end - start)
            known[start:end] = True
    return tags, known


def _batches(
    inputs: TokenInputs,
    breaks: np.ndarray,
    tags: np.ndarray,
    known: np.ndarray,
    n_tags: int,
    base_scores: np.ndarray | None,
) -> list[Block]:
    """Tokens without a label are still seen by their neighbours, but leave the sequences."""
    numbers = np.flatnonzero(known)
    after_gap = np.diff(numbers, prepend=-2) > 1
    bounds = bounds_of(np.where(after_gap, np.uint8(SENTENCE), breaks[numbers]), SENTENCE)
    renumbered = (np.cumsum(known) - 1).astype(np.int32)
    all_links = []
    for links in inputs.links:
        kept = np.flatnonzero(known[links["token"]])
        kept = kept[np.argsort(links["token"][kept], kind="stable")]
        all_links.append((links[kept], renumbered[links["token"][kept]]))

    all_states = [
        (renumbered[tokens[known[tokens]]], values if known.all() else values[known[tokens]])
        for tokens, values in inputs.states
    ]

    batches = []
    for block in in_blocks(bounds, n_tags):
        start, end = block[0].item(), block[-1].item()
        rows = numbers[start:end]
        parts = []
        for links, tokens in all_links:
            inside = slice(*tokens.searchsorted(np.array([start, end], np.int32)))
            links["token"][inside] = tokens[inside] - start
            parts.append(links[inside])
        states = []
        for tokens, values in all_states:
            inside = slice(*tokens.searchsorted(np.array([start, end], np.int32)))
            states.append(States(tokens[inside] - start, values[inside]))
        batch_inputs = TokenInputs(inputs.window[rows], parts, inputs.features[rows], states)
        base = None if base_scores is None else base_scores[rows]
        batches.append(Block(batch_inputs, block - start, tags[rows], base))
    return batches
