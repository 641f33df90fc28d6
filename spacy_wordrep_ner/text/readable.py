"""Text as a reader sees it, and what its markup holds besides, with the way back to the source."""

import html
import re
from bisect import bisect_right
from collections.abc import Iterable, Iterator
from enum import IntEnum
from typing import NamedTuple
from urllib.parse import unquote

from . import markup


class Content(IntEnum):
    PROSE = 0
    IDENTIFIER = 1  # a file's name, a key or a link, whose words may be joined
    CODE = 2


# Where a stretch starts in the view, and its start and end in the source. One that stands for
# nothing there has no length in the source.
Stretch = tuple[int, int, int]


class View(NamedTuple):
    text: str
    field: str = ""  # the heading, key or attribute that it stands under
    content: Content = Content.PROSE
    stretches: list[Stretch] | None = None  # None if it is the whole source

    def in_source(self, start: int, end: int) -> list[tuple[int, int]]:
        """Return the ranges of the source that a range of the view is made of."""
        if (stretches := self.stretches) is None:
            return [(start, end)]
        ranges: list[tuple[int, int]] = []
        for number in range(bisect_right(stretches, (start + 1,)) - 1, len(stretches) - 1):
            (at, low, high), stop = stretches[number], stretches[number + 1][0]
            if at >= end:
                break
            if high - low == stop - at:  # or else it is an escape, which goes whole
                low, high = low + max(start - at, 0), high - max(stop - end, 0)
            if ranges and ranges[-1][1] == low:
                ranges[-1] = ranges[-1][0], high
            elif high > low:
                ranges.append((low, high))
        return ranges


_MAY_HAVE_MARKUP = re.compile(r"[<&\]*_~`%\\]")
_ESCAPE = re.compile(
    r"&#?\w{2,8};|(?:%[2-9A-Fa-f][\dA-Fa-f])+|\\u[0-7][\da-fA-F]{3}|\\[nt](?=[A-ZÀ-Þ])"
)
_JOINT = r"\.[a-z]{3,4}$|[_+=#]|(?<!\d)[./-]|[./-](?!\d)|(?<=[a-zà-ÿ])(?=[A-ZÀ-Þ]|\d{4})"
_JOINT += r"|(?<=[^\W\d_]{5})(?=\d)"
_ESCAPE_OR_JOINT = re.compile(f"{_ESCAPE.pattern}|{_JOINT}")
_MARK = re.compile(
    rf"(?P<block>{markup.BLOCK_MARK})|(?![\[&¹²³⁰⁴-⁹®™])(?:{markup.INLINE_MARK})"
    r"|\[(?=[^\[\]\n]*\]\()"
)
_MARK_START = re.compile(r"[<\[\]*_~`]")
_GAP_OF_TAG = dict.fromkeys(["td", "th", "dt", "dd", "label", "input"], "\t") | {"br": "\n"}
_TAG_NAME = re.compile(r"</?([\w:-]*)")
_ATTRIBUTE = re.compile(r"""\s([\w:.-]+)\s*=\s*(?:"([^"]*)"|'([^']*)'|([^\s"'<>]+))""")
_PROSE_ATTRIBUTE = re.compile(r"alt|title|content|value|placeholder|label|summary|aria-.*|data-.*")
_LINK_ATTRIBUTE = re.compile(r"href|src|action|cite|download|poster|datetime")
_JSON_PAIR = re.compile(r'"(\w+)"\s*:\s*"([^"\\\n]*(?:\\.[^"\\\n]*)*)"')
_ON_THE_NET = re.compile(r"@|%40|://|www\.")


def _unescaped(escape: str) -> str:
    if escape.startswith("\\"):
        return chr(int(escape[2:], 16)) if escape[2:] else "\t"
    if escape.startswith(("&", "%")):
        return html.unescape(unquote(escape))
    return "\t" if escape in ("/", "=", "#") or len(escape) > 1 else " "


