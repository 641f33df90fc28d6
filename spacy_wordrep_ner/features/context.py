"""The `context` template: the encoder's state at each token, as dense features."""

import numpy as np

from ..base.errors import UserError
from ..crf.weights import States
from ..representations.context.encoder import Encoder
from ..representations.context.layers import UNIT
from ..text.tokens import Tokens
from .template import Tables, Template, tables_of, templates

DEEP_SCALE = 0.15


def _with_constant(basis: np.ndarray) -> np.ndarray:
    constant = np.zeros((len(basis), 1), np.float32)
    constant[-1] = 1
    return np.hstack([basis, constant]).astype(np.float32)


class Context(Template):
    """The encoder's states as features, which are `[state, 1] @ basis` for each layer it reads.

    Training sees them whitened, which converges far faster. Tagging folds the basis into weights.
    """

    def __init__(
        self, name: str, encoder: Encoder, head: float, deep: float, window: float
    ) -> None:
        if min(head, deep, window) < 0:
            raise UserError(f"The context's scales must be 0 or more, not {head, deep, window}.")
        super().__init__(["context"], name)
        self.encoder = encoder
        layer, whitening = encoder.layers["head"], encoder.content["whitening"]
        verdict = np.vstack([layer.weights * layer.scales, layer.bias]) / UNIT
        blocks = [scale * block for scale, block in [(head, verdict), (deep, whitening["deep"])]]
        self.bases = [_with_constant(np.hstack(blocks if deep else blocks[:1]))]
        if window:
            self.bases.append(_with_constant(window * whitening["window"]))

    def states(
        self, rows: np.ndarray, window: np.ndarray, breaks: np.ndarray, folded_keys: np.ndarray
    ) -> list[States]:
        state = self.encoder.encode(rows, window, breaks, folded_keys)
        found = [States(state.candidates, state.deep)]
        if len(self.bases) > 1:
            found.append(States(np.arange(len(window), dtype=np.int32), state.window))
        return found

    def states_of(self, tokens: Tokens) -> list[States]:
        return self.states(tokens.facts.context, tokens.window, tokens.breaks, tokens.folded_keys)

    def features_of(self, tokens: Tokens) -> list[States]:
        return [
            States(rows, values.astype(np.float32) @ basis[:-1] + basis[-1])
            for (rows, values), basis in zip(self.states_of(tokens), self.bases, strict=True)
        ]


@templates.register("context")
def context(
    tables: Tables, head: float = 1.0, deep: float = DEEP_SCALE, window: float = 0.0
) -> list[Context]:
    """Return the template of the last encoder, so that a user's own replaces the bundled one."""
    return [
        Context(name, found, head, deep, window) for name, found in tables_of(tables, Encoder)[-1:]
    ]
