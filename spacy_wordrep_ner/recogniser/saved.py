"""A recogniser in its saved form, with the tables that it carries and those that it borrows."""

import gc
from collections.abc import Collection
from dataclasses import asdict, dataclass
from functools import cached_property
from typing import Any

from ..base import archive
from ..representations.table import LIVE_TABLES, Table
from .model import Recogniser


@dataclass(frozen=True)
class SavedRecogniser:
    labels: tuple[str, ...]
    model: bytes
    # By name, in the order trained: `kind`, `digest`, and `data` unless a component holds it.
    tables: dict[str, dict[str, Any]]

    @classmethod
    def of(cls, recogniser: Recogniser, borrowed: Collection[str] = ()) -> "SavedRecogniser":
        tables = {
            name: {"kind": t.kind, "digest": t.digest, "data": None if name in borrowed else t.data}
            for name, t in recogniser.features.tables.items()
        }
        return cls(recogniser.scheme.labels, archive.pack("CRF", recogniser.to_dict()), tables)

    @classmethod
    def from_dict(cls, saved: dict[str, Any]) -> "SavedRecogniser":
        return cls(tuple(saved["labels"]), saved["model"], saved["tables"])

    def to_dict(self) -> dict[str, Any]:
        return asdict(self)

    @cached_property
    def borrowed(self) -> dict[str, str]:
        """The digest of each table that a component must provide."""
        return {name: saved["digest"] for name, saved in self.tables.items() if not saved["data"]}

    def table(self, name: str) -> Table:
        saved = self.tables[name]
        if saved["data"]:
            return Table.kinds[saved["kind"]].from_bytes(saved["data"])
        return LIVE_TABLES[saved["digest"]]

    def open(self) -> Recogniser:
        # The first kernel call imports much of numba, which would set off full collections.
        collecting = gc.isenabled()
        gc.disable()
        try:
            tables = {name: self.table(name) for name in self.tables}
            return Recogniser.from_dict(archive.unpack("CRF", self.model), tables)
        finally:
            if collecting:
                gc.enable()
