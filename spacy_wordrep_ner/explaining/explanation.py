"""What an explanation holds, and how it reads."""

import re
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import ClassVar, NamedTuple

from ..pages import page
from ..tagging.name_hints import CORRECTED, CORRECTED_ORDINARY, LISTED, LISTED_ORDINARY, NEVER

_SHOWN = 6
_MOST_REASONS = 3
_SURE_SCORE = 2.0
# Reasons that belong to no word, and that a person can follow.
REST_OF_DOC = "context: the rest of the doc"
FROM_TAUGHT = "labels that it was taught choose first"
FROM_HINTS = {
    **dict.fromkeys([LISTED, LISTED_ORDINARY], "a list of names that it was given"),
    **dict.fromkeys([CORRECTED, CORRECTED_ORDINARY], "a correction that it was taught"),
    NEVER: "a list of names that it must never find",
}
_WORD_FEATURE = re.compile(r"(.+?): (?:context, resembling |(?:word|lower) = “)([^”]+)”?")


class Reason(NamedTuple):
    feature: str
    weight: float
    word: str = ""


class Word(NamedTuple):
    """A word of the sentence around a span, with its part of the score."""

    text: str
    space: str
    offset: int  # 0 inside the span, negative before it, and positive after it
    pull: float


def with_pulls(words: Sequence[Word], totals: Mapping[str, float]) -> list[Word]:
    """Give each word its total pull. Of two that are spelled alike, the nearer gets it."""
    nearest_first = sorted(range(len(words)), key=lambda number: abs(words[number].offset))
    left, pulled = dict(totals), list(words)
    for number in nearest_first:
        pulled[number] = words[number]._replace(pull=left.pop(words[number].text, 0.0))
    return pulled


def totals_by_word(reasons: Iterable[Reason]) -> dict[str, float]:
    totals: dict[str, float] = defaultdict(float)
    for reason in reasons:
        if reason.word:
            totals[reason.word] += reason.weight
    return totals


def typical_words(reasons: Iterable[Reason]) -> list[str]:
    """Return the plain words among a label's strongest features, with their places."""
    found = filter(None, (_WORD_FEATURE.fullmatch(reason.feature) for reason in reasons))
    named = (f"“{m[2]}”" + ("" if m[1] == "this word" else f" ({m[1]})") for m in found)
    return list({text.lower(): text for text in named}.values())


@dataclass(frozen=True)
class Explanation:
    """Compares the best reading that has this entity with the best that does not.

    `score` is the log of their ratio of probability, so it is positive for a found entity and
    negative for a missed one. The weights of `reasons`, strongest for first, sum to it.
    """

    least_pull: ClassVar[float] = 0.1  # that is shown

    text: str
    label: str
    confidence: float
    score: float
    runner_up: list[tuple[str, str]]  # the other reading's entities here, as text and label
    reasons: list[Reason]
    words: list[Word] = field(default_factory=list)
    # What speaks strongly for or against the label, in plain words.
    grounds: list[Reason] = field(default_factory=list)
    # The least probability that `find_more` asked for, if only that made the span an entity.
    kept_from: float | None = None
    # What the span has the form of, such as "an IBAN", if only that made it an entity.
    pattern: str | None = None

    def reasons_for(self, most: int = _SHOWN) -> list[Reason]:
        return [reason for reason in self.reasons[:most] if reason.weight > 0]

    def reasons_against(self, most: int = _SHOWN) -> list[Reason]:
        return [reason for reason in self.reasons[::-1][:most] if reason.weight < 0]

    def by_word(self) -> list[tuple[str, float]]:
        """Return what each word adds to the score through all its features, largest first."""
        return sorted(totals_by_word(self.reasons).items(), key=lambda item: -abs(item[1]))

    @property
    def rival(self) -> str:
        return ", ".join(f"“{text}” as {label}" for text, label in self.runner_up) or "no entity"

    @property
    def verdict(self) -> str:
        if self.score > 0 or self.pattern:
            return f"“{self.text}” is {self.label}, with confidence {self.confidence:.2f}."
        if self.kept_from:
            return (
                f"“{self.text}” is kept as {self.label}: its probability is {self.confidence:.2g}, "
                f"and find_more keeps spans from {self.kept_from:g}."
            )
        return f"“{self.text}” is not {self.label}: its probability is {self.confidence:.2g}."

    @property
    def other_reading(self) -> str:
        wins = self.score > 0 or self.pattern
        return f"{'Runner-up' if wins else 'The model prefers'}: {self.rival}."

    def plain_reasons(self) -> list[Reason]:
        """Return up to three strong reasons, or none. A negative weight counts against."""
        if self.pattern:
            return [Reason(f"it has the form of {self.pattern}, and is a valid one", 1.0)]
        side = 1 if self.score > 0 or self.kept_from else -1
        ranked = sorted(self.grounds, key=lambda reason: -side * reason.weight)
        agreeing = [reason for reason in ranked if side * reason.weight > 0]
        # What speaks against a verdict matters only if the verdict is in doubt.
        in_doubt = agreeing and abs(self.score) < _SURE_SCORE
        opposing = [reason for reason in ranked[-1:] if in_doubt and side * reason.weight < 0]
        return agreeing[: _MOST_REASONS - len(opposing)] + opposing

    def _sentence(self) -> str:
        inside = [number for number, word in enumerate(self.words) if not word.offset]
        return "".join(
            "[" * (number == inside[0])
            + word.text
            + (f"({word.pull:+.1f})" if abs(word.pull) >= self.least_pull else "")
            + "]" * (number == inside[-1])
            + word.space
            for number, word in enumerate(self.words)
        ).strip()

    def describe(self, most: int = _SHOWN) -> str:
        """Return a table of the `most` strongest features on each side, with their weights."""
        shown = self.reasons_for(most) + self.reasons_against(most)
        rest = self.score - sum(reason.weight for reason in shown)
        return "\n".join(
            [
                f"“{self.text}” as {self.label}: confidence {self.confidence:.3f}",
                f"  {self.score:+6.2f}  against {self.rival}, made up of",
                *(f"  {reason.weight:+6.2f}  {reason.feature}" for reason in shown),
                f"  {rest:+6.2f}  {len(self.reasons) - len(shown)} weaker features",
            ]
        )

    def __str__(self) -> str:
        reasons = (
            f"{'For' if reason.weight > 0 else 'Against'}: {reason.feature}."
            for reason in self.plain_reasons()
        )
        return "\n  ".join([self.verdict, self._sentence(), self.other_reading, *reasons])

    def _repr_html_(self) -> str:
        return "".join(page.render("explanation", why=self))
