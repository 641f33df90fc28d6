"""Every span that has some probability, and not only those on the best path."""

import numpy as np

from ..base.jit import kernel
from .chain import Chain
from .decoding import mass_after
from .scheme import OUTSIDE, TagScheme


@kernel
def _likely_spans(
    bounds: np.ndarray,
    least: float,
    scheme: tuple[np.ndarray, np.ndarray, np.ndarray],
    moves: np.ndarray,
    posterior: tuple[np.ndarray, ...],
    spans: np.ndarray,
    probabilities: np.ndarray,
) -> int:
    """Write as many of the likely spans as fit, and return how many there are."""
    label_of, continues, role_tags = scheme
    potentials, alpha, scales, closings, onward, marginals = posterior
    size = 0
    for sequence in range(len(bounds) - 1):
        stop, closing = bounds[sequence + 1], closings[sequence]
        for start in range(bounds[sequence], stop):
            for opener in range(OUTSIDE + 1, len(moves)):
                if continues[opener] or marginals[start, opener] < least:
                    continue
                label = label_of[opener]
                inner, last = role_tags[label, 2], role_tags[label, 3]
                # The paths that have the span so far and may go on, and those that end it here.
                open_tag, open_mass = opener, alpha[start, opener]
                tag, mass = open_tag, open_mass
                for end in range(start + 1, stop + 1):
                    found = mass * mass_after(tag, end, stop, closing, continues, moves, onward)
                    if found >= least:
                        if size < len(spans):
                            spans[size, 0], spans[size, 1], spans[size, 2] = start, end, label
                            probabilities[size] = min(found, 1.0)
                        size += 1
                    if end == stop:
                        break
                    to_inner, to_last = moves[open_tag, inner], moves[open_tag, last]
                    longer = to_inner * onward[end, inner] + to_last * onward[end, last]
                    if not open_mass * longer >= least:
                        break
                    tag, mass = last, open_mass * to_last * potentials[end, last] * scales[end]
                    open_mass *= to_inner * potentials[end, inner] * scales[end]
                    open_tag = inner
    return size


def likely_spans(
    emissions: np.ndarray, bounds: np.ndarray, chain: Chain, scheme: TagScheme, least: float
) -> tuple[np.ndarray, np.ndarray]:
    """Return the (spans, 3) whose probability is at least `least`, in order, and those values."""
    posterior = tuple(chain.posterior(emissions, np.stack([bounds[:-1], bounds[1:]], axis=1)))
    tags = scheme.label_of, scheme.continues, scheme.role_tags
    room = len(emissions)
    while True:
        spans, probabilities = np.empty((room, 3), np.int64), np.empty(room)
        size = _likely_spans(bounds, least, tags, chain.moves, posterior, spans, probabilities)
        if size <= room:
            return spans[:size], probabilities[:size]
        room = size
