"""Sentences from rows with a token each, whether a CoNLL file or a table gave them."""

import re
import sys
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from itertools import chain, groupby, islice
from operator import itemgetter
from pathlib import Path

from ...base.errors import UserError
from ..notes import Notes, NotLabelledError
from ..records import Sentence, TokenFile
from ..tags import BARE_TYPE, PREFIXED_TAG, UNKNOWN_TAG, check_single, is_tag, named_tag, spans_of
from .columns import OPENING_ROWS, Columns, Row, find_columns, tag_column

_DOCUMENT_MARK = re.compile(r"\s*(-DOCSTART-|#\s*newdoc\b)", re.IGNORECASE)
_WORD_RANGE = re.compile(r"(\d+)[-.]\d+")
_LANGUAGE_PREFIX = re.compile(r"[a-z]{2,3}(-[a-z]+)*:(?=.)")  # as in WikiANN's `pt:Faro`
_LONGEST_SENTENCE = 200
_SENTENCE_ENDS = (".", "!", "?")
_NO_TAG = "tokens that have no tag are left out of training"


def _is_mark(row: Row) -> bool:
    return bool(row and row[0][:1] in "-#" and _DOCUMENT_MARK.match(" ".join(row[:2])))


def _token_rows(path: Path, times: Mapping[Row, int]) -> dict[Row, int]:
    """Return the rows of the commonest width, without comments."""
    plain = {r: n for r, n in times.items() if r and r[0][:1] != "#" and not _is_mark(r)}
    widths: Counter[int] = Counter()
    for row, n in plain.items():
        widths[len(row)] += n
    if not widths:
        raise NotLabelledError(f"{path} holds no tokens.")
    width, n_rows = widths.most_common(1)[0]
    if n_rows < widths.total() / 2:
        raise NotLabelledError(f"{path}: found no column of entity tags, as its lines are ragged.")
    return {row: n for row, n in plain.items() if len(row) == width}


def _has_unknown_header(tokens: Mapping[Row, int], tag: int) -> bool:
    """Return whether the first row has a word where all the others have tags."""
    first, *others = tokens
    name, tags = first[tag], {row[tag] for row in others}
    if is_tag(name) or name in tags or tokens[first] > 1 or not name[:1].isalpha() or not tags:
        return False
    if any(tag[1:2] == "-" for tag in tags):
        return name[1:2] != "-"
    return tags != {"O"} and not name.isupper() and all(tag == tag.upper() for tag in tags)


def _not_tokens(rows: Mapping[Row, int], tokens: Mapping[Row, int], columns: Columns) -> set[Row]:
    """Return the comments, and the ranges that treebanks put above the parts of a contraction."""
    width, tags = len(next(iter(tokens))), {row[columns.tag] for row in tokens}
    ranges = set()
    if columns.word > 0:
        ranges = {row for row in rows if row and _WORD_RANGE.fullmatch(row[0])}
        # Where every row is numbered like `2-1`, that is its sentence and its token.
        ranges = set() if ranges >= tokens.keys() else ranges

    def is_comment(row: Row) -> bool:
        """Tell a comment from the tokens `#` and `#tag`, whose row has a tag in the right place."""
        if len(row) != width or (columns.word > 0 and row[0] == "#"):
            return True
        tag = row[columns.tag]
        if columns.word == 0 and len(row[0]) > 1 and tag.isupper() and BARE_TYPE.fullmatch(tag):
            return False
        return not (tag in tags or is_tag(tag))

    return ranges | {row for row in rows if row and row[0][:1] == "#" and is_comment(row)}


def _renamed_tags(
    path: Path, rows: Sequence[Row], tokens: set[Row], column: int, names: Sequence[str] | None
) -> dict[str, str]:
    """Check the tags, and give the name of any that is a number or is blank."""
    tags = {row[column] for row in tokens}

    def origin(tag: str) -> str:
        lines = (n for n, row in enumerate(rows, 1) if row in tokens and row[column] == tag)
        return f"{path}, line {next(lines)}"

    check_single(tags, origin)
    renamed = {}
    if all(tag.removeprefix("-").isdecimal() for tag in tags):
        highest = origin(max(tags, key=int))
        return {tag: named_tag(int(tag), names, highest) for tag in tags}
    if "" in tags:  # in a sheet with no O, only the entities are filled in
        renamed[""] = UNKNOWN_TAG if "O" in tags else "O"
    prefixed = any((match := PREFIXED_TAG.fullmatch(tag)) and match[2] for tag in tags)
    pattern = PREFIXED_TAG if prefixed else BARE_TYPE
    if wrong := {tag for tag in tags - {"O", "", UNKNOWN_TAG} if not pattern.fullmatch(tag)}:
        tag = next(row[column] for row in rows if row in tokens and row[column] in wrong)
        raise UserError(f"{origin(tag)}: {tag!r} is not an entity tag.")
    return renamed


