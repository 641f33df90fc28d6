"""Users' lists of names, tokenised as their pipeline tokenises."""

import re
from collections.abc import Iterator, Mapping, Sequence
from functools import cache
from pathlib import Path

from spacy.language import Language

from ...base.errors import UserError
from ...base.text_files import format_suffix, read_lines
from ...corpus.delimited import delimited_rows, delimiter_of
from ...corpus.examples import read_examples
from ...representations.gazetteer import GazetteerTable
from ...text.tokenizer import chunk_splitter

# A file with a name a line, a table with a column of names, or the names themselves.
NameList = str | Path | list[str]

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
    lines = source if isinstance(source, list) else _names_in(Path(source))
    names = [name for line in lines if (name := line.strip())]
    if not names:
        raise UserError(f"The list of names {source} is empty.")
    return names


def read_gazetteers(lists: Mapping[str, NameList], nlp: Language | None) -> GazetteerTable:
    if nlp is None:
        raise UserError("Gazetteers need the pipeline's tokeniser: pass nlp=nlp.")
    split = cache(chunk_splitter(nlp))

    def tokenised(source: NameList) -> Iterator[list[str]]:
        for name in read_names(source):
            yield [token for chunk in name.split() for token in split(chunk)]

    return GazetteerTable.build({label: tokenised(source) for label, source in lists.items()})


def corpus_names(name: str, path: str | Path, nlp: Language) -> dict[str, NameList]:
    """The entities of a labelled corpus, as one list for each label."""
    names: dict[str, dict[str, None]] = {}
    for example in read_examples(nlp, path, sentences_per_doc=100):
        for ent in example.reference.ents:
            names.setdefault(f"{name} {ent.label_}", {})[ent.text] = None
    return {label: list(names[label]) for label in sorted(names)}
