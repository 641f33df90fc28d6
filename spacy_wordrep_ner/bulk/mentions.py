"""The names in tagged records, each with its variants, its count and where it stands."""

import codecs
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from itertools import pairwise
from typing import IO, NamedTuple

from ..text.folded import Folded, folded
from ..text.readable import shown
from ..text.variants import group_variants
from .batches import Origin, RecordBatch
from .entity_table import csv_rows, safe_cell
from .tagged import Tagged

_COLUMNS = ("name", "label", "count", "variants", "records", "where")


class NameRow:
    def __init__(self) -> None:
        self.labels: Counter[str] = Counter()
        self.variants: Counter[str] = Counter()
        # Each mention's record, counted from 0 over all files, and its first character there.
        self.places: list[tuple[int, int]] = []

    def take_in(self, other: "NameRow") -> None:
        self.labels.update(other.labels)
        self.variants.update(other.variants)
        self.places += other.places

    @property
    def label(self) -> str:
        return self.labels.most_common(1)[0][0]

    @property
    def name(self) -> str:
        """The fullest variant, and of those one in ordinary case and with its accents."""

        def fitness(text: str) -> tuple[int, bool, bool, int]:
            in_one_case = text.isupper() or text.islower()
            return (
                sum(map(str.isalnum, text)),
                not in_one_case,
                not text.isascii(),
                self.variants[text],
            )

        return max(self.variants, key=fitness)


class MentionsPart(NamedTuple):
    rows: dict[Folded, NameRow]  # by the words of the fullest variant in a mention's own record
    origins: list[Origin]


def mentions_in(batch: RecordBatch, found: Tagged) -> MentionsPart:
    texts = [" ".join(shown(text).split()) for text in found.texts]
    words, starts, rows = (
        folded(texts),
        found.starts.tolist(),
        defaultdict[Folded, NameRow](NameRow),
    )
    for record, (first, stop) in enumerate(pairwise(found.bounds().tolist()), batch.first):
        # One name has one label in a record: the one that it has most often there.
        votes = Counter(zip(words[first:stop], found.labels[first:stop], strict=True))
        label_of = dict(sorted(votes, key=votes.__getitem__))
        fullest_of = group_variants((label, own) for own, label in label_of.items())
        for at in range(first, stop):
            row = rows[fullest_of[label_of[words[at]], words[at]][1] or (texts[at],)]
            row.labels[found.labels[at]] += 1
            row.variants[texts[at]] += 1
            row.places.append((record, starts[at]))
    return MentionsPart(dict(rows), batch.origins)


class Mentions:
    """Gathers the parts."""

    def __init__(self, parts: Iterable[MentionsPart]) -> None:
        self._rows: dict[Folded, NameRow] = {}
        self.origins: list[Origin] = []
        distinct: dict[Origin, Origin] = {}
        for part in parts:
            self.origins += (distinct.setdefault(origin, origin) for origin in part.origins)
            for words, row in part.rows.items():
                if (known := self._rows.setdefault(words, row)) is not row:
                    known.take_in(row)

    def grouped(self) -> list[NameRow]:
        """Return a row for each name, the commonest first."""
        rows = {(row.label, words): row for words, row in self._rows.items()}
        for name, fullest in group_variants(rows, in_one_document=False).items():
            if name != fullest:
                rows[fullest].take_in(rows.pop(name))
        return sorted(rows.values(), key=lambda row: (-len(row.places), min(row.places)))


def _table_rows(found: Mentions) -> Iterator[list[object]]:
    first_of: dict[str, int] = {}
    for record, origin in enumerate(found.origins):
        first_of.setdefault(origin.file, record)

    def where(record: int) -> str:
        file, _, is_document, _ = found.origins[record]
        number = record - first_of[file] + 1
        return file if is_document else f"{file}:{number}" if len(first_of) > 1 else str(number)

    for row in found.grouped():
        places = dict.fromkeys(map(where, sorted({record for record, _ in row.places})))
        variants = " | ".join(text for text, _ in row.variants.most_common())
        yield [row.name, row.label, len(row.places), variants, len(places), " | ".join(places)]


def write_mentions(parts: Iterable[MentionsPart], file: IO[bytes]) -> None:
    found = Mentions(parts)
    file.write(codecs.BOM_UTF8 + csv_rows([_COLUMNS]))
    file.writelines(csv_rows([map(safe_cell, row)]) for row in _table_rows(found))
