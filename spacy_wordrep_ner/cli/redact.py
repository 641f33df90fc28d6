"""`wordrep-ner redact` and `restore`: safe copies of files, and the way back."""

import sys
from collections import defaultdict
from enum import Enum
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from ..base.errors import UserError
from .options import BundledLang, Code, Encoding, Model, name_lists, split_labels, start_quickly
from .text_options import InputFormatOption, SkipBad, Workers

if TYPE_CHECKING:
    from ..redacting.copies import Copies


class Style(str, Enum):
    number = "number"
    label = "label"
    mask = "mask"


Files = Annotated[
    list[Path] | None,
    typer.Argument(
        help="Text, HTML, Word, PDF, JSON, CSV or Parquet files, or folders. By default stdin."
    ),
]
Output = Annotated[
    Path | None,
    typer.Option(help="The folder for the copies, or for one a file. By default stdout."),
]
HeaderColumn = Annotated[
    str | None,
    typer.Option("--column", help="A heading, to tell a table's header from its titles."),
]
Keep = Annotated[
    list[str] | None,
    typer.Option(metavar="COLUMN", help="Leave a column's or a key's values alone. Repeatable."),
]


def _copies(files: list[Path] | None, output: Path | None) -> "Copies":
    from ..base.files import STDIN
    from ..redacting.copies import Copies

    if not files and sys.stdin.isatty():
        raise UserError("Give files or a folder, or pipe text in.")
    return Copies(files or [STDIN], output)


def redact(
    files: Files = None,
    output: Output = None,
    model: Model = None,
    lang: BundledLang = None,
    style: Annotated[
        Style, typer.Option(help="number writes [PER_1], label [PER], and mask ****.")
    ] = Style.number,
    labels: Annotated[
        str | None,
        typer.Option(help="Those to hide, as in PER,ID. Or change the usual ones: +ORG,-DATE."),
    ] = None,
    names: Annotated[
        list[str] | None,
        typer.Option(metavar="LABEL=FILE", help="Always hide the names in a list. Repeatable."),
    ] = None,
    never: Annotated[
        list[str] | None,
        typer.Option(metavar="[LABEL=]FILE", help="Leave the names in a list. Repeatable."),
    ] = None,
    keep: Keep = None,
    key: Annotated[
        Path | None, typer.Option(help="Write the originals to this file, for `restore`.")
    ] = None,
    report: Annotated[
        Path | None, typer.Option(help="Write a page of what was hidden and what was doubtful.")
    ] = None,
    workers: Workers = 1,
    column: HeaderColumn = None,
    input_format: InputFormatOption = None,
    skip_bad: SkipBad = False,
    encoding: Encoding = None,
    code: Code = None,
) -> None:
    """Copy files with their people, places, dates, addresses, identifiers and contacts hidden."""
    if key and style != Style.number:
        raise UserError("--key needs the numbered style, in which each name has its own pseudonym.")
    if key and report and key.resolve() == report.resolve():
        raise UserError("Give --key and --report a file each.")
    start_quickly(model, code)
    from ..base.files import check_output
    from ..base.messages import logger
    from ..corpus.name_lists import file_and_column, read_names
    from ..pipelines.loading import import_code
    from ..redacting.files import redact_files
    from ..redacting.formats.base import ReadingOptions
    from ..redacting.redactor import Redactor
    from ..tagging.name_hints import ANY_LABEL

    copies = _copies(files, output)
    lists = name_lists("--names", names), name_lists("--never", never, ANY_LABEL)
    others = [file_and_column(file)[0] for own in lists for _, file in own] + [code] * bool(code)
    for path in filter(None, [key, report, not copies.in_folder and output]):
        check_output(path, others)  # type: ignore[arg-type]
    for path in filter(None, [key, report]):
        copies.check_apart(path)
    listed, spared = (defaultdict[str, list[str]](list) for _ in lists)
    for by_label, own in zip((listed, spared), lists, strict=True):
        for label, file in own:
            found, place = read_names(file, common_words=by_label is spared)
            logger.info(f"Read {len(found):,} names from {place}, starting with {found[0]!r}.")
            by_label[label] += found
    import_code(code)
    redactor = Redactor(
        model, lang, style=style.value, labels=split_labels(labels), names=listed, never=spared
    )
    reading = ReadingOptions(
        input_format and input_format.value, column, encoding, skip_bad, keep or ()
    )
    logger.info(redact_files(redactor.hider, copies, reading, key, report, workers))


def restore(
    key: Annotated[Path, typer.Option(help="The file that `redact --key` wrote.")],
    files: Files = None,
    output: Output = None,
    document: Annotated[
        str | None, typer.Option(help="The redacted copy that a new text is about.")
    ] = None,
    keep: Keep = None,
    column: HeaderColumn = None,
    input_format: InputFormatOption = None,
    encoding: Encoding = None,
) -> None:
    """Put the originals back into redacted files, or into new text such as a chatbot's answer."""
    start_quickly()
    from ..base.files import check_output
    from ..redacting.files import restore_files
    from ..redacting.formats.base import ReadingOptions

    copies = _copies(files, output)
    if output and not copies.in_folder:
        check_output(output, [key])
    reading = ReadingOptions(
        input_format and input_format.value, column, encoding, False, keep or ()
    )
    restore_files(copies, reading, key, document)
