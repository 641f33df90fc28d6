"""Text, Markdown and HTML, which are edited in their source, and the text of a PDF."""

import html
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import NamedTuple

from ...base.text_files import format_suffix, read_blocks, read_lines
from ...bulk.finder import BATCH_CHARACTERS
from ...bulk.inputs import HTML_SUFFIXES
from ...bulk.pieces import pieces
from ..parts import Changes, Part, Unit, edited
from .base import Format, ReadingOptions, in_groups


class Texts(NamedTuple):
    texts: list[str]

    def units(self) -> list[Unit]:
        return [[Part(text)] for text in self.texts]

    def changed(self, changes: list[Changes]) -> str:
        pairs = zip(self.texts, changes, strict=True)
        return "".join(edited(text, own.get(0, ())) for text, own in pairs)


class PlainText(Format):
    is_one_document = True

    def __init__(self, path: Path, kind: str, reading: ReadingOptions) -> None:
        super().__init__(path, kind, reading)
        self.escape = html.escape if format_suffix(path) in HTML_SUFFIXES else str

    def blocks(self) -> Iterable[str]:
        return read_blocks(self.path, self.reading.encoding)

    def chunks(self) -> Iterator[Texts]:
        return (Texts([piece]) for piece in pieces(self.blocks(), BATCH_CHARACTERS))


class Lines(Format):
    def chunks(self) -> Iterator[Texts]:
        return map(Texts, in_groups(read_lines(self.path, self.reading.encoding, self.skip)))


class Pdf(PlainText):
    """A PDF comes back as text, since boxes drawn over words leave them in the file."""

    def blocks(self) -> Iterable[str]:
        from ...documents.pdf import read_pdf

        text, n_images, n_scanned = read_pdf(self.path)
        self.left_out += {"images": n_images, "scanned pages": n_scanned}  # type: ignore[arg-type]
        return [text]

    def encoding(self) -> str:
        return "utf-8"
