"""The Spanish model that comes with the package, and its tables."""

from collections.abc import Iterable
from functools import cache
from pathlib import Path

from ..base import archive
from ..representations.table import AnyTable, Table
from .saved import SavedRecogniser

BUNDLED_LANGUAGE = "es"
BUNDLED_PATH = Path(__file__).parent.parent / "data" / "es.bin"
BUNDLED_TERMS = {
    "name": "The bundled tables of spacy-wordrep-ner (see its data/NOTICE.md)",
    "license": "CC BY-SA 4.0",
}


@cache
def bundled_model() -> SavedRecogniser:
    content = archive.unpack("wordrep_crf_ner", BUNDLED_PATH.read_bytes())
    return SavedRecogniser.from_dict(content["recogniser"])


def terms_of(digests: Iterable[str]) -> list[dict[str, str]]:
    """The bundled terms, if any of these tables is a bundled one."""
    bundled = {saved["digest"] for saved in bundled_model().tables.values()}
    return [BUNDLED_TERMS] if bundled.intersection(digests) else []


def bundled_tables() -> dict[str, Table]:
    return {name: bundled_model().table(name) for name in bundled_model().tables}


def bundled_table(name: str, kind: type[AnyTable]) -> AnyTable:
    return kind.from_bytes(bundled_model().tables[name]["data"])
