"""Options that several commands share."""

import sys
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from enum import Enum
from pathlib import Path
from typing import Annotated, BinaryIO, TypeVar

import typer

from ..base.errors import UserError

Item = TypeVar("Item")

# Other suffixes than a format's own name.
_FORMAT_OF_SUFFIX = {
    "": "jsonl",
    "out": "jsonl",
    "ndjson": "jsonl",
    "iob": "conll",
    "iob2": "conll",
    "bio": "conll",
    "htm": "html",
}

OutputFile = Annotated[Path | None, typer.Option(help="The file to write. By default stdout.")]
Encoding = Annotated[
    str | None,
    typer.Option(help="The files' encoding, if not UTF-8, UTF-16 or Windows-1252."),
]
Lang = Annotated[str, typer.Option(help="The language code, which chooses the tokeniser.")]
Model = Annotated[
    str | None,
    typer.Option(help="A pipeline's folder or name. By default the bundled model."),
]
BundledLang = Annotated[
    str | None,
    typer.Option(help="The bundled model's tokeniser: es (the default), pt or en."),
]
WithDetails = Annotated[
    bool,
    typer.Option(
        "--details", help="Also find dates, amounts, addresses, identifiers and contacts."
    ),
]
Code = Annotated[
    Path | None, typer.Option(help="A Python file that registers your own templates or components.")
]
SentencesPerDoc = Annotated[
    int, typer.Option(min=1, help="How to group the sentences of a file with no document marks.")
]
TagNames = Annotated[
    str | None,
    typer.Option(help="The names of tags that are numbers, in order, as in O,B-PER,I-PER."),
]
JoinContractions = Annotated[
    bool, typer.Option("--join-contractions", help="Rejoin Portuguese 'de o' to 'do', and so on.")
]


def start_quickly(model: str | None = None, code: Path | None = None) -> None:
    """Import spaCy without PyTorch or other packages' components, unless a user's may need them.

    Where those are installed they take seconds to import, which is longer than most jobs.
    """
    if model is None and code is None and not {"spacy", "torch"} & sys.modules.keys():
        sys.modules["torch"] = None  # type: ignore[assignment]
        import spacy

        del sys.modules["torch"]
        spacy.registry._entry_point_factories.entry_points = False
        from ..components import factories  # noqa: F401


@contextmanager
def output_file(path: Path | None) -> Iterator[BinaryIO]:
    """Open stdout, or a file that appears only when it is complete."""
    from ..base.files import replacing
    from ..base.text_files import STDIN, open_file

    if path is None or path == STDIN:
        yield sys.stdout.buffer
        sys.stdout.buffer.flush()
    else:
        with replacing(path) as scratch, open_file(scratch, "wb") as file:
            yield file  # type: ignore[misc]


def format_for(output: Path | None, chosen: Enum | None, formats: type[Enum]) -> str:
    """Return the format chosen, or else the one that the output's suffix names.

    Stdout gets JSONL.
    """
    from ..base.text_files import format_suffix

    if chosen:
        return chosen.value
    suffix = format_suffix(output)[1:] if output else ""
    for name in (suffix, _FORMAT_OF_SUFFIX.get(suffix, "")):
        if name in formats.__members__:
            return name
    raise UserError(
        f"{output}: the formats that can be written are {', '.join(formats.__members__)}, not "
        f"{suffix}. Change the suffix, or choose one with --format."
    )


def split_labels(labels: str | None) -> list[str] | None:
    return [label.strip() for label in labels.split(",") if label.strip()] if labels else None


def name_lists(
    option: str, given: list[str] | None, usual_label: str = ""
) -> list[tuple[str, Path]]:
    """Return the label and the file of each value of an option such as --names."""
    lists = []
    for value in given or ():
        label, equals, file = value.partition("=")
        if usual_label and (not equals or Path(value).exists()):
            label, file = usual_label, value
        if not (label and file):
            raise UserError(f"{option} takes LABEL=FILE, such as ORG=clients.txt, not {value!r}.")
        lists.append((label, Path(file)))
    return lists


def with_progress(title: str, sized: Iterable[tuple[int, Item]]) -> Iterator[Item]:
    """Yield the items under a progress bar. Each comes after the number of its characters."""
    from tqdm import tqdm

    with tqdm(
        desc=title, unit=" characters", unit_scale=True, leave=False, disable=None, delay=1
    ) as progress:
        for size, item in sized:
            progress.update(size)
            yield item
