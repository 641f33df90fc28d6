"""What all formats share."""

from collections import Counter
from collections.abc import Callable, Collection, Iterable, Iterator
from pathlib import Path
from typing import Any, NamedTuple, Protocol, TypeVar

from ...base.text_files import Skip, encoding_of, open_file
from ...bulk.finder import BATCH_CHARACTERS, size_of
from ..parts import Changes, Unit

Item = TypeVar("Item")


class ReadingOptions(NamedTuple):
    """How to read the input files."""

    input_format: str | None = None
    column: str | None = None
    encoding: str | None = None
    skip_bad: bool = False
    keep: Collection[str] = ()  # the columns and keys whose values stay as they are


class Chunk(Protocol):
    """As much of a file as is worked on at once."""

    def units(self) -> list[Unit]: ...

    def changed(self, changes: list[Changes]) -> Any:
        """Return its share of the new file. `units` was called first."""


class Format:
    """One file."""

    # Otherwise each unit is a record, with pseudonyms of its own.
    is_one_document = False
    # Whether a spreadsheet may run its parts.
    has_cells = False
    # Makes a restored name fit to stand in it.
    escape: Callable[[str], str] = str
    written_in: str | None = None  # the encoding of its copy

    def __init__(self, path: Path, kind: str, reading: ReadingOptions) -> None:
        self.path, self.kind, self.reading = path, kind, reading
        self.left_out: Counter[str] = Counter()

    @property
    def skip(self) -> Skip | None:
        return (lambda _: self.left_out.update(["bad records"])) if self.reading.skip_bad else None

    def chunks(self) -> Iterator[Chunk]:
        raise NotImplementedError

    def encoding(self) -> str:
        return encoding_of(self.path, self.reading.encoding)

    def write(self, shares: Iterable[Any], target: Path) -> None:
        # JSON reads the escape of half an emoji back as it was.
        self.written_in = self.encoding()
        options = {"encoding": self.written_in, "errors": "backslashreplace", "newline": ""}
        with open_file(target, "w", **options) as file:
            file.writelines(shares)


def in_groups(items: Iterable[Item], text_of: Callable[[Item], str] = str) -> Iterator[list[Item]]:
    group, size = [], 0
    for item in items:
        group.append(item)
        if (size := size + size_of(text_of(item))) >= BATCH_CHARACTERS:
            yield group
            group, size = [], 0
    if group:
        yield group
