"""The few reasons that a person can follow. A weak one is worse than none."""

from collections.abc import Iterator, Mapping, Sequence

from .explanation import FROM_HINTS, FROM_TAUGHT, REST_OF_DOC, Reason, Word, totals_by_word

# A reason makes the reading this much likelier, as a logarithm, and is this share of the strongest.
_LEAST_WEIGHT, _LEAST_SHARE = 1.0, 0.25
# How many words before and after a span a reader would take for a cue.
_BEFORE, _AFTER = 3, 2


def _text(words: Sequence[Word]) -> str:
    return "".join(word.text + word.space for word in words).strip()


def _of_own_words(own: Sequence[Word], resembles: Mapping[str, list[str]]) -> Reason:
    """Return one reason for all of a span's words, since each one's pull depends on the others."""
    weight, strongest = sum(word.pull for word in own), max(own, key=lambda word: word.pull)
    if weight > 0 and (names := resembles.get(strongest.text)):
        return Reason(f"“{strongest.text}” resembles {', '.join(names)}", weight, strongest.text)
    what = "the word “{}” itself" if len(own) == 1 else "the words “{}” themselves"
    return Reason(what.format(_text(own)), weight, strongest.text)


def _of_neighbours(words: Sequence[Word]) -> Iterator[Reason]:
    """Yield a reason for each side of a span: its words up to the furthest that pulls hard."""
    before = [word for word in words[::-1] if -_BEFORE <= word.offset < 0]
    after = [word for word in words if 0 < word.offset <= _AFTER]
    for near, order, phrase in ((before, -1, "comes after"), (after, 1, "is followed by")):
        # A comma counts too, but tells a reader little.
        telling = [word for word in near if any(map(str.isalnum, word.text))]
        if strong := [word for word in telling if abs(word.pull) >= _LEAST_WEIGHT]:
            cue = near[: abs(strong[-1].offset)]
            weight = sum(word.pull for word in cue)
            yield Reason(f"it {phrase} “{_text(cue[::order])}”", weight, strong[-1].text)


def in_plain_words(
    words: Sequence[Word], reasons: Sequence[Reason], resembles: Mapping[str, list[str]]
) -> list[Reason]:
    """Return the strong reasons among a span's words, their neighbours, hints and the whole text.

    `resembles` has, for a word of the span, the well-known names that the model reads like it.
    """
    rest = sum(totals_by_word(reasons).values()) - sum(word.pull for word in words)
    rest += sum(reason.weight for reason in reasons if reason.feature == REST_OF_DOC)
    found = [
        _of_own_words([word for word in words if not word.offset], resembles),
        *_of_neighbours(words),
        *(reason for reason in reasons if reason.feature in (FROM_TAUGHT, *FROM_HINTS.values())),
        Reason("the rest of the text", rest),
    ]
    least = max(_LEAST_WEIGHT, _LEAST_SHARE * max(abs(reason.weight) for reason in found))
    return [reason for reason in found if abs(reason.weight) >= least]