def _blocks(
    path: Path, rows: Sequence[Row], tokens: set[Row], passed_over: set[Row]
) -> Iterator[tuple[int, list[Row]]]:
    """Yield the rows between blank lines, each with the number of document marks before them."""
    n_marks, pending = 0, list[Row]()
    for line, row in enumerate(chain(rows, [()]), 1):
        if row in tokens:
            pending.append(row)
        elif not row or _is_mark(row):
            if pending:
                yield n_marks, pending
            n_marks, pending = n_marks + bool(row), []
        elif row not in passed_over:
            raise UserError(
                f"{path}, line {line}: expected {len(next(iter(tokens)))} columns like the other "
                f"lines, but found {len(row)}: {' '.join(row)[:60]!r}."
            )


def _cut_at_ids(
    blocks: Iterator[tuple[int, list[Row]]], columns: Columns
) -> Iterator[tuple[int, list[Row]]]:
    """Cut the blocks where an id changes. It may be on every row, or only on its first."""
    current: dict[int, str] = {}
    n_documents, number = 0, columns.token_number
    for n_marks, block in blocks:
        pending: list[Row] = []
        for row in block:
            ids = (*columns.sentence_ids, *columns.document_ids)
            changed = {c: row[c] for c in ids if row[c] and row[c] != current.get(c)}
            current |= changed
            restarts = number is not None and bool(pending) and _falls(pending[-1], row, number)
            if pending and (changed or restarts):
                yield n_marks + n_documents, pending
                pending = []
            n_documents += not changed.keys().isdisjoint(columns.document_ids)
            pending.append(row)
        yield n_marks + n_documents, pending


def _falls(before: Row, row: Row, column: int) -> bool:
    a, b = before[column], row[column]
    return a.isdecimal() and b.isdecimal() and int(b) <= int(a)


def _cut_at_stops(block: list[Row], columns: Columns) -> Iterator[tuple[int, list[Row]]]:
    """Cut the rows into sentences at full stops, for a file that marks none."""
    start = 0
    for end, row in enumerate(block, 1):
        stops = row[columns.word] in _SENTENCE_ENDS and row[columns.tag] in ("O", "0", "")
        if stops or end == len(block):
            yield 0, block[start:end]
            start = end


def read_token_rows(
    path: Path, rows: Sequence[Row], header: Row, tag_names: Sequence[str] | None, notes: Notes
) -> TokenFile:
    """Return the file's sentences.

    `rows` has each line's cells, and () for a blank or the header.
    """
    times = Counter(rows)
    usual = _token_rows(path, times)
    tag = tag_column(path, usual, header)
    if not header and _has_unknown_header(usual, tag):
        del usual[header := next(iter(usual))]
    opening = [row if row in usual else () for row in islice(rows, OPENING_ROWS)]
    columns = find_columns(usual, opening, tag, header)
    passed_over = _not_tokens(times, usual, columns) | {header}
    width = len(next(iter(usual)))
    wide_enough = {row for row in times if len(row) == width and not _is_mark(row)}
    passed_over |= {row for row in wide_enough if not row[columns.word]}
    if not (tokens := wide_enough - passed_over):
        raise NotLabelledError(f"{path} holds no tokens.")
    renamed = _renamed_tags(path, rows, tokens, tag, tag_names)
    untagged = {row for row in tokens if renamed.get(row[tag], row[tag]) == UNKNOWN_TAG}
    for line, row in enumerate(rows if untagged else (), 1):
        if row in untagged:
            notes.add(_NO_TAG, f"{path}, line {line}", row[columns.word])
    prefixed = len(tokens) > 1 and all(_LANGUAGE_PREFIX.match(row[columns.word]) for row in tokens)

    def sentence(block: list[Row]) -> Sentence:
        cells = list(zip(*block, strict=True))
        words: Sequence[str] = cells[columns.word]
        tags = [renamed.get(value, value) for value in cells[tag]] if renamed else cells[tag]
        return Sentence(
            # A corpus holds each spelling once.
            [sys.intern(word.partition(":")[2] if prefixed else word) for word in words],
            spans_of(tags),
            None
            if columns.part_of_speech is None
            else list(map(sys.intern, cells[columns.part_of_speech])),
        )

    blocks = _blocks(path, rows, tokens, passed_over)
    if not columns.blank_rows_break:
        by_mark = groupby(blocks, itemgetter(0))
        blocks = ((n, [row for _, block in found for row in block]) for n, found in by_mark)
    if columns.sentence_ids or columns.document_ids or columns.token_number is not None:
        blocks = _cut_at_ids(blocks, columns)
    numbered = list(blocks)
    marked = bool(numbered[-1][0]) or any(map(_is_mark, times))
    if not marked and len(numbered) == 1 and len(numbered[0][1]) > _LONGEST_SENTENCE:
        numbered = list(_cut_at_stops(numbered[0][1], columns))
    sizes = [len(list(found)) for _, found in groupby(numbered, itemgetter(0))]
    return TokenFile(
        [sentence(block) for _, block in numbered], str(path), sizes if marked else None
    )
