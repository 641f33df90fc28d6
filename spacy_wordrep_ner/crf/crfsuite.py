"""Training with CRFsuite, which needs every feature spelled out at every token."""

import tempfile
from collections import defaultdict
from collections.abc import Callable, Iterator
from itertools import pairwise
from pathlib import Path

import numpy as np
import pycrfsuite

from .objective import Block, TrainingSet
from .scheme import OUTSIDE
from .weights import Weights

# An attribute is the number of its row of weights: CRFsuite mangles many real strings.
Item = dict[str, float]

# Our sequences begin and end beside an O. CRFsuite gets that O as a token, whose one attribute
# is so large that a weight too small to be penalised makes its tag certain.
_EDGE = "edge"
_EDGE_ITEM = {_EDGE: 30.0}
# By default CRFsuite drops each feature whose values sum below 0, as half the dense ones do.
_FIXED = {"feature.possible_transitions": True, "feature.minfreq": -1e30}


class _Items:
    """Expands the factored inputs into CRFsuite's attributes."""

    def __init__(self, data: TrainingSet) -> None:
        self._data = data
        self._first_rows = (data.layout.offsets // data.layout.width).tolist()
        self._reaches = data.layout.reaches.tolist()
        self._known: dict[tuple[int, int], Item] = {}

    def _of_word(self, word: int, slot: int) -> Item:
        if (word, slot) not in self._known:
            item: Item = defaultdict(float)
            for feature in self._data.words.features[word].tolist():
                if feature >= 0 and slot < self._reaches[feature]:
                    item[str(self._first_rows[feature] + slot)] += 1.0
            first_row = self._first_rows[-1]
            blocks = zip(self._data.words.dense, self._data.layout.dense_shapes, strict=True)
            for values, (dimensions, reach) in blocks:
                for dimension in np.flatnonzero(values[word]).tolist() if slot < reach else ():
                    item[str(first_row + dimension * reach + slot)] = float(values[word, dimension])
                first_row += dimensions * reach
            self._known[word, slot] = item
        return self._known[word, slot]

    def of_batch(self, batch: Block) -> list[Item]:
        tokens = batch.tokens
        items = []
        for window, features in zip(tokens.window.tolist(), tokens.features.tolist(), strict=True):
            item: Item = {}
            for slot, word in enumerate(window):
                item.update(self._of_word(word, slot))
            for name in (str(self._first_rows[feature]) for feature in features if feature >= 0):
                item[name] = item.get(name, 0.0) + 1.0
            items.append(item)
        for links in tokens.links:
            for token, slot, word, weight in links.tolist():
                for name, value in self._of_word(word, slot).items():
                    items[token][name] = items[token].get(name, 0.0) + weight * value
        layout = self._data.layout
        first_row = self._first_rows[-1] + sum(size * reach for size, reach in layout.dense_shapes)
        for places, values in tokens.states:
            names = [str(first_row + dimension) for dimension in range(values.shape[1])]
            for token, row in zip(places.tolist(), values.tolist(), strict=True):
                items[token].update(zip(names, row, strict=True))
            first_row += len(names)
        return items


def sequences(data: TrainingSet) -> Iterator[tuple[list[Item], list[str]]]:
    """Yield each sequence's attributes and tags, between its two edge tokens."""
    expander = _Items(data)
    for batch in data.batches:
        items = expander.of_batch(batch)
        for start, end in pairwise(batch.bounds):
            tags = [OUTSIDE, *batch.gold[start:end], OUTSIDE]
            yield [_EDGE_ITEM, *items[start:end], _EDGE_ITEM], [str(tag) for tag in tags]


class _Trainer(pycrfsuite.Trainer):
    on_step: Callable[[float], None]

    def message(self, message: str) -> None:
        if self.logparser.feed(message) == "iteration":
            self.on_step(self.logparser.last_iteration["loss"])


def train(
    data: TrainingSet, parameters: dict[str, float], on_step: Callable[[float], None]
) -> Weights:
    """Train with CRFsuite's own `parameters`. The layout must give each tag its own column."""
    trainer = _Trainer("lbfgs", _FIXED | parameters)
    trainer.on_step = on_step
    for items, tags in sequences(data):
        trainer.append(items, tags)
    with tempfile.TemporaryDirectory() as folder:
        path = str(Path(folder) / "model")
        trainer.train(path)
        with pycrfsuite.Tagger().open(path) as tagger:
            learned = tagger.info()
    weights = Weights(data.layout)
    for (row, tag), weight in learned.state_features.items():
        if row != _EDGE:
            weights.vector[int(row) * data.layout.width + int(tag)] = weight
    for (previous, tag), weight in learned.transitions.items():
        weights.transitions[int(previous), int(tag)] = weight
    return weights
