"""Telling which column of a file with a token a row holds the words, the tags and the ids."""

import re
import unicodedata
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from itertools import islice, pairwise
from pathlib import Path
from typing import NamedTuple

from ..notes import NotLabelledError
from ..tags import UNKNOWN_TAG, is_tag

Row = tuple[str, ...]

OPENING_ROWS = 2000  # enough to tell ids from words
_CHUNKS = ("NP", "VP", "PP", "NC", "VC", "PC")  # CoNLL-2003 has these before the entity tags
_DIGIT = re.compile(r"\d")
_WORD_NAMES = re.compile(r"(words?|tokens?|form|forma|palabras?|palavras?|texto?)")
_TAG_NAMES = re.compile(
    r"(ner?|bio|iob2?|entity|gold|true)?(tags?|labels?|type)?|etiquetas?|entidade?|rotulo|clas+e?"
)
_POS_NAMES = re.compile(r"u?pos(tags?)?")
_SENTENCE_NAMES = re.compile(r"(id|n)?(sent|sentence|sentenca|frase|oracion)(id|idx|no|num\w*)?")
_DOCUMENT_NAMES = re.compile(r"(id)?(doc|documento?|file|archivo|article)(id|idx|no|name)?")


class Columns(NamedTuple):
    word: int
    tag: int
    part_of_speech: int | None = None
    sentence_ids: Sequence[int] = ()  # a sentence starts where one of these changes
    document_ids: Sequence[int] = ()
    token_number: int | None = None  # a sentence starts where this does not rise
    blank_rows_break: bool = True


def _named(header: Row, names: re.Pattern[str]) -> list[int]:
    plain = (re.sub("[^a-z0-9]", "", unicodedata.normalize("NFD", n.lower())) for n in header)
    return [column for column, name in enumerate(plain) if name and names.fullmatch(name)]


def is_header(row: Row) -> bool:
    return bool(_named(row, _WORD_NAMES) and _named(row, _TAG_NAMES))


def _same_labels(tags: Iterable[str], others: Iterable[str]) -> bool:
    """Return whether two columns are layers of one annotation, of which the first is the outer."""
    own, other = ({tag.partition("-")[2] for tag in set(found)} - {""} for found in (tags, others))
    empty_inner_layer = set(others) == {"O"} and "O" in tags and own.isdisjoint(_CHUNKS)
    return bool(own & other) or set(tags) == set(others) or empty_inner_layer


def tag_column(path: Path, times: Mapping[Row, int], header: Row = ()) -> int:
    """Return the column of entity tags. `times` counts each distinct row of tokens."""
    columns = list(zip(*times, strict=True))
    width, n_rows = len(columns), sum(times.values())
    tags = [{value for value in set(column) if is_tag(value)} for column in columns]

    def share(column: int, values: set[str]) -> float:
        pairs = zip(columns[column], times.values(), strict=True)
        return sum(n for value, n in pairs if value in values) / n_rows if values else 0

    def is_prefixed(column: int) -> bool:
        return any(tag[1:2] == "-" for tag in tags[column])

    if named := _named(header, _TAG_NAMES):
        return max(named, key=lambda column: bool(tags[column]))
    # The last column that is nearly all O and prefixed tags, or else one with O and bare types.
    later = range(width - 1, 0, -1)
    found = [column for column in later if share(column, tags[column]) > 0.98]
    if not found and share(0, tags[0]) > 0.98 and is_prefixed(0) and width > 1:
        return 0
    # `O` is a word in Portuguese, but among bare types it is the commonest.
    found += [c for c in later if "O" in tags[c] and (is_prefixed(c) or share(c, {"O"}) >= 0.2)]
    found = found or [
        c for c in later if is_prefixed(c) and share(c, tags[c] | {UNKNOWN_TAG, ""}) >= 0.5
    ]
    if not found and width == 2 and all(tag.isupper() for tag in set(columns[1])):
        found = [1]  # bare types on every token
    if not found and width > 1 and share(-1, {"0"}) >= 0.5 and "".join(columns[-1]).isdecimal():
        found = [width - 1]  # numbered tags
    if not found:
        raise NotLabelledError(
            f"{path}: found no column of entity tags. Expected a token a line, with tags such as "
            "B-PER and O in a later column."
        )
    last = columns[found[0]]
    return min(found, key=lambda column: column if _same_labels(columns[column], last) else width)


def _neighbours(opening: Sequence[Row], column: int) -> list[tuple[str, str]]:
    return [(a[column], b[column]) for a, b in pairwise(opening) if a and b]


def _holds_ids(rows: Iterable[Row], opening: Sequence[Row], column: int) -> bool:
    """Return whether a column holds ids: they have digits, or stay the same from row to row."""
    pairs = _neighbours(opening, column)
    if len(pairs) > 2 and sum(b in (a, "") for a, b in pairs) > len(pairs) / 2:
        return True
    cells = [row[column] for row in islice(rows, OPENING_ROWS)]
    return sum(not cell or bool(_DIGIT.search(cell)) for cell in cells) >= 0.75 * len(cells)


def _kind_of_id(opening: Sequence[Row], column: int) -> str | None:
    moves = Counter(
        "same"
        if b in (a, "")
        else "back"
        if (a + b).isdecimal() and a and int(b) < int(a)
        else "on"
        for a, b in _neighbours(opening, column)
    )
    if moves["same"] and moves["same"] >= moves["on"] / 2 and moves["same"] >= moves["back"]:
        return "sentence"
    return "token" if moves["back"] else None


def find_columns(rows: Iterable[Row], opening: Sequence[Row], tag: int, header: Row) -> Columns:
    """Return what each column holds.

    `rows` are the distinct rows, and `opening` the first in order, with () for a break.
    """
    width = len(next(iter(rows)))
    candidates = range(tag) if tag else range(1, width)
    ids_by_name = _named(header, _SENTENCE_NAMES) + _named(header, _DOCUMENT_NAMES)
    by_content = (
        c for c in candidates[:-1] if c not in ids_by_name and not _holds_ids(rows, opening, c)
    )
    # Beside a column named `token`, one named `text` holds the whole sentence.
    by_name = sorted(_named(header, _WORD_NAMES), key=lambda c: "text" in header[c].lower())
    by_name = [c for c in by_name if c != tag]
    words_by_name = [c for c in by_name if not _holds_ids(rows, opening, c)] or by_name
    word = words_by_name[0] if words_by_name else next(by_content, candidates[-1])
    kinds = {c: _kind_of_id(opening, c) for c in range(word) if c != tag}
    sentence_ids = _named(header, _SENTENCE_NAMES) or [c for c in kinds if kinds[c] == "sentence"]
    if header:
        part_of_speech = next(iter(_named(header, _POS_NAMES)), None)
    else:
        part_of_speech = word + 1 if tag > word + 1 else None
    token_number = next((c for c in kinds if kinds[c] == "token"), None)
    document_ids = _named(header, _DOCUMENT_NAMES)
    # Ids that change only after blank rows may be those of documents.
    ids_suffice = bool(_named(header, _SENTENCE_NAMES)) or any(
        b not in (a, "") for column in sentence_ids for a, b in _neighbours(opening, column)
    )
    return Columns(
        word, tag, part_of_speech, sentence_ids, document_ids, token_number, not ids_suffice
    )
