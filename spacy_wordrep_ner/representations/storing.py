"""Tables inside what a component saves."""

from collections.abc import Callable, Collection
from typing import Any

from .table import Table

_KIND = "__table__"


def _mapped(value: Any, is_leaf: Callable[[Any], bool], change: Callable[[Any], Any]) -> Any:
    if is_leaf(value):
        return change(value)
    if isinstance(value, dict):
        return {key: _mapped(item, is_leaf, change) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [_mapped(item, is_leaf, change) for item in value]
    return value


def stored(content: Any, elsewhere: Collection[str] = ()) -> Any:
    """Return the content with each table as plain values, and its data only the first time.

    The tables whose digests are in `elsewhere` are saved by something else, and get no data.
    """
    seen = set(elsewhere)

    def store(table: Table) -> dict[str, Any]:
        saved = {_KIND: table.kind, "digest": table.digest, "needs": list(map(store, table.needs))}
        data = None if table.digest in seen else table.data
        seen.add(table.digest)
        return saved | {"data": data}

    return _mapped(content, lambda value: isinstance(value, Table), store)


def opened(content: Any, open_holder: Callable[[str], object] | None = None) -> Any:
    """Open the tables in what `stored` gave. `open_holder` loads a component that was left out."""

    def open_table(saved: dict[str, Any]) -> Table:
        needs = tuple(map(open_table, saved.get("needs", ())))
        table = Table.kinds[saved[_KIND]].known_as(saved["digest"], saved["data"], needs)
        if not table.data and saved.get("holder") and open_holder:
            open_holder(saved["holder"])
        if table.data:
            table.check()
        return table

    return _mapped(content, lambda value: isinstance(value, dict) and _KIND in value, open_table)
