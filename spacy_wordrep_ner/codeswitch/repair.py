"""The repair rules of Claeser et al. 2018, on an entity number for each word, or 0 for none."""

import numpy as np

from ..base.iob import runs
from ..base.jit import kernel


@kernel
def apply_matches(
    entities: np.ndarray, labels: np.ndarray, matches: np.ndarray, label_ids: np.ndarray
) -> None:
    """Each (start, end, list) match becomes an entity, and what it cuts off others stays."""
    number = entities.max()
    for match in range(len(matches)):
        number += 1
        for word in range(matches[match, 0], matches[match, 1]):
            entities[word] = number
            labels[word] = label_ids[matches[match, 2]]


@kernel
def drop_leading(entities: np.ndarray, droppable: np.ndarray) -> None:
    """A word such as "de" leaves its entity unless a word of that entity comes before it."""
    for word in range(len(entities)):
        if droppable[word] and (word == 0 or entities[word - 1] != entities[word]):
            entities[word] = 0


@kernel
def drop_dangling(entities: np.ndarray, before: np.ndarray, droppable: np.ndarray) -> None:
    """An entity that a match cut short does not end in a word such as "de"."""
    for word in range(len(entities) - 1):
        if droppable[word] and before[word + 1] == entities[word] != entities[word + 1]:
            entities[word] = 0


@kernel
def join_articles(
    entities: np.ndarray, labels: np.ndarray, articles: np.ndarray, extendable: np.ndarray
) -> None:
    """A word such as "the", outside any entity, joins the one that follows it."""
    for word in range(len(entities) - 1):
        if articles[word] and not entities[word] and entities[word + 1] and extendable[word + 1]:
            entities[word] = entities[word + 1]
            labels[word] = labels[word + 1]


def spans_of_numbers(entities: np.ndarray) -> np.ndarray:
    """(spans, 2): each run of one number above 0."""
    inside = np.flatnonzero(entities)
    return np.column_stack(runs(inside, np.diff(entities[inside], prepend=0) != 0))
