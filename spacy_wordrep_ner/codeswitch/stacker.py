"""A recogniser that classifies each token on its own, from Solorio's or Claeser's features."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass
from typing import Any

import numpy as np

from ..base.iob import runs
from ..corpus.tags import UNTYPED
from ..features.tokens import DocBatch, Tokens, TypeFacts
from ..features.type_cache import TypeCache
from ..recogniser.bundled import bundled_table
from ..recogniser.gold import Gold
from ..recogniser.model import NO_ENTITIES, Entities
from ..representations.brown import BrownTable
from ..representations.words import AS_WRITTEN, Words
from ..text.flags import word_flags
from ..text.layout import SENTENCE
from . import c45, claeser, sklearn_classifiers, solorio  # noqa: F401, two register classifiers
from .classifier import make_classifier
from .instances import Column, Schema
from .wrapped import WrappedTagger

FEATURE_GROUPS = ("internal", "external", "claeser")


@dataclass(frozen=True)
class StackerSettings:
    features: Sequence[str]
    types: bool
    reduce_tags: bool
    classifier: str
    classifier_settings: dict[str, Any]
    min_docs: int

    def __post_init__(self) -> None:
        if not self.features or set(self.features) - set(FEATURE_GROUPS):
            raise ValueError(f"`features` must be some of {FEATURE_GROUPS}, not {self.features}.")
        make_classifier(self.classifier, self.classifier_settings)


class _TypeReader:
    def __init__(self, claeser_facts: claeser.WordFacts | None) -> None:
        self._claeser_facts = claeser_facts

    def __call__(self, texts: list[str]) -> TypeFacts:
        """The rows hold the orthography, and then Claeser's facts."""
        words = Words(texts)
        flags = word_flags(texts, words)
        rows = solorio.orthography(words, flags)[:, None].astype(np.float32)
        if self._claeser_facts:
            rows = np.hstack([rows, self._claeser_facts(words, flags)])
        return TypeFacts(flags, words.folded_keys, words.variants[:, [AS_WRITTEN]], rows)


