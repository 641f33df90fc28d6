"""Compiles some of the kernels that tagging needs, as a helper process: see `base.jit`.

Each job runs them on a few zeros of the types that they will meet. It imports no spaCy.
"""

import gc
import sys

import numpy as np


def encoder() -> None:
    from ..representations.context import forward
    from ..representations.context.layers import OUTPUT_BLOCK, Layer

    layer = Layer(
        Layer.saved(np.ones((8 * OUTPUT_BLOCK, OUTPUT_BLOCK)), np.ones(OUTPUT_BLOCK))
    ).arrays
    rows, none = np.zeros((0, 8 * OUTPUT_BLOCK), np.int16), np.zeros(0, np.int32)
    forward.through(layer, rows, 0)
    states = np.zeros((0, OUTPUT_BLOCK), np.int16)
    by_token = none, states, none, np.zeros(0, np.uint8), np.zeros(0, np.uint64)
    forward.deep_layers(
        (layer,) * 4, np.zeros((0, 3), np.int64), np.zeros(0, bool), rows, *by_token
    )


def decoder() -> None:
    from ..crf import sums
    from ..crf.chain import Chain
    from ..crf.decoding import constrain, decode
    from ..crf.scheme import TagScheme

    scheme, scores = TagScheme(["X"]), np.ones((2, 8), np.float32)
    chain = Chain(np.zeros(scheme.allowed.shape), scheme.allowed)
    sums.add_states(scores, np.zeros(0, np.int32), np.zeros((0, 1), np.int16), scores)
    emissions = constrain(sums.tag_scores(scores, scheme.shared_columns()), None)
    decode(emissions, np.array([0, 2]), chain, scheme)


if __name__ == "__main__":
    gc.disable()
    for job in sys.argv[1:]:
        {"encoder": encoder, "decoder": decoder}[job]()
