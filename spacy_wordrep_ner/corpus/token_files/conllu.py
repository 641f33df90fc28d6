"""CoNLL-U with entity tags in its last column, MISC."""

import re
from collections.abc import Iterator, Sequence
from itertools import chain, groupby
from operator import itemgetter
from pathlib import Path

from ...base.errors import UserError
from ..contractions import joined_spans
from ..notes import NotLabelledError
from ..records import Sentence, TokenFile, Tokenised
from ..tags import BARE_TYPE, UNKNOWN_TAG, iob2_tags, is_tag, spans_of

_WIDTH = 10
_ID, _FORM, _UPOS, _HEAD, _MISC = 0, 1, 3, 6, 9
_ID_PATTERN = re.compile(r"[0-9]+([-.][0-9]+)?")
# CorefUD's `Entity=(e1-person` marks any mention, and not only names.
_ENTITY = re.compile(
    r"(?:^|\|)(?:ner?|name|ner_tag|named_?entity|entity(?!=[^|]*[()]))=([^|]+)", re.I
)
_NUMBERED_TYPE = re.compile(r"(\w+?)_\d+(-.*)?")
_TAG_CELL = re.compile(r"[\t ][BI]-\w")


def _cells(line: str) -> list[str]:
    return line.strip().split("\t" if "\t" in line else None)


def is_conllu(lines: Sequence[str]) -> bool:
    """Return whether a file is CoNLL-U. Ten columns of which one holds plain tags are CoNLL."""
    first = _cells(next((line for line in lines if line.strip() and line[0] != "#"), ""))
    if len(first) != _WIDTH or not _ID_PATTERN.fullmatch(first[_ID]):
        return False
    if first[_HEAD] != "_" and not first[_HEAD].isdigit():
        return False
    rows = [line for line in set(lines) if line.strip() and line[0] != "#"]
    if any(_ENTITY.search(_cells(line)[-1]) for line in rows):
        return True
    return not any(_TAG_CELL.search(line) or _cells(line)[-1] == "O" for line in rows)


def _tags(path: Path, rows: Sequence[tuple[int, list[str]]]) -> Iterator[str]:
    """Yield each word's tag: its own, or else that of its multiword token, or else O."""
    previous, shared, shared_until = "O", "O", 0
    for line, cells in rows:
        value = match[1] if (match := _ENTITY.search(cells[_MISC])) else None
        if value and not (is_tag(value) or value == UNKNOWN_TAG or BARE_TYPE.fullmatch(value)):
            raise UserError(f"{path}, line {line}: {value!r} is not an entity tag.")
        if "-" in cells[_ID]:
            shared, shared_until = value or "O", int(cells[_ID].partition("-")[2])
            continue
        if value is None and int(cells[_ID]) <= shared_until:
            value, shared = shared, re.sub("^B-", "I-", shared)
        tag = value or "O"
        # In `PER_3` the number tells neighbouring entities apart.
        if not is_tag(tag) and (numbered := _NUMBERED_TYPE.fullmatch(tag)):
            outer = tag.partition("-")[0]
            yield f"{'I' if outer == previous else 'B'}-{numbered[1]}"
            previous = outer
        else:
            yield (previous := tag)


def _sentence(path: Path, rows: Sequence[tuple[int, list[str]]]) -> Sentence:
    """Return the sentence with its tokens as written: `del`, and not the words `de` and `el`."""
    words, spaces, parts_of_speech, places = [], [], list[str](), []
    joined_until = 0
    for _, cells in rows:
        first, _, last = cells[_ID].partition("-")
        if int(first) > joined_until:
            words.append(cells[_FORM])
            spaces.append("SpaceAfter=No" not in cells[_MISC])
            joined_until = int(last or 0)
        if not last:
            places.append(len(words) - 1)
            parts_of_speech += [cells[_UPOS]] * (len(words) - len(parts_of_speech))
    spans = joined_spans(spans_of(_tags(path, rows)), places)
    known = len(parts_of_speech) == len(words) and set(parts_of_speech) != {"_"}
    return Sentence(words, spans, parts_of_speech if known else None, spaces)


def _sentences(path: Path, lines: Sequence[str]) -> Iterator[tuple[int, Sentence]]:
    """Yield each sentence, with the number of document marks before it."""
    n_marks, rows = 0, list[tuple[int, list[str]]]()
    for number, line in enumerate(chain(lines, [""]), 1):
        cells = _cells(line)
        if not line.strip() or line[0] == "#":
            if rows:
                yield n_marks, _sentence(path, rows)
            n_marks, rows = n_marks + line[1:].lstrip().startswith("newdoc"), []
        elif len(cells) != _WIDTH or not _ID_PATTERN.fullmatch(cells[_ID]) or not cells[_FORM]:
            raise UserError(
                f"{path}, line {number}: expected CoNLL-U's {_WIDTH} columns, from a word's "
                f"number on, but found {line.strip()[:60]!r}."
            )
        elif "." not in cells[_ID]:  # an empty node is not in the text
            rows.append((number, cells))


def read_conllu(path: Path, lines: Sequence[str]) -> TokenFile:
    if not any(_ENTITY.search(_cells(line)[-1]) for line in lines if line.strip()):
        raise NotLabelledError(
            f"{path} is CoNLL-U with no entity tags. Expected NE=, NER= or name= in the MISC "
            "column, as in NE=B-PER."
        )
    numbered = list(_sentences(path, lines))
    sizes = [len(list(found)) for _, found in groupby(numbered, itemgetter(0))]
    marked = bool(numbered and numbered[-1][0])
    return TokenFile([sentence for _, sentence in numbered], str(path), sizes if marked else None)


def conllu_text(document: Tokenised) -> str:
    lines = ["# newdoc"] if document.sentences else []
    for words, spans, _, spaces in document.sentences:
        spaces = spaces or [True] * len(words)
        text = "".join(word + " " * space for word, space in zip(words, spaces, strict=True))
        lines.append(f"# text = {text.strip()}")
        tagged = zip(words, iob2_tags(spans, len(words)), spaces, strict=True)
        for number, (word, tag, space) in enumerate(tagged, 1):
            misc = "NE=" + re.sub(r"[\s|]+", "_", tag) + ("" if space else "|SpaceAfter=No")
            lines.append("\t".join([str(number), word, *"_" * (_MISC - 2), misc]))
        lines.append("")
    return "".join(f"{line}\n" for line in lines)
