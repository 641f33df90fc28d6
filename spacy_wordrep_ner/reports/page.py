"""The frame and the parts that every page shares."""

import zlib
from collections.abc import Iterable, Sequence
from html import escape

# Start, end, label and confidence.
Mark = tuple[int, int, str, float | None]

CLOSING = "</main></body></html>\n"
_HUES = {"PER": 265, "ORG": 190, "LOC": 30, "MISC": 110}
_STYLE = """
body { font: 16px/1.5 system-ui, sans-serif; color: #1d1d1f; background: #fff; margin: 0 }
main { max-width: 60rem; margin: 0 auto; padding: 1rem 1.5rem 4rem }
h2 { margin-top: 2.5rem }
article { border-top: 1px solid #ddd; padding: .6rem 0 }
.text { white-space: pre-wrap; overflow-wrap: anywhere; line-height: 2; margin: .2rem 0 }
.note, small { color: #555; font-size: .85rem; margin: .2rem 0; overflow-wrap: anywhere }
mark { background: hsl(var(--hue) 80% 87%); border-radius: .3em; padding: .15em .3em }
mark::after { content: attr(data-label); font-size: .7em; font-weight: 600; margin-left: .5em }
table { border-collapse: collapse; font-variant-numeric: tabular-nums }
th, td { padding: .2rem .8rem; text-align: right; border-bottom: 1px solid #e4e4e4 }
th:first-child, td:first-child { text-align: left }
.wide { overflow-x: auto }
.pair { display: grid; grid-template-columns: 3.5rem 1fr; align-items: baseline }
pre { white-space: pre-wrap; overflow-wrap: anywhere; font-size: .8rem;
  background: #f6f6f6; padding: .6rem }
summary { cursor: pointer; font-size: .85rem; color: #245 }
svg { max-width: 34rem; font-size: 12px }
"""


def opening(title: str) -> str:
    return (
        '<!doctype html><html><head><meta charset="utf-8">'
        '<meta http-equiv="Content-Security-Policy" content="default-src \'none\'; '
        "style-src 'unsafe-inline'\">"
        '<meta name="viewport" content="width=device-width, initial-scale=1">'
        f"<title>{escape(title)}</title><style>{_STYLE}</style></head>"
        f"<body><main><h1>{escape(title)}</h1>\n"
    )


def marked_text(text: str, marks: Iterable[Mark]) -> str:
    """Marks come in order and do not overlap. Labels are drawn by CSS, so copied text is clean."""
    parts, done = [], 0
    for start, end, label, confidence in marks:
        hue = _HUES.get(label, zlib.crc32(label.encode()) % 360)
        shown = label if confidence is None else f"{label} {confidence:.2f}"
        parts.append(
            f'{escape(text[done:start])}<mark style="--hue:{hue}" data-label="{escape(shown)}">'
            f"{escape(text[start:end])}</mark>"
        )
        done = end
    return f'<p class="text">{"".join(parts)}{escape(text[done:])}</p>'


def table(rows: Sequence[Sequence[object]]) -> str:
    """The first row is the header."""
    lines = (
        "".join(f"<{tag}>{escape(str(cell))}</{tag}>" for cell in row)
        for number, row in enumerate(rows)
        for tag in ["td" if number else "th"]
    )
    return f'<div class="wide"><table>{"".join(f"<tr>{line}</tr>" for line in lines)}</table></div>'
