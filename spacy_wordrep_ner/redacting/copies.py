"""Where the copies of some files go. None is in its place until all are written."""

import shutil
import sys
import tempfile
from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from itertools import count
from pathlib import Path
from typing import NamedTuple

from ..base.errors import UserError
from ..base.files import STDIN, check_output, replacing
from ..base.text_files import COMPRESSED, files_under, format_suffix
from ..bulk.inputs import FORMAT_OF_SUFFIX, format_of
from .parts import Changes, Edit, edited


class Source(NamedTuple):
    path: Path
    names: tuple[str, ...]  # of its folders under the output, and last its own without a suffix
    suffix: str  # of its copy


def _source(path: Path, relative: Path) -> Source:
    is_known = format_suffix(path) in FORMAT_OF_SUFFIX
    suffixes = relative.suffixes[-1 - (relative.suffix.lower() in COMPRESSED) :]
    suffix = "".join(suffixes) if is_known or len("".join(suffixes)) <= len(".text") else ""
    names = (*relative.parts[:-1], relative.name.removesuffix(suffix))
    return Source(path, names, ".txt" if format_suffix(path) == ".pdf" else suffix)


def _without_brackets(edits: Sequence[Edit]) -> Iterator[Edit]:
    """Yield the edits that do not overlap an earlier one, with text that suits a file's name."""
    done = 0
    for start, end, new, _ in sorted(edits, key=lambda edit: (edit.start, -edit.end)):
        if end > done:
            yield Edit(max(start, done), end, new.strip("[]").replace("/", "") * (start >= done))
            done = end


class Copies:
    def __init__(self, given: Sequence[Path], output: Path | None) -> None:
        """Find the files. One goes to a file or to stdout, and several to a folder."""
        self.sources = [
            _source(file, file.relative_to(own if own.is_dir() and len(given) == 1 else own.parent))
            for own in (path.resolve() if path.name in ("", "..") else path for path in given)
            for file in files_under(own, tuple(FORMAT_OF_SUFFIX))
        ]
        self.output = output = None if output == STDIN else output
        is_one = len(given) == 1 and not given[0].is_dir()
        self.in_folder = bool(output and (output.is_dir() or not (is_one and output.suffix)))
        if output is None:
            if not is_one or format_of(given[0], None) in ("docx", "parquet"):
                raise UserError("Give --output, with a folder or a file for the copy.")
        elif not self.in_folder:
            check_output(output, given)
            wanted = format_of(Path(f"a{self.sources[0].suffix}"), None)
            if given[0] != STDIN and format_of(output, None) != wanted:
                raise UserError(f"{output}: the copy is a {self.sources[0].suffix or 'text'} file.")
        elif output.is_file():
            raise UserError(f"{output} is a file. Give a folder for the copies.")
        elif any(output.resolve().is_relative_to(own.resolve()) for own in given):
            raise UserError(f"{output} is in the input. Write the copies to another folder.")

    def check_apart(self, private: Path) -> None:
        """Refuse to write a private file over an input or a copy, or among the copies."""
        check_output(private, (source.path for source in self.sources))
        if self.output and private.resolve().is_relative_to(self.output.resolve()):
            raise UserError(f"{private} will hold private text. Keep it out of {self.output}.")

    @contextmanager
    def scratch(self) -> Iterator[Path]:
        """Yield a folder that only its owner can read, for the files that are being written."""
        above = self.output.absolute().parents if self.output else ()
        near = self.output if self.in_folder and self.output and self.output.exists() else None
        near = near or next((folder for folder in above if folder.is_dir()), None)
        with tempfile.TemporaryDirectory(prefix=".", dir=near) as folder:
            yield Path(folder)

    def draft(self, scratch: Path, number: int) -> Path:
        """Return where a source's copy waits. Its suffix says how it is compressed."""
        own = self.sources[number].suffix if self.in_folder else self.output and self.output.suffix
        return scratch / f"{number}{own or ''}"

    def targets(self, edits: dict[int, Changes]) -> dict[int, Path]:
        """Return each written source's place in the output, with the `edits` to its names."""
        if not self.in_folder:
            return dict.fromkeys(edits, Path(self.output.name) if self.output else STDIN)
        # A folder's name hides all that any of its files found in it.
        pooled = defaultdict[tuple[str, ...], list[Edit]](list)
        for number, changes in edits.items():
            for depth, own in changes.items():
                pooled[self.sources[number].names[: depth + 1]] += own
        counters: dict[str, Iterator[int]] = defaultdict(lambda: count(2))
        folders: dict[tuple[str, ...], Path] = {(): Path()}
        taken: set[str] = set()

        def free(names: tuple[str, ...], suffix: str = "") -> Path:
            if (above := names[:-1]) not in folders:
                folders[above] = free(above)
            stem = edited(names[-1], _without_brackets(pooled[names])) or "file"
            path = first = folders[above] / f"{stem}{suffix}"
            while str(path).casefold() in taken:
                path = first.with_name(f"{stem}-{next(counters[str(first)])}{suffix}")
            taken.add(str(path).casefold())
            return path

        return {number: free(*self.sources[number][1:]) for number in edits}

    def deliver(self, scratch: Path, targets: dict[int, Path]) -> None:
        """Move each draft to its target."""
        if self.output is None:
            for number in targets:
                with self.draft(scratch, number).open("rb") as file:
                    shutil.copyfileobj(file, sys.stdout.buffer)
            return
        places = {
            n: self.output / own if self.in_folder else self.output for n, own in targets.items()
        }
        inputs = {source.path.resolve() for source in self.sources}
        for place in places.values():
            check_output(place, [place] * (place.resolve() in inputs))
        for number, place in places.items():
            with replacing(place) as new:
                if new.exists() and not new.is_file():  # a pipe or a device
                    new.write_bytes(self.draft(scratch, number).read_bytes())
                else:
                    shutil.move(self.draft(scratch, number), new)
