"""`wordrep_repair`: rules that mend the multiword entities of any recogniser."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from spacy.language import Language

from ..base.errors import UserError
from ..base.iob import IOB_INSIDE, in_entity
from ..codeswitch import repair
from ..representations.gazetteer import GazetteerTable, longest_first
from ..saving.vocab import save_without_text
from ..text.batch import Batch
from ..text.doc_entities import register_confidence, spared_by_rules
from ..text.entity_tags import label_ids
from ..text.flags import CAPITALISED
from ..text.layout import SENTENCE
from ..text.tokens import Tokens
from ..text.type_cache import TypeCache
from ..text.words import Words
from ..training.lists import read_gazetteers
from ..training.tables import given
from .bases.component import GetExamples
from .bases.laid_out import LaidOut, Scorer


@dataclass(frozen=True)
class RepairSettings:
    gazetteer_rule: bool
    min_tokens: int
    max_tokens: int
    capitalised_only: bool
    de_rule: bool
    de_words: Sequence[str]
    the_rule: bool
    the_words: Sequence[str]
    protect_labels: Sequence[str]

    def __post_init__(self) -> None:
        if not 1 <= self.min_tokens <= self.max_tokens:
            raise UserError(
                f"`min_tokens` and `max_tokens` must rise from 1, "
                f"not {self.min_tokens} and {self.max_tokens}."
            )


def _spans(tokens: Tokens, entities: np.ndarray, labels: np.ndarray) -> set[tuple[int, int, int]]:
    spans = repair.spans_of_numbers(entities)
    found = labels[spans[:, 0]].tolist()
    tokens.to_positions(spans)
    return {(start, end, label) for (start, end), label in zip(spans.tolist(), found, strict=True)}


class Repair(LaidOut):
    """Applies gazetteer matches, then the `de` rule, then the `the` rule.

    >>> nlp.add_pipe("wordrep_repair").initialize(gazetteers={"TITLE": ["Rise of the Tomb Raider"]})

    It never changes blocked tokens, or entities that have an id, a protected label, or that our
    recognisers found preset. An entity that it changes has a confidence of None.
    """

    factory = "wordrep_repair"

    def __init__(
        self,
        nlp: Language,
        name: str,
        rules: RepairSettings,
        line_breaks: str | None,
        scorer: Scorer | None,
    ) -> None:
        super().__init__(nlp, name, line_breaks, scorer)
        self._rules = rules
        self._de_keys = Words(rules.de_words if rules.de_rule else []).folded_keys
        self._the_keys = Words(rules.the_words if rules.the_rule else []).folded_keys
        self._protected = label_ids(tuple(rules.protect_labels))
        self._table: GazetteerTable | None = None
        self._cache = TypeCache()

    def _register_extensions(self) -> None:
        register_confidence()

    @property
    def labels(self) -> tuple[str, ...]:
        return tuple(self._table.names) if self._table else ()

    def initialize(
        self,
        get_examples: GetExamples | None = None,
        *,
        nlp: Language | None = None,
        gazetteers: dict[str, str | Path | list[str] | None] | None = None,
    ) -> None:
        """Load the lists of names.

        get_examples: Unused. spaCy passes it to every component.
        nlp: The pipeline that the component is in.
        gazetteers: A file or a list of names for each label. The earlier label wins a tie.
        """
        if lists := given("gazetteers", gazetteers):
            self._table = read_gazetteers(lists, nlp or self._nlp())
        save_without_text(self)

    def _locked(self, batch: Batch) -> np.ndarray:
        """Mark the positions that no rule may change."""
        types = batch.tags.types
        locked = (types == 0) | np.isin(types, self._protected) | spared_by_rules(batch)
        return locked & in_entity(batch.tags.iob)

    def _matches(self, table: GazetteerTable, tokens: Tokens, locked: np.ndarray) -> np.ndarray:
        matches = table.find(tokens.folded_keys, tokens.breaks >= SENTENCE)
        lengths = matches[:, 1] - matches[:, 0]
        wanted = (lengths >= self._rules.min_tokens) & (lengths <= self._rules.max_tokens)
        if self._rules.capitalised_only:
            wanted &= (
                tokens.flags[matches[:, 0]] & tokens.flags[matches[:, 1] - 1] & CAPITALISED > 0
            )
        return longest_first(matches[wanted], locked.copy())

    def annotate(self, batch: Batch) -> None:
        batch.start_reading(self.layout, keep_entities=True)
        tokens = Tokens.of(batch, self._cache.look_up)
        if not len(tokens):
            return
        tags, locked = batch.tags, self._locked(batch)[tokens.positions]
        labels = tags.types[tokens.positions]
        before = np.cumsum(tags.iob != IOB_INSIDE)[tokens.positions] + 1
        before *= (labels > 0) & in_entity(tags.iob[tokens.positions])
        entities, old_labels = before.copy(), labels.copy()

        listed = np.zeros(len(tokens), bool)
        if self._table and self._rules.gazetteer_rule:
            matches = self._matches(self._table, tokens, locked)
            repair.apply_matches(entities, labels, matches, label_ids(self.labels))
            listed = entities != before
        # A listed name is right as it stands, even if it starts with "de".
        free = ~locked & ~listed
        droppable = np.isin(tokens.folded_keys, self._de_keys) & free
        droppable &= tokens.flags & CAPITALISED == 0  # De Niro
        repair.drop_dangling(entities, before, droppable)
        repair.drop_leading(entities, droppable)
        articles = np.isin(tokens.folded_keys, self._the_keys) & free
        repair.join_articles(entities, labels, articles, ~locked & (tokens.breaks < SENTENCE))

        if not np.array_equal(entities, before):
            old, new = _spans(tokens, before, old_labels), _spans(tokens, entities, labels)
            tags.name_labels(self.labels)
            tags.replace(old - new, new - old)

    def _content(self) -> dict[str, Any]:
        return super()._content() | {"table": self._table and self._table.data}

    def _restore(self, content: dict[str, Any]) -> None:
        super()._restore(content)
        self._table = content["table"] and GazetteerTable.from_bytes(content["table"])
