"""Files with a token a line: CoNLL-2002 and 2003, Universal NER, WikiNEuRal and the like."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, groupby
from operator import itemgetter
from pathlib import Path
from typing import NamedTuple

from .records import Sentence, Tokenised, in_groups
from .tags import PREFIXED_TAG, iob2_tags, spans_of

_DOCUMENT_MARK = re.compile(r"\s*(-DOCSTART-|#\s*newdoc\b)", re.IGNORECASE)
_SPACES = re.compile(r"[ \t]+")
_BARE_TYPE = re.compile(r"[^\W\d_][\w:./-]*")
_WORD_RANGE = re.compile(r"\d+[-.]\d+")
_CHUNKS = ("NP", "VP", "PP", "NC", "VC", "PC")  # CoNLL-2003 has these before the entity tags


class _Columns(NamedTuple):
    width: int
    word: int
    tag: int
    part_of_speech: int | None
    tags: set[str]


def _split(line: str) -> list[str]:
    """Words may hold spaces if the line uses tabs. A blank line has no cells."""
    line = line.strip(" \t\r\n")
    if "\t" in line and " " in line:
        return [cell.strip(" ") for cell in line.split("\t") if cell.strip(" ")]
    return _SPACES.split(line) if line.strip() else []


def _is_mark(cells: list[str]) -> bool:
    return bool(cells and cells[0][0] in "-#" and _DOCUMENT_MARK.match(" ".join(cells[:2])))


def _same_labels(tags: Iterable[str], others: Iterable[str]) -> bool:
    """Whether two columns are layers of one annotation, of which the first is the outer."""
    own, other = ({tag.partition("-")[2] for tag in set(found)} - {""} for found in (tags, others))
    empty_inner_layer = set(others) == {"O"} and "O" in tags and own.isdisjoint(_CHUNKS)
    return bool(own & other) or set(tags) == set(others) or empty_inner_layer


def _find_columns(path: Path, rows: Iterable[tuple[list[str], int]]) -> _Columns:
    """`rows` are the cells of each distinct line, and how often it occurs."""
    by_width: dict[int, list[tuple[list[str], int]]] = defaultdict(list)
    for cells, n in rows:
        if cells and not cells[0].startswith("#") and not _is_mark(cells):
            by_width[len(cells)].append((cells, n))
    if not by_width:
        raise ValueError(f"{path} holds no tokens.")
    count = max(by_width, key=lambda width: sum(n for _, n in by_width[width]))
    tokens, times = zip(*by_width[count], strict=True)
    columns = list(zip(*tokens, strict=True))
    indexed = count > 2 and all(v.isdigit() or _WORD_RANGE.fullmatch(v) for v in set(columns[0]))
    word = int(indexed)

    def tag_share(column: int) -> float:
        tags = {v for v in set(columns[column]) if v == "O" or PREFIXED_TAG.fullmatch(v)}
        return sum(n for v, n in zip(columns[column], times, strict=True) if v in tags) / sum(times)

    # The last column that is nearly all O and prefixed tags, or else one with O and bare types.
    candidates = range(count - 1, word, -1)
    found = [column for column in candidates if tag_share(column) > 0.98]
    found += [column for column in candidates if "O" in columns[column]]
    if not found and count == 2 and all(tag.isupper() for tag in set(columns[1])):
        found = [1]  # bare types on every token
    if not found:
        raise ValueError(
            f"{path}: found no column of entity tags. Expected a token a line, with tags such as "
            "B-PER and O in a later column."
        )
    last = columns[found[0]]
    found.sort(key=lambda column: column if _same_labels(columns[column], last) else count)
    part_of_speech = word + 1 if found[0] > word + 1 else None
    return _Columns(count, word, found[0], part_of_speech, set(columns[found[0]]))


def _is_comment(cells: list[str], columns: _Columns) -> bool:
    """`#` and `#tag` are tokens when their row has a tag in the right place."""
    if not cells[0].startswith("#"):
        return columns.word > 0 and bool(_WORD_RANGE.fullmatch(cells[0]))
    if columns.word > 0 or len(cells) != columns.width:
        return True
    tag = cells[columns.tag]
    if len(cells[0]) > 1 and tag.isupper() and _BARE_TYPE.fullmatch(tag):
        return False
    return not (tag in columns.tags or tag == "O" or PREFIXED_TAG.fullmatch(tag))


def _check_tags(path: Path, rows: Iterable[list[str]], columns: _Columns) -> None:
    prefixed = any((m := PREFIXED_TAG.fullmatch(tag)) and m[2] for tag in columns.tags)
    pattern = PREFIXED_TAG if prefixed else _BARE_TYPE
    wrong = {tag for tag in columns.tags if tag != "O" and not pattern.fullmatch(tag)}
    for line, cells in enumerate(rows if wrong else (), 1):
        if len(cells) == columns.width and cells[columns.tag] in wrong and cells[0][0] != "#":
            raise ValueError(f"{path}, line {line}: {cells[columns.tag]!r} is not an entity tag.")


def _sentence(rows: list[list[str]], columns: _Columns) -> Sentence:
    cells = list(zip(*rows, strict=True))
    parts_of_speech = cells[columns.part_of_speech] if columns.part_of_speech else None
    return Sentence(cells[columns.word], spans_of(cells[columns.tag]), parts_of_speech)


def _sentences(
    path: Path, rows: Iterable[list[str]], columns: _Columns
) -> Iterator[tuple[int, Sentence]]:
    """Each sentence, with the number of document marks before it."""
    n_marks, pending = 0, list[list[str]]()
    for line, cells in enumerate(chain(rows, [[]]), 1):
        if not cells or _is_mark(cells):
            if pending:
                yield n_marks, _sentence(pending, columns)
            n_marks, pending = n_marks + bool(cells), []
        elif _is_comment(cells, columns):
            continue
        elif len(cells) == columns.width:
            pending.append(cells)
        else:
            raise ValueError(
                f"{path}, line {line}: expected {columns.width} columns like the other lines, "
                f"but found {len(cells)}: {' '.join(cells)[:60]!r}."
            )


def read_conll(path: Path, lines: Sequence[str], sentences_per_doc: int) -> Iterator[Tokenised]:
    """A file with no document marks is cut into documents of `sentences_per_doc`."""
    counts = Counter(lines)
    cells_of = {line: _split(line) for line in counts}
    columns = _find_columns(path, zip(cells_of.values(), counts.values(), strict=True))
    _check_tags(path, map(cells_of.__getitem__, lines), columns)
    sentences = _sentences(path, map(cells_of.__getitem__, lines), columns)
    if not any(map(_is_mark, cells_of.values())):
        return in_groups((sentence for _, sentence in sentences), sentences_per_doc)
    return (Tokenised([s for _, s in found]) for _, found in groupby(sentences, itemgetter(0)))


def conll_text(document: Tokenised) -> str:
    blocks = ["-DOCSTART-\tO\n"]
    for words, spans, _ in document.sentences:
        tags = ("_".join(tag.split()) for tag in iob2_tags(spans, len(words)))
        blocks.append("".join(f"{word}\t{tag}\n" for word, tag in zip(words, tags, strict=True)))
    return "\n".join(blocks) + "\n"
