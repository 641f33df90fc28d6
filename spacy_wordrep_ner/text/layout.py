"""From tokens to words and the breaks between them: whitespace, markup, lines and sentences."""

import html
import re
import unicodedata
from bisect import bisect_right
from dataclasses import dataclass
from functools import cached_property
from itertools import accumulate
from urllib.parse import unquote

import numpy as np

from ..base.errors import UserError
from ..base.iob import IOB_BEGIN, IOB_INSIDE
from ..base.jit import inlined, kernel
from . import flags as is_
from .lines import ends_of_items
from .token_rules import INVISIBLE
from .words import MASKED

# What lies before a word. Features stop at any break, and entities at a SENTENCE or a DOC.
NO_BREAK, GUESSED, SENTENCE, DOC = range(4)
# The causes of a break. A model learns which of them its entities cross.
CAUSES = ("full stop", "line", "cell")
FULL_STOP, LINE, CELL = (1 << bit for bit in range(len(CAUSES)))
LINE_BREAK_READINGS = ("auto", "space", "break")
_AUTO, _SPACE, _BREAK = range(3)

# In `kept_iob` while training. No hard break may fall inside a gold entity, but a wrong guess may,
# as it will when tagging.
INSIDE_GOLD = 4
# This many words in capitals, followed by an ordinary capitalised word, were a headline.
_HEADLINE_WORDS = 3
_LONGEST_LINK_TEXT = 30
_LIGATURE = re.compile("[\ufb00-\ufb06]")
_RESPELLED = re.compile(rf"[&%=\\\ufb00-\ufb06]|{INVISIBLE}")
_RESPELLED_OR_MASKED = re.compile(rf"[@./-]|{_RESPELLED.pattern}")
_ESCAPE = re.compile(rf"""\\u[0-7][0-9a-fA-F]{{3}}|^\\[nrt"'/]$|{INVISIBLE}""")
_ESCAPED = {"n": "\n", "r": " ", "t": "\t"}
# In logs and paths, these do the work of a colon and of a tab.
_SEPARATORS = {"=": ":", "\\": "\t"}
_UNMASKED = "\u2063"


def _unescaped(escape: re.Match[str]) -> str:
    code = escape[0][1:] if escape[0].startswith("\\") else ""
    return chr(int(code[1:], 16)) if code.startswith("u") else _ESCAPED.get(code, code)


@dataclass(frozen=True)
class Layout:
    """How a model reads text. It is saved with the model."""

    # Without this, markup is text, and only a blank line or a marked sentence start ends an entity.
    aware: bool = True
    line_breaks: str = "auto"
    # The `CAUSES` of breaks that entities may cross.
    crossed: tuple[str, ...] = ()
    # Which of mentions, links and phone numbers are told apart by their spelling.
    unmasked: tuple[str, ...] = ()
    # Whether the escapes and separators of JSON, links and logs are read as what they stand for.
    reads_code: bool = True
    # Whether a number is read with the word that introduces it, as in "Tel. 912" or "DNI:⏎123".
    joins_numbers: bool = False

    def __post_init__(self) -> None:
        if self.line_breaks not in LINE_BREAK_READINGS:
            raise UserError(
                f"`line_breaks` must be one of {LINE_BREAK_READINGS}, not {self.line_breaks!r}."
            )

    @cached_property
    def settings(self) -> tuple[bool, int, int, bool]:
        """For `find_words`: `aware`, the reading of line breaks, hard causes, `joins_numbers`."""
        reading = LINE_BREAK_READINGS.index(self.line_breaks)
        hard = sum(1 << bit for bit, cause in enumerate(CAUSES) if cause not in self.crossed)
        return self.aware, reading, hard | (LINE if reading == _BREAK else 0), self.joins_numbers

    def spellings(self, texts: list[str]) -> list[str]:
        if not self.aware:
            return texts
        spelled, joined, ends, done = texts.copy(), "".join(texts), None, 0
        # Few words need it, and one search through them all is quicker than a look at each.
        while odd := (_RESPELLED_OR_MASKED if self.unmasked else _RESPELLED).search(joined, done):
            ends = ends or list(accumulate(map(len, texts)))
            row = bisect_right(ends, odd.start())
            spelled[row], done = self._spelling(texts[row]), ends[row]
        return spelled

    def _spelling(self, text: str) -> str:
        if self.unmasked and (mask := MASKED.fullmatch(text)) and mask.lastgroup in self.unmasked:
            return _UNMASKED + text  # which `plain` does not take for one
        if "&" in text and ";" in text:
            text = html.unescape(text)
        if self.reads_code:
            text = _SEPARATORS.get(text) or _ESCAPE.sub(_unescaped, unquote(text)) or " "
        return unicodedata.normalize("NFKC", text) if _LIGATURE.search(text) else text


@kernel
def _flag_by_place(flags: np.ndarray) -> None:
    """Also flag, in one doc, the tokens that are markup only because of where they stand."""
    bracket, starts_line = -1, True
    for token, flag in enumerate(flags):
        if flag & is_.BRACKET:
            bracket = token
        elif flag & is_.LINK_END and bracket >= max(token - _LONGEST_LINK_TEXT, 0):
            flags[bracket] |= is_.MARK | is_.LINK_START
            bracket = -1
        if flag & is_.QUOTE and starts_line:
            flags[token] |= is_.MARK
        starts_line = flag & is_.LINE_BREAKS != 0 or (
            starts_line and flag & (is_.QUOTE | is_.SPACE) != 0
        )


