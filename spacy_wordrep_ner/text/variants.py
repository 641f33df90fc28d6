"""Grouping the ways that one name is written, such as "Eusebio Quiroga" and "QUIROGA"."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from functools import cache, lru_cache
from pathlib import Path

from .folded import Folded, folded

# A label, and the words of a name that has it.
Name = tuple[str, Folded]

GIVEN_NAMES = Path(__file__).parent.parent / "data/given_names.txt"
PARTICLES = frozenset("de del la las los el y e da do das dos di van von der the of and".split())  # noqa: SIM905
_ARTICLES = frozenset(["el", "la", "los", "las", "o", "a", "os", "as", "the"])
# Without their full stops. "S.A. de C.V." is "sadecv".
_LEGAL_FORMS = frozenset(
    "sa sl slu sau sas sac saa srl spa sadecv sabdecv ltda lda ltd inc llc plc corp eireli".split()  # noqa: SIM905
)
_LONGEST_LEGAL_FORM = 6
_NUMBERS = ("ID", "ACCOUNT", "PHONE")
_SHORTEST_ACRONYM = 3
_REMEMBERED_NAMES = 50_000


@cache
def _given_names() -> frozenset[str]:
    return frozenset(folded([GIVEN_NAMES.read_text("utf-8")])[0])


def _n_given(words: Folded) -> int:
    """Return how many of a person's first words are given names or initials."""
    is_given = [len(word) == 1 or word in _given_names() for word in words[:-1]]
    return [*is_given, False].index(False)


def _short_forms_of_person(words: Folded) -> Iterator[Folded]:
    """Yield what a person may be called.

    "Juan García López" is never "Juan López", and "José María García" is never "María García".
    """
    n_given = _n_given(words)
    yield from ((word,) for word in words if len(word) > 1)
    yield from (words[first:] for first in range(max(n_given, 1), len(words)))
    given, surnames = words[: n_given or 1], words[n_given or 1 :]
    initials = tuple(word[0] for word in given)
    for stop in range(len(surnames) + 1):
        for start in {given, given[:1], initials, initials[:1], given[:1] + initials[1:], ()}:
            yield start + surnames[:stop]
        yield surnames[:stop] + given


def _without_legal_form(words: Folded) -> Folded:
    for stop in range(max(len(words) - _LONGEST_LEGAL_FORM, 1), len(words)):
        if "".join(words[stop:]) in _LEGAL_FORMS:
            return words[:stop]
    return words


@lru_cache(maxsize=_REMEMBERED_NAMES)
def _plainest(name: Name) -> Name:
    """Return a name without what its writers may or may not put in."""
    label, words = name
    if label in _NUMBERS:
        return label, ("".join(words),)
    if label == "PER":
        words = tuple(word for word in words if word and (len(word) == 1 or word not in PARTICLES))
    elif label == "ORG" and words:
        words = _without_legal_form(words[len(words) > 2 and words[0] in _ARTICLES :])
    return label, words or name[1]


@lru_cache(maxsize=_REMEMBERED_NAMES)
def _short_forms(name: Name) -> tuple[Name, ...]:
    label, words = name
    forms = set(_short_forms_of_person(words)) if label == "PER" else set()
    acronym = "".join(word[:1] for word in words if word not in PARTICLES)
    if label in ("PER", "ORG") and len(acronym) >= _SHORTEST_ACRONYM:
        forms |= {(acronym,), tuple(acronym)}
    return tuple((label, form) for form in forms - {words, ()})


def _fullness(name: Name) -> tuple[int, int, bool]:
    words = name[1]
    return len(words), sum(map(len, words)), len(words) > 1 and words[0] in _given_names()


def group_variants(names: Iterable[Name], in_one_document: bool = True) -> dict[Name, Name]:
    """Return, for each name, the fullest of those that stand for the same thing.

    A short form joins a longer name only if it fits no other. A single word, such as a surname
    or an acronym, says too little to join a name in another document.
    """
    spellings = defaultdict(list)
    for name in names:
        spellings[_plainest(name)].append(name)
    fullest_of: dict[Name, Name] = {}
    fitting: dict[Name, Name | None] = {}  # None if several fit
    for plain in sorted(spellings, key=_fullness, reverse=True):
        own = spellings[plain]
        may_join = in_one_document or len(plain[1]) > 1
        fullest = (may_join and fitting.get(plain)) or max(own, key=_fullness)
        fullest_of |= dict.fromkeys(own, fullest)
        # One that fits several people must not make its own short forms seem to fit a third.
        if len(plain[1]) > 1 and fitting.get(plain, fullest):
            for form in _short_forms(plain):
                fitting[form] = fullest if fitting.get(form, fullest) == fullest else None
    return fullest_of
