"""The encoder's widths and depth, and which of those the kernels can take."""

from typing import Any, NamedTuple

import numpy as np

from ...base.errors import UserError
from ...crf.sums import WINDOW
from .layers import CEILING, MOST_INPUTS, OUTPUT_BLOCK
from .lexicon import AFFIX_ROWS
from .wiring import REACH

# The offsets of the three candidates that a layer reads, from -2 to 2, and whether it also reads
# the mean of its run of candidates and that of the same word's mentions in the doc.
LaterLayer = tuple[tuple[int, int, int], bool]


class EncoderShape(NamedTuple):
    lexicon: int = 48
    affixes: int = 32
    word: int = 128
    window: int = 64
    means: int = 32
    deep: int = 96
    later_layers: tuple[LaterLayer, ...] = (
        ((-1, 0, 1), False),
        ((-2, 0, 2), True),
        ((-1, 0, 1), False),
    )
    # A word is seen as shapes, such as "Xxxxx", whose runs of one symbol are cut to these lengths.
    shape_runs: tuple[int, ...] = (4, 1)

    def layer_sizes(self) -> dict[str, tuple[int, int]]:
        """Return each layer's inputs and outputs, but for the head's."""
        sizes = {
            "word": (self.lexicon + self.affixes, self.word),
            "rows": (self.word, len(WINDOW) * self.window + self.means + self.deep),
            "deep0": (len(REACH) * self.window + 2 * self.means, self.deep),
        }
        for number, (offsets, pools) in enumerate(self.later_layers, 1):
            sizes[f"deep{number}"] = ((len(offsets) + 2 * pools) * self.deep, self.deep)
        return sizes

    def check(self) -> None:
        """Refuse a shape with which the kernels would read out of bounds, or overflow."""
        for name, (inputs, outputs) in self.layer_sizes().items():
            if inputs > MOST_INPUTS or outputs % OUTPUT_BLOCK:
                raise UserError(
                    f"The encoder's layer {name!r} has {inputs} inputs and {outputs} outputs. It "
                    f"may have {MOST_INPUTS} inputs, and a multiple of {OUTPUT_BLOCK} outputs."
                )
        widths = self.lexicon, self.affixes, self.word, self.window, self.means, self.deep
        if any(width <= 0 or width % 2 for width in widths):
            raise UserError(f"The encoder's widths must be even and above 0, not {widths}.")
        if any(len(own) != 3 or max(map(abs, own)) > 2 for own, _ in self.later_layers):
            raise UserError("Each of the encoder's later layers reads three offsets, from -2 to 2.")

    @classmethod
    def of(cls, saved: dict[str, Any], lexicon: int) -> "EncoderShape":
        """Return the shape of a saved encoder, after checking that all its arrays fit it."""
        layers = {name: layer["weights"].shape for name, layer in saved["layers"].items()}
        affixes, runs = saved["affixes"].shape[1], tuple(saved["shape_runs"])
        window, deep = len(saved["gate"]), layers.pop("head")[0]
        means = layers["rows"][1] - len(WINDOW) * window - deep
        later = tuple((tuple(offsets), pools) for offsets, pools in saved["later_layers"])
        shape = cls(lexicon, affixes, layers["word"][1], window, means, deep, later, runs)
        shape.check()
        by_output = (
            len(layer[part]) == layer["weights"].shape[1]
            for layer in saved["layers"].values()
            for part in ("scales", "bias")
        )
        gate_fits = np.abs(saved["gate"].astype(int)).sum() * CEILING < 2**31
        arrays_fit = layers == shape.layer_sizes() and len(saved["affixes"]) == AFFIX_ROWS
        if not (arrays_fit and gate_fits and all(by_output)):
            raise UserError("The encoder's layers do not fit each other. Train it again.")
        return shape