class _Builder:
    def __init__(self, source: str, escapes: re.Pattern[str]) -> None:
        self._source, self._escapes = source, escapes
        self._texts: list[str] = []
        self._stretches: list[Stretch] = []
        self._size, self._gap = 0, ""

    def _put(self, text: str, start: int, end: int) -> None:
        if text:
            self._texts.append(text)
            self._stretches.append((self._size, start, end))
            self._size += len(text)

    def skip(self, gap: str) -> None:
        """Note a mark. Of several in a row, the one with the widest gap counts."""
        self._gap = max(self._gap, gap, key=("", " ", "\t", "\n", "\n\n").index)

    def copy(self, start: int, end: int) -> None:
        own = self._source[start:end]
        if not own or (own.isspace() and self._gap.strip(" ")):
            return
        if self._gap and self._texts:
            pair = self._texts[-1][-1] + _unescaped_text(own[:10])[0]
            in_word = pair.isalpha() and (pair[1].islower() or pair.isupper())
            glued = self._gap == " " and (in_word or pair.isdigit() or not pair.isalnum())
            self._put("" if glued else self._gap, start, start)
        self._gap = ""
        for escape in self._escapes.finditer(self._source, start, end):
            self._put(self._source[start : escape.start()], start, escape.start())
            self._put(_unescaped(escape[0]), *escape.span())
            start = escape.end()
        self._put(self._source[start:end], start, end)

    def view(self, field: str, content: Content) -> View:
        return View("".join(self._texts), field, content, [*self._stretches, (self._size, 0, 0)])


def _unescaped_text(text: str) -> str:
    return _ESCAPE.sub(lambda escape: _unescaped(escape[0]), text) or " "


def _marks(text: str, start: int, end: int) -> Iterator[re.Match[str]]:
    for first in _MARK_START.finditer(text, start, end):
        if first.start() >= start and (mark := _MARK.match(text, first.start(), end)):
            start = mark.end()
            yield mark


def _inside(text: str, mark: re.Match[str]) -> Iterator[tuple[int, int, str, Content]]:
    """Yield the range, field and content of each thing that a mark holds."""
    (start, end), name = mark.span(), _TAG_NAME.match(mark[0])
    if mark[0].startswith("<!--"):
        yield start + len("<!--"), end - len("-->"), "", Content.PROSE
    elif mark[0].startswith("]("):
        title = text.find(' "', start, end) % (end + 1)
        yield start + len("]("), min(title, end - 1), "", Content.IDENTIFIER
        yield min(title + 1, end), end, "", Content.PROSE
    elif name and name[1]:
        if name[1].lower() in ("script", "style"):
            body = text.index(">", start) + 1
            stop, end = text.rindex("<", start, end), body
            for pair in _JSON_PAIR.finditer(text, body, stop):
                yield body, pair.start(2), "", Content.CODE
                yield *pair.span(2), pair[1], Content.PROSE
                body = pair.end(2)
            yield body, stop, "", Content.CODE
        found = {own[1].lower(): own for own in _ATTRIBUTE.finditer(text, start, end)}
        named = found["name"][found["name"].lastindex or 0] if "name" in found else ""
        for own in _ATTRIBUTE.finditer(text, start, end):
            key, place = own[1].lower(), own.span(own.lastindex or 0)
            if _LINK_ATTRIBUTE.fullmatch(key):
                yield *place, "", Content.IDENTIFIER
            elif _PROSE_ATTRIBUTE.fullmatch(key) and "=" not in text[slice(*place)]:
                field = named if key in ("content", "value") else key.partition("data-")[2]
                yield *place, field, Content.PROSE
            elif not key.startswith("xmlns"):
                yield *place, "", Content.CODE


def _views(text: str, start: int, end: int, field: str, content: Content) -> Iterable[View]:
    is_joined = content != Content.PROSE and not _ON_THE_NET.search(text, start, end)
    builder, inner = _Builder(text, _ESCAPE_OR_JOINT if is_joined else _ESCAPE), []
    for mark in _marks(text, start, end) if content == Content.PROSE else ():
        builder.copy(start, mark.start())
        name = _TAG_NAME.match(mark[0])
        is_block = name and mark["block"] and not mark[0].startswith("<!--")
        builder.skip(_GAP_OF_TAG.get(name[1].lower(), "\n\n") if name and is_block else " ")
        inner += [view for own in _inside(text, mark) for view in _views(text, *own) if view.text]
        start = mark.end()
    builder.copy(start, end)
    return [builder.view(field, content), *inner]


def views_of(text: str, field: str = "", content: Content = Content.PROSE) -> Iterable[View]:
    """Return what a reader sees, and then each attribute, link, comment and script."""
    if content == Content.PROSE and not _MAY_HAVE_MARKUP.search(text):
        return [View(text, field)]
    return _views(text, 0, len(text), field, content)


def shown(text: str) -> str:
    """Return a text without its markup and escapes."""
    return next(iter(views_of(text))).text
