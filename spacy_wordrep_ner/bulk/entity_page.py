"""The HTML page of tagged records, with a summary of their entities at the top."""

from collections import defaultdict
from collections.abc import Iterable
from typing import IO, NamedTuple

from markupsafe import Markup

from ..base.spool import Spool
from ..base.text_files import storable
from ..pages import page
from .batches import RecordBatch
from .fields import as_text
from .mentions import Mentions, MentionsPart, NameRow, mentions_in
from .tagged import Tagged

_COMMONEST = 12
_MOST_LINKS = 100
_LONGEST_FIELD = 200


class PagePart(NamedTuple):
    html: str
    mentions: MentionsPart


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
    html = "".join(page.render("records", records=records, first=batch.first))
    return PagePart(html, mentions_in(batch, found))


def write_page(parts: Iterable[PagePart], file: IO[bytes]) -> None:
    """Write the page. The names are known last and shown first, so the records wait on disk."""
    spool = Spool(parts)
    found, by_label = (
        Mentions(part.mentions for part in spool),
        defaultdict[str, list[NameRow]](list),
    )
    for row in found.grouped():
        by_label[row.label].append(row)
    labels = [
        (label, sum(len(row.places) for row in rows), rows) for label, rows in by_label.items()
    ]
    values = {
        "title": "Entities",
        "n_records": len(found.origins),
        "labels": sorted(labels, key=lambda own: -own[1]),
        "n_commonest": _COMMONEST,
        "most_links": _MOST_LINKS,
        "parts": (Markup(part.html) for part in spool),
    }
    file.writelines(map(str.encode, page.render("entities", **values)))
