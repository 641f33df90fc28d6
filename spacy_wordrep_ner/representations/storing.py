"""Tables inside what a component saves. Within one pipeline, each is stored once."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Any

from .table import Table

_KIND = "__table__"
# While a pipeline is being saved: the name of the component that has stored each digest.
_holders: ContextVar[dict[str, str] | None] = ContextVar("holders", default=None)


@contextmanager
def sharing_tables() -> Iterator[None]:
    token = _holders.set({})
    try:
        yield
    finally:
        _holders.reset(token)


def _mapped(value: Any, is_leaf: Callable[[Any], bool], change: Callable[[Any], Any]) -> Any:
    if is_leaf(value):
        return change(value)
    if isinstance(value, dict):
        return {key: _mapped(item, is_leaf, change) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [_mapped(item, is_leaf, change) for item in value]
    return value


def stored(content: Any, component: str, with_data: bool = True) -> Any:
    """The content with each table as plain values: its data, or else who holds that."""
    holders = _holders.get()
    holders = {} if holders is None or not with_data else holders

    def store(table: Table) -> dict[str, Any]:
        saved = {_KIND: table.kind, "digest": table.digest, "needs": list(map(store, table.needs))}
        if table.digest in holders or not (table.data and with_data):
            return saved | {"data": None, "holder": holders.get(table.digest)}
        holders[table.digest] = component
        return saved | {"data": table.data}

    return _mapped(content, lambda value: isinstance(value, Table), store)


def opened(content: Any, open_holder: Callable[[str], object] | None = None) -> Any:
    """The reverse of `stored`. `open_holder` is asked for a component that was not loaded."""

    def open_table(saved: dict[str, Any]) -> Table:
        needs = tuple(map(open_table, saved.get("needs", ())))
        table = Table.kinds[saved[_KIND]].known_as(saved["digest"], saved["data"], needs)
        if not table.data and saved.get("holder") and open_holder:
            open_holder(saved["holder"])
        return table

    return _mapped(content, lambda value: isinstance(value, dict) and _KIND in value, open_table)
