"""The encoder in torch, for training. `representations/context/forward.py` is the same network."""

from typing import Any

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from ..crf.sums import WINDOW
from ..representations.context.encoder import Encoder
from ..representations.context.forward import AFFIX_STEP, LEXICON_STEP
from ..representations.context.layers import CEILING, UNIT, IntegerLayer
from ..representations.context.lexicon import AFFIX_ROWS, LIMIT
from ..representations.context.shape import EncoderShape
from ..representations.context.wiring import candidates_at, wire

_HIGHEST = CEILING / UNIT
_GATE_UNIT = 1024
# A token is a candidate if its odds of being in a name are better than this, as a logarithm.
_GATE_LOG_ODDS = -4.0


def rounded_vectors(vectors: Tensor) -> Tensor:
    """Round the vectors as the lexicon will. The gradient passes as if nothing were rounded."""
    steps = vectors * (UNIT / LEXICON_STEP)
    limited = steps.clamp(-LIMIT, LIMIT)
    return limited + (limited.round() - limited).detach()


def _rows(source: Tensor, rows: np.ndarray) -> Tensor:
    """Return each item's rows side by side, with zeros for -1."""
    padded = functional.pad(source, (0, 0, 1, 0)) if rows.min() < 0 else source
    index = torch.from_numpy(rows.ravel() + (padded is not source)).to(source.device, torch.long)
    return padded.index_select(0, index).view(len(rows), -1)


def _means(items: Tensor, groups: np.ndarray) -> Tensor:
    index = torch.from_numpy(groups).to(items.device, torch.long)
    sizes = torch.bincount(index)
    items = items.float()  # in bfloat16 a long sum stops growing
    return items.new_zeros(len(sizes), items.shape[1]).index_add(0, index, items) / sizes[:, None]


class Student(nn.Module):
    def __init__(self, shape: EncoderShape, n_scores: int) -> None:
        super().__init__()
        shape.check()
        self.shape = shape
        self.affixes = nn.EmbeddingBag(AFFIX_ROWS, shape.affixes, mode="sum")
        nn.init.normal_(self.affixes.weight, std=0.05)
        self.gate = nn.Linear(shape.window, 1)
        nn.init.constant_(self.gate.bias, -2.0)
        sizes = shape.layer_sizes() | {"head": (shape.deep, n_scores)}
        self.layers = nn.ModuleDict({name: nn.Linear(*size) for name, size in sizes.items()})

    def _layer(self, name: str, *inputs: Tensor) -> Tensor:
        """Apply a layer to the inputs side by side.

        Joining them would take longer than the products.
        """
        layer: Any = self.layers[name]
        weights = layer.weight.split([part.shape[1] for part in inputs], 1)
        return sum(map(functional.linear, inputs, weights), layer.bias)

    def forward(
        self,
        vectors: Tensor,
        affix_rows: Tensor,
        window: np.ndarray,
        breaks: np.ndarray,
        folded_keys: np.ndarray,
    ) -> tuple[Tensor, np.ndarray, Tensor, Tensor]:
        """Return each token's log-odds of being in a name, the candidates, and the two states.

        `vectors` and `affix_rows` have a row for each type, and `window` numbers them.
        """
        w, device = self.shape, vectors.device
        affixes = self.affixes(affix_rows).clamp(-_HIGHEST, _HIGHEST)
        words = self._layer("word", vectors * (LEXICON_STEP / UNIT), affixes).clamp(0, _HIGHEST)
        rows = self._layer("rows", words).clamp(-_HIGHEST, _HIGHEST)
        slots, for_means, own = rows.split([len(WINDOW) * w.window, w.means, w.deep], 1)
        seen = torch.from_numpy(window * len(WINDOW) + np.arange(len(WINDOW))).to(device)
        states = functional.embedding_bag(seen, slots.reshape(-1, w.window), mode="sum")
        states = states.clamp(0, _HIGHEST)
        odds = self.gate(states)[:, 0].float()
        # The likeliest is always one, so that no layer is ever empty.
        opened = (odds > _GATE_LOG_ODDS) | (odds == odds.max())
        candidates = np.flatnonzero(opened.cpu().numpy()).astype(np.int32)

        wiring, types = wire(candidates, breaks, folded_keys), window[:, 0]
        by_token = _rows(for_means, types)
        means = [_rows(_means(by_token, g), g[candidates]) for g in (wiring.sentences, wiring.docs)]
        deep = self._layer("deep0", _rows(states, wiring.tokens), *means)
        deep = (deep + _rows(own, types[candidates])).clamp(0, _HIGHEST)
        for number, (offsets, pools) in enumerate(w.later_layers, 1):
            means = [_rows(_means(deep, g), g) for g in (wiring.runs, wiring.mentions) * pools]
            added = self._layer(
                f"deep{number}",
                _rows(deep, candidates_at(wiring.neighbours, np.array(offsets))),
                *means,
            )
            deep = (deep + added.relu()).clamp(max=_HIGHEST)
        return odds, candidates, states, deep

    def saved(self) -> dict[str, Any]:
        """Return the network's part of an `Encoder`'s content."""
        values = {name: value.cpu().numpy() for name, value in self.state_dict().items()}
        affixes = np.rint(values["affixes.weight"] * (UNIT / AFFIX_STEP)).clip(-127, 127)
        threshold = (_GATE_LOG_ODDS - values["gate.bias"][0]) * UNIT * _GATE_UNIT
        return {
            "affixes": affixes.astype(np.int8),
            "gate": np.rint(values["gate.weight"][0] * _GATE_UNIT).astype(np.int16),
            "later_layers": self.shape.later_layers,
            "shape_runs": self.shape.shape_runs,
            "threshold": round(threshold.item()),
            "layers": {
                name: IntegerLayer.saved(
                    values[f"layers.{name}.weight"].T, values[f"layers.{name}.bias"]
                )
                for name in self.layers
            },
        }

    def start_from(self, encoder: Encoder, with_head: bool) -> None:
        content = encoder.content
        values = {
            "affixes.weight": content["affixes"] * (AFFIX_STEP / UNIT),
            "gate.weight": content["gate"][None] / _GATE_UNIT,
            "gate.bias": np.array([_GATE_LOG_ODDS - content["threshold"] / UNIT / _GATE_UNIT]),
        }
        for name, layer in encoder.layers.items():
            if with_head or name != "head":
                values[f"layers.{name}.weight"] = (layer.weights * layer.scales).T
                values[f"layers.{name}.bias"] = layer.bias / UNIT
        self.load_state_dict({name: torch.tensor(v) for name, v in values.items()}, strict=False)
