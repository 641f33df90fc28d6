"""What an explanation holds, and how it reads."""

from collections import defaultdict
from dataclasses import dataclass
from typing import NamedTuple

_SHOWN = 6


class Reason(NamedTuple):
    feature: str
    weight: float
    word: str = ""


@dataclass(frozen=True)
class Explanation:
    """Compares the best reading that has this entity with the best that does not.

    `score` is the log of their ratio of probability, so it is positive for a found entity and
    negative for a missed one. The weights of `reasons`, strongest for first, sum to it.
    """

    text: str
    label: str
    confidence: float
    score: float
    runner_up: list[tuple[str, str]]  # the other reading's entities here, as text and label
    reasons: list[Reason]

    def reasons_for(self, most: int = _SHOWN) -> list[Reason]:
        return [reason for reason in self.reasons[:most] if reason.weight > 0]

    def reasons_against(self, most: int = _SHOWN) -> list[Reason]:
        return [reason for reason in self.reasons[::-1][:most] if reason.weight < 0]

    def by_word(self) -> list[tuple[str, float]]:
        """What each word adds to the score through all its features, the weightiest first."""
        totals: dict[str, float] = defaultdict(float)
        for reason in self.reasons:
            totals[reason.word] += reason.weight
        return sorted((item for item in totals.items() if item[0]), key=lambda item: -abs(item[1]))

    @property
    def rival(self) -> str:
        return ", ".join(f"“{text}” as {label}" for text, label in self.runner_up) or "no entity"

    def describe(self, most: int = _SHOWN) -> str:
        shown = self.reasons_for(most) + self.reasons_against(most)
        rest = self.score - sum(reason.weight for reason in shown)
        return "\n".join(
            [
                f"“{self.text}” as {self.label}: confidence {self.confidence:.3f}",
                f"  {self.score:+6.2f}  against {self.rival}, made up of",
                *(f"  {reason.weight:+6.2f}  {reason.feature}" for reason in shown),
                f"  {rest:+6.2f}  {len(self.reasons) - len(shown)} weaker features",
                "  By word: "
                + ", ".join(f"{w} {total:+.1f}" for w, total in self.by_word()[:most]),
            ]
        )

    def __str__(self) -> str:
        return self.describe()
