"""The repair rules of Claeser et al. 2018, on an entity number for each word, or 0 for none."""

import numpy as np

from ..base.iob import runs
from ..base.jit import kernel


@kernel
def apply_matches(
    entities: np.ndarray, labels: np.ndarray, matches: np.ndarray, label_ids: np.ndarray
) -> None:
    """Make each (start, end, list) match an entity. What it cuts off other entities stays."""
    number = entities.max()
    for match in range(len(matches)):
        number += 1
        for word in range(matches[match, 0], matches[match, 1]):
            entities[word] = number
            labels[word] = label_ids[matches[match, 2]]


@kernel
def drop_leading(entities: np.ndarray, droppable: np.ndarray) -> None:
    """Take a word such as "de" out of its entity, unless a word of that entity comes before it."""
    for word in range(len(entities)):
        if droppable[word] and (word == 0 or entities[word - 1] != entities[word]):
            entities[word] = 0


@kernel
def drop_dangling(entities: np.ndarray, before: np.ndarray, droppable: np.ndarray) -> None:
    """Take a word such as "de" off the end of an entity that a match has cut short."""
    for word in range(len(entities) - 1):
        if droppable[word] and before[word + 1] == entities[word] != entities[word + 1]:
            entities[word] = 0


@kernel
def join_articles(
    entities: np.ndarray, labels: np.ndarray, articles: np.ndarray, extendable: np.ndarray
) -> None:
    """Join a word such as "the", outside any entity, to the entity that follows it."""
    for word in range(len(entities) - 1):
        if articles[word] and not entities[word] and entities[word + 1] and extendable[word + 1]:
            entities[word] = entities[word + 1]
            labels[word] = labels[word + 1]


def spans_of_numbers(entities: np.ndarray) -> np.ndarray:
    """Return (spans, 2): each run of one number above 0."""
    inside = np.flatnonzero(entities)
    return np.column_stack(runs(inside, np.diff(entities[inside], prepend=0) != 0))
