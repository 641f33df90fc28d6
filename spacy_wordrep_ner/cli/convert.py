"""`wordrep-ner convert`: labelled text from any format that we read to another."""

from collections import Counter
from collections.abc import Iterator
from enum import Enum
from pathlib import Path
from typing import Annotated

import typer

from ..base.errors import UserError
from ..base.messages import logger
from .options import (
    Encoding,
    JoinContractions,
    Lang,
    OutputFile,
    SentencesPerDoc,
    TagNames,
    format_for,
    output_file,
)


class LabelledFormat(str, Enum):
    jsonl = "jsonl"
    json = "json"
    conll = "conll"
    conllu = "conllu"
    spacy = "spacy"


def convert(
    source: Annotated[Path, typer.Argument(help="A labelled file, folder or archive.")],
    output: OutputFile = None,
    output_format: Annotated[
        LabelledFormat | None,
        typer.Option("--format", help="By default the output's suffix, or jsonl."),
    ] = None,
    lang: Lang = "es",
    sentences_per_doc: SentencesPerDoc = 10,
    join_contractions: JoinContractions = False,
    encoding: Encoding = None,
    tag_names: TagNames = None,
) -> None:
    """Convert labelled text to JSONL, JSON, CoNLL, CoNLL-U or a DocBin."""
    from spacy.tokens import Doc

    from ..base.files import check_output
    from ..corpus.documents import corpus_files
    from ..corpus.examples import read_examples
    from ..corpus.writing import write_docs
    from ..text.tokenizer import blank

    if output:
        check_output(output, corpus_files(source))
    form = format_for(output, output_format, LabelledFormat)
    examples = read_examples(
        blank(lang),
        source,
        sentences_per_doc=sentences_per_doc,
        join_contractions=join_contractions,
        encoding=encoding,
        tag_names=tag_names,
    )
    totals: Counter[str] = Counter()

    def docs() -> Iterator[Doc]:
        for doc in (example.reference for example in examples):
            totals.update(docs=1, tokens=len(doc), entities=len(doc.ents))
            yield doc
        if not totals:
            raise UserError(f"{source} holds no labelled text.")

    with output_file(output) as file:
        write_docs(docs(), form, file)
    logger.info(", ".join(f"{count:,} {name}" for name, count in totals.items()))
