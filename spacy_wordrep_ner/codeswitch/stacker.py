"""A recogniser that classifies each token on its own, from Solorio's or Claeser's features."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass
from typing import Any

import numpy as np

from ..base.iob import runs
from ..corpus.tags import UNTYPED
from ..features.tokens import SENTENCE, DocBatch, Tokens, TypeFacts, word_flags
from ..features.type_cache import TypeCache
from ..recogniser.bundled import bundled_table
from ..recogniser.gold import Gold
from ..recogniser.model import NO_ENTITIES, Entities, to_positions
from ..representations.brown import BrownTable
from ..representations.words import AS_WRITTEN, Words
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

    def __post_init__(self) -> None:
        if not self.features or set(self.features) - set(FEATURE_GROUPS):
            raise ValueError(f"`features` must be some of {FEATURE_GROUPS}, not {self.features}.")
        make_classifier(self.classifier, self.classifier_settings)


class _TypeReader:
    def __init__(self, claeser_facts: claeser.WordFacts | None) -> None:
        self._claeser_facts = claeser_facts

    def __call__(self, texts: list[str]) -> list[np.ndarray]:
        words = Words(texts)
        flags = word_flags(words)
        arrays = [flags, words.folded_keys, words.variants[:, AS_WRITTEN]]
        arrays.append(solorio.orthography(words, flags))
        return [*arrays, self._claeser_facts(words, flags)] if self._claeser_facts else arrays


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

    def _tokens(self, batch: DocBatch) -> tuple[Tokens, list[np.ndarray]]:
        types, (flags, folded_keys, *own) = self._cache.look_up(batch)
        tokens = Tokens.of(batch, types, TypeFacts(flags, folded_keys))
        return tokens, [array[tokens.types] for array in own]

    def _columns(
        self, tokens: Tokens, facts: list[np.ndarray], recalled: np.ndarray | None
    ) -> list[Column]:
        columns: list[Column] = []
        if "internal" in self.settings.features:
            columns += solorio.internal_columns(tokens, *facts[:2])
        if self.tagger:
            output = self.tagger.tag(tokens.batch)
            columns += solorio.external_columns(tokens, output, self.settings.types)
        if recalled is not None:
            columns += claeser.claeser_columns(tokens, facts[2], recalled, self.labels)
        return columns

    def prepare(self, batch: DocBatch, gold: Gold) -> tuple[np.ndarray, np.ndarray]:
        """Learn all but the classifier, and give the instances and classes to fit that on."""
        found = [label if self.settings.types else UNTYPED for _, _, label in gold.spans]
        self.labels = tuple(sorted(set(found)))
        tokens, facts = self._tokens(batch)
        edges = tokens.positions.searchsorted([span[:2] for span in gold.spans])
        spans = np.column_stack([edges, [self.labels.index(label) for label in found]])
        spans = spans[spans[:, 1] > spans[:, 0]]
        known = gold.known[tokens.positions]
        classes = np.zeros(len(tokens), np.int64)
        for start, end, label in spans.tolist():
            classes[start:end] = 2 + 2 * label
            classes[start] -= not self.settings.reduce_tags
        recalled = None
        if self.tables:
            self._memory = claeser.Memory.of(tokens, spans, known, len(self.labels))
            recalled = claeser.recall_out_of_fold(tokens, spans, known, len(self.labels))
        columns = self._columns(tokens, facts, recalled)
        self.schema = Schema.of(columns)
        self.classes, numbers = np.unique(classes[known], return_inverse=True)
        return self.schema.encode(columns)[known], numbers

    def fit(self, batch: DocBatch, gold: Gold) -> None:
        self.classifier.fit(*self.prepare(batch, gold), self.schema.attributes)

    def instances(self, batch: DocBatch) -> tuple[Tokens, np.ndarray]:
        tokens, facts = self._tokens(batch)
        if not len(tokens):
            return tokens, np.empty((0, len(self.schema.attributes)), np.float32)
        recalled = self._memory.recall(tokens) if self._memory else None
        return tokens, self.schema.encode(self._columns(tokens, facts, recalled))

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
        to_positions(spans, tokens.positions)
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
