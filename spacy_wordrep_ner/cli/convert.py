"""`wordrep-ner convert`: labelled text from any format that we read to another."""

import json
import sys
from enum import Enum
from pathlib import Path
from typing import Annotated

import typer

from .options import Encoding, JoinContractions, Lang, SentencesPerDoc, format_for, output_file


class Format(str, Enum):
    jsonl = "jsonl"
    conll = "conll"
    spacy = "spacy"


def convert(
    source: Annotated[Path, typer.Argument(help="A labelled file, folder or archive.")],
    output: Annotated[
        Path | None, typer.Option(help="The file to write. By default stdout.")
    ] = None,
    output_format: Annotated[
        Format | None, typer.Option("--format", help="By default the output's suffix, or jsonl.")
    ] = None,
    lang: Lang = "es",
    sentences_per_doc: SentencesPerDoc = 10,
    join_contractions: JoinContractions = False,
    encoding: Encoding = None,
) -> None:
    """Convert labelled text to JSONL, CoNLL or a DocBin."""
    from spacy.tokens import DocBin

    from ..base.files import check_output
    from ..corpus.conll import conll_text
    from ..corpus.documents import corpus_files
    from ..corpus.examples import read_examples
    from ..corpus.records import tokenised
    from ..pipeline.tokenizer import blank

    if output:
        check_output(output, corpus_files(source))
    form = format_for(output, output_format, Format)
    examples = read_examples(
        blank(lang),
        source,
        sentences_per_doc=sentences_per_doc,
        join_contractions=join_contractions,
        encoding=encoding,
    )
    stored = DocBin()
    n_docs = n_tokens = n_entities = 0
    with output_file(output) as file:
        for doc in (example.reference for example in examples):
            n_docs, n_tokens, n_entities = (
                n_docs + 1,
                n_tokens + len(doc),
                n_entities + len(doc.ents),
            )
            if form == "spacy":
                stored.add(doc)
            elif form == "conll":
                file.write(conll_text(tokenised(doc)).encode())
            else:
                ents = [
                    {"start": e.start_char, "end": e.end_char, "label": e.label_, "text": e.text}
                    for e in doc.ents
                ]
                record = json.dumps({"text": doc.text, "ents": ents}, ensure_ascii=False)
                file.write(f"{record}\n".encode())
        if not n_docs:
            raise ValueError(f"{source} holds no labelled text.")
        if form == "spacy":
            file.write(stored.to_bytes())
    print(f"{n_docs:,} docs, {n_tokens:,} tokens, {n_entities:,} entities", file=sys.stderr)
