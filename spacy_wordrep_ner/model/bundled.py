"""The Spanish model that comes with the package, and its tables."""

from collections.abc import Iterable
from functools import cache
from pathlib import Path
from typing import Any

from ..base import archive
from ..features.template import tables_of
from ..representations import storing
from ..representations.table import AnyTable, Table
from .crf_model import CrfModel

BUNDLED_LANGUAGE = "es"
BUNDLED_PATH = Path(__file__).parent.parent / "data" / "es.bin"
BUNDLED_TERMS = {
    "name": "The bundled tables of spacy-wordrep-ner (see its data/NOTICE.md)",
    "license": "CC BY-SA 4.0",
}


@cache
def _saved() -> dict[str, Any]:
    return storing.opened(archive.unpack("wordrep_crf_ner", BUNDLED_PATH.read_bytes()))["model"]


def bundled_model() -> CrfModel:
    """A new one each time, with caches of its own."""
    return CrfModel.from_dict(_saved())


def bundled_tables() -> dict[str, Table]:
    return dict(_saved()["tables"])


def bundled_table(name: str, kind: type[AnyTable]) -> AnyTable:
    return dict(tables_of(bundled_tables(), kind))[name]


def terms_of(tables: Iterable[Table]) -> list[dict[str, str]]:
    """The bundled terms, if any of these tables is a bundled one."""
    return [BUNDLED_TERMS] if set(bundled_tables().values()).intersection(tables) else []
