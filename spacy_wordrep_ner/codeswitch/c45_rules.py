"""A C4.5 tree in words."""

from collections.abc import Iterator, Sequence

import numpy as np

from .c45 import Node
from .instances import Attribute

_LISTED_VALUES = 8


def _condition(node: Node, attributes: Sequence[Attribute], values: Sequence[int]) -> list[str]:
    name, categories = attributes[node.attribute]
    if node.threshold == np.inf:
        return []
    if node.threshold is not None or categories is None:
        return [f"{name} {'>' if values[0] else '<='} {node.threshold:g}"]
    if not len(values):
        return [f"{name} is anything else"]
    listed = ", ".join(f"“{categories[value]}”" for value in values[:_LISTED_VALUES])
    more = f" and {len(values) - _LISTED_VALUES} more" if len(values) > _LISTED_VALUES else ""
    return [f"{name} is {'one of ' if len(values) > 1 else ''}{listed}{more}"]


def _rule(conditions: list[str], counts: np.ndarray, classes: Sequence[str]) -> str:
    outcome = f"{classes[int(counts.argmax())]} ({counts.max():.0f} of {counts.sum():.0f})"
    return f"if {' and '.join(conditions)} then {outcome}" if conditions else f"always {outcome}"


def rules(
    node: Node, attributes: Sequence[Attribute], classes: Sequence[str], above: Sequence[str] = ()
) -> Iterator[str]:
    """Yield one rule a leaf. Categories of one test that give the same class share a rule."""
    is_leaf = ~np.isin(node.values, list(node.children))
    groups = node.values if node.threshold is not None else node.counts.argmax(axis=1)
    for group in np.unique(groups[is_leaf]):
        own = np.flatnonzero(is_leaf & (groups == group))
        values = node.values[own[np.argsort(-node.counts[own].sum(axis=1), kind="stable")]]
        conditions = [*above, *_condition(node, attributes, values.tolist())]
        yield _rule(conditions, node.counts[own].sum(axis=0), classes)
    for value, child in node.children.items():
        yield from rules(
            child, attributes, classes, [*above, *_condition(node, attributes, [value])]
        )
    if node.threshold is None:
        yield _rule([*above, *_condition(node, attributes, [])], node.counts.sum(axis=0), classes)


def rule_for(
    node: Node, instance: np.ndarray, attributes: Sequence[Attribute], classes: Sequence[str]
) -> str:
    """Return the rule that decides one instance."""
    conditions: list[str] = []
    while True:
        value = int(node.outcomes(instance[None], np.zeros(1, int))[0])
        seen = node.values == value
        conditions += _condition(
            node, attributes, [value] if seen.any() or node.threshold is not None else []
        )
        if value not in node.children:
            return _rule(
                conditions, node.counts[seen if seen.any() else ~seen].sum(axis=0), classes
            )
        node = node.children[value]
