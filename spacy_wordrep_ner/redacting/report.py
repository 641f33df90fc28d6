"""The page for the person who checks a redaction."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from ..base.text_files import storable
from ..pages import page
from ..text.folded import SEPARATOR
from .hiding import Mention, Outcome

# For each file, of what was hidden and of what was left. Nobody reads more.
MOST_ROWS = 1000
_MOST_VARIANTS = 8


class ReportRow(NamedTuple):
    mention: Mention  # the least sure one
    variants: Counter[str]
    record: int | None


class Findings:
    """What was done to a file, or to a run of its records."""

    def __init__(self) -> None:
        self.labels: Counter[str] = Counter()
        self.n_units = self.n_unread = 0
        self.hidden: dict[tuple[object, ...], ReportRow] = {}
        self.left: dict[tuple[object, ...], ReportRow] = {}
        self.is_cut = False

    @classmethod
    def of(cls, outcomes: Sequence[Outcome], with_rows: bool, are_records: bool) -> "Findings":
        found = cls()
        found.labels.update(label for own in outcomes for label in own.labels)
        found.n_units, found.n_unread = len(outcomes), sum(own.n_unread for own in outcomes)
        for number, outcome in enumerate(outcomes if with_rows else (), 1):
            for mention in outcome.mentions:
                found._put(
                    ReportRow(mention, Counter([mention.text]), number if are_records else None)
                )
        return found

    def _put(self, row: ReportRow) -> None:
        mention = row.mention
        rows = self.hidden if mention.pseudonym else self.left
        is_numbered = mention.pseudonym[-2:-1].isdigit()
        key = (row.record, mention.pseudonym) if is_numbered else (mention.label, mention.text)
        if old := rows.get(key):
            old.variants.update(row.variants)
            if mention.confidence < old.mention.confidence:
                rows[key] = row._replace(variants=old.variants)
        elif len(rows) < MOST_ROWS:
            rows[key] = row
        else:
            self.is_cut = True

    def add(self, later: "Findings") -> None:
        for row in [*later.hidden.values(), *later.left.values()]:
            self._put(row._replace(record=row.record and row.record + self.n_units))
        self.labels += later.labels
        self.n_units += later.n_units
        self.n_unread += later.n_unread
        self.is_cut |= later.is_cut


class FileReport(NamedTuple):
    source: str
    target: str
    findings: Findings
    left_out: Counter[str]


def _shown(rows: Iterable[ReportRow]) -> list[dict[str, object]]:
    return [
        row.mention._asdict()
        | {
            "label": row.mention.label.rstrip("?"),
            "before": row.mention.before.rpartition(SEPARATOR)[2],
            "after": row.mention.after.partition(SEPARATOR)[0],
            "variants": [text for text, _ in row.variants.most_common(_MOST_VARIANTS)],
            "count": row.variants.total(),
            "record": row.record,
        }
        for row in rows
    ]


def report_page(files: Iterable[FileReport], summary: str) -> Iterator[str]:
    """Yield the page in parts. The spans that were left come first, the likeliest at the top."""
    shown = (
        (
            file,
            _shown(sorted(file.findings.left.values(), key=lambda row: -row.mention.confidence)),
            _shown(file.findings.hidden.values()),
        )
        for file in files
    )
    values = {"title": "Redaction report", "files": shown, "summary": summary, "most": MOST_ROWS}
    return map(storable, page.render("redaction", **values))
