"""Entity precision, recall and F1 by exact span and label, as conlleval counts them."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from functools import cached_property
from typing import Any

import numpy as np

from .records import TextSpan

_RESAMPLES = 1000
# With fewer entities, a score can easily be five points off.
_ENOUGH_ENTITIES = 300


def _figures(counts: np.ndarray) -> dict[str, float]:
    correct, found, gold = counts.tolist()
    return {
        "p": correct / found if found else 0.0,
        "r": correct / gold if gold else 0.0,
        "f": 2 * correct / (found + gold) if correct else 0.0,
    }


def f1_interval(counts: np.ndarray) -> np.ndarray:
    """Return the 95% interval of F1 for (correct, found, gold) counts of unrelated entities.

    The share of right ones among all that either side has is Beta distributed.
    """
    correct, found, gold = counts.tolist()
    wrong = found + gold - 2 * correct
    shares = np.random.default_rng(0).beta(correct + 0.5, wrong + 1, 10 * _RESAMPLES)
    ends = np.percentile(2 * shares / (1 + shares), [2.5, 97.5])
    return np.array([ends[0] * (correct > 0), ends[1] if wrong else 1.0])


class Scores:
    """Precision, recall and F1, from counts of (correct, found, gold) spans."""

    def __init__(self, documents: Iterable[tuple[Iterable[TextSpan], Iterable[TextSpan]]]) -> None:
        """Count the found spans and the gold spans of each document."""
        by_label: dict[str, list[int]] = defaultdict(lambda: [0, 0, 0])
        by_document = []
        for found_spans, gold_spans in documents:
            found, gold = set(found_spans), set(gold_spans)
            groups = found & gold, found, gold
            by_document.append([len(group) for group in groups])
            for column, group in enumerate(groups):
                for _, _, label in group:
                    by_label[label][column] += 1
        self.by_label = {label: np.array(by_label[label]) for label in sorted(by_label)}
        self._by_document = np.array(by_document, np.int64).reshape(-1, 3)
        self.total = self._by_document.sum(axis=0)

    @property
    def f1(self) -> float:
        return _figures(self.total)["f"]

    @cached_property
    def interval(self) -> tuple[float, float]:
        """95% interval of F1, from resampling the documents. Few entities widen it further."""
        kinds, sizes = np.unique(self._by_document, axis=0, return_counts=True)
        draws = np.random.default_rng(0).multinomial(sizes.sum(), sizes / sizes.sum(), _RESAMPLES)
        resampled = np.percentile([_figures(row)["f"] for row in draws @ kinds], [2.5, 97.5])
        lows, highs = zip(resampled.tolist(), f1_interval(self.total).tolist(), strict=True)
        return min(lows), max(highs)

    def to_dict(self) -> dict[str, Any]:
        """Return the scores under spaCy's keys."""
        overall = {f"ents_{name}": value for name, value in _figures(self.total).items()}
        per_type = {label: _figures(counts) for label, counts in self.by_label.items()}
        return overall | {"ents_per_type": per_type}

    def interval_line(self) -> str:
        low, high = self.interval
        return f"95% interval of F1: {100 * low:.2f} to {100 * high:.2f}"

    def rows(self) -> list[tuple[str, ...]]:
        """Return a header, each label, and the total, with figures in percent."""
        return [("Label", "Precision", "Recall", "F1", "Found", "Gold")] + [
            (label, *(f"{100 * v:.2f}" for v in _figures(counts).values()), *map(str, counts[1:]))
            for label, counts in [*self.by_label.items(), ("All", self.total)]
        ]

    def table(self) -> str:
        return as_table(self.rows())

    def table_with_doubt(self) -> str:
        """Return the table, and if it rests on few entities their count and the interval."""
        if (n_entities := self.total[2]) >= _ENOUGH_ENTITIES or not len(self._by_document):
            return self.table()
        return f"{self.table()}\nEntities to score on: only {n_entities}. {self.interval_line()}."


def as_table(rows: Sequence[Sequence[str]]) -> str:
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    return "\n".join(
        row[0].ljust(widths[0])
        + "".join(
            cell.rjust(max(width + 2, 11)) for cell, width in zip(row[1:], widths[1:], strict=True)
        )
        for row in rows
    )
