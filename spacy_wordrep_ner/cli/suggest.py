"""`wordrep-ner suggest`: the records that are most worth labelling."""

from enum import Enum
from pathlib import Path
from typing import Annotated

import typer

from ..base.errors import UserError
from ..base.messages import logger
from .options import (
    BundledLang,
    Code,
    Encoding,
    Model,
    OutputFile,
    output_file,
    split_labels,
    start_quickly,
    with_progress,
)
from .text_options import Column, InputFormatOption, SkipBad


class Tool(str, Enum):
    prodigy = "prodigy"
    doccano = "doccano"
    label_studio = "label-studio"


def suggest(
    files: Annotated[
        list[Path], typer.Argument(help="Unlabelled text, JSONL, CSV or Parquet files, or folders.")
    ],
    top: Annotated[int, typer.Option(min=1, help="How many records to choose.")] = 100,
    model: Model = None,
    lang: BundledLang = None,
    labels: Annotated[
        str | None, typer.Option(help="Weigh and mark only these labels, as in PER,ORG.")
    ] = None,
    tool: Annotated[
        Tool | None,
        typer.Option(
            "--format",
            help="The annotation tool to write for. By default label-studio for a .json output, "
            "and otherwise prodigy, which is plain JSONL.",
        ),
    ] = None,
    output: OutputFile = None,
    column: Column = "text",
    input_format: InputFormatOption = None,
    skip_bad: SkipBad = False,
    encoding: Encoding = None,
    code: Code = None,
) -> None:
    """Choose the records that the model is least sure of, and mark its entities in them."""
    start_quickly(model, code)
    from ..base.files import check_output
    from ..base.text_files import format_suffix
    from ..bulk import suggesting
    from ..bulk.batches import in_batches
    from ..bulk.finder import EntityFinder
    from ..bulk.inputs import Inputs
    from ..bulk.tasks import tasks_for
    from ..components.crf_ner import last_crf
    from ..pipelines.loading import PipelineSpec

    given = Inputs(files, input_format and input_format.value, column, encoding, skip_bad)
    if output:
        check_output(output, given.paths + ([code] if code else []))
    finder = EntityFinder(PipelineSpec(model, lang, code, spans_key="alternatives"))
    known, wanted = getattr(last_crf(finder.nlp), "labels", ()), split_labels(labels) or []
    if unknown := [label for label in wanted if label not in known]:
        raise UserError(f"The model has no label {unknown[0]!r}, only {', '.join(known)}.")
    batches = in_batches(given.read(text_format="passages"))
    sized = ((sum(map(len, batch.texts)), batch) for batch in batches)
    chosen = suggesting.suggest(finder, with_progress("Reading", sized), top, wanted)
    if len(chosen) < top:
        logger.info(f"There are only {len(chosen):,} records that differ enough from each other.")
    usual = Tool.label_studio if output and format_suffix(output) == ".json" else Tool.prodigy
    with output_file(output) as file:
        file.write(tasks_for((tool or usual).value, chosen, finder.nlp))
