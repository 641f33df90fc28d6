"""Rendering the templates. All that they are given is escaped."""

import zlib
from collections.abc import Iterable, Iterator
from functools import cache
from typing import Any

# Start, end, label and confidence.
Highlight = tuple[int, int, str, float | None]
# Text, its label and confidence if it is an entity, and where it starts.
Piece = tuple[str, str | None, float | None, int]

_HUES = {"PER": 265, "ORG": 190, "LOC": 30, "MISC": 110}
_MEANINGS = {"PER": "people", "ORG": "organisations", "LOC": "places", "MISC": "other names"}


def _hue(label: str) -> int:
    return _HUES.get(label, zlib.crc32(label.encode()) % 360)


@cache
def _environment() -> Any:
    import jinja2

    environment = jinja2.Environment(
        loader=jinja2.PackageLoader("spacy_wordrep_ner.pages"), autoescape=True, trim_blocks=True
    )
    environment.filters["hue"] = _hue
    environment.filters["meaning"] = lambda label: _MEANINGS.get(label, "")
    return environment


def render(template: str, **values: Any) -> Iterator[str]:
    """Return the page in parts, as they are ready."""
    return _environment().get_template(f"{template}.html").generate(**values)


def marked_pieces(text: str, marks: Iterable[Highlight]) -> Iterator[Piece]:
    """Yield the text cut at the edges of the marks, which come in order and do not overlap."""
    done = 0
    for start, end, label, confidence in marks:
        yield text[done:start], None, None, done
        yield text[start:end], label, confidence, start
        done = end
    yield text[done:], None, None, done
