"""From what was found to the edits that hide it, at every mention."""

from bisect import bisect_left
from collections.abc import Iterable, Iterator, Sequence
from itertools import pairwise
from typing import NamedTuple

from .cover import Cover, Hidden
from .parts import NUMBER, Changes, Edit, Unit
from .pseudonyms import PSEUDONYM, Pseudonyms, masked
from .scanner import Scan, Scanner, is_plain_word, is_spared

_CONTEXT = 50


class Mention(NamedTuple):
    pseudonym: str  # empty if it was left
    label: str
    text: str
    confidence: float
    before: str = ""
    after: str = ""


class Outcome(NamedTuple):
    """What hiding did to one unit."""

    changes: Changes
    mentions: list[Mention]
    labels: list[str]  # of each span that was hidden
    n_unread: int


def _taken(units: Iterable[Unit]) -> Iterator[str]:
    texts = (part.text for unit in units for part in unit if "[" in part.text)
    return (found for text in texts for found in PSEUDONYM.findall(text))


def _by_unit(scan: Scan, spans: Sequence[Hidden]) -> Iterator[Sequence[Hidden]]:
    edges = (bisect_left(spans, (start,)) for start in scan.words.offsets[scan.bounds].tolist())
    return (spans[first:stop] for first, stop in pairwise(edges))


def of_one_document(scans: Iterable[Scan]) -> Pseudonyms:
    """Return the pseudonyms of a document that was scanned in pieces."""
    taken: set[str] = set()

    def spans() -> Iterator[Hidden]:
        for scan in scans:
            taken.update(_taken(scan.units))
            yield from scan.spans

    return Pseudonyms(spans(), taken)


class Hider(NamedTuple):
    scanner: Scanner
    style: str
    # Whether to list the mentions, as a key needs, and with their context, as a report does.
    lists: bool = False
    quotes: bool = False

    def _every_mention(self, scan: Scan, names: Sequence[Pseudonyms]) -> Cover:
        words = scan.words
        cover, spared = Cover(words, scan.spans), self.scanner.spared(words)
        edges = words.starts.searchsorted(words.offsets[scan.bounds]).tolist()
        for own, (first, stop) in zip(names, pairwise(edges), strict=True):
            for span in own.index.mentions(words, first, stop) if own.index.label_of else ():
                if not (
                    cover.covers(span.start, span.end)
                    or is_plain_word(words.text[span.start : span.end])
                    or is_spared(span, spared)
                ):
                    cover.add(span)
        return cover

    def _mention(self, scan: Scan, span: Hidden, pseudonym: str) -> Mention:
        (start, end, label, confidence, _), text = span, scan.words.text
        around = (text[max(start - _CONTEXT, 0) : start], text[end : end + _CONTEXT]) * self.quotes
        return Mention(pseudonym, label, text[start:end], confidence, *around)

    def __call__(self, scan: Scan, document: Pseudonyms | None = None) -> list[Outcome]:
        """Hide each unit. With `document`, all are pieces of the one that has those pseudonyms."""
        pairs = zip(_by_unit(scan, scan.spans), scan.units, strict=True)
        names = [document or Pseudonyms(spans, _taken([unit])) for spans, unit in pairs]
        cover = self._every_mention(scan, names)
        spans, offsets, outcomes = cover.spans(), scan.words.offsets.tolist(), []
        for unit, own in enumerate(_by_unit(scan, spans)):
            outcome = Outcome({}, [], [span.label for span in own], len(scan.unread.get(unit, ())))
            number = scan.bounds[unit]
            for span in own:
                while offsets[number + 1] <= span.start:
                    number += 1
                view, part = scan.views[number], scan.units[unit][scan.owners[number]]
                ranges = view.in_source(span.start - offsets[number], span.end - offsets[number])
                new = names[unit].numbered(span) if self.style == "number" else f"[{span.label}]"
                if self.lists:
                    outcome.mentions.append(self._mention(scan, span, new))
                edits = outcome.changes.setdefault(scan.owners[number], [])
                if is_number := part.form == NUMBER:
                    edits.clear()
                for start, end in [(0, len(part.text))] if is_number else ranges:
                    shown = masked(part.text[start:end]) if self.style == "mask" else new
                    edits.append(Edit(start, end, shown))
                    new = ""  # markup inside a name stays, and the first range takes the pseudonym
            for part_number, edit in scan.unread.get(unit, ()):
                edits = outcome.changes.setdefault(part_number, [])
                edits[:] = _around(edit, edits)
            for edits in outcome.changes.values():
                edits.sort()
            outcomes.append(outcome)
        if self.quotes:
            self._add_doubtful(scan, cover, outcomes)
        return outcomes

    def _add_doubtful(self, scan: Scan, cover: Cover, outcomes: Sequence[Outcome]) -> None:
        """List the words that were left although they might be private."""
        left = Cover(scan.words, hidden := cover.spans())
        for span in scan.doubtful:
            left.add(span._replace(label=f"{span.label}?"))
        spans = sorted(set(left.spans()) - set(hidden))
        for outcome, own in zip(outcomes, _by_unit(scan, spans), strict=True):
            outcome.mentions.extend(self._mention(scan, span, "") for span in own)


def _around(dropped: Edit, edits: list[Edit]) -> list[Edit]:
    """Return the edits with one that drops something, unless one of them takes it already."""
    is_taken = any(edit.start <= dropped.start < edit.end for edit in edits)
    return edits if is_taken else [*edits, dropped]
