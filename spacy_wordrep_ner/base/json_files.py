"""Reading and writing JSON and JSONL.

msgspec does the work. Python's own module takes over only for what people's files have and the
standard forbids: NaN, raw tabs, and half an emoji.
"""

import json
from collections.abc import Iterator, Sequence
from itertools import chain
from pathlib import Path
from typing import Any

import msgspec

from .errors import UserError
from .text_files import Skip, read_lines

# Copying, printing or saving a deeper value could exhaust Python's stack.
_DEEPEST = 200
_ENCODER = msgspec.json.Encoder(enc_hook=str)


def json_lines(records: Sequence[Any]) -> bytes:
    """Return the records as JSONL."""
    try:
        return _ENCODER.encode_lines(records)
    except UnicodeEncodeError:  # half an emoji, which only an escape can carry
        plain = (msgspec.to_builtins(record, enc_hook=str) for record in records)
        lines = (json.dumps(record, ensure_ascii=False, separators=(",", ":")) for record in plain)
        return "".join(f"{line}\n" for line in lines).encode(errors="backslashreplace")


def _is_too_deep(value: Any) -> bool:
    level = [value]
    for _ in range(_DEEPEST):
        level = [
            inner
            for outer in level
            if isinstance(outer, dict | list)
            for inner in (outer.values() if isinstance(outer, dict) else outer)
        ]
        if not level:
            return False
    return True


def json_value(text: str) -> Any:
    """Return the value that some JSON stands for, or raise a `ValueError`."""
    try:
        return msgspec.json.decode(text)
    except (msgspec.DecodeError, ValueError):
        return json.loads(text, strict=False)


def _parse(text: str, path: Path, first_line: int) -> Any:
    try:
        value = json_value(text)
        if text.count("[") + text.count("{") <= _DEEPEST or not _is_too_deep(value):
            return value
    except json.JSONDecodeError as error:
        line = first_line + text.rstrip().count("\n", 0, error.pos)
        raise UserError(f"{path}, line {line}: not valid JSON ({error.msg}).") from None
    except RecursionError:
        pass
    raise UserError(f"{path}, line {first_line}: the JSON is nested more than {_DEEPEST} deep.")


def json_texts(
    path: Path, encoding: str | None, skip: Skip | None = None
) -> Iterator[tuple[int | None, str, Any]]:
    """Yield each line's number, text and value. A file that is one value is one, with no number."""
    lines = enumerate(read_lines(path, encoding, skip), 1)
    number, first = next(((n, line) for n, line in lines if line.strip()), (0, ""))
    start = first.strip()
    a_pair = start.startswith('["')
    if start and ((start[0] == "[" and not a_pair) or (start[0] == "{" and start[-1] in "{[,")):
        whole = first + "".join(line for _, line in lines)
        yield None, whole, _parse(whole, path, number)
    else:
        for number, line in chain([(number, first)], lines):  # noqa: B020
            if line.strip():
                try:
                    yield number, line, _parse(line, path, number)
                except ValueError as error:
                    if skip is None:
                        raise
                    skip(error)


def read_json(
    path: Path, encoding: str | None, skip: Skip | None = None
) -> Iterator[tuple[str, Any]]:
    """Yield each record with its place, from one a line or from a file that is one value."""
    for number, _, value in json_texts(path, encoding, skip):
        if number:
            yield f"{path}, line {number}", value
        else:
            for count, record in enumerate(value if isinstance(value, list) else [value], 1):
                yield f"{path}, record {count}", record
