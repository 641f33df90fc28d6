"""Where a pipeline and the gold labels disagree."""

from collections import Counter
from collections.abc import Iterator
from typing import NamedTuple

from spacy.tokens import Span
from spacy.training import Example

from .evaluation import key

NO_MATCH = "(no such span)"
KINDS = {
    "Missed": "A gold entity, where the model found nothing.",
    "Not in the gold labels": "The model found an entity where none is marked.",
    "Other label": "The same words, with another label.",
    "Other edges": "Entities that overlap, but begin or end at different words.",
}


class Disagreement(NamedTuple):
    """Found and gold entities that overlap in a chain, none of them right."""

    example: Example
    found: list[Span]
    gold: list[Span]

    @property
    def kind(self) -> str:
        if not self.found or not self.gold:
            return "Not in the gold labels" if self.found else "Missed"
        edges = {(span.start_char, span.end_char) for span in self.found + self.gold}
        return "Other label" if len(edges) == 1 else "Other edges"


def confidence(span: Span) -> float | None:
    return span._.confidence if Span.has_extension("confidence") else None


def disagreements(example: Example) -> Iterator[Disagreement]:
    sides = example.predicted.ents, example.reference.ents
    right = set(map(key, sides[0])) & set(map(key, sides[1]))
    wrong = [(span, side) for side in (0, 1) for span in sides[side] if key(span) not in right]
    group: tuple[list[Span], list[Span]] = [], []
    end = 0
    for span, side in sorted(wrong, key=lambda item: item[0].start_char):
        if span.start_char >= end and any(group):
            yield Disagreement(example, *group)
            group = [], []
        group[side].append(span)
        end = max(end, span.end_char)
    if any(group):
        yield Disagreement(example, *group)


def confusions(example: Example) -> Counter[tuple[str, str]]:
    """Count the (gold label, found label) of each span that either side has."""
    found, gold = (
        {key(span)[:2]: span.label_ for span in doc.ents}
        for doc in (example.predicted, example.reference)
    )
    return Counter(
        (gold.get(edges, NO_MATCH), found.get(edges, NO_MATCH)) for edges in found | gold
    )
