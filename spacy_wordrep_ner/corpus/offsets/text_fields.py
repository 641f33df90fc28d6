"""Finding which field of a record holds the text that its spans point into."""

from collections import Counter, defaultdict
from collections.abc import Sequence

from ...base.errors import UserError
from ..tools.label_studio import BOOKKEEPING_KEYS
from .marked import TEXT_KEYS, Marked
from .standoff import Mark, covers_words

_MARKS_TRIED = 5


def text_candidates(answer: Marked) -> list[str]:
    """Return the fields that hold strings, those with usual names first."""
    keys = dict.fromkeys([*TEXT_KEYS, *answer.fields])
    return [k for k in keys if isinstance(answer.fields.get(k), str) and k not in BOOKKEEPING_KEYS]


def _evidence(text: str, mark: Mark) -> int:
    """Count the signs that a mark is of this text. Offsets may be shifted, so any quote counts."""
    return covers_words(text, mark) + (mark.quote is not None and mark.quote in text)


class TextFields:
    """Finds a file's text fields, whatever their names: each span votes for the fields it fits."""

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
        """Return the field that a control marks. For a record without spans, all votes count."""
        keys = text_candidates(answer)
        votes = self._all_votes if control is None else self._votes[control]
        if control is None:
            is_plain = votes["text"] > 0
        else:  # a sloppy span may fit another field by chance, unless its quote confirms that
            is_plain = all(mark.quote is None for mark in answer.marks[control])
        if keys[0] == "text" and is_plain:
            return "text"
        best, *others = sorted(keys, key=lambda key: (-votes[key], key != control))
        if best in (*TEXT_KEYS, control):
            return best
        if not votes[best] and (control is not None or votes.total()):
            raise UserError(
                f"{answer.origin}: no `text` field, and the file's spans fit none of "
                f"{', '.join(keys)}."
            )
        for other in others:
            if votes[other] == votes[best] and answer.fields[other] != answer.fields[best]:
                raise UserError(
                    f"{answer.origin}: the text may be in `{best}` or in `{other}`. Name its "
                    "field `text`."
                )
        return best

    def of(self, answer: Marked) -> list[tuple[str, list[Mark]]]:
        """Return each field that was labelled, with its marks."""
        by_field: dict[str, list[Mark]] = defaultdict(list)
        for control, marks in answer.marks.items():
            if marks:
                by_field[self._choose(answer, control)] += marks
        return list(by_field.items()) or [(self._choose(answer, None), [])]
