"""Deciding what to hide in each text by itself. It errs towards hiding."""

import re
from collections.abc import Collection, Iterator, Mapping, Sequence
from functools import cached_property
from itertools import accumulate
from typing import Any

import numpy as np

from ..bulk.finder import EntityFinder
from ..bulk.tagged import Tagged
from ..tagging.bundled import is_ordinary
from ..text.folded import FoldedWords
from ..text.readable import Content, View, views_of
from .cover import Cover, Hidden, NameIndex
from .headings import read_heading
from .parts import Edit, Unit

# The least probability at which a span is hidden, chosen on the dev sets of benchmarks/hiding.py.
LEAST = 0.1
# Keys, file names and code are full of words that no sentence has.
_LEAST_OUTSIDE_PROSE, _LEAST_FOR_FULL_NAME, _LEAST_IN_CODE = 0.6, 0.2, 0.9
_LEAST_FOR_PLAIN_WORDS = 0.3
_LONGEST_VALUE, _LONGEST_HEADING = 120, 20
_QUANTITY = re.compile(r"-?(\d{1,3}|\d+[.,]\d\d?)")
_MISSING = re.compile(r"(?i)[\W_]*(n/?[ad]|s/[dn]|null|none|nan|true|false)?[\W_]*")
_FEWEST_DIGITS = 7
# Images and attachments, in base 64.
_ENCODED = re.compile(
    r"data:[\w.+/-]*(?:;[\w=-]+)*;base64,[\w+/=%-]*(?:\s+[\w+/=]{60,})*"
    r"|(?<![\w+/])(?=[A-Za-z\d+/]{60})(?=\S{0,60}[a-z])(?=\S{0,60}[A-Z])"
    r"(?:[A-Za-z\d+/]{200,}|(?:[A-Za-z\d+/]{60,}\r?\n){3,}(?:[A-Za-z\d+/]+(?=[=\r\n]|$))?)=*"
)
_SHORTEST_ENCODED = 180


class Scan:
    """Some units as views, and the spans to hide. Places count in `words.text`."""

    def __init__(self, units: Sequence[Unit]) -> None:
        self.units = units
        self.views: list[View] = []
        self.owners: list[int] = []  # the number of each view's part, in its unit
        self.bounds = [0]  # unit n has the views from bounds[n] to bounds[n + 1]
        # By unit: what cannot be read, as the number of its part and the edit that drops it.
        self.unread: dict[int, list[tuple[int, Edit]]] = {}
        for unit, parts in enumerate(units):
            for number, (text, field, content, _) in enumerate(parts):
                if len(text) > _SHORTEST_ENCODED or "data:" in text:
                    text = self._without_encoded(text, unit, number)
                self.views += views_of(text, field, content)
                self.owners += [number] * (len(self.views) - len(self.owners))
            self.bounds.append(len(self.views))
        self.spans: list[Hidden] = []
        self.doubtful: list[Hidden] = []

    def _without_encoded(self, text: str, unit: int, part: int) -> str:
        def blank(found: re.Match[str]) -> str:
            self.unread.setdefault(unit, []).append((part, Edit(*found.span(), "[FILE]")))
            return "\n" * len(found[0])

        return _ENCODED.sub(blank, text)

    @cached_property
    def words(self) -> FoldedWords:
        return FoldedWords([view.text for view in self.views])

    def __getstate__(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if name != "words"}


def is_plain_word(text: str) -> bool:
    """Return whether a mention is plainly no name, as in "la luz"."""
    return text.islower() and all(map(is_ordinary, text.split()))


def _fits_short_text(view: View) -> bool:
    """Return whether a cell is neither a quantity nor a heading such as "DNI"."""
    return not ((view.field and _QUANTITY.fullmatch(view.text)) or read_heading(view.text)[1])


def _fits_outside_prose(view: View, text: str, label: str, confidence: float) -> bool:
    if view.content == Content.CODE and label != "PER":
        if label in ("EMAIL", "URL"):
            return "://" in text or "@" in text[1:]
        return confidence >= _LEAST_IN_CODE and sum(map(str.isdigit, text)) >= _FEWEST_DIGITS
    is_heading = view.content == Content.IDENTIFIER and read_heading(view.text)[1]
    least = _LEAST_FOR_FULL_NAME if label == "PER" and " " in text else _LEAST_OUTSIDE_PROSE
    return confidence >= least and not is_heading and not is_plain_word(text)


