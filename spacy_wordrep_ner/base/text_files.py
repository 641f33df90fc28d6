"""Reading text files as people save them: plain or compressed, in UTF-8, UTF-16 or Windows-1252."""

import codecs
import io
import json
import lzma
import os
import re
import sys
import warnings
import zlib
from collections.abc import Callable, Iterator
from contextlib import nullcontext
from functools import partial
from itertools import chain
from pathlib import Path
from typing import IO, Any

from .errors import UserError
from .files import STDIN as STDIN
from .files import is_stdout

COMPRESSED = (".gz", ".bz2", ".xz")
BOM = "\ufeff"
_BLOCK_BYTES = 2**20
_CONTROLS = re.compile(r"[\0-\x08\x0e-\x1a]")
_DOCUMENT_STARTS = ("%PDF-", "{\\rtf")
_UNDECODED, _NOT_ASCII = re.compile("[\udc80-\udcff]"), re.compile(r"[^\0-\x7f]")
# Windows-1252 has no word that UTF-8 would read as one of these.
_ONLY_IN_UTF8 = re.compile("[á-ù]")

# Is given the error of each line or record that is left out.
Skip = Callable[[ValueError], None]


class NotTextError(UserError):
    """A file is binary, or a document such as a PDF."""


def refuse(error: ValueError) -> None:
    """Raise the error of a bad record. This is what happens where no `Skip` is given."""
    raise error from None


def is_missing(value: object) -> bool:
    """Return whether a value is None, or a data frame's mark for an empty cell."""
    return not isinstance(value, str) and str(value).lower() in ("none", "nan", "<na>")


def open_file(path: Path, mode: str, **options: Any) -> IO[Any]:
    """Open a local file, compressed or not as its suffix says."""
    import smart_open

    return smart_open.open(path.absolute(), mode, **options)


def name_of(path: Path) -> str:
    return "stdin" if path == STDIN else str(path)


def format_suffix(path: Path) -> str:
    """Return the suffix that names the format: `.csv` for both `a.csv` and `a.CSV.gz`."""
    return Path(path.stem if path.suffix.lower() in COMPRESSED else path.name).suffix.lower()


def _byte_blocks(path: Path) -> Iterator[bytes]:
    with nullcontext(sys.stdin.buffer) if path == STDIN else open_file(path, "rb") as file:
        try:
            yield from iter(partial(file.read, _BLOCK_BYTES), b"")
        except (EOFError, OSError, lzma.LZMAError, zlib.error) as error:
            raise UserError(f"{path} cannot be read: {error}.") from None


def _check_is_text(path: Path, head: bytes, encoding: str) -> None:
    start = head[:4096].decode(encoding, errors="replace")
    # Even compressed data is a tenth control characters. Text may have a stray one.
    if len(_CONTROLS.findall(start)) > 2 + len(start) / 25 or start.startswith(_DOCUMENT_STARTS):
        raise NotTextError(f"{name_of(path)} is not a text file. Save its text as UTF-8.")


def _mended(path: Path, text: str) -> str:
    """Repair the bytes of a block that were not valid UTF-8, as ftfy reads them."""
    if storable(text) == text:
        return text
    import ftfy

    data = text.encode(errors="surrogateescape")
    as_windows = data.decode("sloppy-windows-1252")
    # ftfy would take the end of “MARACANÃ” for UTF-8, however much else in the file is not.
    is_mostly_stray = 3 * len(_UNDECODED.findall(text)) >= 2 * len(_NOT_ASCII.findall(text))
    seems_windows = is_mostly_stray or ftfy.fixes.decode_inconsistent_utf8(as_windows) == as_windows
    if seems_windows and not _ONLY_IN_UTF8.search(text):
        warnings.warn(
            f"{name_of(path)} is not UTF-8, so it is read as Windows-1252. If its accents come out "
            "wrong, save it as UTF-8, or for text and labelled files give --encoding.",
            UnicodeWarning,
            stacklevel=1,
        )
        return as_windows
    # Line by line, what is valid stays exactly as it is.
    lines = zip(text.split("\n"), as_windows.split("\n"), strict=True)
    return "\n".join(
        ftfy.fix_encoding(old) if _UNDECODED.search(own) else own for own, old in lines
    )


def storable(text: str) -> str:
    """Replace each half of an emoji with a question mark, so that UTF-8 can hold the text."""
    return text if text.isascii() else text.encode(errors="replace").decode()


def _undecodable(path: Path, line: int, encoding: str) -> ValueError:
    return UserError(
        f"{name_of(path)}, line {line}: not {encoding} text. Save the file as UTF-8, or for text "
        "and labelled files give --encoding."
    )


