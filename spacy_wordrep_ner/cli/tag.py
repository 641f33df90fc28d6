"""`wordrep-ner tag`: entities from text, files and folders."""

import sys
from collections.abc import Iterator
from contextlib import closing
from enum import Enum
from itertools import chain
from pathlib import Path
from typing import Annotated

import typer

from ..base.errors import UserError
from .options import BundledLang, Code, Encoding, Model, format_for, output_file
from .text_options import Column, InputFormatOption, SkipBad


class OutputFormat(str, Enum):
    jsonl = "jsonl"
    conll = "conll"
    conllu = "conllu"
    spacy = "spacy"
    html = "html"


def tag(
    files: Annotated[
        list[Path] | None,
        typer.Argument(
            help="Text, JSONL or CSV files, plain or compressed, or folders. By default stdin."
        ),
    ] = None,
    text: Annotated[str | None, typer.Option(help="Tag this text.")] = None,
    model: Model = None,
    lang: BundledLang = None,
    output_format: Annotated[
        OutputFormat | None,
        typer.Option("--format", help="By default the output's suffix, or jsonl."),
    ] = None,
    output: Annotated[
        Path | None, typer.Option(help="The file to write. By default stdout.")
    ] = None,
    workers: Annotated[int, typer.Option(min=1, help="How many processes to use.")] = 1,
    column: Column = "text",
    input_format: InputFormatOption = None,
    skip_bad: SkipBad = False,
    encoding: Encoding = None,
    code: Code = None,
) -> None:
    """Find entities. A JSONL record keeps its input's fields and adds `ents`."""
    if not files and text is None and sys.stdin.isatty():
        raise UserError('Nothing to tag. Give files, --text "Vive en Sevilla.", or pipe text in.')
    from tqdm import tqdm

    from ..base.files import check_output
    from ..base.text_files import STDIN
    from ..bulk import inputs, outputs
    from ..bulk.workers import in_order

    sources = files or ([STDIN] if text is None else [])
    for path in sources:
        if " " in path.name and not path.exists():
            raise UserError(f"{path} does not exist. To tag it as text, put --text before it.")
    kind = input_format.value if input_format else None
    given = inputs.Inputs(sources, kind, column, encoding, skip_bad)
    if output:
        check_output(output, given.paths + ([code] if code else []))
    form = format_for(output, output_format, OutputFormat)
    if form == "spacy" and not output and sys.stdout.isatty():
        raise UserError("The spacy format is binary. Give --output.")
    records = chain(
        [] if text is None else [inputs.Record({"text": text}, text)],
        outputs.warning_of_ents(given.records()) if form == "jsonl" else given.records(),
    )
    results = in_order(
        outputs.Renderer(model, lang, form, code), inputs.in_batches(records), workers
    )
    progress = tqdm(
        desc="Tagging", unit=" characters", unit_scale=True, leave=False, disable=None, delay=1
    )

    def parts() -> Iterator[bytes]:
        for size, part in results:
            progress.update(size)
            yield part

    with progress, closing(results), output_file(output) as file:
        outputs.write(parts(), form, file)
