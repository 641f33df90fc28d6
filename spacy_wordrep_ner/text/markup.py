"""The HTML, Markdown and footnote marks that stand in text without being part of it.

The tokeniser makes each one token, spaces and all, and features read through it.
"""

import re
from collections.abc import Iterator, Sequence

import numpy as np

from ..base.jit import kernel
from ..base.strings import Strings

_BLOCK = (
    "address|article|aside|blockquote|body|br|button|caption|center|col|colgroup|dd|details|div|dl"
    "|dt|fieldset|figcaption|figure|footer|form|h[1-6]|head|header|hr|html|iframe|input|label"
    "|legend|li|link|main|meta|nav|noscript|ol|option|p|pre|section|select|summary|svg|table|tbody"
    "|td|textarea|tfoot|th|thead|title|tr|ul"
)
_INLINE = (
    "a|abbr|b|bdi|big|cite|code|del|dfn|em|font|i|img|ins|kbd|mark|o:p|picture|q|s|samp|small"
    "|span|strike|strong|sub|sup|time|tt|u|var|wbr"
)
# No part runs past the next "<", so that text which only looks like a tag is given up at once.
_VALUE = r"""\s*=\s*(?:"[^"<]*"|'[^'<]*'|[^\s"'<>]+)"""
_ATTRIBUTES = rf"(?=[^<>]*=)(?:\s+[\w:.-]+(?:{_VALUE})?)+"
_TAG_END = rf"(?:{_ATTRIBUTES})?\s*/?>"
_CODE = (
    r"(?i:<(?:script|style)\b[^<>]*>[^<]*(?:<(?!/?(?:script|style)\b)[^<]*)*</(?:script|style)>)"
    r"|<!--(?s:(?!<!--).)*?-->|<[!?](?i:doctype|xml)[^<>]*>"
)
_FOOTNOTE = r"[¹²³⁰⁴-⁹]+|\[\^?\d{1,3}(?:[,–-]\d{1,3})*\]|[®™]|&(?:reg|trade);"
_SPACE = r"&(?:nbsp|ensp|emsp|thinsp|#160|#[xX][aA]0);"
_LETTER = (
    r"&(?:[A-Za-z](?:acute|grave|tilde|circ|uml|cedil)|amp|#(?:19[2-9]|2\d\d|[xX][c-fC-F]\w));"
)

BLOCK_MARK = rf"(?i:</?(?:{_BLOCK}){_TAG_END})|{_CODE}"
LINK_START = rf"(?i:<a{_TAG_END})"
LINK_TARGET = r"\]\([^()\s]*(?:\([^()\s]*\)[^()\s]*)?(?: \"[^\"\n]*\")?\)"
LINK_END = rf"(?i:</a>)|{LINK_TARGET}"
INLINE_MARK = (
    rf"(?i:</?(?:{_INLINE}){_TAG_END})|</[\w:-]+>|<[a-z][\w:-]*{_ATTRIBUTES}\s*/?>|{LINK_TARGET}"
    rf"|\*\*+|__+|~~|`+|{_FOOTNOTE}|{_SPACE}"
)

_OPENERS = "<[]*_~`&|¹²³⁰⁴⁵⁶⁷⁸⁹®™"
_MAY_START = re.compile(f"[{re.escape(_OPENERS)}]")
_IS_OPENER = np.isin(np.arange(ord(max(_OPENERS)) + 2), list(map(ord, _OPENERS)))
_CUT_OUT = re.compile(
    rf"(?P<letters>(?:{_LETTER}\w*)+)|{BLOCK_MARK}|{INLINE_MARK}|&#?\w{{2,8}};|\|"
    r"|\[(?=[^\[\]\n]*\]\()"
)
_URL_SO_FAR = re.compile(r"(?:https?://|www\.)[^\s<>|\[\]()]*$")
_LONGEST_URL = 300


def cut_out(text: str) -> Iterator[tuple[int, int]]:
    """Yield the start and end of each mark, bar, and word that is spelled with HTML entities."""
    done = 0
    for first in _MAY_START.finditer(text):
        start = first.start()
        if start < done or not (found := _CUT_OUT.match(text, start)):
            continue
        if first[0] in "&_~" and _URL_SO_FAR.search(text, max(start - _LONGEST_URL, done), start):
            continue
        while found["letters"] and start > done and text[start - 1].isalnum():
            start -= 1
        done = found.end()
        yield start, done


@kernel
def _texts_with(chars: np.ndarray, bounds: np.ndarray, wanted: np.ndarray) -> np.ndarray:
    found, last = np.empty(len(bounds) - 1, np.uint8), np.uint32(len(wanted) - 1)
    for text in range(len(found)):
        has = False
        for char in chars[bounds[text] : bounds[text + 1]]:
            has |= wanted[min(char, last)]
        found[text] = has
    return found


def cut_out_all(texts: Sequence[str], joined: Strings) -> np.ndarray:
    """Return (marks, 2): `cut_out` of each text, counted in all their characters."""
    numbers = np.flatnonzero(_texts_with(*joined, _IS_OPENER))
    marks = [
        (offset + start, offset + end)
        for number, offset in zip(numbers.tolist(), joined.bounds[numbers].tolist(), strict=True)
        for start, end in cut_out(texts[number])
    ]
    return np.array(marks, np.int64).reshape(-1, 2)