class Stacker:
    """A class is 0 for O, 1 + 2 * label for B, or 2 + 2 * label for I or a reduced tag."""

    def __init__(
        self,
        settings: StackerSettings,
        tagger: WrappedTagger | None,
        lists: claeser.RankedLists,
        tables: Sequence[BrownTable],
    ) -> None:
        self.settings, self.tagger, self.tables = settings, tagger, tables
        self._lists = lists
        facts = claeser.WordFacts(tables[0], tables[1], lists) if tables else None
        self._cache = TypeCache(_TypeReader(facts))
        self.classifier = make_classifier(settings.classifier, settings.classifier_settings)
        self.labels: tuple[str, ...] = ()
        self.classes = np.zeros(0, np.int64)
        self.schema = Schema([], {})
        self._memory: claeser.Memory | None = None

    @classmethod
    def untrained(
        cls,
        settings: StackerSettings,
        tagger: WrappedTagger | None,
        lists: Mapping[str, Sequence[str]],
    ) -> "Stacker":
        languages = ("es", "en") if "claeser" in settings.features else ()
        tables = [bundled_table(language, BrownTable) for language in languages]
        return cls(settings, tagger, claeser.RankedLists.of(lists), tables)

    @property
    def class_names(self) -> list[str]:
        roles = ("B-", "X-" if self.settings.reduce_tags else "I-")
        names = ["O", *(role + label for label in self.labels for role in roles)]
        return [names[number] for number in self.classes]

    def _columns(
        self, tokens: Tokens, rows: np.ndarray, recalled: np.ndarray | None
    ) -> list[Column]:
        columns: list[Column] = []
        if "internal" in self.settings.features:
            word_keys = tokens.facts.paired_keys[tokens.types, 0]
            columns += solorio.internal_columns(tokens, word_keys, rows[:, 0].astype(np.int32))
        if self.tagger:
            output = self.tagger.tag(tokens.batch)
            columns += solorio.external_columns(tokens, output, self.settings.types)
        if recalled is not None:
            columns += claeser.claeser_columns(tokens, rows[:, 1:], recalled, self.labels)
        return columns

    def prepare(self, batch: DocBatch, gold: Gold) -> tuple[np.ndarray, np.ndarray]:
        """Learn all but the classifier, and give the instances and classes to fit that on."""
        found = [label if self.settings.types else UNTYPED for _, _, label in gold.spans]
        self.labels = tuple(sorted(set(found)))
        tokens = Tokens.of(batch, self._cache.look_up)
        edges = tokens.positions.searchsorted([span[:2] for span in gold.spans])
        spans = np.column_stack([edges, [self.labels.index(label) for label in found]])
        spans = spans[spans[:, 1] > spans[:, 0]]
        known = gold.known[tokens.positions]
        classes = np.zeros(len(tokens), np.int64)
        for start, end, label in spans.tolist():
            classes[start:end] = 2 + 2 * label
            classes[start] -= not self.settings.reduce_tags
        recalled, rows, min_docs = None, tokens.facts.rows[tokens.types], self.settings.min_docs
        if self.tables:
            memory = tokens, spans, known, len(self.labels), min_docs
            self._memory, recalled = claeser.Memory.of(*memory), claeser.recall_out_of_fold(*memory)
            claeser.blur_ranks(rows, tokens.doc_counts(tokens.folded_keys) < min_docs)
        columns = self._columns(tokens, rows, recalled)
        self.schema = Schema.of(columns, lambda keys: tokens.doc_counts(keys) < min_docs)
        self.classes, numbers = np.unique(classes[known], return_inverse=True)
        return self.schema.encode(columns)[known], numbers

    def fit(self, batch: DocBatch, gold: Gold) -> None:
        instances, classes = self.prepare(batch, gold)
        # Some classifiers keep their instances, which must not be in the order of the text.
        order = np.lexsort((*instances.T, classes))
        self.classifier.fit(instances[order], classes[order], self.schema.attributes)

    def instances(self, batch: DocBatch) -> tuple[Tokens, np.ndarray]:
        tokens = Tokens.of(batch, self._cache.look_up)
        if not len(tokens):
            return tokens, np.empty((0, len(self.schema.attributes)), np.float32)
        recalled = self._memory.recall(tokens) if self._memory else None
        columns = self._columns(tokens, tokens.facts.rows[tokens.types], recalled)
        return tokens, self.schema.encode(columns)

    def predict(self, batch: DocBatch) -> Entities:
        """An entity's confidence is that of its least sure token. A stray I opens an entity."""
        tokens, instances = self.instances(batch)
        if not len(tokens):
            return NO_ENTITIES
        probabilities = self.classifier.probabilities(instances)
        classes = self.classes[probabilities.argmax(axis=1)]
        classes[batch.kept_iob[tokens.positions] % 2 == 1] = 0
        inside = np.flatnonzero(classes)
        if not len(inside):
            return NO_ENTITIES
        labels = (classes[inside] - 1) // 2
        opens = (classes[inside] % 2 == 1) | (tokens.breaks[inside] >= SENTENCE)
        starts, ends = runs(inside, opens | (np.diff(labels, prepend=-1) != 0))
        firsts = inside.searchsorted(starts)
        spans = np.column_stack([starts, ends, labels[firsts]])
        tokens.to_positions(spans)
        return Entities(spans, np.minimum.reduceat(probabilities[inside].max(axis=1), firsts))

    def to_dict(self) -> dict[str, Any]:
        return {
            "settings": asdict(self.settings),
            "tagger": self.tagger and self.tagger.data,
            "lists": self._lists.keys,
            "tables": [table.data for table in self.tables],
            "labels": self.labels,
            "classes": self.classes,
            "schema": self.schema.to_dict(),
            "memory": self._memory and self._memory.to_dict(),
            "classifier": self.classifier.to_dict(),
        }

    @classmethod
    def from_dict(cls, saved: dict[str, Any]) -> "Stacker":
        stacker = cls(
            StackerSettings(**saved["settings"]),
            saved["tagger"] and WrappedTagger.from_bytes(saved["tagger"]),
            claeser.RankedLists(saved["lists"]),
            [BrownTable.from_bytes(data) for data in saved["tables"]],
        )
        stacker.labels, stacker.classes = tuple(saved["labels"]), saved["classes"]
        stacker.schema = Schema.from_dict(saved["schema"])
        stacker._memory = saved["memory"] and claeser.Memory.from_dict(saved["memory"])
        stacker.classifier.from_dict(saved["classifier"])
        return stacker

    def __reduce__(self) -> tuple[Any, ...]:
        return self.from_dict, (self.to_dict(),)
