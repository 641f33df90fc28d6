"""`wordrep_language`: Spanish, English or neither for each token."""

from bisect import bisect_right
from collections import Counter
from collections.abc import Sequence
from functools import partial
from itertools import pairwise
from typing import Any

import numpy as np
from spacy.language import Language
from spacy.tokens import Doc, Span, Token

from ..codeswitch import language
from ..features.tokens import DocBatch, Tokens, TypeFacts, word_flags
from ..features.type_cache import TypeCache
from ..recogniser.bundled import bundled_table
from ..representations.brown import BrownTable
from ..representations.words import Words
from .component import Component, set_extension

# Holds the characters where the language changes, and what it changes to. Offsets outlive
# retokenising. The text's length comes last, to notice a doc that was cut out of this one.
_KEY = "wordrep_language"


def _end(doc: Doc) -> int:
    return doc[-1].idx + len(doc[-1]) if len(doc) else 0


def _token_language(token: Token) -> str | None:
    starts, languages, last = token.doc.user_data.get(_KEY, ((), (), None))
    if last != _end(token.doc):
        return None
    run = bisect_right(starts, token.idx) - 1
    return language.LANGUAGES[languages[run]] if run >= 0 else None


def _words(text: Doc | Span) -> list[tuple[int, str]]:
    return [(token.i, found) for token in text if (found := _token_language(token))]


def _majority(text: Doc | Span) -> str | None:
    counts = Counter(found for _, found in _words(text))
    return max(("es", "en"), key=counts.__getitem__) if counts else None


def _switch_points(text: Doc | Span) -> list[int]:
    return [i for (_, before), (i, found) in pairwise(_words(text)) if found != before]


def _read_types(tables: Sequence[BrownTable], texts: list[str]) -> list[np.ndarray]:
    words = Words(texts)
    flags = word_flags(words)
    leads = language.evidence(words, flags, language.frequencies(words, *tables))
    return [flags, words.folded_keys, leads]


class LanguageTagger(Component):
    """Sets `token._.language` to "es", "en" or None.

    Docs and spans get `._.majority_language`, and `._.switch_points`: the index of each token
    whose language differs from the word before it.
    """

    factory = "wordrep_language"

    def __init__(self, nlp: Language, name: str) -> None:
        super().__init__(nlp, name)
        self._use([bundled_table(code, BrownTable) for code in ("es", "en")])

    def _use(self, tables: list[BrownTable]) -> None:
        self._tables = tables
        self._cache = TypeCache(partial(_read_types, tables))

    def _register_extensions(self) -> None:
        set_extension(Token, "language", _token_language)
        for kind in (Doc, Span):
            set_extension(kind, "majority_language", _majority)
            set_extension(kind, "switch_points", _switch_points)

    def annotate(self, docs: Sequence[Doc]) -> None:
        batch = DocBatch(docs)
        types, (flags, folded_keys, leads) = self._cache.look_up(batch)
        tokens = Tokens.of(batch, types, TypeFacts(flags, folded_keys))
        languages = np.full(len(types), language.NEITHER)
        languages[tokens.positions] = language.identify(tokens, leads[tokens.types])
        changes = np.flatnonzero((np.diff(languages, prepend=-1) != 0) | (batch.characters == 0))
        starts, found = batch.characters[changes].tolist(), languages[changes].tolist()
        cuts = pairwise(changes.searchsorted(batch.bounds).tolist())
        for doc, (first, last) in zip(docs, cuts, strict=True):
            doc.user_data[_KEY] = (starts[first:last], found[first:last], _end(doc))

    def table_digests(self) -> list[str]:
        return [table.digest for table in self._tables]

    def _content(self) -> dict[str, Any]:
        return {"tables": [table.data for table in self._tables]}

    def _restore(self, content: dict[str, Any]) -> None:
        self._use([BrownTable.from_bytes(data) for data in content["tables"]])
