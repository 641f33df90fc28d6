"""C4.5 decision trees, grown and pruned as Weka's J48 does by default."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from statistics import NormalDist
from typing import Any

import numpy as np

from ..base.errors import UserError
from .c45_splits import best_test, count_by_value
from .classifier import classifiers
from .instances import Attribute

_DEEPEST = 150
_MANY_VALUES = 0.3
# A smaller tree wins unless it is expected to make this many more errors.
_PRUNING_SLACK = 0.1


@dataclass
class Node:
    """A test. Each branch that training reached has class counts, and is a leaf unless a child."""

    attribute: int
    threshold: float | None
    values: np.ndarray  # (branches,) in order: categories, or 0 and 1 for the threshold's sides
    counts: np.ndarray  # (branches, classes)
    children: dict[int, "Node"] = field(default_factory=dict)  # by value

    def outcomes(self, instances: np.ndarray, rows: np.ndarray) -> np.ndarray:
        column = instances[rows, self.attribute]
        return (column if self.threshold is None else column > self.threshold).astype(np.int32)

    def descend(self, outcomes: np.ndarray, rows: np.ndarray) -> Iterator[tuple[int, np.ndarray]]:
        """Yield the rows that go to each child."""
        order = np.argsort(outcomes, kind="stable")
        values = np.fromiter(self.children, int, len(self.children))
        starts, ends = outcomes[order].searchsorted([values, values + 1]).tolist()
        for value, start, end in zip(values.tolist(), starts, ends, strict=True):
            if end > start:
                yield value, rows[order[start:end]]

    def leaves(self) -> np.ndarray:
        return self.counts[~np.isin(self.values, list(self.children))]


def _errors(counts: np.ndarray) -> np.ndarray:
    return counts.sum(axis=-1) - counts.max(axis=-1)


class _Grower:
    def __init__(
        self,
        instances: np.ndarray,
        classes: np.ndarray,
        attributes: Sequence[Attribute],
        confidence: float,
        least: int,
    ) -> None:
        self._instances, self._classes = instances, classes.astype(np.int32)
        self._n_classes = int(classes.max()) + 1
        self._confidence, self._least = confidence, least
        self._z = NormalDist().inv_cdf(1 - confidence)
        ranked = [np.unique(column, return_inverse=True) for column in instances.T]
        self._levels = [levels for levels, _ in ranked]
        self._codes = np.array([codes for _, codes in ranked], np.int32)
        self._numeric = np.array([attribute.values is None for attribute in attributes])
        sizes = np.array([len(attribute.values or ()) for attribute in attributes])
        # An attribute with nearly a value for each case would set the average gain too high.
        few = sizes < _MANY_VALUES * len(instances)
        self._averaged = few if few.any() else ~few
        self._places = np.full(max(2, *sizes, *map(len, self._levels)), -1, np.int32)

    def _counted(self, test: Node, rows: np.ndarray) -> tuple[Node, np.ndarray]:
        """Return the same test with the counts of these rows, and their outcomes."""
        outcomes = test.outcomes(self._instances, rows)
        every = np.arange(len(rows))
        found = count_by_value(outcomes, self._classes[rows], every, self._n_classes, self._places)
        return Node(test.attribute, test.threshold, *found), outcomes

    def grow(self, rows: np.ndarray, depth: int = 0) -> tuple[Node, float] | None:
        """Return the tree and its training errors, or None if it would do no better than a leaf."""
        settings = self._codes, self._numeric, self._averaged, self._classes
        attribute, below, above = best_test(
            *settings, rows, self._n_classes, self._least, self._places
        )
        if attribute < 0 or depth == _DEEPEST:
            return None
        threshold = None
        if self._numeric[attribute]:
            # The highest value in the whole training set that does not pass the middle.
            levels = self._levels[attribute].astype(float)
            middle = (levels[below] + levels[above]) / 2
            threshold = float(levels[levels.searchsorted(middle, side="right") - 1])
        node, outcomes = self._counted(Node(attribute, threshold, rows, rows), rows)
        errors = _errors(node.counts)
        open_branches = (errors > 0) & (node.counts.sum(axis=1) >= 2 * self._least)
        node.children = dict.fromkeys(node.values[open_branches].tolist(), node)
        children = {}
        for value, part in node.descend(outcomes, rows):
            if grown := self.grow(part, depth + 1):
                children[value], errors[node.values.searchsorted(value)] = grown
        node.children = children
        return (node, errors.sum()) if errors.sum() < _errors(node.counts.sum(axis=0)) else None

    def expected_errors(self, counts: np.ndarray) -> float:
        """Return the upper confidence limit of each leaf's errors, summed."""
        counts = np.atleast_2d(counts)
        cases, errors, z = counts.sum(axis=1), _errors(counts), self._z
        rate = np.minimum((errors + 0.5) / cases, 1)
        spread = z * np.sqrt(rate * (1 - rate) / cases + z**2 / (4 * cases**2))
        limit = (rate + z**2 / (2 * cases) + spread) / (1 + z**2 / cases)
        return float(cases @ np.where(errors == 0, 1 - self._confidence ** (1 / cases), limit))

    def _refilled(self, node: Node, rows: np.ndarray) -> tuple[Node, float]:
        """Return the subtree as it would be with these rows, and its expected errors."""
        refilled, outcomes = self._counted(node, rows)
        errors = 0.0
        for value, part in node.descend(outcomes, rows):
            refilled.children[value], child_errors = self._refilled(node.children[value], part)
            errors += child_errors
        return refilled, errors + self.expected_errors(refilled.leaves())

    def prune(self, node: Node, rows: np.ndarray) -> tuple[Node, float] | None:
        """Keep the subtree, raise its largest branch in its place, or make it a leaf (None)."""
        errors = 0.0
        for value, part in list(node.descend(node.outcomes(self._instances, rows), rows)):
            if pruned := self.prune(node.children.pop(value), part):
                node.children[value] = pruned[0]
                errors += pruned[1]
        errors += self.expected_errors(node.leaves())
        as_leaf = self.expected_errors(node.counts.sum(axis=0))
        # Of equally large branches, J48 takes the last.
        largest = node.children.get(int(node.values[::-1][node.counts[::-1].sum(axis=1).argmax()]))
        raised, as_raised = self._refilled(largest, rows) if largest else (node, as_leaf)
        if as_leaf <= min(errors, as_raised) + _PRUNING_SLACK:
            return None
        return self.prune(raised, rows) if as_raised <= errors + _PRUNING_SLACK else (node, errors)


