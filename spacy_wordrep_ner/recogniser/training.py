"""From docs and their gold entities to trained taggers."""

from collections.abc import Sequence

import numpy as np
from spacy.tokens import Doc

from ..base.keys import KeyIndex, first_positions
from ..crf.decoding import in_blocks
from ..crf.objective import Batch, TrainingSet
from ..crf.scheme import OUTSIDE, TagScheme
from ..crf.training import TrainingSettings, fit
from ..crf.weights import Layout, TokenInputs, WordInputs
from ..features.feature_set import FeatureSet
from ..features.tokens import INSIDE_GOLD, SENTENCE, DocBatch, Tokens, bounds_of
from .casing import caseless_tokens
from .gold import Gold
from .model import Recogniser
from .reader import Reader
from .tagger import Tagger

_WITHOUT_CONTEXT = 0.3
# With fewer tokens in ordinary case than this share, there is nothing for cased weights to learn.
_LEAST_CASED = 0.02


class _Numbering:
    """Numbers the features in a (items, columns) array of keys, and remembers where each is."""

    def __init__(self, keys: np.ndarray, item_counts: np.ndarray) -> None:
        index = KeyIndex()
        self.numbers = index.add(keys)
        firsts = first_positions(self.numbers.ravel(), 0, index.size)
        self.keys = keys.ravel()[firsts]
        self.items, self.columns = np.divmod(firsts, max(keys.shape[1], 1))
        self.counts = np.zeros(index.size)
        for column in self.numbers.T:
            self.counts += np.bincount(column + 1, item_counts, index.size + 1)[1:]

    def keep(self, kept: np.ndarray, first_number: int = 0) -> None:
        renumbered = np.append(np.where(kept, np.cumsum(kept) - 1 + first_number, -1), -1)
        self.numbers = renumbered.astype(np.int32)[self.numbers]
        for name in ("keys", "items", "columns", "counts"):
            setattr(self, name, getattr(self, name)[kept])


class Problem:
    """The training set as one reader sees it."""

    def __init__(
        self, reader: Reader, batch: DocBatch, gold: Gold, settings: TrainingSettings
    ) -> None:
        self.reader = reader
        self.settings = settings
        features = reader.features
        types, texts = batch.number_types(KeyIndex())
        self.words, word_keys, facts = reader.read(texts)
        self.tokens = tokens = Tokens.of(batch, types, facts)
        scheme = TagScheme(sorted({label for _, _, label in gold.spans}), settings.scheme)
        tags, known = _gold_tags(tokens, gold, scheme)

        type_counts = np.bincount(tokens.types, minlength=len(texts))
        type_counts[0] = np.count_nonzero(tokens.breaks)
        self._of_words = _Numbering(word_keys, type_counts)
        self._of_tokens = _Numbering(features.token_keys(tokens), np.where(known, 1.0, 0.0))
        n_word_features = len(self._of_words.keys)
        self._of_tokens.keep(self._of_tokens.counts >= settings.min_count, n_word_features)

        column_reaches = np.array([features.reach(found) for found, _ in features.word_columns])
        common = self._of_words.counts >= settings.min_count
        reaches = np.ones(n_word_features + len(self._of_tokens.keys), np.uint8)
        reaches[:n_word_features][common] = column_reaches[self._of_words.columns[common]]
        dense_shapes = [(len(found.columns), features.reach(found)) for found in features.dense]
        tag_columns = settings.tag_columns(scheme)
        layout = Layout(scheme, tag_columns, len(features.slots), reaches, dense_shapes)
        inputs = TokenInputs(
            tokens.window, _thinned_links(features, tokens), self._of_tokens.numbers
        )
        self.data = TrainingSet(
            layout,
            WordInputs(self._of_words.numbers, features.word_values(self.words)),
            _batches(inputs, tokens.breaks, tags, known, len(scheme)),
        )

    def solve(self) -> Tagger:
        title = "Training caseless weights" if self.reader.caseless else "Training"
        weights, kept = fit(self.data, self.settings, title).compacted()
        keys = np.concatenate([self._of_words.keys, self._of_tokens.keys])
        names = self._names()[kept].tolist()
        return Tagger.of(self.reader, weights, keys[kept], names)

    def _names(self) -> np.ndarray:
        features = self.reader.features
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
    inputs: TokenInputs, breaks: np.ndarray, tags: np.ndarray, known: np.ndarray, n_tags: int
) -> list[Batch]:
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

    batches = []
    for block in in_blocks(bounds, n_tags):
        start, end = block[0].item(), block[-1].item()
        rows = numbers[start:end]
        parts = []
        for links, tokens in all_links:
            inside = slice(*tokens.searchsorted(np.array([start, end], np.int32)))
            links["token"][inside] = tokens[inside] - start
            parts.append(links[inside])
        batch_inputs = TokenInputs(inputs.window[rows], parts, inputs.features[rows])
        batches.append(Batch(batch_inputs, block - start, tags[rows]))
    return batches


def training_batch(docs: Sequence[Doc], gold: Gold) -> DocBatch:
    """The docs with their gold sentence starts, and no hard break inside a gold entity."""
    batch = DocBatch(docs)
    batch.sentence_starts = np.where(
        gold.sentence_starts, gold.sentence_starts, batch.sentence_starts
    )
    for start, end, _ in gold.spans:
        batch.kept_iob[start + 1 : end] = INSIDE_GOLD
    return batch


def train(
    docs: Sequence[Doc],
    gold: Gold,
    features: FeatureSet,
    settings: TrainingSettings,
    caseless: bool,
) -> Recogniser:
    batch = training_batch(docs, gold)
    taggers = []
    problem = Problem(Reader(features, caseless=False), batch, gold, settings)
    cased = ~caseless_tokens(problem.tokens.flags, problem.tokens.breaks)
    if not caseless or cased.mean() >= _LEAST_CASED:
        taggers.append(problem.solve())
    del problem
    if caseless:
        taggers.append(Problem(Reader(features, caseless=True), batch, gold, settings).solve())
    return Recogniser(features, taggers)
