"""The 14 features of Claeser et al. 2018. A tweet is a marked sentence, or the doc."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import numpy as np

from ..base.errors import UserError
from ..base.keys import KeyIndex
from ..representations.brown import UNSEEN, BrownTable
from ..representations.gazetteer import GazetteerTable, longest_first
from ..text.flags import CAPITALISED, HAS_LOWER
from ..text.layout import SENTENCE
from ..text.tokens import Tokens, bounds_of
from ..text.words import Words
from . import language
from .instances import Column, named

RANKED_LISTS = ("surnames", "first_names", "places")
_FOLDS = 10
_RANK_STEPS = 50
_CAPITALISATION = ("lower case", "long capitals", "short capitals", "capitalised")
_YES_NO = ("no", "yes")

# Time expressions are matched on one letter a token.
_MONTHS = (
    "enero febrero marzo abril mayo junio julio agosto sept?iembre octubre noviembre diciembre "
    "january february march april may june july august september october november december "
    "jan feb apr aug sept? oct nov dec dic"
)
_TIME_WORDS = re.compile(
    rf"(?P<m>{'|'.join(_MONTHS.split())})|(?P<n>[0-3]?\d(st|nd|rd|th|ro)?)|(?P<y>(19|20)\d\d)"
    r"|(?P<d>del?|of|,)|(?P<h>\d\d?:\d\d)|(?P<a>[ap]\.?m\.?)",
    re.IGNORECASE,
)
_TIME_EXPRESSION = re.compile(rb"nd?m(d?y)?|mn(d?y)?|md?y|[nh]a")


class RankedLists:
    """Lists that rank words from 1, for the first, down to 0 for words that are not listed."""

    def __init__(self, keys: Mapping[str, np.ndarray]) -> None:
        self.keys = dict(keys)
        self._indexes = [
            KeyIndex.of(keys.get(name, np.empty(0, np.uint64))) for name in RANKED_LISTS
        ]

    @classmethod
    def of(cls, lists: Mapping[str, Sequence[str]]) -> "RankedLists":
        """Rank the lists' words.

        Each word of a longer name has that name's place, or an earlier one.
        """
        if unknown := set(lists) - set(RANKED_LISTS):
            raise UserError(f"`lists` takes {', '.join(RANKED_LISTS)}, not {', '.join(unknown)}.")
        return cls(
            {name: Words(" ".join(found).split()).folded_keys for name, found in lists.items()}
        )

    def ranks(self, words: Words) -> Iterator[np.ndarray]:
        for index in self._indexes:
            places = index.find(words.folded_keys)
            yield np.where(places < 0, 0, 1 - places / max(index.size, 1))


def _rank_by_rarity(table: BrownTable) -> np.ndarray:
    counts = np.bincount(table.content["rarities"], minlength=UNSEEN + 1)
    return 1 - (np.cumsum(counts) - counts) / counts.sum()


class WordFacts:
    """The features that depend on the word alone."""

    def __init__(self, spanish: BrownTable, english: BrownTable, lists: RankedLists) -> None:
        self._tables = spanish, english
        self._lists = lists
        self._rank_of = [_rank_by_rarity(table) for table in self._tables]

    def __call__(self, words: Words, flags: np.ndarray) -> np.ndarray:
        lengths = np.diff(words.written.bounds)
        capitals = flags & (CAPITALISED | HAS_LOWER) == CAPITALISED
        states = [capitals & (lengths > 3), capitals, flags & CAPITALISED > 0]
        rarities = language.frequencies(words, *self._tables)
        time_words = (_TIME_WORDS.fullmatch(text) for text in words.texts)
        columns = [
            np.select(states, [1, 2, 3]),
            lengths,
            [not text.isascii() for text in words.texts],
            language.evidence(words, flags, rarities),
            [ord(match.lastgroup or "x") if match else ord("x") for match in time_words],
            *self._lists.ranks(words),
            *(ranks[found] for ranks, found in zip(self._rank_of, rarities.T, strict=True)),
        ]
        return np.array(columns, np.float32).T


def blur_ranks(facts: np.ndarray, rare: np.ndarray) -> None:
    """Round the ranks of rare words. An exact one names its word, and classifiers may save it."""
    ranks = slice(-len(RANKED_LISTS) - 2, None)
    facts[rare, ranks] = np.ceil(facts[rare, ranks] * _RANK_STEPS) / _RANK_STEPS


class Memory:
    """Features 7 and 8: the labels that words and longer names most often had in training."""

    def __init__(
        self, word_keys: np.ndarray, word_labels: np.ndarray, names: GazetteerTable
    ) -> None:
        self._word_keys, self._word_labels, self._names = word_keys, word_labels, names
        self._index = KeyIndex.of(word_keys)

    @classmethod
    def of(
        cls, tokens: Tokens, spans: np.ndarray, chosen: np.ndarray, n_labels: int, min_docs: int
    ) -> "Memory":
        """Learn from the `chosen` tokens and the (start, end, label) spans among them."""
        spans = spans[chosen[spans[:, 0]]]
        labels = np.zeros(len(tokens), np.int64)
        names: dict[tuple[int, ...], Counter[int]] = defaultdict(Counter)
        docs, docs_of = tokens.counted_docs(min_docs), defaultdict(set)
        for start, end, label in spans.tolist():
            labels[start:end] = label + 1
            if end - start > 1 and docs[start:end].min() >= 0:
                name = tuple(tokens.folded_keys[start:end].tolist())
                names[name][label] += 1
                docs_of[name].add(docs[start])
        chosen = chosen & ~tokens.are_rare(tokens.folded_keys, min_docs)
        keys, words = np.unique(tokens.folded_keys[chosen], return_inverse=True)
        counts = np.zeros((len(keys), n_labels + 1), np.int32)
        np.add.at(counts, (words, labels[chosen]), 1)
        by_label: dict[str, list[tuple[int, ...]]] = {str(label): [] for label in range(n_labels)}
        for name, found in names.items():
            if len(docs_of[name]) >= min_docs:
                by_label[str(found.most_common(1)[0][0])].append(name)
        return cls(keys, counts.argmax(axis=1), GazetteerTable.of_keys(by_label))

    def recall(self, tokens: Tokens) -> np.ndarray:
        """Return (2, tokens) remembered tags: 0 for unseen, 1 for O, and 2 on for labels."""
        found = np.zeros((2, len(tokens)), np.int64)
        numbers = self._index.find(tokens.folded_keys)
        found[0, numbers >= 0] = self._word_labels[numbers[numbers >= 0]] + 1
        matches = self._names.find(tokens.folded_keys, tokens.breaks >= SENTENCE)
        for start, end, label in longest_first(matches, np.zeros(len(tokens), bool)).tolist():
            found[1, start:end] = label + 2
        return found

    def to_dict(self) -> dict[str, Any]:
        return {"keys": self._word_keys, "labels": self._word_labels, "names": self._names.data}

    @classmethod
    def from_dict(cls, saved: dict[str, Any]) -> "Memory":
        return cls(saved["keys"], saved["labels"], GazetteerTable.from_bytes(saved["names"]))


def recall_out_of_fold(
    tokens: Tokens, spans: np.ndarray, known: np.ndarray, n_labels: int, min_docs: int
) -> np.ndarray:
    """Return what the other folds say of each token.

    Its own label would make these features perfect in training, and trees would learn nothing else.
    """
    folds = np.cumsum(tokens.breaks >= SENTENCE) % _FOLDS
    found = np.zeros((2, len(tokens)), np.int64)
    for fold in range(_FOLDS):
        memory = Memory.of(tokens, spans, known & (folds != fold), n_labels, min_docs)
        found[:, folds == fold] = memory.recall(tokens)[:, folds == fold]
    return found


def _time_expressions(letters: np.ndarray, bounds: np.ndarray) -> np.ndarray:
    found = np.zeros(len(letters) + len(bounds), np.int64)
    for match in _TIME_EXPRESSION.finditer(
        np.insert(letters.astype(np.uint8), bounds, 0).tobytes()
    ):
        found[match.start() : match.end()] = 1
    return np.delete(found, bounds + np.arange(len(bounds)))


def claeser_columns(
    tokens: Tokens, facts: np.ndarray, recalled: np.ndarray, labels: Sequence[str]
) -> list[Column]:
    """Return the columns of the 14 features. `facts` is the `WordFacts` row of each token."""
    capitalisation, length, non_ascii, lead, time_letters, *ranks = np.ascontiguousarray(facts.T)
    bounds = bounds_of(tokens.breaks, SENTENCE)
    place = np.full(len(tokens), 2)
    place[bounds[1:] - 1] = 1
    place[bounds[:-1]] = 0
    in_majority, switches = language.majority_and_switches(
        language.identify(tokens, lead), bounds
    ).T
    tags = ["unseen", "O", *labels]
    rank_names = [*RANKED_LISTS, "Spanish", "English"]
    return [
        named("capitalisation", capitalisation.astype(int), _CAPITALISATION),
        Column("length", length),
        named("non-ASCII", non_ascii.astype(int), _YES_NO),
        named("place in tweet", place, ("first", "last", "other")),
        named("in majority language", in_majority.astype(int), _YES_NO),
        named("code-switch", switches.astype(int), _YES_NO),
        named("tagged before as", recalled[0], tags),
        named("in a name tagged before as", recalled[1], tags),
        named("time expression", _time_expressions(time_letters, bounds), _YES_NO),
        *(Column(f"rank in {name}", found) for name, found in zip(rank_names, ranks, strict=True)),
    ]
