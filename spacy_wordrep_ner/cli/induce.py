"""`wordrep-ner induce`: word representations from raw text."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from ..base.messages import logger
from .options import Encoding, Lang
from .text_options import Column, InputFormat, InputFormatOption, SkipBad

if TYPE_CHECKING:
    from ..representations.raw_text import NumberedText

app = typer.Typer(help="Induce word representations from raw text.", no_args_is_help=True)

Texts = Annotated[
    list[Path],
    typer.Argument(help="Text, JSONL or CSV files, plain or compressed; folders; - for stdin."),
]
MinCount = Annotated[int, typer.Option(min=1, help="Leave out words seen less often.")]
Pretokenized = Annotated[bool, typer.Option("--pretokenized", help="Split on whitespace only.")]
Model = Annotated[str | None, typer.Option(help="Use this pipeline's tokeniser, not the recipes'.")]


def _read(
    texts: list[Path],
    output: Path,
    pretokenized: bool,
    lang: str,
    model: str | None,
    column: str,
    input_format: InputFormat | None,
    skip_bad: bool,
    encoding: str | None,
) -> "NumberedText":
    from ..base.files import check_output
    from ..bulk.inputs import Inputs
    from ..pipelines.loading import load_pipeline
    from ..representations.raw_text import NumberedText
    from ..text.tokenizer import blank, split_at_spaces

    given = Inputs(texts, input_format.value if input_format else None, column, encoding, skip_bad)
    check_output(output, given.paths)
    if pretokenized:
        return NumberedText(given.lines(), split_at_spaces())
    return NumberedText(given.lines(), load_pipeline(model) if model else blank(lang))


@app.command()
def brown(
    texts: Texts,
    output: Annotated[Path, typer.Option(help="The paths file to write.")],
    classes: Annotated[int, typer.Option(help="How many clusters.")] = 1000,
    min_count: MinCount = 3,
    pretokenized: Pretokenized = False,
    lang: Lang = "es",
    model: Model = None,
    column: Column = "text",
    input_format: InputFormatOption = None,
    skip_bad: SkipBad = False,
    encoding: Encoding = None,
) -> None:
    """Induce Brown clusters, and write them in Liang's paths format."""
    from ..representations.induce_brown import check_classes, induce_brown, write_paths

    check_classes(classes)
    text = _read(texts, output, pretokenized, lang, model, column, input_format, skip_bad, encoding)
    clustering = induce_brown(text, classes, min_count)
    write_paths(clustering, output)
    found = f"{len(clustering.words):,} words in {len(set(clustering.paths)):,} classes"
    logger.info(f"Wrote {found} to {output}")


@app.command()
def vectors(
    texts: Texts,
    output: Annotated[Path, typer.Option(help="The word2vec file to write: binary if .bin.")],
    dimensions: Annotated[int, typer.Option(min=1, help="The length of each vector.")] = 100,
    window: Annotated[int, typer.Option(min=1, help="How far context words may be.")] = 2,
    min_count: MinCount = 3,
    epochs: Annotated[int, typer.Option(min=1, help="Passes over the text.")] = 5,
    workers: Annotated[
        int | None, typer.Option(min=1, help="Threads; all cores by default. 1 is repeatable.")
    ] = None,
    pretokenized: Pretokenized = False,
    lang: Lang = "es",
    model: Model = None,
    column: Column = "text",
    input_format: InputFormatOption = None,
    skip_bad: SkipBad = False,
    encoding: Encoding = None,
) -> None:
    """Train skip-gram word vectors, and write them in word2vec's format."""
    from ..representations.induce_vectors import induce_vectors, write_vectors

    text = _read(texts, output, pretokenized, lang, model, column, input_format, skip_bad, encoding)
    found = induce_vectors(text, dimensions, window, min_count, epochs, workers)
    write_vectors(found, output)
    logger.info(f"Wrote {len(found):,} vectors of {dimensions} dimensions to {output}")
