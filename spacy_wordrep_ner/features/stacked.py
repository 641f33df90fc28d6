"""The `stacked` template: an inner model's output as features of the CRF."""

from typing import NamedTuple

import numpy as np

from ..base.strings import hash_texts
from ..crf.sums import WINDOW
from ..representations.table import Table
from ..text.batch import Batch
from ..text.tokens import Tokens, windows
from ..text.words import Words
from .template import Tables, TokenTemplate, keys_of, tables_of, templates

_CONFIDENCE_BINS = [0.5, 0.75, 0.9]


class InnerOutput(NamedTuple):
    """What an inner model says of each position of a batch."""

    tags: np.ndarray  # numbers into `tag_names`
    tag_names: list[str]  # see `bio_names`
    confidences: np.ndarray  # of the entity there, 1 if the model gives none
    parts_of_speech: list[str | None] | None


class OutputTable(Table):
    """A table that is a whole model."""

    @property
    def needs_docs(self) -> bool:
        raise NotImplementedError

    def tag(self, batch: Batch) -> InnerOutput:
        raise NotImplementedError


class Stacked(TokenTemplate):
    """The inner model's tags and parts of speech in the window, and how sure it is."""

    reveals_text = False

    def __init__(self, name: str, inner: OutputTable) -> None:
        windowed = [f"{column}[{offset}]" for column in ("tag", "pos") for offset in WINDOW]
        super().__init__([*windowed, "tag and confidence"], name)
        self._inner, self.needs_docs = inner, inner.needs_docs

    def _values(self, tokens: Tokens) -> tuple[InnerOutput, np.ndarray, np.ndarray]:
        output = self._inner.tag(tokens.batch)
        bins = np.digitize(output.confidences[tokens.positions], _CONFIDENCE_BINS)
        return output, output.tags[tokens.positions], bins

    def keys(self, tokens: Tokens) -> np.ndarray:
        output, tags, bins = self._values(tokens)
        tag_keys = hash_texts(output.tag_names)[tags]
        pos_keys = np.zeros_like(tag_keys)
        if output.parts_of_speech:
            pos_keys = keys_of(output.parts_of_speech)[tokens.positions]
        blocks = [windows(keys, tokens.breaks) for keys in (tag_keys, pos_keys)]
        return np.column_stack([*blocks, tag_keys + bins.astype(np.uint64)])

    def describe(self, tokens: Tokens, words: Words, rows: np.ndarray, column: int) -> list[str]:
        output, tags, bins = self._values(tokens)
        kind, slot = divmod(column, len(WINDOW))
        places = rows + WINDOW[slot]
        if kind == 1 and output.parts_of_speech:
            return [str(output.parts_of_speech[place]) for place in tokens.positions[places]]
        least = [0, *_CONFIDENCE_BINS]
        return [
            output.tag_names[tags[place]] + (f" from {least[bins[place]]}" if kind == 2 else "")
            for place in places
        ]


@templates.register("stacked")
def stacked(tables: Tables) -> list[TokenTemplate]:
    return [Stacked(name, inner) for name, inner in tables_of(tables, OutputTable)]
