"""A record's own fields, as they go out again beside what was found."""

from collections.abc import Collection
from itertools import count
from typing import Any

import msgspec

from ..base.json_files import json_lines, json_value
from ..base.text_files import storable


def as_text(value: object) -> str:
    """Return a value as people read it: text as it is, and anything else as JSON."""
    if isinstance(value, str):
        return storable(value)
    written = json_lines([value]).decode().rstrip()
    return "" if value is None else json_value(written) if written[0] == '"' else written


def free_name(name: str, taken: Collection[str]) -> str:
    """Return a new name for a record's own field, for when we need the name that it has."""
    names = (f"input_{name}_{n}" if n > 1 else f"input_{name}" for n in count(1))
    return next(found for found in names if found not in taken)


def add_field(fields: dict[str, Any], name: str, value: object) -> dict[str, Any]:
    """Set a field. Another value that the record has under that name moves to a free one."""
    if name in fields and fields[name] != msgspec.to_builtins(value):
        fields[free_name(name, fields)] = fields[name]
    fields[name] = value
    return fields
