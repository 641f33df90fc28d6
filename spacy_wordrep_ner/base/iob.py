"""spaCy's values of `token.ent_iob`, and between spans and tagged tokens."""

from collections.abc import Iterable, Sequence

import numpy as np

IOB_MISSING, IOB_INSIDE, IOB_OUTSIDE, IOB_BEGIN = range(4)


def in_entity(iob: np.ndarray) -> np.ndarray:
    return (iob == IOB_INSIDE) | (iob == IOB_BEGIN)


def bio_names(labels: Iterable[str]) -> list[str]:
    """Return the BIO tags: O, and then B and I of each label."""
    return ["O", *(f"{role}-{label}" for label in labels for role in "BI")]


def bio_numbers(spans: Iterable[Sequence[int]], length: int) -> list[int]:
    """Return each token's place in `bio_names`, for (start, end, label number) spans."""
    tags = [0] * length
    for start, end, label in spans:
        tags[start:end] = [2 * label + 1, *[2 * label + 2] * (end - start - 1)][: end - start]
    return tags


def runs(tokens: np.ndarray, opens: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return the starts and ends of spans over rising token numbers. One begins after a gap too."""
    opens = opens | (np.diff(tokens, prepend=-2) > 1)
    return tokens[opens], tokens[np.roll(opens, -1)] + 1
