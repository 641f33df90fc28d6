"""`wordrep-ner fetch`: public corpora, checked against their checksums."""

from pathlib import Path
from typing import Annotated

import typer


def fetch(
    corpus: Annotated[str, typer.Argument(help="conll2002, bosque, harem or mac_morpho.")],
    output: Annotated[
        Path | None, typer.Option(help="The folder. By default assets/CORPUS.")
    ] = None,
    source: Annotated[
        str | None, typer.Option(help="A local copy, or a mirror's address, to take it from.")
    ] = None,
) -> None:
    """Download and verify a public corpus."""
    from ..corpus import datasets

    paths = datasets.fetch(corpus, output or Path("assets") / corpus, source)
    print(f"{datasets.DATASETS[corpus].credit}. Terms: {datasets.DATASETS[corpus].terms}.")
    for split, path in paths.items():
        print(f"{split}\t{path}")
