"""The HTML page of tagged records, with a summary of their entities at the top."""

from collections import Counter, defaultdict
from collections.abc import Iterable
from typing import IO, NamedTuple

from markupsafe import Markup

from ..base.spool import Spool
from ..base.text_files import storable
from ..pages import page
from .batches import RecordBatch
from .fields import as_text
from .tagged import Tagged

_COMMONEST = 12
_LONGEST_FIELD = 200


class PagePart(NamedTuple):
    html: str
    n_records: int
    names: Counter[tuple[str, str]]  # by label and text


def _shown(value: object) -> str:
    plain = isinstance(value, list) and all(isinstance(item, str | int | float) for item in value)
    text = ", ".join(map(as_text, value)) if plain else as_text(value)  # type: ignore[call-overload]
    return text if len(text) <= _LONGEST_FIELD else f"{text[:_LONGEST_FIELD]}…"


def render_part(batch: RecordBatch, found: Tagged) -> PagePart:
    records = []
    for record, own in zip(batch.records(), found.by_text(), strict=True):
        others = [
            (as_text(name), shown)
            for name, value in record.other_fields().items()
            if (name, value) != ("offset", 0) and name != "ents"
            if (shown := _shown(value))
        ]
        marks = ((ent.start, ent.end, ent.label, ent.confidence) for ent in own)
        records.append((others, page.marked_pieces(storable(record.text), marks)))
    names = Counter(
        zip(found.labels, (" ".join(text.split()) for text in found.texts), strict=True)
    )
    return PagePart("".join(page.render("records", records=records)), len(records), names)


def write_page(parts: Iterable[PagePart], file: IO[bytes]) -> None:
    """Write the page. The summary is known last and shown first, so the records wait on disk."""
    spool, n_records = Spool(parts), 0
    names: dict[str, Counter[str]] = defaultdict(Counter)
    for part in spool:
        n_records += part.n_records
        for (label, text), count in part.names.items():
            names[label][text] += count
    ranked = sorted(names.items(), key=lambda item: -item[1].total())
    labels = [(label, own.total(), len(own), own.most_common(_COMMONEST)) for label, own in ranked]
    records = (Markup(part.html) for part in spool)
    values = {"title": "Entities", "n_records": n_records, "labels": labels, "parts": records}
    file.writelines(map(str.encode, page.render("entities", **values)))
