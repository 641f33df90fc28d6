"""Reading text files as people save them: plain or compressed, in UTF-8, UTF-16 or Windows-1252."""

import codecs
import io
import lzma
import re
import sys
import zlib
from collections.abc import Iterator
from contextlib import nullcontext
from pathlib import Path
from typing import IO, Any

STDIN = Path("-")
COMPRESSED = (".gz", ".bz2", ".xz")
_ENCODINGS = ["utf_8", "utf_16", "cp1252"]
_BLOCK_BYTES = 2**20
_BOM = "\ufeff"
_UTF16_BOMS = (codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)
_UTF8_ACCENT = re.compile(rb"\xc3[\xa0-\xbf]")


def open_file(path: Path, mode: str, **options: Any) -> IO[Any]:
    """Open a local file, compressed or not as its suffix says."""
    import smart_open

    return smart_open.open(path.absolute(), mode, **options)


def format_suffix(path: Path) -> str:
    """`.csv` for both `a.csv` and `a.CSV.gz`."""
    return Path(path.stem if path.suffix.lower() in COMPRESSED else path.name).suffix.lower()


def _encoding_of(sample: bytes) -> str:
    from charset_normalizer import from_bytes

    # A UTF-8 file with one stray byte also decodes as Windows-1252, with every accent garbled.
    if not sample.startswith(_UTF16_BOMS) and len(_UTF8_ACCENT.findall(sample)) > 2:
        return "utf_8"
    # No text is too odd to read: the first encoding that decodes it wins.
    matches = from_bytes(sample, cp_isolation=_ENCODINGS, threshold=1e9, preemptive_behaviour=False)
    possible = {name for match in matches for name in match.could_be_from_charset}
    return min(possible, key=_ENCODINGS.index, default=_ENCODINGS[0])


def _byte_blocks(path: Path) -> Iterator[bytes]:
    with nullcontext(sys.stdin.buffer) if path == STDIN else open_file(path, "rb") as file:
        try:
            # A block ends with its line, so that it holds whole characters.
            while block := file.read(_BLOCK_BYTES) + file.readline(_BLOCK_BYTES):
                yield block + file.read(len(block) % 2 if block[:2] == codecs.BOM_UTF16_LE else 0)
        except (EOFError, OSError, lzma.LZMAError, zlib.error) as error:
            raise ValueError(f"{path} cannot be read: {error}.") from None


def read_blocks(path: Path, encoding: str | None = None, keep_bom: bool = False) -> Iterator[str]:
    """The text in pieces of about a megabyte, with its line endings as they are."""
    decoder = codecs.getincrementaldecoder(encoding)() if encoding else None
    lines_before = 0
    try:
        for number, block in enumerate(_byte_blocks(path)):
            if decoder is None and block[:40].count(0) > 15 and not block.startswith(_UTF16_BOMS):
                raise ValueError(f"{path} is binary, or UTF-16 with no BOM. Give --encoding.")
            # ASCII reads the same in each, so the first block with more than that decides.
            if decoder is None and not block.isascii():
                decoder = codecs.getincrementaldecoder(_encoding_of(block))()
            text = decoder.decode(block) if decoder else block.decode("ascii")
            yield text if number or keep_bom else text.removeprefix(_BOM)
            lines_before += text.count("\n")
        if decoder:
            decoder.decode(b"", final=True)
    except UnicodeDecodeError as error:
        line = lines_before + error.object[: error.start].count(b"\n") + 1
        raise ValueError(
            f"{path}, line {line}: not {error.encoding} text. Save it as UTF-8, or give --encoding."
        ) from None


def read_text(path: Path, encoding: str | None = None, keep_bom: bool = False) -> str:
    return "".join(read_blocks(path, encoding, keep_bom))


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