def read_blocks(path: Path, encoding: str | None = None, errors: str = "strict") -> Iterator[str]:
    """Yield the text in pieces of about a megabyte, with its own line endings and no BOM."""
    blocks = _byte_blocks(path)
    head, n_lines = next(blocks, b""), 0
    try:
        codec = codecs.lookup(encoding or json.detect_encoding(head)).name
    except LookupError as error:
        raise UserError(f"{error}. Give a name such as utf-8 or mac_roman.") from None
    _check_is_text(path, head, codec)
    mends = not encoding and codec.startswith("utf-8")
    texts = codecs.iterdecode(chain([head], blocks), codec, "surrogateescape" if mends else errors)
    try:
        for number, text in enumerate(map(partial(_mended, path), texts) if mends else texts):
            yield text if number else text.removeprefix(BOM)
            n_lines += text.count("\n")
    except UnicodeDecodeError as error:
        line = n_lines + error.object[: error.start].count(b"\n") + 1
        raise _undecodable(path, line, codec) from None


def encoding_of(path: Path, encoding: str | None = None) -> str:
    """Return the encoding that `read_blocks` reads a file in. That of stdin is taken for UTF-8."""
    if encoding or path == STDIN:
        return encoding or "utf-8"
    codec = json.detect_encoding(next(_byte_blocks(path), b""))
    texts = codecs.iterdecode(_byte_blocks(path), codec, "surrogateescape")
    if codec == "utf-8" and (first := next(filter(_UNDECODED.search, texts), None)):
        is_windows = len(_mended(path, first)) == len(first.encode(errors="surrogateescape"))
        return "sloppy-windows-1252" if is_windows else codec
    return codec


def read_text(path: Path, encoding: str | None = None) -> str:
    return "".join(read_blocks(path, encoding))


def _lines(blocks: Iterator[str]) -> Iterator[str]:
    unfinished: list[str] = []
    for block in blocks:
        unfinished.append(block)
        if "\n" in block or "\r" in block:
            *lines, last = io.StringIO("".join(unfinished), newline="")
            unfinished = [last]
            yield from lines
    yield from io.StringIO("".join(unfinished), newline="")


def read_lines(path: Path, encoding: str | None = None, skip: Skip | None = None) -> Iterator[str]:
    """Yield each line with its ending: LF, CRLF or CR.

    With `skip`, a line that cannot be decoded comes out blank, so the rest keep their numbers.
    """
    if skip is None:
        yield from _lines(read_blocks(path, encoding))
        return
    for number, line in enumerate(_lines(read_blocks(path, encoding, "surrogateescape")), 1):
        if _UNDECODED.search(line):
            skip(_undecodable(path, number, codecs.lookup(encoding).name if encoding else "valid"))
            line = "\n"
        yield line


def _entries_under(folder: Path) -> Iterator[Path]:
    """Yield every file, and every folder that cannot be opened. Hidden folders are not entered."""
    # A link that leads back up would bring in everything around the folder.
    entered = set(folder.resolve().parents)
    unopened: list[OSError] = []
    for place, folders, files in os.walk(folder, onerror=unopened.append, followlinks=True):
        here = Path(place)
        if here.resolve() in entered:
            folders.clear()
            continue
        entered.add(here.resolve())
        folders[:] = sorted(name for name in folders if not name.startswith("."))
        yield from (here / name for name in files)
    yield from (Path(error.filename) for error in unopened)


def files_under(path: Path, suffixes: tuple[str, ...]) -> list[Path]:
    """Return the path itself, or the visible files with these suffixes anywhere in a folder.

    One warning counts a folder's other files. The file that stdout goes to is never among those
    given, since a command that read it as it grew would not end.
    """
    if not path.is_dir():
        if path != STDIN and not path.exists():
            raise FileNotFoundError(f"{path} does not exist.")
        if is_stdout(path):
            raise UserError(f"{name_of(path)} is also the output. Write it to another file.")
        return [path]
    found, skipped = [], []
    for file in sorted(_entries_under(path)):
        wanted, hidden = format_suffix(file) in suffixes, file.name.startswith((".", "~$"))
        if wanted and not hidden and file.is_file() and not is_stdout(file):
            found.append(file)
        elif wanted or not hidden:
            skipped.append(file)
    if not found:
        raise UserError(f"{path} holds no file that ends in {', '.join(suffixes)}.")
    if skipped:
        warnings.warn(
            f"Skipped {len(skipped):,} of the {len(found) + len(skipped):,} files in {path}, such "
            f"as {skipped[0].relative_to(path)}. A folder's files are read if they end in "
            f"{', '.join(suffixes)}, and are neither hidden nor the output.",
            stacklevel=1,
        )
    return found
