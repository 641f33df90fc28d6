"""spaCy's values of `token.ent_iob`, and spans from tagged tokens."""

import numpy as np

# Those of tokens in an entity are odd.
IOB_MISSING, IOB_INSIDE, IOB_OUTSIDE, IOB_BEGIN = range(4)


def runs(tokens: np.ndarray, opens: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The starts and ends of spans over rising token numbers. One begins after a gap too."""
    opens = opens | (np.diff(tokens, prepend=-2) > 1)
    return tokens[opens], tokens[np.roll(opens, -1)] + 1
