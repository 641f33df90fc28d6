"""Finding which field of a record holds the text that its spans point into."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence

from .label_studio import BOOKKEEPING_KEYS
from .marked import TEXT_KEYS, Marked
from .standoff import Mark, covers_words

_MARKS_TRIED = 5


def text_candidates(answer: Marked) -> list[str]:
    """The fields that hold strings, those with usual names first."""
    keys = dict.fromkeys([*TEXT_KEYS, *answer.fields])
    return [k for k in keys if isinstance(answer.fields.get(k), str) and k not in BOOKKEEPING_KEYS]


def _evidence(text: str, mark: Mark) -> int:
    """A quote that is elsewhere in the text counts too, since offsets may be shifted."""
    return covers_words(text, mark) + (mark.quote is not None and mark.quote in text)


class TextFields:
    """Users name their fields, so a file's spans vote for the field that they fit."""

    def __init__(self, answers: Sequence[Marked]) -> None:
        self._votes: dict[str, Counter[str]] = defaultdict(Counter)
        for answer in answers:
            for key in text_candidates(answer):
                for control, marks in answer.marks.items():
                    tried = marks[:_MARKS_TRIED]
                    self._votes[control][key] += sum(
                        _evidence(answer.fields[key], m) for m in tried
                    )
        self._all_votes = sum(self._votes.values(), Counter[str]())

    def _choose(self, answer: Marked, control: str | None) -> str:
        keys = text_candidates(answer)
        marks = answer.marks[control] if control else []
        unquoted = marks and all(mark.quote is None for mark in marks)
        # A sloppy span may fit another field by chance, unless its quote confirms that.
        if len(keys) == 1 or (unquoted and keys[0] == "text"):
            return keys[0]
        votes = self._votes[control] if control else self._all_votes
        best, second = sorted(keys, key=lambda key: (-votes[key], key != control))[:2]
        tied = votes[best] == votes[second] and answer.fields[best] != answer.fields[second]
        if tied and best not in (*TEXT_KEYS, control):
            raise ValueError(
                f"{answer.origin}: the text may be in `{best}` or in `{second}`. Name its field "
                "`text`."
            )
        return best

    def of(self, answer: Marked) -> Iterator[tuple[str, list[Mark]]]:
        """Each field that was labelled, with its marks."""
        by_field: dict[str, list[Mark]] = defaultdict(list)
        for control, marks in answer.marks.items():
            if marks:
                by_field[self._choose(answer, control)] += marks
        if not by_field:
            by_field["text" if self._is_plainly_text(answer) else self._choose(answer, None)] = []
        return iter(by_field.items())

    def _is_plainly_text(self, answer: Marked) -> bool:
        return text_candidates(answer)[0] == "text" and self._all_votes["text"] > 0
