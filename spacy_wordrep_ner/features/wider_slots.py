"""Slots beyond the window, for capitalised words: their run, nearby words and other mentions."""

from collections.abc import Sequence

import numpy as np

from ..base.errors import UserError
from ..base.jit import inlined, kernel
from ..base.keys import bucket_count, number_of, set_number
from ..crf.sums import LINK
from ..text.flags import CAPITALISED, HAS_LOWER
from ..text.layout import DOC
from ..text.tokens import Tokens
from ..text.words import Words
from .template import ContextTemplate, Tables, templates

_EDGE = 0
_MOST_BRIDGES = 2


def _check_positive(name: str, value: int) -> None:
    if not isinstance(value, int) or value < 1:
        raise UserError(f"A template's `{name}` must be 1 or more, not {value!r}.")


@kernel
def _count_capitalised(flags: np.ndarray) -> int:
    count = 0
    for flag in flags:
        count += flag & CAPITALISED != 0
    return count


@inlined
def _link(links: np.ndarray, size: int, token: int, slot: int, word: int, weight: float) -> int:
    link = links[size]
    link.token, link.slot, link.word, link.weight = token, slot, word, weight
    return size + 1


@kernel
def _runs(
    flags: np.ndarray, keys: np.ndarray, breaks: np.ndarray, bridges: np.ndarray
) -> np.ndarray:
    """Return (runs, 2): stretches of capitalised words, which up to two bridge words may join."""
    runs = np.empty((len(flags), 2), np.int64)
    size, gap = 0, _MOST_BRIDGES + 1
    for token in range(len(flags)):
        if breaks[token]:
            gap = _MOST_BRIDGES + 1
        if flags[token] & CAPITALISED:
            if gap > _MOST_BRIDGES:
                runs[size, 0] = token
                size += 1
            runs[size - 1, 1] = token + 1
            gap = 0
        elif gap <= _MOST_BRIDGES:
            gap = gap + 1 if keys[token] in bridges else _MOST_BRIDGES + 1
    return runs[:size]


@inlined
def _around(types: np.ndarray, breaks: np.ndarray, start: int, end: int) -> tuple[int, ...]:
    """Return a run's first and last words, and those just outside it."""
    before = _EDGE if start == 0 or breaks[start] else types[start - 1]
    after = _EDGE if end == len(types) or breaks[end] else types[end]
    return np.int64(types[start]), np.int64(types[end - 1]), np.int64(before), np.int64(after)  # type: ignore[return-value]


@kernel
def _run_links(
    runs: np.ndarray, types: np.ndarray, breaks: np.ndarray, first_slot: int
) -> np.ndarray:
    links, size = np.empty(4 * len(types), LINK), 0
    for run in range(len(runs)):
        around = _around(types, breaks, runs[run, 0], runs[run, 1])
        for token in range(runs[run, 0], runs[run, 1]):
            for slot, word in enumerate(around):
                size = _link(links, size, token, first_slot + slot, word, 1.0)
    return links[:size]


class Runs(ContextTemplate):
    optional = False

    def __init__(self, bridges: Sequence[str]) -> None:
        run = "joined run" if bridges else "capitalised run"
        places = ("first word of", "last word of", "word before", "word after")
        super().__init__([f"{place} the {run}" for place in places])
        self._bridges = Words(bridges).folded_keys

    def links(self, tokens: Tokens, first_slot: int) -> np.ndarray:
        runs = _runs(tokens.flags, tokens.folded_keys, tokens.breaks, self._bridges)
        return _run_links(runs, tokens.types, tokens.breaks, first_slot)


@templates.register("runs")
def runs(tables: Tables, bridges: Sequence[str] = ()) -> list[ContextTemplate]:
    return [Runs(bridges)]


@kernel
def _nearby_links(
    flags: np.ndarray,
    types: np.ndarray,
    breaks: np.ndarray,
    distance: int,
    weight: float,
    slot: int,
) -> np.ndarray:
    links, size = np.empty(2 * distance * _count_capitalised(flags), LINK), 0
    for token in range(len(types)):
        if flags[token] & CAPITALISED:
            for other in range(token - 1, max(token - distance, 0) - 1, -1):
                if breaks[other + 1]:
                    break
                size = _link(links, size, token, slot, types[other], weight)
            for other in range(token + 1, min(token + distance + 1, len(types))):
                if breaks[other]:
                    break
                size = _link(links, size, token, slot + 1, types[other], weight)
    return links[:size]


class Nearby(ContextTemplate):
    def __init__(self, distance: int, weight: float) -> None:
        _check_positive("distance", distance)
        super().__init__(["an earlier word", "a later word"])
        self._distance = distance
        self._weight = float(weight)

    def links(self, tokens: Tokens, first_slot: int) -> np.ndarray:
        arrays = tokens.flags, tokens.types, tokens.breaks
        return _nearby_links(*arrays, self._distance, self._weight, first_slot)