class Scanner:
    def __init__(
        self,
        finder: EntityFinder,
        labels: Collection[str],
        listed: NameIndex,
        never: Mapping[str | None, NameIndex],
    ) -> None:
        """Hold what says which spans to hide.

        `never` has the names to leave, by label, and under None those to leave under any label.
        """
        self._finder, self._labels, self._listed, self._never = finder, labels, listed, never
        self._pseudonyms = re.compile(rf"\[(?:{'|'.join(map(re.escape, labels))})(?:_\d+)?\]")

    def _by_model(self, scan: Scan) -> Iterator[Hidden]:
        """Yield the spans of the hidden labels, the surest first."""
        # Tables repeat their values, and records their keys.
        number_of: dict[tuple[str, str], int] = {}
        rows = [number_of.setdefault(view[:2], len(number_of)) for view in scan.views]  # type: ignore[arg-type]
        contexts = [
            read_heading(field)[0] if field and len(text) <= _LONGEST_VALUE else ""
            for text, field in number_of
        ]
        texts = [context + text for context, (text, _) in zip(contexts, number_of, strict=True)]
        best, others = self._finder.tag(texts)
        found = Tagged.merged([best, others], len(texts))
        found = found.take(np.flatnonzero([label in self._labels for label in found.labels]))
        edges, shifts = found.bounds(), np.array(list(map(len, contexts)), np.int64)
        counts = np.diff(edges)[rows]
        views = np.repeat(np.arange(len(rows)), counts)
        spans = np.arange(len(views)) + np.repeat(edges[rows] - counts.cumsum() + counts, counts)
        places = np.maximum([found.starts, found.ends] - shifts[found.rows], 0)[:, spans]
        starts, ends = places + scan.words.offsets[views]
        confidences = np.nan_to_num(found.confidences, nan=1.0)[spans]
        # A span that is likelier than not comes before those inside it: an address before its town.
        order = np.lexsort([starts - ends, -np.minimum(confidences, 0.5)])
        order = order[(ends > starts)[order]]
        columns = (column[order].tolist() for column in (starts, ends, spans, views, confidences))
        for start, end, span, number, confidence in zip(*columns, strict=True):
            view, label = scan.views[number], found.labels[span]
            if view.content == Content.PROSE:
                fits = len(view.text) > _LONGEST_HEADING or _fits_short_text(view)
            else:
                fits = _fits_outside_prose(view, scan.words.text[start:end], label, confidence)
            if fits:
                yield Hidden(start, end, label, confidence)

    def _by_heading(self, scan: Scan) -> Iterator[Hidden]:
        """Yield each whole value under a heading such as "dni"."""
        starts = accumulate((len(view.text) + 1 for view in scan.views), initial=0)
        for (text, field, _, _), start in zip(scan.views, starts, strict=False):
            if field and len(text) <= _LONGEST_VALUE:
                label = read_heading(field)[1]
                if label and label in self._labels and not _MISSING.fullmatch(text):
                    first = start + len(text) - len(text.lstrip())
                    yield Hidden(first, start + len(text.rstrip()), label, 1.0)

    def _long_numbers(self, scan: Scan) -> Iterator[Hidden]:
        """Yield each long number that no heading explains. Amounts are written with separators."""
        words = scan.words
        for at in np.flatnonzero(words.ends - words.starts >= _FEWEST_DIGITS).tolist():
            if words.words[at].isdigit() and "ID" in self._labels:
                start, end = words.starts.item(at), words.ends.item(at)
                view = scan.views[words.offsets.searchsorted(start, "right") - 1]
                is_fraction = re.fullmatch(r"\d[.,]", words.text[max(start - 2, 0) : start])
                if not (view.field or view.content == Content.CODE or is_fraction):
                    yield Hidden(start, end, "ID", LEAST)

    def spared(self, words: FoldedWords) -> dict[str | None, Cover]:
        """Return the mentions of the names to leave, by label. Pseudonyms are among them."""
        found = {label: list(own.mentions(words)) for label, own in self._never.items()}
        for pseudonym in self._pseudonyms.finditer(words.text):
            found.setdefault(None, []).append(Hidden(*pseudonym.span(), "", 1.0))
        return {label: Cover(words, spans) for label, spans in found.items()}

    def __call__(self, units: Sequence[Unit]) -> Scan:
        scan = Scan(units)
        words = scan.words
        cover, spared, doubtful = Cover(words), self.spared(words), []
        named = self._listed.mentions(words) if self._listed.label_of else ()
        listed = [span for span in named if not is_plain_word(words.text[span.start : span.end])]
        for spans in (
            self._by_heading(scan),
            listed,
            self._by_model(scan),
            self._long_numbers(scan),
        ):
            for span in spans:
                if cover.covers(span.start, span.end) or (spared and is_spared(span, spared)):
                    continue
                if span.confidence >= _LEAST_FOR_PLAIN_WORDS or (
                    span.confidence >= LEAST
                    and not is_plain_word(words.text[span.start : span.end].lower())
                ):
                    cover.add(span)
                else:
                    doubtful.append(span)
        hidden = cover.spans()
        names = words.between([span.start for span in hidden], [span.end for span in hidden])
        scan.spans = [Hidden(*span[:4], name) for span, name in zip(hidden, names, strict=True)]
        scan.doubtful = doubtful
        return scan


def is_spared(span: Hidden, spared: Mapping[str | None, Cover]) -> bool:
    """Return whether a span lies in a name to leave. A longer name that holds one does not."""
    return any(
        spared[key].covers(span.start, span.end) for key in (None, span.label) if key in spared
    )