@kernel
def hyphenated_words(
    flags: np.ndarray, characters: np.ndarray, lengths: np.ndarray, iob: np.ndarray
) -> np.ndarray:
    """Return (words, 2): the first and last token of each word split over two lines."""
    found, size = np.empty((len(flags) // 3 + 1, 2), np.int64), 0
    letters = is_.HAS_LOWER | is_.HAS_UPPER
    for hyphen in range(len(flags) - 2):
        if not flags[hyphen] & is_.HYPHENATED or flags[hyphen + 1] & is_.LINE_BREAKS != 1:
            continue
        first, last = hyphen if flags[hyphen] & letters else hyphen - 1, hyphen + 2
        if first < 0 or (size and first <= found[size - 1, 1]):
            continue
        touches = first == hyphen or characters[first] + lengths[first] == characters[hyphen]
        one_doc = characters[first] < characters[hyphen + 1] < characters[last]
        # The edge of an entity that is already there stays between two words.
        preset_edge = iob[last] == IOB_BEGIN or (
            iob[first] in (IOB_BEGIN, IOB_INSIDE) and iob[last] != IOB_INSIDE
        )
        if touches and one_doc and flags[first] & letters and flags[last] & letters:
            found[size, 0], found[size, 1] = first, last
            size += not preset_edge
    return found[:size]


def rejoined(start: str, end: str) -> str:
    """Join the halves of a word. "Colom-bia" loses its hyphen, and "Jean-Paul" keeps it."""
    stem = start.rstrip("-‐\xad")
    return f"{stem}-{end}" if end[0].isupper() and not end.isupper() else stem + end


@inlined
def _guess(flag: int, last: int, before_last: int) -> tuple[bool, bool]:
    """Return whether a sentence seems to start at this word, and whether it surely does."""
    if not last & is_.TERMINAL or flag & is_.CLOSER:
        return False, False
    lower_case = flag & is_.HAS_LOWER != 0 and not flag & is_.CAPITALISED
    if not last & is_.PERIOD:
        return not lower_case, not lower_case
    # In text without capitals, a word in lower case says nothing.
    goes_on = lower_case and before_last & is_.HAS_UPPER != 0
    return not before_last & is_.INITIAL, not (goes_on or before_last & is_.ABBREVIATION)


@kernel
def find_words(
    flags: np.ndarray,
    columns: tuple[np.ndarray, ...],
    doc_bounds: np.ndarray,
    settings: tuple[bool, int, int, bool],
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Return the positions of the tokens that are words, the break before each, and its causes.

    `flags` are by token, and are changed.
    """
    sentence_starts, iob, characters, lengths = columns
    aware, line_reading, hard, joins_numbers = settings
    skipped = is_.SPACE | is_.MARK if aware else is_.SPACE
    positions = np.empty(len(flags), np.int64)
    breaks, all_causes = np.empty(len(flags), np.uint8), np.empty(len(flags), np.uint8)
    size = 0
    for doc in range(len(doc_bounds) - 1):
        start, stop = doc_bounds[doc], doc_bounds[doc + 1]
        own, present = flags[start:stop], 0
        for flag in own:
            present |= flag
        if aware and present & (is_.LINK_END | is_.QUOTE):
            _flag_by_place(own)
        weighs_lines = aware and line_reading == _AUTO and present & is_.LINE_BREAKS
        n_weighed = len(own) if weighs_lines else 0
        new_items = ends_of_items(own[:n_weighed], characters[start:], lengths[start:])

        pending, causes, gap, line_breaks, last, before_last, shouted = DOC, 0, 0, 0, 0, 0, 0
        for token in range(start, stop):
            flag = flags[token]
            if flag & is_.REJOINED:
                continue
            line_breaks += flag & is_.LINE_BREAKS
            if sentence_starts[token] == 1 or line_breaks > 1:
                pending = max(pending, SENTENCE)
            if (weighs_lines and new_items[token - start]) or (
                line_breaks and line_reading == _BREAK
            ):
                causes |= LINE
            next_link = flag & is_.LINK_START and gap & is_.LINK_END
            only_a_space = line_reading == _SPACE and flag & is_.LINE_BREAKS
            if aware and (flag & (is_.CELL_EDGE | is_.BLOCK) or next_link) and not only_a_space:
                causes |= CELL
            if flag & skipped:
                pending = max(pending, SENTENCE if iob[token] == IOB_BEGIN else NO_BREAK)
                gap |= flag
                continue

            seems, surely = _guess(flag, last, before_last)
            seems &= not (aware and last & is_.PERIOD and before_last & is_.ABBREVIATION)
            if joins_numbers and flag & is_.HAS_DIGIT:
                seems = surely = False
                causes &= 0 if last & is_.COLON else ~0 if last & is_.HAS_DIGIT else LINE
            if aware and surely and sentence_starts[token] == 0:
                causes |= FULL_STOP
            if causes & hard:
                pending = max(pending, SENTENCE)
            if iob[token] == INSIDE_GOLD and pending != DOC:
                pending = NO_BREAK
            case = flag & (is_.CAPITALISED | is_.HAS_LOWER)
            after_headline = case == is_.CAPITALISED | is_.HAS_LOWER and shouted >= _HEADLINE_WORDS
            if causes or after_headline or (seems and sentence_starts[token] == 0):
                pending = max(pending, GUESSED)
            shouted = 0 if pending or flag & is_.HAS_LOWER else shouted
            shouted += case == is_.CAPITALISED
            positions[size], all_causes[size] = token, causes
            breaks[size] = NO_BREAK if iob[token] == IOB_INSIDE and pending != DOC else pending
            size += 1
            pending, gap, line_breaks, last, before_last = NO_BREAK, 0, 0, flag, last
            # A bar is a word of its own, with a break on both sides.
            causes = CELL if aware and flag & is_.CELL_EDGE else 0
    return positions[:size], breaks[:size], all_causes[:size]
