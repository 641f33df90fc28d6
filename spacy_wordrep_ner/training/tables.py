"""The tables that a recogniser reads or builds before it trains."""

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence, Sized
from functools import partial
from pathlib import Path
from typing import TypeVar

import spacy
from spacy.language import Language
from spacy.strings import StringStore
from spacy.tokens import Doc
from spacy.training import Example
from spacy.vocab import Vocab

from ..base.errors import UserError
from ..representations.brown import read_paths
from ..representations.context.encoder import Encoder
from ..representations.embeddings import Embeddings
from ..representations.table import Table
from ..representations.vector_sources import read_vectors
from ..representations.vectors import VectorTable
from ..saving.vocab import to_disk_without_text
from ..tagging.bundled import BUNDLED, bundled_table
from ..tagging.stacking import InnerModel
from ..text.words import may_be_private
from .lists import NameList, corpus_names, read_gazetteers

Value = TypeVar("Value")

_OWN_VECTORS = "vocab"
_MIN_DOCS = 3


def given(argument: str, sources: Mapping[str, Value | None] | None) -> dict[str, Value]:
    """Return the entries of an argument that are set, since a config leaves the others null."""
    if not isinstance(sources, Mapping | None):
        raise TypeError(f'`{argument}` takes a dict, such as {{"mine": {sources!r:.60}}}.')
    # A column of a data frame is neither true nor false, so its length is asked.
    return {
        name: source
        for name, source in (sources or {}).items()
        if source is not None and (not isinstance(source, Sized) or len(source))
    }


def common_words(docs: Iterable[Doc], min_docs: int = _MIN_DOCS) -> list[str]:
    """Return the words that enough docs have for a model to hold them."""
    counts = Counter(word for doc in docs for word in {token.text for token in doc})
    return sorted(
        word
        for word, count in counts.items()
        if count >= min_docs and not (min_docs > 1 and may_be_private(word))
    )


def find_embeddings(
    source: str | Path | Vocab | None, nlp: Language | None, examples: Sequence[Example]
) -> Embeddings:
    """Read the vectors of `source`, or without one the pipeline's own, or else the bundled ones."""

    def floret_words() -> Iterator[str]:
        yield from common_words(example.predicted for example in examples)
        # Once a vocab has met the training text, only its saved form is safe to take words from.
        if nlp and source in (None, nlp.vocab):
            if nlp.path:
                yield from StringStore().from_disk(nlp.path / "vocab" / "strings.json")
            elif not examples:
                yield from nlp.vocab.strings

    words = floret_words()
    if source is not None:
        return read_vectors(source, words)
    if nlp is not None and nlp.vocab.vectors.size:
        return read_vectors(nlp.vocab, words)
    return bundled_table("es_vectors", VectorTable).embeddings()


def brown_tables(paths: Mapping[str, str | Path | None] | None) -> dict[str, Table]:
    return {name: read_paths(Path(path)) for name, path in given("brown", paths).items()}


def vector_tables(
    sources: Mapping[str, str | Path | None] | None,
    dimensions: int,
    nlp: Language | None,
    examples: Sequence[Example],
) -> dict[str, Table]:
    if dimensions < 1:
        raise UserError(f"`vector_dimensions` must be 1 or more, not {dimensions}.")
    return {
        name: VectorTable.build(
            find_embeddings(nlp.vocab if nlp and source == _OWN_VECTORS else source, nlp, examples),
            dimensions,
        )
        for name, source in given("vectors", sources).items()
    }


def gazetteer_tables(
    lists: Mapping[str, NameList | None] | None,
    corpora: Mapping[str, str | Path | None] | None,
    nlp: Language | None,
) -> dict[str, Table]:
    names = given("gazetteers", lists)
    for name, path in given("corpus_gazetteers", corpora).items():
        names |= corpus_names(name, path, nlp) if nlp else {}
    return {"gazetteers": read_gazetteers(names, nlp)} if names else {}


def inner_model(tagger: str | Path | Language) -> InnerModel:
    if tagger == BUNDLED:
        return InnerModel.of_bundled()
    nlp = tagger if isinstance(tagger, Language) else spacy.load(tagger)
    return InnerModel.of_pipeline(nlp, partial(to_disk_without_text, nlp))


def join_tables(*groups: Mapping[str, Table]) -> dict[str, Table]:
    """Merge the tables. One given twice counts once, under its later name. A later encoder wins."""
    tables: dict[str, Table] = {}
    for group in groups:
        for name, table in group.items():
            tables = {known: other for known, other in tables.items() if other is not table}
            if name in tables and not isinstance(table, Encoder):
                raise UserError(f"Two tables are named {name!r}. Give yours another name.")
            tables[name] = table
    return tables
