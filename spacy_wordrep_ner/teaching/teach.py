"""Deciding what a user's examples teach: whole labels, or corrections of single names."""

from collections import Counter
from collections.abc import Callable, Collection, Sequence
from typing import NamedTuple

from spacy.tokens import Doc

from ..base.errors import UserError
from ..crf.training import TrainingSettings
from ..tagging.crf_model import CrfModel, same_label
from ..text.batch import Batch
from ..training.gold import Gold
from .corrections import Correction, correct
from .new_layer import train_layer

# Fewer entities of labels that the model has are its mistakes, and no fair sample to learn from.
_FEWEST_ORIGINAL, _FEWEST_TAUGHT = 300, 30


class Taught(NamedTuple):
    model: CrfModel
    learned: list[str]  # the labels that a new layer finds
    corrections: list[Correction]


def _labels_to_learn(base: CrfModel, counts: Counter[str]) -> list[str]:
    original = counts.keys() & base.layers[0].labels
    taught = (counts.keys() & base.labels) - original
    learned = counts.keys() - base.labels
    for labels, fewest in ((original, _FEWEST_ORIGINAL), (taught, _FEWEST_TAUGHT)):
        if sum(counts[label] for label in labels) >= fewest:
            learned |= labels
    return sorted(learned)


def teach(
    base: CrfModel,
    batch: Batch,
    gold: Gold,
    fully_marked: Collection[str],
    everyday: Sequence[Doc],
    settings: TrainingSettings,
    corrects: bool,
    place_of: Callable[[int], str],
) -> Taught:
    """Teach a copy of `base`.

    batch, gold: The user's examples, as the base reads them.
    fully_marked: The labels whose every entity is marked, so that any other is a mistake.
    everyday: Docs with names that a new label must leave alone.
    corrects: Whether a few examples of a label that the base has only correct those names.
    place_of: Names the record that has a position, for messages.
    """
    gold = gold._replace(spans=[(a, b, same_label(own, base.labels)) for a, b, own in gold.spans])
    counts = Counter(label for _, _, label in gold.spans)
    known = sorted({*counts, *base.labels})
    fully_marked = [same_label(label, known) for label in fully_marked]
    if unknown := sorted({*fully_marked} - {*known}):
        raise UserError(
            f"Neither the examples nor the base has the label {unknown[0]!r}. They have "
            f"{', '.join(known)}."
        )
    model = base
    if learned := _labels_to_learn(base, counts) if corrects else sorted(counts):
        layer = train_layer(base, batch, gold, learned, fully_marked, everyday, settings)
        model = CrfModel([*base.layers, layer], base.hints, base.borrowed)
    rest = {*known} - {*learned}
    # A layer cannot take back what the base finds, so its false entities are corrected.
    unlearned = {*fully_marked} & {*base.labels}
    model, corrections = correct(model, batch, gold, rest, unlearned, place_of)
    return Taught(model, learned, corrections)
