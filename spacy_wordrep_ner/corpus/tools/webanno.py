"""WebAnno TSV 3, which INCEpTION exports: a document a file, and a column for each feature."""

import re
from collections.abc import Iterator, Sequence
from itertools import takewhile
from pathlib import Path
from typing import NamedTuple

from ...base.errors import UserError
from ..notes import Notes, NotLabelledError
from ..offsets.standoff import utf16_places
from ..records import Annotated, TextSpan
from ..tags import UNKNOWN

_ROW = re.compile(r"\d+-\d+(\.\d+)?\t(\d+)-(\d+)\t")
_ESCAPE = re.compile(r"\\(->|[\\\[\]|_;*tnrf])")
_CONTROL_CHARACTERS = {"t": "\t", "n": "\n", "r": "\r", "f": "\f"}
# One of a cell's stacked annotations, and the id that ties it to other rows.
_ANNOTATION = re.compile(r"((?:\\.|[^\\|\[])+)(?:\[(\d+)\])?")
_BUILT_IN = "de.tudarmstadt."
_LABEL_FEATURES = ("value", "label", "type", "tag", "category", "class")
_FIRST_FEATURE_COLUMN = 3
_LONGEST_GAP = 1000
_NO_LABEL = "spans that have no label are left out of training"
_OTHER_LAYER = "spans of other layers than Named entity are left out of training"


class _Layer(NamedTuple):
    name: str
    columns: dict[str, int]  # of each feature that could be the label


class _Row(NamedTuple):
    start: int
    end: int
    cells: list[str]
    line: int


def is_webanno(lines: Sequence[str]) -> bool:
    return next((line for line in lines if line.strip()), "").startswith("#FORMAT=WebAnno TSV 3")


def _unescaped(text: str) -> str:
    return _ESCAPE.sub(lambda match: _CONTROL_CHARACTERS.get(match[1], match[1]), text)


def _span_layers(lines: Sequence[str]) -> Iterator[_Layer]:
    """Yield the Named entity layer and the user's own. Their columns come before any others."""
    column = _FIRST_FEATURE_COLUMN
    for line in takewhile(lambda line: not line.startswith("#Text="), lines):
        if line.startswith("#T_SP="):
            name, *features = filter(None, line.strip().removeprefix("#T_SP=").split("|"))
            features = features or [""]
            # A slot takes two columns, which are named after Java types.
            plain = {f: n for n, f in enumerate(features, column) if "." not in f}
            if name.endswith(".NamedEntity") or not name.startswith(_BUILT_IN):
                yield _Layer(name.rpartition(".")[2], plain or {"": column})
            column += len(features)


def _text_and_rows(path: Path, lines: Sequence[str]) -> tuple[str, list[_Row], set[int]]:
    """Return the text, the rows with their characters in it, and where its sentences start."""
    pieces, rows, sentence_starts = list[str](), list[_Row](), set[int]()
    sentence_lines: list[str] = []
    sentence, length, sentence_start, cursor = "", 0, 0, 0
    token, token_begin, token_end, token_start = "", 0, 0, 0  # the file's offsets count UTF-16
    for number, line in enumerate(lines, 1):
        line = line.rstrip("\r\n")
        if line.startswith("#Text="):
            sentence_lines.append(_unescaped(line.removeprefix("#Text=")))
        if line.startswith("#") or not line.strip():
            continue
        if not (match := _ROW.match(line)):
            raise UserError(
                f"{path}, line {number}: expected a row such as '1-1<tab>0-3<tab>Ana', "
                f"not {line[:60]!r}."
            )
        cells, begin, end = line.split("\t"), int(match[2]), int(match[3])
        if match[1]:  # a part of the token above
            at = utf16_places(token)
            first, last = at.get(begin - token_begin, 0), at.get(end - token_begin, len(token))
            rows.append(_Row(token_start + first, token_start + last, cells, number))
            continue
        if sentence_lines:
            # The file does not record the whitespace between sentences, only its length.
            gap = min(max(begin - token_end, 0), _LONGEST_GAP)
            sentence, sentence_lines = "\n".join(sentence_lines), []
            pieces += [" " if gap == 1 else "\n" * gap, sentence]
            sentence_start, cursor = length + gap, 0
            length = sentence_start + len(sentence)
            sentence_starts.add(sentence_start)
        token, token_begin, token_end = _unescaped(cells[2]), begin, end
        if (place := sentence.find(token, cursor)) < 0:
            raise UserError(f"{path}, line {number}: {token!r} is not next in its #Text line.")
        token_start, cursor = sentence_start + place, place + len(token)
        rows.append(_Row(token_start, token_start + len(token), cells, number))
    return "".join(pieces), rows, sentence_starts


def _annotations(path: Path, rows: Sequence[_Row], column: int) -> list[tuple[TextSpan, int]]:
    """Return the spans of one column, each with its first line."""
    found: dict[str | tuple[int, str], tuple[TextSpan, int]] = {}
    for start, end, cells, line in rows:
        if column >= len(cells):
            raise UserError(f"{path}, line {line}: fewer columns than the header has features.")
        for value, identity in _ANNOTATION.findall(cells[column]):
            if value != "_":
                label = UNKNOWN if value == "*" else _unescaped(value)
                key = identity or (line, value)
                (first, last, _), first_line = found.get(key, ((start, end, label), line))
                found[key] = (min(first, start), max(last, end), label), first_line
    return list(found.values())


def _layer_spans(path: Path, rows: Sequence[_Row], layer: _Layer) -> list[tuple[TextSpan, int]]:
    """Return a layer's spans, labelled by the feature with a usual name, or the first in use."""
    usual = [n for feature, n in layer.columns.items() if feature.lower() in _LABEL_FEATURES]
    features = [_annotations(path, rows, n) for n in usual[:1] or layer.columns.values()]
    if "" in layer.columns:  # a layer with no features is its own label
        return [((start, end, layer.name), line) for (start, end, _), line in features[0]]
    return next((found for found in features if any(span[2] for span, _ in found)), features[0])


def read_webanno(path: Path, lines: Sequence[str], notes: Notes) -> Annotated:
    layers = list(_span_layers(lines))
    if not layers or path.stem == "INITIAL_CAS":
        raise NotLabelledError(f"{path} has no Named entity layer or custom span layer in use.")
    text, rows, sentence_starts = _text_and_rows(path, lines)
    by_layer = {layer.name: _layer_spans(path, rows, layer) for layer in layers}
    spans = []
    for name, annotations in by_layer.items():
        passed_over = name != "NamedEntity" and bool(by_layer.get("NamedEntity"))
        for (start, end, label), line in annotations:
            if passed_over or label == UNKNOWN:
                note = _OTHER_LAYER if passed_over else _NO_LABEL
                notes.add(note, f"{path}, line {line}", text[start:end])
            spans.append((start, end, UNKNOWN if passed_over else label))
    curated = path.stem == "CURATION_USER"
    return Annotated(text, spans, str(path), final=curated, sentence_starts=sentence_starts)