@templates.register("nearby")
def nearby(tables: Tables, distance: int = 15, weight: float = 0.25) -> list[ContextTemplate]:
    return [Nearby(distance, weight)]


@kernel
def _topic_links(
    flags: np.ndarray,
    types: np.ndarray,
    breaks: np.ndarray,
    most: int,
    weight: float,
    slot: int,
) -> np.ndarray:
    names = np.empty(_count_capitalised(flags), np.int32)
    links, size = np.empty(2 * most * len(names), LINK), 0
    n_names = 0
    for token in range(len(flags)):
        if flags[token] & CAPITALISED:
            names[n_names] = token
            n_names += 1
        if token + 1 == len(flags) or breaks[token + 1] == DOC:
            for own in range(n_names):
                start, end = max(own - most, 0), min(own + most + 1, n_names)
                share = weight / np.sqrt(end - start)
                for other in range(start, end):
                    if other != own:
                        size = _link(links, size, names[own], slot, types[names[other]], share)
            n_names = 0
    return links[:size]


class Topic(ContextTemplate):
    def __init__(self, most: int, weight: float) -> None:
        _check_positive("most", most)
        super().__init__(["a name elsewhere"])
        self._settings = most, float(weight)

    def links(self, tokens: Tokens, first_slot: int) -> np.ndarray:
        arrays = tokens.flags, tokens.types, tokens.breaks
        return _topic_links(*arrays, *self._settings, first_slot)


@templates.register("topic")
def topic(tables: Tables, most: int = 10, weight: float = 1.0) -> list[ContextTemplate]:
    return [Topic(most, weight)]


@kernel
def _mentions(
    runs: np.ndarray, flags: np.ndarray, breaks: np.ndarray, keys: np.ndarray
) -> np.ndarray:
    """Return a row for each capitalised token: it, its run, and its previous and next mention."""
    mentions = np.full((_count_capitalised(flags), 4), -1, np.int64)
    latest = np.zeros((bucket_count(len(mentions)), 2), np.uint64)
    size, run, first_of_doc = 0, 0, 0
    for token in range(len(flags)):
        if breaks[token] == DOC:
            first_of_doc = size
        if flags[token] & CAPITALISED:
            while runs[run, 1] <= token:
                run += 1
            mentions[size, 0] = token
            mentions[size, 1] = run
            earlier = number_of(latest, keys[token])
            # Any word is capitalised at the start of a sentence: "El" is no mention of "El".
            if not (breaks[token] and runs[run, 1] == token + 1 and flags[token] & HAS_LOWER):
                if earlier >= first_of_doc:
                    mentions[earlier, 3] = size
                set_number(latest, keys[token], size)
            mentions[size, 2] = earlier if earlier >= first_of_doc else -1
            size += 1
    return mentions


@kernel
def _mention_links(
    mentions: np.ndarray,
    runs: np.ndarray,
    types: np.ndarray,
    breaks: np.ndarray,
    most: int,
    weight: float,
    first_slot: int,
) -> np.ndarray:
    links, size = np.empty(8 * most * len(mentions), LINK), 0
    for mention in range(len(mentions)):
        first_link = size
        for direction in (2, 3):
            other = mentions[mention, direction]
            for _ in range(most):
                if other < 0:
                    break
                run = mentions[other, 1]
                for slot, word in enumerate(_around(types, breaks, runs[run, 0], runs[run, 1])):
                    size = _link(links, size, mentions[mention, 0], first_slot + slot, word, 0.0)
                other = mentions[other, direction]
        for link in range(first_link, size):
            links[link].weight = weight * 4 / (size - first_link)
    return links[:size]


class OtherMentions(ContextTemplate):
    def __init__(self, most: int, weight: float) -> None:
        _check_positive("most", most)
        places = ("first word of", "last word of", "word before", "word after")
        super().__init__([f"{place} another mention" for place in places])
        self._most = most
        self._weight = float(weight)
        self._no_bridges = np.empty(0, np.uint64)

    def links(self, tokens: Tokens, first_slot: int) -> np.ndarray:
        flags, breaks = tokens.flags, tokens.breaks
        runs = _runs(flags, tokens.folded_keys, breaks, self._no_bridges)
        mentions = _mentions(runs, flags, breaks, tokens.folded_keys)
        settings = self._most, self._weight, first_slot
        return _mention_links(mentions, runs, tokens.types, breaks, *settings)


@templates.register("other_mentions")
def other_mentions(tables: Tables, most: int = 3, weight: float = 1.0) -> list[ContextTemplate]:
    return [OtherMentions(most, weight)]
