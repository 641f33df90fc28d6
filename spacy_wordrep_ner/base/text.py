"""Reading text files as people save them: plain or compressed, in UTF-8, UTF-16 or Windows-1252."""

import codecs
import io
import lzma
import re
import sys
import zlib
from collections.abc import Iterator
from contextlib import nullcontext
from functools import partial
from itertools import chain
from pathlib import Path
from typing import IO, Any

STDIN = Path("-")
COMPRESSED = (".gz", ".bz2", ".xz")
BOM = "\ufeff"
_ENCODINGS = ["ascii", "utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "cp1252"]
_BLOCK_BYTES = 2**20
# A UTF-8 file with one stray byte must be refused. As Windows-1252, every accent would be garbled.
_UTF8_ACCENTS = re.compile(rb"(?s)(?:\xc3[\x80-\xbf].*?){3}")


def open_file(path: Path, mode: str, **options: Any) -> IO[Any]:
    """Open a local file, compressed or not as its suffix says."""
    import smart_open

    return smart_open.open(path.absolute(), mode, **options)


def format_suffix(path: Path) -> str:
    """`.csv` for both `a.csv` and `a.CSV.gz`."""
    return Path(path.stem if path.suffix.lower() in COMPRESSED else path.name).suffix.lower()


def _byte_blocks(path: Path) -> Iterator[bytes]:
    with nullcontext(sys.stdin.buffer) if path == STDIN else open_file(path, "rb") as file:
        try:
            yield from iter(partial(file.read, _BLOCK_BYTES), b"")
        except (EOFError, OSError, lzma.LZMAError, zlib.error) as error:
            raise ValueError(f"{path} cannot be read: {error}.") from None


def _encoding_of(head: bytes) -> str:
    import chardet

    found = chardet.detect(head, max_bytes=_BLOCK_BYTES, include_encodings=_ENCODINGS)["encoding"]
    garbles = found == "Windows-1252" and _UTF8_ACCENTS.search(head)
    return "utf-8" if garbles or found in (None, "ascii") else str(found)


def read_blocks(path: Path, encoding: str | None = None) -> Iterator[str]:
    """The text in pieces of about a megabyte, with its line endings as they are, and no BOM."""
    blocks = _byte_blocks(path)
    head, n_lines = next(blocks, b""), 0
    texts = codecs.iterdecode(chain([head], blocks), encoding or _encoding_of(head))
    try:
        for number, text in enumerate(texts):
            yield text if number else text.removeprefix(BOM)
            n_lines += text.count("\n")
    except UnicodeDecodeError as error:
        line = n_lines + error.object[: error.start].count(b"\n") + 1
        raise ValueError(
            f"{path}, line {line}: not {error.encoding} text. Save the file as UTF-8, or for text "
            "and labelled files give --encoding."
        ) from None


def read_text(path: Path, encoding: str | None = None) -> str:
    return "".join(read_blocks(path, encoding))


def read_lines(path: Path, encoding: str | None = None) -> Iterator[str]:
    """Each line with its ending: LF, CRLF or CR."""
    unfinished: list[str] = []
    for block in read_blocks(path, encoding):
        unfinished.append(block)
        if "\n" in block or "\r" in block:
            *lines, last = io.StringIO("".join(unfinished), newline="")
            unfinished = [last]
            yield from lines
    yield from io.StringIO("".join(unfinished), newline="")


def files_under(path: Path, suffixes: tuple[str, ...]) -> list[Path]:
    """The path itself, or the visible files with these suffixes anywhere in a folder."""
    if not path.is_dir():
        if path != STDIN and not path.exists():
            raise FileNotFoundError(f"{path} does not exist.")
        return [path]
    found = [
        file
        for file in sorted(path.rglob("*"))
        if format_suffix(file) in suffixes
        and file.is_file()
        and not any(part.startswith(".") for part in file.relative_to(path).parts)
    ]
    if not found:
        raise ValueError(f"{path} holds no file that ends in {', '.join(suffixes)}.")
    return found
