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
from ..representations.brown import BrownTable
from ..representations.table import Table
from ..saving.terms import add_terms
from ..tagging.bundled import BUNDLED_TERMS, bundled_table
from ..text.batch import Batch
from ..text.doc_notes import note_at, note_key, set_extension
from ..text.flags import word_flags
from ..text.layout import Layout
from ..text.tokens import Tokens
from ..text.type_cache import TypeCache, TypeFacts
from ..text.words import Words
from .bases.component import Component

# Holds the characters where the language changes, what it changes to, and where the text ends.
# Offsets outlive retokenising.
_NOTE = "wordrep_language"
_AS_WRITTEN = Layout(aware=False)


def _end(doc: Doc) -> int:
    return doc[-1].idx + len(doc[-1]) if len(doc) else 0


def _token_language(token: Token) -> str | None:
    offset, note = 0, token.doc.user_data.get(note_key(_NOTE))
    if note is None or token.idx >= note[2]:  # a doc that was joined from others, or cut out
        offset, note = note_at(token.doc, _NOTE, token.idx)
    starts, languages, end = note or ((), (), 0)
    if token.idx - offset >= end:
        return None
    return language.LANGUAGES[languages[bisect_right(starts, token.idx - offset) - 1]]


def _words(text: Doc | Span) -> list[tuple[int, str]]:
    return [(token.i, found) for token in text if (found := _token_language(token))]


def _majority(text: Doc | Span) -> str | None:
    counts = Counter(found for _, found in _words(text))
    return max(("es", "en"), key=counts.__getitem__) if counts else None


def _switch_points(text: Doc | Span) -> list[int]:
    return [i for (_, before), (i, found) in pairwise(_words(text)) if found != before]


def _read_types(tables: Sequence[BrownTable], texts: list[str]) -> TypeFacts:
    words = Words(texts)
    flags = word_flags(texts, words)
    leads = language.evidence(words, flags, language.frequencies(words, *tables))
    return TypeFacts(flags, words.folded_keys, rows=leads)


class LanguageIdentifier(Component):
    """Sets `token._.language` to "es", "en" or None.

    Docs and spans get `._.majority_language`, and `._.switch_points`: the index of each token
    whose language differs from the word before it.
    """

    factory = "wordrep_language"

    def __init__(self, nlp: Language, name: str) -> None:
        super().__init__(nlp, name)
        self._use([bundled_table(code, BrownTable) for code in ("es", "en")])
        add_terms(nlp, BUNDLED_TERMS)

    def _use(self, tables: list[BrownTable]) -> None:
        self._tables = tables
        self._cache = TypeCache(partial(_read_types, tables))

    def _register_extensions(self) -> None:
        set_extension(Token, "language", _token_language)
        for kind in (Doc, Span):
            set_extension(kind, "majority_language", _majority)
            set_extension(kind, "switch_points", _switch_points)

    def annotate(self, batch: Batch) -> None:
        if not batch.docs:  # it sets only extensions, and whatever reads those needs Docs
            return
        batch.start_reading(_AS_WRITTEN)
        tokens = Tokens.of(batch, self._cache.look_up)
        languages = np.full(len(batch), language.NEITHER)
        languages[tokens.positions] = language.identify(tokens, tokens.facts.rows[tokens.types])
        changes = np.flatnonzero((np.diff(languages, prepend=-1) != 0) | (batch.characters == 0))
        starts, found = batch.characters[changes].tolist(), languages[changes].tolist()
        cuts = pairwise(changes.searchsorted(batch.bounds).tolist())
        for doc, (first, last) in zip(batch.docs, cuts, strict=True):
            doc.user_data[note_key(_NOTE)] = (starts[first:last], found[first:last], _end(doc))

    def tables(self) -> list[Table]:
        return [*self._tables]

    def _content(self) -> dict[str, Any]:
        return {"tables": self._tables}

    def _restore(self, content: dict[str, Any]) -> None:
        self._use(content["tables"])
