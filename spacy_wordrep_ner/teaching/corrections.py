"""Remembering the names that a user marked and the model gets wrong, and changing nothing else."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Callable, Collection, Iterator
from typing import NamedTuple

import numpy as np

from ..base.errors import UserError
from ..corpus.tags import TokenSpan
from ..tagging.bundled import are_common_words
from ..tagging.crf_model import CrfModel
from ..tagging.entities import Entities
from ..tagging.name_hints import CORRECTED, CORRECTED_ORDINARY, NameHints, spelling_key
from ..text.batch import Batch
from ..text.tokens import Tokens
from ..text.type_cache import TypeCache
from ..text.words import is_identifier
from ..training.gold import Gold

_ROUNDS, _LEAST_STEP = 8, 0.5
# The log odds to aim for in the examples. New sentences may be harder, so they are high.
_AIM, _LARGEST_STEP, _LARGEST_BONUS = 4.0, 6.0, 30.0
_ACCENTS = re.compile("[\u0300-\u036f]")
_USUAL_WORDS, _LEAST = 3, 0.01
# "Brasil" as a team says little of "Brasil" elsewhere, so a sure place changes only just.
_PLACE, _SURE_PLACE, _ONLY_JUST = "LOC", 0.7, 0.75

# A name's words, blind to case and accents, and a label.
_Key = tuple[tuple[int, ...], str]


class Correction(NamedTuple):
    """A name that the examples correct."""

    text: str
    label: str
    is_entity: bool  # or else it is known not to have this label
    problem: str = ""  # why it was not kept

    def __str__(self) -> str:
        said = f"“{self.text}” is {'' if self.is_entity else 'not '}{self.label}"
        return f"{said}: not kept, as {self.problem}" if self.problem else said


def _listed(model: CrfModel, found: Entities) -> dict[TokenSpan, float]:
    spans = [(start, end, model.labels[number]) for start, end, number in found.spans.tolist()]
    return dict(zip(spans, found.confidences.tolist(), strict=True))


class _Examples:
    """The user's marks, and what they show of a model's entities."""

    def __init__(
        self, batch: Batch, gold: Gold, labels: Collection[str], fully_marked: Collection[str]
    ) -> None:
        self.batch, self.gold, self._fully_marked = batch, gold, fully_marked
        self.marks = {span for span in gold.spans if span[2] in labels}
        self._tokens = Tokens.of(batch, TypeCache().look_up)
        # The number of the mark at each position, 0 for none, and -1 where nothing is known.
        self._numbers = np.where(gold.known, 0, -1)
        for number, (start, end, _) in enumerate(sorted(self.marks), 1):
            self._numbers[start:end] = number
        self._other_marks = gold.marked() & (self._numbers == 0)

    def key(self, span: TokenSpan) -> _Key:
        first, stop = self._tokens.positions.searchsorted(span[:2])
        return tuple(self._tokens.folded_keys[first:stop].tolist()), span[2]

    def words(self, span: TokenSpan) -> list[str]:
        return list(map(self._tokens.text, range(*self._tokens.positions.searchsorted(span[:2]))))

    def _is_false(self, span: TokenSpan) -> bool:
        """Return whether the marks rule a span out.

        "Chile" inside a marked name may be right elsewhere.
        """
        start, end, label = span
        under = set(self._numbers[start:end].tolist())
        if span in self.marks or -1 in under or self._other_marks[start:end].any():
            return False
        return len(under) > 1 or (under == {0} and label in self._fully_marked)

    def problem(self, span: TokenSpan) -> str:
        """Return why a correction of this name cannot be kept, or nothing if it can."""
        words = self.words(span)
        if is_identifier(words):
            return "it looks like a private number or address"
        is_plain_word = len(words) == 1 and words[0].islower() and are_common_words(words)[0]
        return "it is an ordinary word" if is_plain_word and span in self.marks else ""

    def judge(self, model: CrfModel) -> tuple[dict[TokenSpan, float], set[TokenSpan]]:
        """Return the probability of the marked and the false spans, and which of them are wrong."""
        reading = model.read(self.batch, _LEAST)
        best, likely = _listed(model, reading.best), _listed(model, reading.likely)
        every = dict.fromkeys(self.marks, 0.0) | likely | best
        judged = {
            span: p for span, p in every.items() if span in self.marks or self._is_false(span)
        }
        return judged, {span for span in judged if (span in best) != (span in self.marks)}


def _check_agreement(
    examples: _Examples, wrong: set[TokenSpan], place_of: Callable[[int], str]
) -> None:
    """Refuse two corrections of one name that disagree, since both would apply everywhere."""
    first: dict[tuple[int, ...], TokenSpan] = {}
    for span in sorted(wrong & examples.marks):
        other = first.setdefault(examples.key(span)[0], span)
        if other[2] != span[2]:
            raise UserError(
                f"“{' '.join(examples.words(span))}” is corrected to {other[2]} in "
                f"{place_of(other[0])}, and to {span[2]} in {place_of(span[0])}. A correction "
                "holds wherever the name stands, so keep only one of them."
            )


def _step(probability: float, is_entity: bool, aim: float) -> float:
    odds = float(np.log(max(probability, 1e-9) / max(1 - probability, 1e-9)))
    wanted = max(aim - odds, 0) if is_entity else min(-aim - odds, 0)
    return float(np.clip(wanted, -_LARGEST_STEP, _LARGEST_STEP))


def _hints(
    examples: _Examples, chosen: dict[_Key, TokenSpan], bonuses: dict[_Key, float]
) -> Iterator[NameHints]:
    for key, bonus in bonuses.items():
        words = examples.words(chosen[key])
        bare = [_ACCENTS.sub("", unicodedata.normalize("NFD", word)) for word in words]
        is_common = (are_common_words(words) | are_common_words(bare)).all()
        is_ordinary = words[0][:1].isupper() and is_common
        name, kind = np.array(key[0], np.uint64), CORRECTED_ORDINARY if is_ordinary else CORRECTED
        spelling = spelling_key(words) if is_ordinary else 0
        bounds = np.array([0, len(name)])
        yield NameHints.of(name, bounds, key[1], kind, round(2 * bonus) / 2, spelling)


def correct(
    model: CrfModel,
    batch: Batch,
    gold: Gold,
    labels: Collection[str],
    fully_marked: Collection[str],
    place_of: Callable[[int], str],
) -> tuple[CrfModel, list[Correction]]:
    """Return the model with a hint for each name that it gets wrong, and those corrections.

    A name that the examples use in two ways gets the bonus that balances them.

    labels: Those whose marks count as corrections.
    fully_marked: Those for which an unmarked entity is a mistake too.
    place_of: Names the record that has a position.
    """
    examples, corrected = _Examples(batch, gold, labels, fully_marked), model
    judged, wrong = examples.judge(model)
    _check_agreement(examples, wrong, place_of)
    sure = (span for span, p in _listed(model, model.predict(batch)).items() if p > _SURE_PLACE)
    places = {
        examples.key(span)[0] for span in sure if span[2] == _PLACE and span not in examples.marks
    }
    chosen: dict[_Key, TokenSpan] = {}
    problems: dict[_Key, str] = {}
    bonuses: dict[_Key, float] = defaultdict(float)
    for _ in range(_ROUNDS):
        # A false entity that loses one label may take another.
        for span in sorted(wrong):
            if (key := examples.key(span))[0] and chosen.setdefault(key, span) is span:
                problems[key] = examples.problem(span)
        steps: dict[_Key, list[float]] = defaultdict(list)
        for span, probability in judged.items():
            if (key := examples.key(span)) in chosen and not problems[key]:
                aim = _ONLY_JUST if key[0] in places else _AIM
                steps[key].append(_step(probability, span in examples.marks, aim))
        moves = {key: (max(*own, 0) + min(*own, 0)) for key, own in steps.items()}
        if not any(abs(move) >= _LEAST_STEP for move in moves.values()):
            break
        for key, move in moves.items():
            scale = max(len(key[0]) / _USUAL_WORDS, 1)  # a bonus is shared among the name's words
            largest = scale * _LARGEST_BONUS
            bonuses[key] = float(np.clip(bonuses[key] + scale * move, -largest, largest))
        hints = NameHints.joined(list(_hints(examples, chosen, bonuses)))
        corrected = model.with_hints(model.hints.corrected_by(hints))
        judged, wrong = examples.judge(corrected)

    def described(key: _Key, span: TokenSpan) -> Correction:
        problem = (
            "" if key in bonuses else problems[key] or "the examples also have it the other way"
        )
        return Correction(batch.text_of(*span[:2]), span[2], span in examples.marks, problem)

    return corrected, sorted(map(described, chosen, chosen.values()))
