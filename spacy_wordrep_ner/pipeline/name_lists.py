"""Users' lists of names, tokenised as their pipeline tokenises."""

from collections.abc import Iterator, Mapping
from functools import cache
from pathlib import Path

from spacy.language import Language

from ..base.text import read_lines
from ..corpus.examples import read_examples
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


def read_gazetteers(lists: Mapping[str, NameList], nlp: Language | None) -> GazetteerTable:
    if nlp is None:
        raise ValueError("Gazetteers need the pipeline's tokeniser: pass nlp=nlp.")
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
