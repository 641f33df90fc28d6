"""Claeser's five classifiers, fitted by scikit-learn.

Its objects can only be saved as pickles, so what they learn is kept and applied as plain arrays.
"""

from collections.abc import Sequence
from functools import cached_property
from itertools import pairwise
from typing import Any

import numpy as np

from ..base.jit import kernel
from .classifier import classifiers
from .instances import Attribute

_MOST_CATEGORIES = 100
_BLOCK_ROWS = 1000


class _Scikit:
    """A scikit-learn estimator on numbers scaled to 0 to 1, and a column a common category."""

    def __init__(self, **settings: Any) -> None:
        """Keep the `settings` for the scikit-learn estimator."""
        self._settings = settings
        self._learned: dict[str, Any] = {}

    def _fit(self, points: np.ndarray, classes: np.ndarray) -> dict[str, Any]:
        raise NotImplementedError

    def _probabilities(self, points: np.ndarray) -> np.ndarray:
        raise NotImplementedError

    def _points(self, instances: np.ndarray) -> np.ndarray:
        sources, categories, scales = self._learned["columns"]
        values = instances[:, sources.astype(int)]
        return np.ascontiguousarray(np.where(categories < 0, values * scales, values == categories))

    def fit(
        self, instances: np.ndarray, classes: np.ndarray, attributes: Sequence[Attribute]
    ) -> None:
        columns: list[tuple[float, float, float]] = []
        for source, (attribute, values) in enumerate(zip(attributes, instances.T, strict=True)):
            if attribute.values is None:
                columns.append((source, -1, 1 / (np.abs(values).max() or 1)))
            else:
                commonest = np.argsort(-np.bincount(values.astype(int)), kind="stable")
                columns += [(source, category, 1) for category in commonest[:_MOST_CATEGORIES]]
        self._learned = {"columns": np.array(columns, np.float32).T.copy()}
        self._learned |= self._fit(self._points(instances), classes)

    def probabilities(self, instances: np.ndarray) -> np.ndarray:
        points, places = _distinct(self._points(instances))[:2]
        blocks = np.array_split(points, len(points) // _BLOCK_ROWS + 1)
        return np.concatenate([self._probabilities(block) for block in blocks])[places]

    def to_dict(self) -> dict[str, Any]:
        return self._learned

    def from_dict(self, saved: dict[str, Any]) -> None:
        self._learned = saved


def _distinct(points: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Return the distinct rows, the place of each row among them, and their counts."""
    rows = points.view(f"V{points.itemsize * points.shape[1]}")[:, 0]
    _, firsts, places, counts = np.unique(rows, True, True, True)
    return points[firsts], places, counts


@kernel
def _vote(
    points: np.ndarray, roots: np.ndarray, nodes: np.ndarray, cuts: np.ndarray, votes: np.ndarray
) -> np.ndarray:
    """Sum the trees' votes. A row of `nodes` is the column tested and the two children, or -1."""
    totals = np.zeros((len(points), votes.shape[1]))
    for root in roots:
        for point in range(len(points)):
            node = root
            while nodes[node, 1] >= 0:
                node = root + nodes[node, 1 if points[point, nodes[node, 0]] <= cuts[node] else 2]
            for label in range(votes.shape[1]):
                totals[point, label] += votes[node, label]
    return totals


class _Trees(_Scikit):
    def _trees(self, points: np.ndarray, classes: np.ndarray) -> list[tuple[Any, np.ndarray]]:
        """Return each fitted tree, with its nodes' (nodes, classes) votes."""
        raise NotImplementedError

    def _fit(self, points: np.ndarray, classes: np.ndarray) -> dict[str, Any]:
        trees, votes = zip(*self._trees(points, classes), strict=True)
        nodes = [np.stack([t.feature, t.children_left, t.children_right], axis=1) for t in trees]
        all_nodes = np.concatenate(nodes).astype(np.int32)
        return {
            "roots": np.cumsum([0, *map(len, nodes[:-1])]),
            "nodes": all_nodes,
            "cuts": np.concatenate([tree.threshold for tree in trees]),
            "votes": np.concatenate(votes).astype(np.float32) * (all_nodes[:, 1:2] < 0),
        }

    def _probabilities(self, points: np.ndarray) -> np.ndarray:
        totals = _vote(
            points, *(self._learned[name] for name in ("roots", "nodes", "cuts", "votes"))
        )
        return totals / totals.sum(axis=1, keepdims=True)


@classifiers.register("tree")
class DecisionTree(_Trees):
    def _trees(self, points: np.ndarray, classes: np.ndarray) -> list[tuple[Any, np.ndarray]]:
        from sklearn.tree import DecisionTreeClassifier

        model = DecisionTreeClassifier(**{"random_state": 0} | self._settings).fit(points, classes)
        return [(model.tree_, model.tree_.value[:, 0])]


@classifiers.register("forest")
class RandomForest(_Trees):
    def _trees(self, points: np.ndarray, classes: np.ndarray) -> list[tuple[Any, np.ndarray]]:
        from sklearn.ensemble import RandomForestClassifier

        model = RandomForestClassifier(**{"random_state": 0} | self._settings).fit(points, classes)
        return [(tree.tree_, tree.tree_.value[:, 0]) for tree in model.estimators_]


@classifiers.register("adaboost")
class AdaBoost(_Trees):
    def _trees(self, points: np.ndarray, classes: np.ndarray) -> list[tuple[Any, np.ndarray]]:
        from sklearn.ensemble import AdaBoostClassifier

        model = AdaBoostClassifier(**{"random_state": 0} | self._settings).fit(points, classes)
        one_hot = np.eye(model.n_classes_)
        return [
            (stump.tree_, weight * one_hot[stump.tree_.value[:, 0].argmax(axis=1)])
            for stump, weight in zip(model.estimators_, model.estimator_weights_, strict=False)
        ]


@classifiers.register("knn")
class NearestNeighbours(_Scikit):
    def _fit(self, points: np.ndarray, classes: np.ndarray) -> dict[str, Any]:
        self.__dict__.pop("_model", None)
        return {"points": points, "classes": classes}

    @cached_property
    def _model(self) -> Any:
        from sklearn.neighbors import KNeighborsClassifier

        points, classes = self._learned["points"], self._learned["classes"]
        settings = {"n_neighbors": min(5, len(points))} | self._settings
        return KNeighborsClassifier(**settings).fit(points, classes)

    def _probabilities(self, points: np.ndarray) -> np.ndarray:
        return self._model.predict_proba(points)


@classifiers.register("svm")
class SupportVectorMachine(_Scikit):
    """An RBF kernel, one class against one. The most votes win."""

    def __init__(self, C: float = 1.0, gamma: float | None = None) -> None:
        super().__init__(C=C, gamma=gamma)

    def _fit(self, points: np.ndarray, classes: np.ndarray) -> dict[str, Any]:
        from sklearn.svm import SVC

        gamma = self._settings["gamma"] or 1 / (points.shape[1] * float(points.var()) or 1)
        # Equal tokens become one, weighted. The optimum is the same, and found far sooner.
        distinct, _, weights = _distinct(np.column_stack([points, classes.astype(np.float32)]))
        model = SVC(C=self._settings["C"], gamma=gamma, cache_size=1000)
        model.fit(distinct[:, :-1], distinct[:, -1], sample_weight=weights.astype(float))
        n_classes = len(model.classes_)
        sign = -1 if n_classes == 2 else 1  # scikit-learn flips it for two classes
        return {
            "gamma": gamma,
            "edges": np.cumsum([0, *model.n_support_]),
            "vectors": model.support_vectors_,
            "duals": sign * model.dual_coef_.T,
            "intercepts": sign * model.intercept_,
        }

    def _probabilities(self, points: np.ndarray) -> np.ndarray:
        """Return rough shares: the winner's is the logistic of its closest contest."""
        from sklearn.metrics.pairwise import rbf_kernel

        learned = self._learned
        similarities = rbf_kernel(points.astype(float), learned["vectors"], learned["gamma"])
        n_classes, every = len(learned["edges"]) - 1, np.arange(len(points))
        # (points, classes, rivals): what a class's own support vectors say in each contest.
        owners = (slice(*edges) for edges in pairwise(learned["edges"]))
        says = np.stack([similarities[:, own] @ learned["duals"][own] for own in owners], axis=1)
        firsts, seconds = np.triu_indices(n_classes, 1)
        decisions = says[:, firsts, seconds - 1] + says[:, seconds, firsts] + learned["intercepts"]
        margins = np.full((len(points), n_classes, n_classes), np.inf)
        margins[:, firsts, seconds], margins[:, seconds, firsts] = decisions, -decisions
        winners = (margins > 0).sum(axis=2).argmax(axis=1)
        share = 1 / (1 + np.exp(-2 * np.maximum(margins[every, winners].min(axis=1), 1e-6)))
        shares = np.repeat((1 - share)[:, None] / (n_classes - 1), n_classes, axis=1)
        shares[every, winners] = share
        return shares
