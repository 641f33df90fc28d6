"""Choosing the records that would teach a model most.

A span of probability p holds the *doubt* p(1 - p), whether or not it is on the best reading. A
record is worth the doubt of its names, and a name counts for less each time that it is chosen.
"""

import heapq
import re
import zlib
from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Iterator
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np

from .batches import RecordBatch
from .finder import EntityFinder
from .tagged import Entity

_POOL_FACTOR = 10
# A long record holds more doubt and takes longer to label. This weighs its length against it.
_SHORT_RECORD, _COST_POWER = 200, 0.25
_REPEATED = 0.3
# Records that share this much of their words are near-duplicates.
_ALIKE = 0.6
_SKETCH = 4
_WORD = re.compile(r"[^\W\d]+")


class Suggestion(NamedTuple):
    fields: dict[str, Any]  # without the text
    text: str
    entities: list[Entity]
    doubts: dict[str, float]  # by word, and for the record's cost


class _Pool:
    """The best records so far, with at most one of any that are nearly the same."""

    def __init__(self, size: int) -> None:
        self._size = size
        self._heap: list[tuple[float, int]] = []  # it keeps some numbers that have left
        self.members: dict[int, Suggestion] = {}
        self._facts: dict[int, tuple[float, set[str], list[int]]] = {}
        self._sketched: dict[int, set[int]] = defaultdict(set)

    @property
    def least(self) -> float:
        """What a record must be worth to get in."""
        if len(self.members) < self._size:
            return -1.0
        while -self._heap[0][1] not in self.members:
            heapq.heappop(self._heap)
        return self._heap[0][0]

    def _remove(self, number: int) -> None:
        del self.members[number]
        for key in self._facts.pop(number)[2]:
            self._sketched[key].discard(number)
            if not self._sketched[key]:
                del self._sketched[key]

    def offer(self, number: int, worth: float, suggestion: Suggestion) -> None:
        words = _WORD.findall(suggestion.text.casefold())
        # Texts that are alike are likely to share one of their lowest hashes.
        pairs = {zlib.crc32(f"{a} {b}".encode()) for a, b in pairwise(["", *words, ""])}
        sketch, own = heapq.nsmallest(_SKETCH, pairs), set(words)
        near = {other for key in sketch for other in self._sketched.get(key, ())}
        alike = [n for n in near if len(own & (w := self._facts[n][1])) >= _ALIKE * len(own | w)]
        if any(self._facts[other][0] >= worth for other in alike):
            return
        for other in alike:
            self._remove(other)
        if self.least >= 0:
            self._remove(-heapq.heappop(self._heap)[1])
        self.members[number], self._facts[number] = suggestion, (worth, own, sketch)
        heapq.heappush(self._heap, (worth, -number))
        for key in sketch:
            self._sketched[key].add(number)


def _fill(pool: _Pool, finder: EntityFinder, batch: RecordBatch, labels: Collection[str]) -> None:
    best, spans = finder.tag(batch.texts)
    lengths = np.array(list(map(len, batch.texts)))
    costs = (1 + lengths / _SHORT_RECORD) ** _COST_POWER
    doubts = np.nan_to_num(spans.confidences * (1 - spans.confidences)) / costs[spans.rows]
    if labels:
        doubts *= np.array([label in labels for label in spans.labels], bool)
    worths = np.bincount(spans.rows, doubts, len(lengths))
    promising = np.flatnonzero((worths > pool.least) & (lengths > 0)).tolist()
    if not promising:
        return
    records, entities = list(batch.records()), best.rounded().by_text()
    bounds = spans.bounds().tolist()
    for row in promising:
        if worths[row] > pool.least and batch.texts[row].strip():
            by_word: dict[str, float] = defaultdict(float)
            for span in range(bounds[row], bounds[row + 1]):
                for word in (words := spans.texts[span].casefold().split()):
                    by_word[word] += doubts.item(span) / len(words)
            marked = [entity for entity in entities[row] if not labels or entity.label in labels]
            found = Suggestion(records[row].other_fields(), batch.texts[row], marked, by_word)
            pool.offer(batch.first + row, worths.item(row), found)


def _varied(members: dict[int, Suggestion]) -> Iterator[Suggestion]:
    """Yield the best record left, with the doubt of words already chosen counting for less.

    Greedily. A record's worth can only fall, so it is counted again only when it leads.
    """
    times: Counter[str] = Counter()

    def place(number: int) -> tuple[float, int]:
        doubts = members[number].doubts.items()
        return -sum(doubt * _REPEATED ** times[word] for word, doubt in doubts), number

    heap = sorted(map(place, members))
    while heap:
        now = place(heapq.heappop(heap)[1])
        if heap and now > heap[0]:
            heapq.heappush(heap, now)
        else:
            times.update(members[now[1]].doubts.keys())
            yield members[now[1]]


def suggest(
    finder: EntityFinder, batches: Iterable[RecordBatch], most: int, labels: Collection[str] = ()
) -> list[Suggestion]:
    """Return the records to label, best first. The finder's recogniser must have a `spans_key`."""
    pool = _Pool(_POOL_FACTOR * most)
    for batch in batches:
        _fill(pool, finder, batch, labels)
    return [found for _, found in zip(range(most), _varied(pool.members), strict=False)]
