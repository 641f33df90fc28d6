"""From words and their gold tags to the arrays that the CRF trains on."""

from collections.abc import Iterator

import numpy as np

from ..base.keys import KeyIndex
from ..base.spool import Spool
from ..crf.decoding import in_blocks
from ..crf.objective import Block, TrainingSet
from ..crf.scheme import OUTSIDE, TagScheme
from ..crf.training import Fitted, TrainingSettings, fit
from ..crf.weights import States, TokenInputs, WeightLayout, WordInputs
from ..features.feature_set import FeatureSet
from ..tagging.weight_set import Learned
from ..text.batch import Batch
from ..text.layout import SENTENCE
from ..text.tokens import Tokens, bounds_of, windows
from ..text.type_cache import TypeFacts
from .gold import Gold
from .numbering import Numbering

_WITHOUT_CONTEXT = 0.3
# Features are made for about this many tokens at a time. Those of a larger corpus go to disk.
_PART_TOKENS, _MOST_TOKENS_HELD = 25_000, 400_000


class Problem:
    """The training set as arrays, for weights that read its words as written or blind to case."""

    def __init__(
        self,
        features: FeatureSet,
        caseless: bool,
        batch: Batch,
        gold: Gold,
        settings: TrainingSettings,
        n_own_docs: int,
    ) -> None:
        """Build the arrays.

        Only the first `n_own_docs` docs are the user's, and make a word common.
        """
        self.features, self.caseless = features, caseless
        self.settings = settings
        self.tokens = tokens = Tokens.of(batch, self._read_types)
        scheme = TagScheme(sorted({label for _, _, label in gold.spans}), settings.scheme)
        tags, known = _gold_tags(tokens, gold, scheme)

        docs = tokens.counted_docs(settings.min_docs)
        docs[tokens.positions >= batch.bounds[n_own_docs]] = -1
        self._number_words(docs)
        self._number_tokens(known, docs)
        reach_of = np.array([features.reach(found) for found, _ in features.word_columns], int)
        common = np.flatnonzero(self._of_words.counts >= settings.min_count)
        reaches = np.ones(len(self._of_words.keys) + len(self._of_tokens.keys), np.uint8)
        reaches[common] = reach_of[self._of_words.columns[common]]
        layout = WeightLayout(scheme, settings.tag_columns(scheme), *features.layout_sizes(reaches))
        blocks = self._blocks(tags, known, len(scheme))
        held = Spool(blocks) if len(tokens) > _MOST_TOKENS_HELD else list(blocks)
        numbers = self._of_words.numbers(self._word_keys)
        self.data = TrainingSet(layout, WordInputs(numbers, features.word_values(self.words)), held)
        tokens.facts = tokens.facts._replace(context=np.empty(0))

    def _number_words(self, docs: np.ndarray) -> None:
        tokens, min_docs = self.tokens, self.settings.min_docs
        counts = np.bincount(tokens.types, minlength=len(self.words))
        counts[0] = np.count_nonzero(tokens.breaks)
        self._of_words = found = Numbering()
        found.add(self._word_keys, counts, tokens.types, docs)
        found.docs[found.items == 0] = min_docs  # the edge of a sentence is no word
        found.keep(~found.private(self.features.word_columns, min_docs) & (found.counts > 0))

    def _number_tokens(self, known: np.ndarray, docs: np.ndarray) -> None:
        self._of_tokens = found = Numbering()
        for place, part in self.tokens.in_parts(_PART_TOKENS):
            # A pair may show any word of the window.
            sees_private = windows(docs[place], part.breaks).min(axis=1) < 0
            counted = np.where(sees_private, np.int32(-1), docs[place])
            found.add(self.features.token_keys(part), known[place], np.arange(len(part)), counted)
        private = found.private(self.features.token_columns, self.settings.min_docs)
        found.keep((found.counts >= self.settings.min_count) & ~private, len(self._of_words.keys))

    def _blocks(self, tags: np.ndarray, known: np.ndarray, n_tags: int) -> Iterator[Block]:
        features, random = self.features, np.random.default_rng(0)
        for place, part in self.tokens.in_parts(_PART_TOKENS):
            inputs = TokenInputs(
                part.window,
                _thinned_links(features, part, random),
                self._of_tokens.numbers(features.token_keys(part)),
                features.encoder.features_of(part) if features.encoder else [],
            )
            if known[place].any():
                yield from _batches(inputs, part.breaks, tags[place], known[place], n_tags)

    def _read_types(self, batch: Batch) -> tuple[np.ndarray, TypeFacts]:
        types, texts = batch.number_types(KeyIndex())
        self.words, self._word_keys, facts = self.features.read_types(texts, self.caseless)
        return types, facts

    def solve(self, like: tuple[Learned, float] | None = None) -> tuple[Learned, float]:
        """Return the weights and their temperature, starting from a problem `like` this one."""
        title = "Training caseless weights" if self.caseless else "Training"
        keys = np.concatenate([self._of_words.keys, self._of_tokens.keys])
        start = like and Fitted(like[0].laid_out_as(keys, self.data.layout), like[1])
        fitted = fit(self.data, self.settings, title, start)
        weights, kept = fitted.weights.compacted()
        names = self._names()[kept].tolist()
        return Learned.of(weights, keys[kept], names), fitted.temperature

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


def _thinned_links(
    features: FeatureSet, tokens: Tokens, random: np.random.Generator
) -> list[np.ndarray]:
    """Hide the wider context from some sentences.

    In articles it is always there, and weights that counted on it would miss the names in a
    short text.
    """
    sentences = np.cumsum(tokens.breaks > 0)
    draws = random.random(len(tokens) + 1)[sentences]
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
) -> list[Block]:
    """Cut the inputs into blocks. Unlabelled tokens are left out, but their neighbours see them."""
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
        batches.append(Block(batch_inputs, block - start, tags[rows]))
    return batches
