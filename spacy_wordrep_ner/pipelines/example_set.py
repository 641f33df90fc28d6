"""A corpus's examples, with what splitting it needs to know of each."""

import copy
from collections.abc import Callable, Collection, Iterable, Iterator
from typing import NamedTuple

from spacy.training import Example

from ..corpus.examples import MOST_TOKENS_HELD


class Summary(NamedTuple):
    labels: frozenset[str]
    n_entities: int
    n_misaligned: int
    text_hash: int


def _summary(example: Example) -> Summary:
    ents, predicted = example.reference.ents, example.predicted
    n_misaligned = sum(predicted.char_span(ent.start_char, ent.end_char) is None for ent in ents)
    tokens = example.reference.to_array(["ORTH", "SPACY"]).tobytes()
    return Summary(frozenset(ent.label_ for ent in ents), len(ents), n_misaligned, hash(tokens))


class ExampleSet:
    """Examples that can be gone through many times. Those of a large corpus are made anew."""

    def __init__(self, make: Callable[[], Iterable[Example]]) -> None:
        self._make = make
        self._held: list[Example] | None = []
        self.summaries: dict[int, Summary] = {}  # by the example's number
        n_tokens = 0
        for number, example in enumerate(make()):
            self.summaries[number] = _summary(example)
            if (n_tokens := n_tokens + len(example)) > MOST_TOKENS_HELD:
                self._held = None
            if self._held is not None:
                self._held.append(example)

    def __len__(self) -> int:
        return len(self.summaries)

    def __iter__(self) -> Iterator[Example]:
        every = iter(self._make() if self._held is None else self._held)
        # It stops before the reader does, which would repeat its warnings.
        for number, example in zip(range(max(self.summaries, default=-1) + 1), every, strict=False):
            if number in self.summaries:
                yield example

    def only(self, numbers: Collection[int]) -> "ExampleSet":
        part = copy.copy(self)
        part.summaries = {number: self.summaries[number] for number in sorted(numbers)}
        return part

    def misaligned_share(self) -> float:
        found = self.summaries.values()
        return sum(own.n_misaligned for own in found) / max(sum(own.n_entities for own in found), 1)
