"""`wordrep-ner tag`: entities from text, files and folders."""

import sys
import warnings
from collections.abc import Iterator
from contextlib import closing
from enum import Enum
from itertools import chain
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from ..base.errors import UserError
from .options import (
    BundledLang,
    Code,
    Encoding,
    Model,
    OutputFile,
    WithDetails,
    format_for,
    name_lists,
    output_file,
    start_quickly,
    with_progress,
)
from .text_options import Column, InputFormatOption, SkipBad, Workers

if TYPE_CHECKING:
    from ..bulk.batches import RecordBatch


class OutputFormat(str, Enum):
    jsonl = "jsonl"
    conll = "conll"
    conllu = "conllu"
    spacy = "spacy"
    html = "html"
    csv = "csv"
    parquet = "parquet"
    mentions = "mentions"


def _find_more(given: list[str] | None) -> float | dict[str, float] | None:
    from ..tagging.recall import floors_of

    usage = "--find-more takes one probability, such as 0.05, or any number of LABEL=0.05."
    parts = [value.rpartition("=") for value in given or ()]
    try:
        by_label = {label: float(least) for label, _, least in parts}
    except ValueError:
        raise UserError(usage) from None
    if "" in by_label and len(by_label) > 1:
        raise UserError(usage)
    floors_of(by_label, list(by_label))
    return by_label.get("", by_label or None)


def _warning_of_ents(batches: Iterator["RecordBatch"]) -> Iterator["RecordBatch"]:
    warned = False
    for batch in batches:
        if not warned and (warned := any("ents" in names for names in batch.names())):
            warnings.warn(
                "The input has `ents` already. Where other entities are found, it is kept "
                "as `input_ents`.",
                stacklevel=1,
            )
        yield batch


def tag(
    files: Annotated[
        list[Path] | None,
        typer.Argument(help="Text, Word, PDF, JSONL, CSV or Parquet files, or folders. Or stdin."),
    ] = None,
    text: Annotated[str | None, typer.Option(help="Tag this text.")] = None,
    model: Model = None,
    lang: BundledLang = None,
    details: WithDetails = False,
    output_format: Annotated[
        OutputFormat | None,
        typer.Option("--format", help="By default the output's suffix, or jsonl."),
    ] = None,
    output: OutputFile = None,
    threshold: Annotated[
        float | None, typer.Option(min=0, max=1, help="Drop entities of lower confidence.")
    ] = None,
    find_more: Annotated[
        list[str] | None,
        typer.Option(
            metavar="[LABEL=]P",
            help="Also keep spans this likely, as in PER=0.02. Repeatable.",
        ),
    ] = None,
    spans_key: Annotated[
        str | None,
        typer.Option(help="Also write the entities and their alternatives to this field."),
    ] = None,
    names: Annotated[
        list[str] | None,
        typer.Option(metavar="LABEL=FILE", help="Make the names in a list likelier. Repeatable."),
    ] = None,
    never: Annotated[
        list[str] | None,
        typer.Option(metavar="[LABEL=]FILE", help="Never find the names in a list. Repeatable."),
    ] = None,
    workers: Workers = 1,
    column: Column = "text",
    input_format: InputFormatOption = None,
    skip_bad: SkipBad = False,
    encoding: Encoding = None,
    code: Code = None,
) -> None:
    """Find entities. A JSONL record keeps its input's fields and adds `ents`."""
    if not files and text is None and sys.stdin.isatty():
        raise UserError('Nothing to tag. Give files, --text "Vive en Sevilla.", or pipe text in.')
    start_quickly(model, code)
    from ..base.files import check_output
    from ..base.text_files import STDIN
    from ..bulk import inputs, outputs
    from ..bulk.batches import Record, in_batches
    from ..bulk.workers import in_order
    from ..corpus.name_lists import file_and_column
    from ..pipelines.loading import PipelineSpec
    from ..tagging.name_hints import ANY_LABEL

    sources = files or ([STDIN] if text is None else [])
    for path in sources:
        if " " in path.name and not path.exists():
            raise UserError(f"{path} does not exist. To tag it as text, put --text before it.")
    kind = input_format.value if input_format else None
    given = inputs.Inputs(sources, kind, column, encoding, skip_bad)
    lists = name_lists("--names", names), name_lists("--never", never, ANY_LABEL)
    if output:
        others = [file_and_column(path)[0] for _, path in chain(*lists)] + ([code] if code else [])
        check_output(output, given.paths + others)
    form = format_for(output, output_format, OutputFormat)
    if form in ("spacy", "parquet") and not output and sys.stdout.isatty():
        raise UserError(f"The {form} format is binary. Give --output.")
    if spans_key and (
        spans_key in ("ents", column) or form in ("conll", "conllu", "html", "mentions")
    ):
        raise UserError(
            "--spans-key needs a name of its own, and JSONL, Parquet, CSV or spacy output."
        )
    spec = PipelineSpec(
        model, lang, code, threshold, _find_more(find_more), spans_key, *lists, details
    )
    batches = in_batches(
        chain([] if text is None else [Record({"text": text}, text)], given.read())
    )
    if form in ("jsonl", "parquet"):
        batches = _warning_of_ents(batches)
    render = outputs.Renderer(spec, form, names_files=len(given.paths) > 1)
    if workers > 1:
        render.warm_up()
    results = in_order(render, batches, workers)
    with closing(results), output_file(output) as file:
        outputs.write(with_progress("Tagging", results), form, file)
