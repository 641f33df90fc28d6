"""A recogniser that classifies each token on its own, from Solorio's or Claeser's features."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass
from typing import Any

import numpy as np

from ..base.errors import UserError
from ..base.iob import bio_names, bio_numbers, in_entity, runs
from ..corpus.tags import UNTYPED
from ..representations.brown import BrownTable
from ..tagging.bundled import bundled_table
from ..tagging.entities import NO_ENTITIES, Entities
from ..tagging.stacking import InnerModel
from ..text.batch import Batch
from ..text.flags import word_flags
from ..text.layout import SENTENCE
from ..text.tokens import Tokens
from ..text.type_cache import TypeCache, TypeFacts
from ..text.words import AS_WRITTEN, Words
from ..training.gold import Gold
from . import c45, claeser, sklearn_classifiers, solorio  # noqa: F401, two register classifiers
from .classifier import make_classifier
from .instances import Column, Schema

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
            raise UserError(f"`features` must be some of {FEATURE_GROUPS}, not {self.features}.")
        make_classifier(self.classifier, self.classifier_settings)


def _is_begin(classes: np.ndarray) -> np.ndarray:
    return classes % 2 == 1


class _TypeReader:
    def __init__(self, claeser_facts: claeser.WordFacts | None) -> None:
        self._claeser_facts = claeser_facts

    def __call__(self, texts: list[str]) -> TypeFacts:
        """Return the facts of some word types.

        Rows hold the orthography, and then Claeser's facts.
        """
        words = Words(texts)
        flags = word_flags(texts, words)
        rows = solorio.orthography(words, flags)[:, None].astype(np.float32)
        if self._claeser_facts:
            rows = np.hstack([rows, self._claeser_facts(words, flags)])
        return TypeFacts(flags, words.folded_keys, words.variants[:, [AS_WRITTEN]], rows)


class Stacker:
    """A token classifier.

    Its classes are those of `bio_names`, and a reduced tag counts as its I.
    """

    def __init__(
        self,
        settings: StackerSettings,
        tagger: InnerModel | None,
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
        tagger: InnerModel | None,
        lists: Mapping[str, Sequence[str]],
    ) -> "Stacker":
        languages = ("es", "en") if "claeser" in settings.features else ()
        tables = [bundled_table(language, BrownTable) for language in languages]
        return cls(settings, tagger, claeser.RankedLists.of(lists), tables)

    @property
    def class_names(self) -> list[str]:
        names = bio_names(self.labels)
        if self.settings.reduce_tags:
            names = [name.replace("I-", "X-", 1) for name in names]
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

    def prepare(self, batch: Batch, gold: Gold) -> tuple[np.ndarray, np.ndarray]:
        """Learn all but the classifier, and give the instances and classes to fit that on."""
        found = [label if self.settings.types else UNTYPED for _, _, label in gold.spans]
        self.labels = tuple(sorted(set(found)))
        tokens = Tokens.of(batch, self._cache.look_up)
        edges = tokens.positions.searchsorted([span[:2] for span in gold.spans])
        spans = np.column_stack([edges, [self.labels.index(label) for label in found]])
        spans = spans[spans[:, 1] > spans[:, 0]]
        known = gold.known[tokens.positions]
        classes = np.array(bio_numbers(spans.tolist(), len(tokens)))
        if self.settings.reduce_tags:
            classes += _is_begin(classes)
        recalled, rows, min_docs = None, tokens.facts.rows[tokens.types], self.settings.min_docs
        if self.tables:
            memory = tokens, spans, known, len(self.labels), min_docs
            self._memory, recalled = claeser.Memory.of(*memory), claeser.recall_out_of_fold(*memory)
            claeser.blur_ranks(rows, tokens.are_rare(tokens.folded_keys, min_docs))
        columns = self._columns(tokens, rows, recalled)
        self.schema = Schema.of(columns, lambda keys: tokens.are_rare(keys, min_docs))
        self.classes, numbers = np.unique(classes[known], return_inverse=True)
        return self.schema.encode(columns)[known], numbers

    def fit(self, batch: Batch, gold: Gold) -> None:
        instances, classes = self.prepare(batch, gold)
        # Some classifiers keep their instances, which must not be in the order of the text.
        order = np.lexsort((*instances.T, classes))
        self.classifier.fit(instances[order], classes[order], self.schema.attributes)

    def instances(self, batch: Batch) -> tuple[Tokens, np.ndarray]:
        tokens = Tokens.of(batch, self._cache.look_up)
        if not len(tokens):
            return tokens, np.empty((0, len(self.schema.attributes)), np.float32)
        recalled = self._memory.recall(tokens) if self._memory else None
        columns = self._columns(tokens, tokens.facts.rows[tokens.types], recalled)
        return tokens, self.schema.encode(columns)

    def predict(self, batch: Batch) -> Entities:
        """Return the entities, each as sure as its least sure token. A stray I opens an entity."""
        tokens, instances = self.instances(batch)
        if not len(tokens):
            return NO_ENTITIES
        probabilities = self.classifier.probabilities(instances)
        classes = self.classes[probabilities.argmax(axis=1)]
        classes[in_entity(batch.kept_iob[tokens.positions])] = 0
        inside = np.flatnonzero(classes)
        if not len(inside):
            return NO_ENTITIES
        labels = (classes[inside] - 1) // 2
        opens = _is_begin(classes[inside]) | (tokens.breaks[inside] >= SENTENCE)
        starts, ends = runs(inside, opens | (np.diff(labels, prepend=-1) != 0))
        firsts = inside.searchsorted(starts)
        spans = np.column_stack([starts, ends, labels[firsts]])
        tokens.to_positions(spans)
        return Entities(spans, np.minimum.reduceat(probabilities[inside].max(axis=1), firsts))

    def to_dict(self) -> dict[str, Any]:
        return {
            "settings": asdict(self.settings),
            "tagger": self.tagger,
            "lists": self._lists.keys,
            "tables": self.tables,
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
            saved["tagger"],
            claeser.RankedLists(saved["lists"]),
            saved["tables"],
        )
        stacker.labels, stacker.classes = tuple(saved["labels"]), saved["classes"]
        stacker.schema = Schema.from_dict(saved["schema"])
        stacker._memory = saved["memory"] and claeser.Memory.from_dict(saved["memory"])
        stacker.classifier.from_dict(saved["classifier"])
        return stacker

    def __reduce__(self) -> tuple[Any, ...]:
        return self.from_dict, (self.to_dict(),)
