"""Options that several commands share."""

from pathlib import Path
from typing import Annotated

import typer

Encoding = Annotated[
    str | None,
    typer.Option(help="The files' encoding, if not UTF-8, UTF-16 or Windows-1252."),
]
Lang = Annotated[str, typer.Option(help="The language code, which chooses the tokeniser.")]
Model = Annotated[
    str | None,
    typer.Option(help="A pipeline's folder or name. By default the bundled Spanish model."),
]
Code = Annotated[
    Path | None, typer.Option(help="A Python file that registers your own templates or components.")
]
SentencesPerDoc = Annotated[
    int, typer.Option(min=1, help="How to group the sentences of a file with no document marks.")
]
JoinContractions = Annotated[
    bool, typer.Option("--join-contractions", help="Rejoin Portuguese 'de o' to 'do', and so on.")
]


def import_code(path: Path | None) -> None:
    if path is not None:
        from spacy.util import import_file

        import_file("user_code", path)
