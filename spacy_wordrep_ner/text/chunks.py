"""From strings to a batch of tokens, without Docs.

spaCy's tokeniser splits a text at whitespace, and then applies its rules to each *chunk* alone. So
here a kernel finds the chunks, and the tokeniser is asked only about those that are new.
"""

import re
import threading
from collections.abc import Callable, Sequence
from itertools import pairwise
from typing import Any

import numpy as np
from spacy.attrs import IDX, LENGTH
from spacy.language import Language
from spacy.tokenizer import Tokenizer
from spacy.vocab import Vocab

from ..base.keys import KeyIndex, first_positions
from ..base.strings import Strings, hash_texts
from . import markup
from .batch import Batch
from .chunk_kernels import TOKEN, character_kinds, find_chunks, lay_out
from .layout import Layout
from .tokenizer import RULE_NAMES, MarkupTokenizer, has_known_rules

# Then the cache, or the tokeniser's vocab, starts afresh, which keeps memory flat.
_MOST_CHUNKS, _MOST_ASKED = 500_000, 50_000
_NO_MARKS = np.empty((0, 2), np.int64)
_LETTERS = re.compile(r"[A-Za-zÀ-ÖØ-öø-ÿ]+")


def _copy(tokenizer: Any, rules: dict[str, Any]) -> Any:
    """Copy a tokeniser, with a vocab that computes nothing about words and can be thrown away."""
    settings = {name: getattr(tokenizer, name) for name in (*RULE_NAMES, "faster_heuristics")}
    copy = type(tokenizer)(Vocab(), max_cache_size=0, **settings)
    if isinstance(copy, MarkupTokenizer):
        copy.language = tokenizer.language
    copy.rules = rules
    return copy


def _with_room(array: np.ndarray, size: int) -> np.ndarray:
    return array if size <= len(array) else np.append(array, np.empty(size, array.dtype))


