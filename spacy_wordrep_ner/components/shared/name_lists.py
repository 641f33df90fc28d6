"""Users' lists of names, tokenised as their pipeline tokenises."""

import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from itertools import chain
from pathlib import Path

import numpy as np
from spacy.language import Language

from ...base.errors import UserError
from ...base.keys import KeyIndex
from ...base.text_files import format_suffix, read_lines
from ...corpus.delimited import delimited_rows, delimiter_of
from ...corpus.examples import read_examples
from ...model.bundled import bundled_table
from ...model.name_hints import ANY_LABEL, NameHints, ordinary_words
from ...representations.brown import BrownTable
from ...representations.gazetteer import GazetteerTable
from ...text.batch import DocBatch
from ...text.chunks import ChunkTokenizer
from ...text.layout import Layout
from ...text.words import Words
from .component import given

# A file with a name a line, a table with a column of names, or the names themselves.
NameList = str | Path | Iterable[str]

_NAMES_AT_ONCE = 50_000
_HEADING = re.compile(
    r"((first|last|given|family|full|sur)[ _]?)?names?|nombres?|apellidos?|(sobre)?nomes?",
    re.IGNORECASE,
)


def _is_number(cell: str) -> bool:
    return not any(map(str.isalpha, cell))


def _name_column(rows: Sequence[Sequence[str]]) -> list[str]:
    """The column with a heading such as `name`, or else the first that holds words."""
    for number, row in enumerate(rows[:20]):
        if named := [n for n, cell in enumerate(row) if _HEADING.fullmatch(cell.strip())]:
            return [cell for later in rows[number + 1 :] for cell in later[named[0] :][:1]]
    width = max(map(len, rows), default=0)
    columns = [[row[n] if n < len(row) else "" for row in rows] for n in range(width)]
    numeric = [c for c in columns if any(c[1:]) and all(map(_is_number, c[1:]))]
    has_header = any(not _is_number(column[0]) for column in numeric)
    worded = [column for column in columns if column not in numeric and any(column)]
    # Codes such as Q42 may come before the names.
    worded.sort(key=lambda column: all(re.search(r"\d", cell) for cell in column[1:] or column))
    return worded[0][has_header:] if worded else []


def _names_in(path: Path) -> list[str]:
    lines = list(read_lines(path))
    delimiter = delimiter_of(lines)
    if delimiter == "\t" and format_suffix(path) != ".csv":
        rows = [line.rstrip("\r\n").split("\t") for line in lines]
        # A name may begin with a quote, so only a pair around a whole cell is taken off.
        rows = [[re.sub(r'^"(.*)"$', r"\1", cell) for cell in row] for row in rows]
    elif format_suffix(path) in (".csv", ".tsv"):
        # With no delimiter, only the quotes need reading.
        rows = [row for _, row in delimited_rows(path, lines, delimiter or "\t")]
    else:
        return lines
    return _name_column([row for row in rows if any(map(str.strip, row))])


def read_names(source: NameList) -> list[str]:
    lines = _names_in(Path(source)) if isinstance(source, str | Path) else source
    names = [name for line in lines if (name := line.strip())]
    if not names:
        raise UserError(f"The list of names {source} is empty.")
    return names


def _splitter(nlp: Language) -> Callable[[list[str], Layout], DocBatch]:
    if ChunkTokenizer.suits(nlp.tokenizer):
        return ChunkTokenizer(nlp)
    return lambda names, layout: DocBatch(list(map(nlp.tokenizer, names)), layout)


def read_gazetteers(lists: Mapping[str, NameList], nlp: Language | None) -> GazetteerTable:
    if nlp is None:
        raise UserError("Gazetteers need the pipeline's tokeniser: pass nlp=nlp.")
    split = _splitter(nlp)
    keys, sizes, numbers = (
        [np.empty(0, np.uint64)],
        [np.zeros(1, np.int64)],
        [np.empty(0, np.int64)],
    )
    types, folded = KeyIndex(), np.empty(0, np.uint64)
    for number, source in enumerate(lists.values()):
        names = [" ".join(name.split()) for name in read_names(source)]
        # "S.A." may be one token, and "s.a." two.
        names += [name.lower() for name in names if "." in name]
        for start in range(0, len(names), _NAMES_AT_ONCE):
            batch = split(names[start : start + _NAMES_AT_ONCE], Layout(aware=False))
            own, new_words = batch.number_types(types)
            folded = np.append(folded, Words(new_words).folded_keys)
            keys.append(folded[own])
            sizes.append(np.diff(batch.bounds))
            numbers.append(np.full(len(sizes[-1]), number))
    bounds = np.cumsum(np.concatenate(sizes))
    return GazetteerTable.of_arrays(
        list(lists), np.concatenate(keys), bounds, np.concatenate(numbers)
    )


def read_hints(
    names: Mapping[str, NameList] | None,
    never: Mapping[str, NameList] | NameList | None,
    labels: Sequence[str],
    nlp: Language,
) -> NameHints:
    """See `CrfNer.add_names`."""
    listed = {label: read_names(found) for label, found in given("names", names).items()}
    banned = given("never", never if isinstance(never, Mapping | None) else {ANY_LABEL: never})
    if unknown := {*listed, *banned.keys() - {ANY_LABEL}} - {*labels}:
        raise UserError(
            f"The model has no label {min(unknown)!r}, only {', '.join(labels)}. Teach it that "
            "label first, or match the list exactly with spaCy's `entity_ruler`."
        )
    hints = NameHints(never=read_gazetteers(banned, nlp) if banned else None)
    if not listed:
        return hints
    frequencies = [bundled_table(language, BrownTable) for language in ("es", "en")]
    ordinary = ordinary_words(chain(*listed.values()), frequencies)
    return hints._replace(listed=read_gazetteers(listed, nlp), ordinary=ordinary)


def corpus_names(name: str, path: str | Path, nlp: Language) -> dict[str, NameList]:
    """The entities of a labelled corpus, as one list for each label."""
    names: dict[str, dict[str, None]] = {}
    for example in read_examples(nlp, path, sentences_per_doc=100):
        for ent in example.reference.ents:
            names.setdefault(f"{name} {ent.label_}", {})[ent.text] = None
    return {label: list(names[label]) for label in sorted(names)}
