"""Writing files so that a failed run leaves the earlier ones whole."""

import secrets
import shutil
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path


def _beside(path: Path) -> Path:
    return path.with_name(f".{secrets.token_hex(4)}.{path.name}")


def check_output(path: Path, inputs: Iterable[Path] = ()) -> None:
    """Refuse a bad output file before the work is done."""
    if path.is_dir():
        raise ValueError(f"{path} is a folder. Give the name of a file to write.")
    if path.is_file() and any(file.exists() and path.samefile(file) for file in inputs):
        raise ValueError(f"{path} is also an input. Write the result to another file.")


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """Yield a scratch path with the same suffix, which takes the place of `path` on success."""
    check_output(path)
    if path.exists() and not path.is_file():
        yield path  # a pipe or a device
        return
    path = path.resolve()
    path.parent.mkdir(parents=True, exist_ok=True)
    scratch = _beside(path)
    try:
        if path.exists():
            scratch.touch(path.stat().st_mode)
        yield scratch
        scratch.replace(path)
    finally:
        scratch.unlink(missing_ok=True)


@contextmanager
def replacing_folder(path: Path) -> Iterator[Path]:
    """Yield an empty scratch folder, which takes the place of `path` on success."""
    path = path.resolve()
    scratch, retired = _beside(path), _beside(path)
    scratch.mkdir(parents=True)
    try:
        yield scratch
        if path.exists():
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
