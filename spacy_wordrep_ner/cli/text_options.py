"""Options of the commands that read unlabelled text, such as `tag` and `redact`."""

from enum import Enum
from typing import Annotated

import typer


class InputFormat(str, Enum):
    text = "text"
    lines = "lines"
    jsonl = "jsonl"
    csv = "csv"
    unquoted = "unquoted"
    parquet = "parquet"


Column = Annotated[str, typer.Option(help="The field or column with the text.")]
InputFormatOption = Annotated[
    InputFormat | None,
    typer.Option(
        help="By default each file's suffix. lines: a doc a line. "
        "unquoted: CSV or TSV whose quotes are text."
    ),
]
SkipBad = Annotated[
    bool, typer.Option("--skip-bad", help="Leave out and count what cannot be read.")
]
Workers = Annotated[int, typer.Option(min=1, help="How many processes to use.")]
