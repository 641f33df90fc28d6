"""Files with a token a line: CoNLL-2002 and 2003, Universal NER, WikiNEuRal and the like."""

import re
from collections.abc import Sequence
from pathlib import Path

from ..notes import Notes
from ..records import TokenFile, Tokenised
from ..tags import iob2_tags
from .columns import Row
from .token_rows import read_token_rows

_SPACES = re.compile(r"[ \t]+")
_LABEL_STUDIO_MARK, _LABEL_STUDIO_FILLER = "-DOCSTART- -X- O", " -X- _ "


def _split(line: str) -> Row:
    """Return a line's cells, or none if it is blank. Between tabs, words may hold spaces."""
    line = line.strip(" \t\r\n")
    if "\t" in line and " " in line:
        return tuple(cell.strip(" ") for cell in line.split("\t") if cell.strip(" "))
    return tuple(_SPACES.split(line)) if line.strip() else ()


def read_conll(
    path: Path, lines: Sequence[str], tag_names: Sequence[str] | None, notes: Notes
) -> TokenFile:
    # Label Studio writes one document mark for all its tasks, and its labels may hold spaces.
    if lines[1:2] and lines[0].strip() == _LABEL_STUDIO_MARK and _LABEL_STUDIO_FILLER in lines[1]:
        lines = ["", *(line.replace(_LABEL_STUDIO_FILLER, "\t") for line in lines[1:])]
    row_of = {line: _split(line) for line in set(lines)}
    return read_token_rows(path, list(map(row_of.__getitem__, lines)), (), tag_names, notes)


def conll_text(document: Tokenised) -> str:
    blocks = ["-DOCSTART-\tO\n"]
    for words, spans, *_ in document.sentences:
        tags = ("_".join(tag.split()) for tag in iob2_tags(spans, len(words)))
        blocks.append("".join(f"{word}\t{tag}\n" for word, tag in zip(words, tags, strict=True)))
    return "\n".join(blocks) + "\n"
