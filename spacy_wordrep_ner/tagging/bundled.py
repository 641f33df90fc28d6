"""The model that comes with the package, and the word tables that come beside it."""

from collections.abc import Iterable, Sequence
from functools import cache, lru_cache
from pathlib import Path
from typing import Any

import numpy as np

from ..features.template import tables_of
from ..representations import storing
from ..representations.brown import RARITY_PER_NAT, BrownTable
from ..representations.context.encoder import Encoder
from ..representations.table import AnyTable, Table
from ..saving import archive
from ..text.layout import Layout
from ..text.words import LOWER, TITLE, Words
from .crf_model import CrfModel

# What users call this model wherever one is named.
BUNDLED = "bundled"
# "xx" is spaCy's code for text in several languages.
BUNDLED_LANGUAGES = ("es", "pt", "en", "xx")
BUNDLED_FOLDER = Path(__file__).parent.parent / "data"
_COMMON_RARITY = 12 * RARITY_PER_NAT
_REMEMBERED_WORDS = 50_000
BUNDLED_TERMS = {
    "name": "The bundled tables of spacy-wordrep-ner (see its data/NOTICE.md)",
    "license": "CC BY-SA 4.0",
}
# An address may go on in the next line.
DETAILS_LAYOUT = Layout(crossed=("line",), joins_numbers=True)


@cache
def _saved(part: str) -> dict[str, Any]:
    data = (BUNDLED_FOLDER / f"{part}.bin").read_bytes()
    return storing.opened(archive.unpack(f"bundled {part}", data))


def pack_bundled(part: str, content: dict[str, Any]) -> bytes:
    """Return the bytes of the bundled file of the "model", the "details" or the "tables"."""
    elsewhere = [bundled_encoder().digest] if part == "details" else []
    return archive.pack(f"bundled {part}", storing.stored(content, elsewhere))


def bundled_model() -> CrfModel:
    """Return the bundled model: a new one each time, with caches of its own."""
    return CrfModel.from_dict(_saved("model"))


def bundled_details() -> CrfModel:
    """Return the bundled model for details, which reads the lexicon of the one for names."""
    _saved("model")
    return CrfModel.from_dict(_saved("details"))


def bundled_encoder() -> Encoder:
    return bundled_model().tables["context"]  # type: ignore[return-value]


def bundled_tables() -> dict[str, Table]:
    """Return the tables that a CRF reads by default. English clusters would add only time."""
    tables = _saved("tables")
    return {"es": tables["es"], "es_vectors": tables["es_vectors"], "context": bundled_encoder()}


def bundled_table(name: str, kind: type[AnyTable]) -> AnyTable:
    return dict(tables_of(_saved("tables"), kind))[name]


def terms_of(tables: Iterable[Table]) -> list[dict[str, str]]:
    """Return the bundled terms, if any of these tables is bundled. Every encoder grew from ours."""
    held = set(tables)
    derived = any(isinstance(table, Encoder) for table in held)
    return [BUNDLED_TERMS] if derived or (held and held & set(_saved("tables").values())) else []


def _rarities(texts: Sequence[str]) -> np.ndarray:
    """Return (Spanish and English, words, case variants) rarities."""
    words = Words(texts)
    return np.array([bundled_table(name, BrownTable).rarities(words) for name in ("es", "en")])


def are_common_words(texts: Sequence[str]) -> np.ndarray:
    """Mark the words that are common in lower case, in Spanish or in English."""
    return np.any(_rarities(texts)[..., LOWER] < _COMMON_RARITY, axis=0)


@lru_cache(maxsize=_REMEMBERED_WORDS)
def is_ordinary(word: str) -> bool:
    """Return whether a word is commoner in lower case than with a capital, as "luz" is."""
    lower, title = _rarities([word])[:, 0, [LOWER, TITLE]].T
    return bool(np.any((lower < _COMMON_RARITY) & (lower <= title)))
