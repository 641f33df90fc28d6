"""Remembering the names that a model still gets wrong, so that it changes little else."""

from collections import defaultdict
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from ..representations.gazetteer import MAX_NAME_TOKENS
from ..text.batch import DocBatch
from .crf_model import CrfModel
from .lesson import Lesson, in_words
from .name_hints import Corrections, name_keys

_ROUNDS = 10
# The log odds to aim for in the examples. New sentences may be harder, so they are high.
_RIGHT, _WRONG = 4.0, -3.0
# "Brasil" as a team says little of "Brasil" elsewhere, so it becomes one only just.
_PLACE, _ONLY_JUST = "LOC", 0.5
_LARGEST_STEP, _LARGEST_BONUS = 5.0, 25.0
_DOUBTFUL = 0.6
# An entity this sure that is left unmarked is more likely a slip of the labels than of the model.
_SURE = 0.9
_SURE_PLACE = 0.7
_LEAST = 0.01
# One in so many other names shares a fingerprint: few enough to do no harm, and too many for a
# dictionary to give the name away. Ordinary words are far more common in text than names are.
_ODDS = {"name": 2**11, "ordinary word": 2**12, "ordinary words": 2**19}
_ODDS_PUBLIC = 2**40


class _Name(NamedTuple):
    key: int
    length: int


class _Mention(NamedTuple):
    """A span with a label that is known to be right, or known to be wrong."""

    name: _Name
    label: int
    probability: float
    is_right: bool
    # Whether it shows that this name and label need a bonus. Others only keep that in bounds.
    is_mistake: bool
    is_name_like: bool
    # Whether the span is marked with another label.
    is_rival: bool


def _mentions(model: CrfModel, batch: DocBatch, lesson: Lesson) -> Iterator[_Mention]:
    labels = model.labels
    for part in model.scored(batch):
        gold = {(a, b, labels.index(label)) for a, b, label in in_words(lesson.gold, part)}
        # The number of the gold span at each word, or 0.
        marks, known = np.zeros(len(part.tokens), int), lesson.gold.known[part.tokens.positions]
        for number, (start, end, _) in enumerate(gold, 1):
            marks[start:end] = number
        best, likely = part.decode(_LEAST)
        found, edges = set(map(tuple, best.spans.tolist())), {span[:2] for span in gold}
        weighed = dict.fromkeys(sorted(gold), _LEAST / 10)
        weighed |= zip(map(tuple, likely.spans.tolist()), likely.confidences.tolist(), strict=True)
        keys = name_keys(part.tokens.folded_keys, np.array(list(weighed), np.int64).reshape(-1, 3))
        for (span, probability), key in zip(weighed.items(), keys.tolist(), strict=True):
            start, end, label = span
            under, is_taught = set(marks[start:end].tolist()), label >= model.n_original
            if is_right := span in gold:
                is_mistake = span not in found or (probability < _DOUBTFUL and not is_taught)
            elif under == {0}:
                if labels[label] not in lesson.complete or not known[start:end].all():
                    continue
                is_mistake = span in found and (lesson.stated or is_taught or probability < _SURE)
            elif len(under) > 1:
                is_mistake = span in found
            else:
                # "Chile" may be right anywhere but in "Banco de Chile". Raising the marked span is
                # enough, unless this label chooses first.
                is_mistake = span in found and is_taught and span[:2] in edges
            if end - start <= MAX_NAME_TOKENS:
                name_like = bool(part.name_like[start] and part.name_like[end - 1])
                facts = is_right, is_mistake, name_like, not is_right and span[:2] in edges
                yield _Mention(_Name(key, end - start), label, probability, *facts)


def _step(mention: _Mention, aim: float) -> float:
    sure = min(mention.probability, 1 - 1e-6)
    odds = float(np.log(sure / (1 - sure)))
    wanted = max(aim - odds, 0) if mention.is_right else min(_WRONG - odds, 0)
    return float(np.clip(wanted, -_LARGEST_STEP, _LARGEST_STEP))


def _tables(
    bonuses: dict[_Name, np.ndarray], ordinary: set[_Name], public: bool
) -> Iterator[Corrections]:
    def kind_of(name: _Name) -> str:
        return "ordinary word" + "s" * (name.length > 1) if name in ordinary else "name"

    for kind, odds in _ODDS.items():
        if names := [name for name in bonuses if kind_of(name) == kind]:
            keys = np.array([name.key for name in names], np.uint64)
            lengths = np.array([name.length for name in names])
            rows = np.array([bonuses[name] for name in names])
            yield Corrections.build(
                keys, lengths, rows, _ODDS_PUBLIC if public else odds, kind != "name"
            )


def correct(model: CrfModel, batch: DocBatch, lesson: Lesson, public: bool) -> int:
    """Add corrections to the model, and say for how many names.

    A name that the examples use in two ways gets the bonus that balances them.
    """
    earlier, mentions = model.names, list(_mentions(model, batch, lesson))
    wrong: set[tuple[_Name, int]] = set()
    bonuses: dict[_Name, np.ndarray] = defaultdict(lambda: np.zeros(len(model.labels)))
    ordinary: set[_Name] = set()
    places = {
        found.name
        for found in mentions
        if found.is_rival
        and model.labels[found.label] == _PLACE
        and found.probability > _SURE_PLACE
    }
    for _ in range(_ROUNDS):
        # A false entity that loses one label may take another.
        wrong.update((found.name, found.label) for found in mentions if found.is_mistake)
        ordinary.update(m.name for m in mentions if m.is_mistake and not m.is_name_like)
        steps: dict[tuple[_Name, int], list[float]] = defaultdict(list)
        for mention in mentions:
            aim = _ONLY_JUST if mention.name in places else _RIGHT
            if (mention.name, mention.label) in wrong and (step := _step(mention, aim)):
                steps[mention.name, mention.label].append(step)
        if not steps:
            break
        for (name, label), found in steps.items():
            total = bonuses[name][label] + np.mean(found)
            bonuses[name][label] = np.clip(total, -_LARGEST_BONUS, _LARGEST_BONUS)
        tables = _tables(bonuses, ordinary, public)
        model.names = earlier._replace(corrections=[*earlier.corrections, *tables])
        mentions = list(_mentions(model, batch, lesson))
    return len(bonuses)
