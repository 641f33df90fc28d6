"""A record's own fields, as they go out again beside what was found."""

import json
from collections.abc import Collection, Sequence
from itertools import count
from typing import Any

import msgspec

from ..base.text_files import storable

_ENCODER = msgspec.json.Encoder(enc_hook=str)


def json_lines(records: Sequence[Any]) -> bytes:
    try:
        return _ENCODER.encode_lines(records)
    except UnicodeEncodeError:  # half an emoji, which only an escape can carry
        plain = (msgspec.to_builtins(record, enc_hook=str) for record in records)
        lines = (json.dumps(record, ensure_ascii=False, separators=(",", ":")) for record in plain)
        return "".join(f"{line}\n" for line in lines).encode(errors="backslashreplace")


def as_text(value: Any) -> str:
    """A value for people to read: text as it is, and anything else as JSON."""
    if isinstance(value, str):
        return storable(value)
    written = json_lines([value]).decode().rstrip()
    return "" if value is None else json.loads(written) if written[0] == '"' else written


def free_name(name: str, taken: Collection[str]) -> str:
    """Where a record's own field goes when we need its name."""
    names = (f"input_{name}_{n}" if n > 1 else f"input_{name}" for n in count(1))
    return next(found for found in names if found not in taken)


def add_field(fields: dict[str, Any], name: str, value: Any) -> dict[str, Any]:
    """Another value that the record has under that name moves to a free one."""
    if name in fields and fields[name] != msgspec.to_builtins(value):
        fields[free_name(name, fields)] = fields[name]
    fields[name] = value
    return fields
