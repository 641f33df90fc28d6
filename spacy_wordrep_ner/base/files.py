"""Writing files so that a failed run leaves the earlier ones whole."""

import os
import secrets
import shutil
import stat
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from .errors import UserError

STDIN = Path("-")


def _beside(path: Path) -> Path:
    return path.with_name(f".{secrets.token_hex(4)}.{path.name}")


def _same_file(source: Path, output: Path | int) -> bool:
    """Return whether an input, perhaps stdin, is the regular file at this path or descriptor."""
    try:
        read = os.fstat(0) if source == STDIN else source.stat()
        written = os.fstat(output) if isinstance(output, int) else output.stat()
    except OSError:
        return False
    return stat.S_ISREG(written.st_mode) and os.path.samestat(read, written)


def is_stdout(source: Path) -> bool:
    return _same_file(source, 1)


def _copy_access(earlier: Path, scratch: Path) -> None:
    """Give the scratch the earlier one's owner, group and mode, as far as we may."""
    wanted, found = earlier.stat(), scratch.stat()
    mode = stat.S_IMODE(wanted.st_mode)
    if wanted.st_gid != found.st_gid:
        try:
            os.chown(scratch, -1, wanted.st_gid)
        except OSError:
            mode &= ~stat.S_IRWXG  # those rights were meant for another group
    with suppress(OSError):  # some file systems have no modes, and only root gives files away
        scratch.chmod(mode)
        if wanted.st_uid != found.st_uid:
            os.chown(scratch, wanted.st_uid, -1)


def check_output(path: Path, inputs: Iterable[Path] = ()) -> None:
    """Refuse a bad output file before the work is done."""
    if path.is_dir():
        raise UserError(f"{path} is a folder. Give the name of a file to write.")
    if any(_same_file(file, path) for file in inputs):
        raise UserError(f"{path} is also an input. Write the result to another file.")
    if path.exists() and not os.access(path, os.W_OK):
        raise UserError(f"{path} is read-only. Write the result to another file.")


@contextmanager
def replacing(path: Path, private: bool = False) -> Iterator[Path]:
    """Yield a scratch path with the same suffix, which takes the place of `path` on success.

    Only its owner can read a `private` file.
    """
    check_output(path)
    if path.exists() and not path.is_file():
        yield path  # a pipe or a device
        return
    path = path.resolve()
    path.parent.mkdir(parents=True, exist_ok=True)
    scratch = _beside(path)
    try:
        if private or path.exists():
            scratch.touch(0o600)
        yield scratch
        if path.exists() and not private:
            _copy_access(path, scratch)
        scratch.replace(path)
    finally:
        scratch.unlink(missing_ok=True)


@contextmanager
def replacing_folder(path: Path) -> Iterator[Path]:
    """Yield an empty scratch folder, which takes the place of `path` on success."""
    path = path.resolve()
    scratch, retired = _beside(path), _beside(path)
    try:
        scratch.mkdir(0o700 if path.exists() else 0o777, parents=True)
        yield scratch
        if path.exists():
            for new in [*scratch.rglob("*"), scratch]:
                if (earlier := path / new.relative_to(scratch)).exists():
                    _copy_access(earlier, new)
            path.rename(retired)
        scratch.rename(path)
    finally:
        if retired.exists() and not path.exists():
            retired.rename(path)
        shutil.rmtree(scratch, ignore_errors=True)
        shutil.rmtree(retired, ignore_errors=True)


def write_bytes(path: Path, data: bytes) -> None:
    with replacing(path) as scratch:
        scratch.write_bytes(data)
