"""The spans that hide a text, as more are added to them."""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

from ..text.folded import SEPARATOR, Folded, FoldedWords
from ..text.variants import PARTICLES


class Hidden(NamedTuple):
    start: int
    end: int
    label: str
    confidence: float
    words: Folded = ()  # those of the name that it stands for


class NameIndex:
    """Names with their labels, to look for in text."""

    def __init__(self) -> None:
        self.label_of: dict[Folded, str] = {}
        self._lengths: dict[str, list[int]] = {}  # by first word, the longest first

    def add(self, words: Folded, label: str) -> None:
        if words and words not in self.label_of:
            self.label_of[words] = label
            lengths = self._lengths.setdefault(words[0], [])
            if len(words) not in lengths:
                lengths.append(len(words))
                lengths.sort(reverse=True)

    def mentions(
        self, text: FoldedWords, first: int = 0, stop: int | None = None
    ) -> Iterator[Hidden]:
        """Yield the longest name that starts at each word, in a range of words."""
        words, lengths = text.words, self._lengths
        for at in [n for n, word in enumerate(words[first:stop], first) if word in lengths]:
            for length in lengths[words[at]]:
                if label := self.label_of.get(name := tuple(words[at : at + length])):
                    start, end = text.starts.item(at), text.ends.item(at + len(name) - 1)
                    if length == 1 or SEPARATOR not in text.text[start:end]:
                        yield Hidden(start, end, label, 1.0, name)
                        break


class Cover:
    """Spans that never overlap. One that is added takes only the words that are still free."""

    def __init__(self, text: FoldedWords, spans: Iterable[Hidden] = ()) -> None:
        self._text, self._taken = text, bytearray(len(text.text))
        self._spans = list(spans)
        self._rests: set[int] = set()  # the starts of those that lost words to others
        for span in self._spans:
            self._take(span.start, span.end)

    def _take(self, start: int, end: int) -> None:
        self._taken[start:end] = b"\1" * (end - start)

    def covers(self, start: int, end: int) -> bool:
        return self._taken.find(0, start, end) < 0

    def add(self, span: Hidden) -> None:
        start, end = span.start, span.end
        if self._taken.find(1, start, end) < 0:
            self._spans.append(span)
            self._take(start, end)
            return
        while (start := self._taken.find(0, start, end)) >= 0:
            stop = min(self._taken.find(1, start, end) % (end + 1), end)
            self._add_rest(span, start, stop)
            start = stop

    def _add_rest(self, span: Hidden, start: int, end: int) -> None:
        text = self._text
        touched = range(text.ends.searchsorted(start, "right"), text.starts.searchsorted(end))
        if telling := [at for at in touched if text.words[at] not in PARTICLES]:
            start = max(text.starts.item(telling[0]), start)
            end = min(text.ends.item(telling[-1]), end)
            self._spans.append(span._replace(start=start, end=end))
            self._rests.add(start)
            self._take(start, end)

    def spans(self) -> list[Hidden]:
        """Return the spans in order. What was left of one is joined to a neighbour of its label."""
        self._spans.sort()
        if not self._rests:
            return self._spans
        joined = self._spans[:1]
        for span in self._spans[1:]:
            last = joined[-1]
            if (
                (span.start in self._rests or last.start in self._rests)
                and span.label == last.label
                and self._text.text[last.end : span.start].strip(" .-") in ("", *PARTICLES)
            ):
                surer = max(last, span, key=lambda own: own.confidence)
                joined[-1] = surer._replace(start=last.start, end=span.end)
            else:
                joined.append(span)
        return joined
