"""`word_TAG` text, a sentence or a token a line, as in Mac-Morpho."""

import re
from collections.abc import Iterator, Sequence
from itertools import islice
from pathlib import Path

from ...base.errors import UserError
from ..records import Sentence
from ..tags import spans_of

_TOKEN = re.compile(r"(.*?)_((?:[BILUES]-\S+)|[^_\s]+)")
_PROPER_NOUN = "NPROP"
_SENTENCE_ENDS = (".", "!", "?")


def looks_like_word_tag(lines: Sequence[str]) -> bool:
    chunks = list(islice((chunk for line in lines for chunk in line.split()), 100))
    return sum(bool(_TOKEN.fullmatch(chunk)) for chunk in chunks) > 0.9 * len(chunks)


def _tokens(path: Path, number: int, line: str) -> list[tuple[str, str]]:
    tokens = []
    for chunk in line.split():
        if not (match := _TOKEN.fullmatch(chunk)):
            raise UserError(f"{path}, line {number}: expected word_TAG, but found {chunk[:60]!r}.")
        if match[1]:
            tokens.append((match[1], match[2]))
    return tokens


def _sentences(rows: list[list[tuple[str, str]]]) -> Iterator[list[tuple[str, str]]]:
    if any(len(row) > 1 for row in rows):
        yield from filter(None, rows)
        return
    pending: list[tuple[str, str]] = []
    for row in [*rows, []]:
        pending += row
        if pending and (not row or row[0][0] in _SENTENCE_ENDS):
            yield pending
            pending = []


def read_word_tag(path: Path, lines: Sequence[str]) -> Iterator[Sentence]:
    """Yield the sentences. Unless O or a B- is among the tags, runs of NPROP are the entities."""
    rows = [_tokens(path, number, line) for number, line in enumerate(lines, 1)]
    entity_tags = any(tag == "O" or tag.startswith("B-") for row in rows for _, tag in row)
    for sentence in _sentences(rows):
        words, tags = zip(*sentence, strict=True)
        if entity_tags:
            yield Sentence(words, spans_of(tags))
        else:
            names = ("I" if tag.split("|")[0] == _PROPER_NOUN else "O" for tag in tags)
            yield Sentence(words, spans_of(names), tags)