class ChunkTokenizer:
    """Gives the tokens that a pipeline's tokeniser would, as it was when this was made."""

    @staticmethod
    def suits(tokenizer: Tokenizer) -> bool:
        """Return whether a tokeniser is known to look at only one chunk at a time."""
        return type(tokenizer) in (Tokenizer, MarkupTokenizer) and all(
            rule == " ".join(rule.split()) or len(rule) == 1 for rule in tokenizer.rules or ()
        )

    def __init__(self, nlp: Language) -> None:
        tokenizer: Any = nlp.tokenizer
        self._rules, self._original = dict(tokenizer.rules or {}), tokenizer
        self._reads_markup = isinstance(tokenizer, MarkupTokenizer) and tokenizer.reads_markup
        self._kinds = character_kinds(with_patterns=has_known_rules(tokenizer, str(nlp.lang)))
        self._tokenizer = _copy(tokenizer, {})
        # spaCy matches its rules on the tokens that the affixes give, whatever lies between them.
        split = (Tokenizer.__call__(self._tokenizer, r) for r in self._rules if not r.isalpha())
        named = [f"{a.text[-1]} {b.text[0]}" for doc in split for a, b in pairwise(doc)]
        named += _LETTERS.findall(" ".join(self._rules))
        self._named = KeyIndex(8 * len(named))  # sparse, since nearly every look-up misses
        self._named.add(hash_texts(named))
        self._tokenizer.rules = self._rules
        self._lock = threading.Lock()
        self._clear()

    def is_like(self, tokenizer: Tokenizer) -> bool:
        """Return whether this is the tokeniser that it was made from, with the same rules."""
        return (
            tokenizer is self._original
            and all(getattr(tokenizer, n) is getattr(self._tokenizer, n) for n in RULE_NAMES)
            and (tokenizer.rules or {}) == self._rules
        )

    def _clear(self) -> None:
        self._index = KeyIndex()
        # Chunk n has the tokens from `edges[n]` to `edges[n + 1]`.
        self._edges, self._tokens = np.zeros(1, np.int32), np.zeros(1, TOKEN)

    def _ask(self, chunks: list[str]) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Return the chunk, offset and length of each token.

        No chunk may begin or end with whitespace.
        """
        if len(self._tokenizer.vocab) > _MOST_ASKED:
            self._tokenizer = _copy(self._tokenizer, self._rules)
        doc = Tokenizer.__call__(self._tokenizer, "\n".join(chunks))
        starts, lengths = doc.to_array([IDX, LENGTH]).astype(np.int64).reshape(-1, 2).T
        sizes = np.fromiter(map(len, chunks), np.int64, len(chunks))
        firsts = np.cumsum(sizes + 1) - sizes - 1
        owners = firsts.searchsorted(starts, side="right") - 1
        offsets = starts - firsts[owners]
        inside = offsets < sizes[owners]
        return owners[inside], offsets[inside], lengths[inside]

    def _learn(self, text: str, new: np.ndarray) -> None:
        """Tokenise the `new` chunks, which were just numbered, and cache their tokens."""
        edges = zip(new["start"].tolist(), new["end"].tolist(), strict=True)
        chunks = [text[start:end] for start, end in edges]
        is_blank = np.array([chunk.isspace() for chunk in chunks])
        marks, asked = (
            np.flatnonzero(new["is_mark"]),
            np.flatnonzero(~is_blank & (new["is_mark"] == 0)),
        )
        parts = [(marks, np.zeros_like(marks), (new["end"] - new["start"])[marks])]
        for rows in [asked, *np.flatnonzero(is_blank)[:, None]]:
            owners, offsets, lengths = self._ask([chunks[row] for row in rows.tolist()])
            parts.append((rows[owners], offsets, lengths))
        owners, offsets, lengths = map(np.concatenate, zip(*parts, strict=True))
        tokens, word_starts = np.empty(len(owners), TOKEN), np.zeros(len(new), np.int64)
        for row in np.flatnonzero(new["word_length"]).tolist():
            word_starts[row] = next(_LETTERS.finditer(chunks[row])).start()
        for edge, places in (("start", offsets), ("end", offsets + lengths)):
            tokens[f"{edge}s_past"] = is_past = places > word_starts[owners]
            tokens[edge] = places - is_past * new["word_length"][owners]
        known, n_known = self._index.size - len(new), self._edges[self._index.size - len(new)]
        self._edges = _with_room(self._edges, self._index.size + 1)
        self._edges[known + 1 : self._index.size + 1] = n_known + np.bincount(owners).cumsum()
        self._tokens = _with_room(self._tokens, n_known + len(tokens))
        self._tokens[n_known : n_known + len(tokens)] = tokens[np.argsort(owners, kind="stable")]

    def __call__(self, texts: Sequence[str], layout: Layout) -> Batch:
        joined, marks = "".join(texts), _NO_MARKS
        chars, text_bounds = Strings.of(texts, joined)
        if self._reads_markup:
            marks = markup.cut_out_all(texts, Strings(chars, text_bounds))
        keys, chunks, firsts = find_chunks(
            chars, text_bounds, marks, self._kinds, self._named.buckets
        )
        with self._lock:
            if self._index.size > _MOST_CHUNKS:
                self._clear()
            known = self._index.size
            try:
                numbers = self._index.add(keys)
                if self._index.size > known:
                    self._learn(joined, chunks[first_positions(numbers, known, self._index.size)])
            except BaseException:
                self._clear()  # the index names chunks whose tokens were never stored
                raise
            orths, characters, lengths, bounds = lay_out(
                chars, text_bounds, chunks, firsts, numbers, self._edges, self._tokens
            )
        sentence_starts, iob = np.zeros((2, len(orths)), np.int64)
        columns = orths, sentence_starts, iob, characters, lengths
        return Batch(columns, bounds, layout, joined=(joined, text_bounds))


def batch_maker(nlp: Language) -> Callable[[Sequence[str], Layout], Batch]:
    """Return the quickest way to turn texts into a batch of the pipeline's tokens."""
    if ChunkTokenizer.suits(nlp.tokenizer):
        return ChunkTokenizer(nlp)
    return lambda texts, layout: Batch.of_docs(list(map(nlp.tokenizer, texts)), layout)
