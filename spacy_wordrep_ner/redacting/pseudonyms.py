"""The names of one document or record: where else they stand, and what takes their place."""

import re
from collections import Counter
from collections.abc import Iterable

from ..text.variants import PARTICLES, Name, group_variants
from .cover import Hidden, NameIndex

STYLES = ("number", "label", "mask")
PSEUDONYM = re.compile(r"\[[^\[\]\s]+_\d+\]")
# A year, an age or a short number means something else at its next mention.
_NUMBERS, _FEWEST_CHARACTERS = ("DATE", "AGE", "TIME", "PERCENT", "MONEY"), 3
_LEAST_FOR_WORDS = 0.3
_NOT_A_BREAK = re.compile(r"[^\n\r\t\f]")


def masked(text: str) -> str:
    return _NOT_A_BREAK.sub("*", text)


def _is_telling(words: tuple[str, ...], label: str) -> bool:
    text = "".join(words)
    fewest = 2 * _FEWEST_CHARACTERS - 1 if text.isdigit() else _FEWEST_CHARACTERS
    return (
        len(text) >= fewest and text not in PARTICLES and not (label in _NUMBERS and len(words) < 3)
    )


class Pseudonyms:
    def __init__(self, spans: Iterable[Hidden], taken: Iterable[str] = ()) -> None:
        """Give the names numbers in order, but for the pseudonyms that the text has `taken`."""
        surest: dict[Name, float] = {}
        for _, _, label, confidence, words in spans:
            surest[label, words] = max(surest.get((label, words), 0), confidence)
        # Any word of a person's name may stand for it, and is numbered last as it seldom does.
        for (label, words), confidence in list(surest.items()):
            if label == "PER" and len(words) > 1 and confidence >= _LEAST_FOR_WORDS:
                surest |= {(label, (word,)): 0 for word in words if _is_telling((word,), label)}
        self.index = NameIndex()
        for label, words in surest:
            if _is_telling(words, label):
                self.index.add(words, label)
        fullest_of = group_variants(surest) if len(surest) > 1 else {name: name for name in surest}
        numbers: Counter[str] = Counter()
        self._numbered: dict[Name, str] = {}
        taken = set(taken)
        for name in surest:
            if (fullest := fullest_of[name]) not in self._numbered:
                numbers[name[0]] += 1
                while (pseudonym := f"[{name[0]}_{numbers[name[0]]}]") in taken:
                    numbers[name[0]] += 1
                self._numbered[fullest] = pseudonym
            self._numbered[name] = self._numbered[fullest]

    def numbered(self, span: Hidden) -> str:
        return self._numbered[span.label, span.words]
