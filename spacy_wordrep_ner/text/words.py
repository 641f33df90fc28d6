"""Word types as tables and templates see them: one plain spelling, and its case variants."""

import re
import unicodedata
from collections.abc import Callable, Hashable, Sequence
from functools import cache
from typing import Any, TypeVar

import numpy as np

from ..base.jit import kernel
from ..base.strings import Strings, hash_of, translate

Result = TypeVar("Result")

# Columns of `Words.variants`, in the order that look-ups try them.
AS_WRITTEN, TITLE, LOWER, UPPER = range(4)

_PLAIN = str.maketrans(
    dict.fromkeys("«»“”„‟‹›", '"')
    | dict.fromkeys("‘’‚‛", "'")
    | dict.fromkeys("‐‑‒–—―−", "-")
    | dict.fromkeys("\ufe0f\u00ad\u200b\u200e\u200f\u2060\ufeff", "")
    | {"…": "..."}
)
# Tweet corpora mask these, and real ones must look the same to a model.
MENTION, LINK, _PHONE = "@user", "http://t.co/x", "555-555-0100"
MASKED = re.compile(
    r"(?P<mention>@\w+)|(?P<link>(?:https?://|www\.|pic\.twitter\.com/)\S+)"
    r"|(?P<phone>\d{3}-\d{3}-\d{4})",
    re.IGNORECASE,
)
_PRIVATE, _YEAR = re.compile(r"\d|\w@|://|www\."), re.compile(r"(?<!\S)(19|20)\d\d(?!\S)")
_DASHED_WORD = re.compile(r"-*([^\W\d_].*?(?<!-))-*")
_MAPPED = 0x10000
_LAST_CASED_BLOCK = 0x3000
_SAME, _LOWER, _UPPER, _FOLDED, _SHAPE = range(5)
# The maps for the first character and for the rest: of each variant, and then folded.
_SPELLINGS = np.array(
    [(_SAME, _SAME), (_UPPER, _LOWER), (_LOWER, _LOWER), (_UPPER, _UPPER), (_FOLDED, _FOLDED)]
)


def plain(word: str) -> str:
    """Return the spelling that features see: composed accents, ASCII quotes and dashes.

    Dashes that the tokeniser left on a word are dropped, and mentions and links are masked.
    Whitespace becomes a space, one line
    break or two.
    """
    if word.isalpha():
        return word
    text = word if word.isascii() else unicodedata.normalize("NFC", word).translate(_PLAIN)
    if word and not (text := text.strip()):
        return "\n" * min(len(f"{word}.".splitlines()) - 1, 2) or " "
    if mask := MASKED.fullmatch(text):
        return {"mention": MENTION, "link": LINK, "phone": _PHONE}[mask.lastgroup or ""]
    if "-" in (text[:1], text[-1:]) and (match := _DASHED_WORD.fullmatch(text)):
        return match[1]
    return text


def may_be_private(word: str) -> bool:
    """Return whether a plain word could be part of a phone number, a record's or an address."""
    return word not in (MENTION, LINK) and bool(_PRIVATE.search(word))


def is_identifier(words: Sequence[str]) -> bool:
    """Return whether a name's plain words spell an address or a long number, unlike "Canal 13"."""
    text = "".join(words)
    if MENTION in words or LINK in words:
        return True
    return sum(map(str.isdigit, _YEAR.sub("", " ".join(words), 1))) > 3 or "@" in text[1:]


@cache
def _character_maps() -> np.ndarray:
    """Return (5, code points): each character, its lower, upper and folded forms, and shape."""
    maps = np.tile(np.arange(_MAPPED, dtype=np.uint32), (5, 1))
    letters = maps[_SAME].view("U1")
    tests = np.strings.isalpha, np.strings.islower, np.strings.isupper, np.strings.isdigit
    for symbol, test in zip("axXd", tests, strict=True):
        maps[_SHAPE][test(letters)] = ord(symbol)
    for code in np.flatnonzero(np.isin(maps[_SHAPE, :_LAST_CASED_BLOCK], [ord("x"), ord("X")])):
        letter = chr(code)
        maps[_LOWER, code] = ord(letter.lower()[0])
        maps[_UPPER, code] = ord(letter.upper()) if len(letter.upper()) == 1 else code
        maps[_FOLDED, code] = ord(unicodedata.normalize("NFD", letter.lower())[0])
    return maps


@cache
def folding() -> np.ndarray:
    """Return each code point's folded form: a space if it is in no word, and 0 if it is silent."""
    maps = _character_maps()
    folded = np.where(np.isin(maps[_SHAPE], list(b"axXd")), maps[_FOLDED], np.uint32(ord(" ")))
    folded[0x300:0x370] = folded[0x200B:0x200E] = folded[0xAD] = 0
    return folded


def lower_case() -> np.ndarray:
    """Return each code point's form in lower case."""
    return _character_maps()[_LOWER]


@kernel
def _spell(chars: np.ndarray, bounds: np.ndarray, maps: np.ndarray) -> tuple[np.ndarray, ...]:
    """Return each character's shape, the keys of each word's variants, and its folded key."""
    size, n_variants = len(bounds) - 1, len(_SPELLINGS) - 1
    variants, folded_keys = np.empty((size, n_variants), np.uint64), np.empty(size, np.uint64)
    for column, (first, rest) in enumerate(_SPELLINGS):
        spelled = translate(chars, bounds, maps[first], maps[rest])
        keys = variants[:, column] if column < n_variants else folded_keys
        for word in range(size):
            keys[word] = hash_of(spelled, bounds[word], bounds[word + 1])
    return translate(chars, bounds, maps[_SHAPE], maps[_SHAPE]), variants, folded_keys


class Words:
    """A batch of word types. The empty word stands for what lies beyond a sentence's edge."""

    def __init__(self, texts: Sequence[str]) -> None:
        self.texts = list(texts)
        self.not_letters = [row for row, text in enumerate(texts) if not text.isalpha()]
        for row in self.not_letters:
            self.texts[row] = plain(texts[row])
        self.written = Strings.of(self.texts)
        # `variants` are (words, 4) keys: as written, in title case, lower case and upper case.
        # `folded_keys` are blind to case and accents.
        shapes, self.variants, self.folded_keys = _spell(*self.written, _character_maps())
        # X for upper case, x for lower case, a for letters without case, d for digits.
        self.shape = Strings(shapes, self.written.bounds)
        self._shared: dict[Hashable, Any] = {}

    def __len__(self) -> int:
        return len(self.texts)

    def shared(self, compute: Callable[["Words"], Result]) -> Result:
        """Return `compute(self)`, worked out once however many templates ask."""
        result = self._shared.get(compute)
        if result is None:
            result = self._shared[compute] = compute(self)
        return result

    def spelling(self, variant: int) -> Strings:
        maps, (first, rest) = _character_maps(), _SPELLINGS[variant]
        return self.written.translate(maps[first], maps[rest])