@classifiers.register("c45")
class C45:
    """A C4.5 tree.

    A value that training never brought to a test gets that node's majority class.
    """

    def __init__(self, confidence: float = 0.25, min_cases: int = 2) -> None:
        if not 0 < confidence <= 0.5 or min_cases < 1:
            raise UserError(
                "C4.5 needs `confidence` above 0 and up to 0.5, and `min_cases` of 1 or more, "
                f"not {confidence} and {min_cases}."
            )
        self._confidence, self._min_cases = confidence, min_cases

    def fit(
        self, instances: np.ndarray, classes: np.ndarray, attributes: Sequence[Attribute]
    ) -> None:
        grower = _Grower(instances, classes, attributes, self._confidence, self._min_cases)
        rows = np.arange(len(instances))
        grown = grower.grow(rows)
        pruned = grown and grower.prune(grown[0], rows)
        leaf = Node(0, np.inf, np.zeros(1, np.int32), np.bincount(classes)[None].astype(float))
        self.root = pruned[0] if pruned else leaf

    def probabilities(self, instances: np.ndarray) -> np.ndarray:
        """Return the shares at each leaf, with one more case spread over the classes."""
        counts = np.empty((len(instances), self.root.counts.shape[1]))
        pending = [(self.root, np.arange(len(instances)))]
        while pending:
            node, rows = pending.pop()
            outcomes = node.outcomes(instances, rows)
            places = np.minimum(node.values.searchsorted(outcomes), len(node.values) - 1)
            counts[rows] = node.counts[places]
            if (unseen := node.values[places] != outcomes).any():
                counts[rows[unseen]] = node.counts.sum(axis=0)
            pending += [
                (node.children[value], part) for value, part in node.descend(outcomes, rows)
            ]
        counts += 1 / counts.shape[1]
        return counts / counts.sum(axis=1, keepdims=True)

    def to_dict(self) -> dict[str, Any]:
        nodes, links = [self.root], [(-1, -1)]
        for parent, node in enumerate(nodes):
            nodes += node.children.values()
            links += [(parent, value) for value in node.children]
        return {
            "tests": [(int(n.attribute), n.threshold, len(n.values)) for n in nodes],
            "links": links,
            "values": np.concatenate([node.values for node in nodes]),
            "counts": np.concatenate([node.counts for node in nodes]).astype(np.int32),
        }

    def from_dict(self, saved: dict[str, Any]) -> None:
        nodes: list[Node] = []
        start = 0
        for (attribute, threshold, size), (parent, value) in zip(
            saved["tests"], saved["links"], strict=True
        ):
            own = slice(start, start := start + size)
            nodes.append(Node(attribute, threshold, saved["values"][own], saved["counts"][own]))
            if parent >= 0:
                nodes[parent].children[value] = nodes[-1]
        self.root = nodes[0]
