"""Users' lists of names, tokenised as their pipeline tokenises."""

from collections.abc import Iterator, Mapping
from functools import cache
from pathlib import Path

from spacy.language import Language

from ..base.text import read_lines
from ..representations.gazetteer import GazetteerTable
from .tokenizer import chunk_splitter

# A file with a name a line, or the names themselves.
NameList = str | Path | list[str]


def read_names(source: NameList) -> list[str]:
    lines = source if isinstance(source, list) else read_lines(Path(source))
    names = [name for line in lines if (name := line.strip())]
    if not names:
        raise ValueError(f"The list of names {source} is empty.")
    return names


def read_gazetteers(lists: Mapping[str, NameList], nlp: Language) -> GazetteerTable:
    split = cache(chunk_splitter(nlp))

    def tokenised(source: NameList) -> Iterator[list[str]]:
        for name in read_names(source):
            yield [token for chunk in name.split() for token in split(chunk)]

    return GazetteerTable.build({label: tokenised(source) for label, source in lists.items()})
