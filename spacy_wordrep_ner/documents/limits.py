"""The largest documents that are read. Each is held in memory whole."""

from pathlib import Path

from ..base.errors import UserError
from ..base.text_files import STDIN, name_of, open_file

MOST_BYTES = 100 * 2**20


def check_size(path: Path, size: int, what: str) -> None:
    if size > MOST_BYTES:
        raise UserError(
            f"{name_of(path)}: {what} more than {MOST_BYTES // 2**20} MB, which is the limit for "
            "a document. Split it, or save its text as a .txt file."
        )


def document_bytes(path: Path) -> bytes:
    """Return the bytes of a file, which may be compressed, if they are within the limit."""
    if path == STDIN:
        raise UserError("A document cannot be read from stdin. Give its file.")
    check_size(path, path.stat().st_size, "the file is")
    with open_file(path, "rb") as file:
        data = file.read(MOST_BYTES + 1)
    check_size(path, len(data), "unpacked, it is")
    return data
