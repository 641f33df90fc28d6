"""From strings to a batch of tokens, without Docs.

spaCy's tokeniser splits a text at whitespace, and then applies its rules to each *chunk* alone. So
here a kernel finds the chunks, and the tokeniser is asked only about those that are new.
"""

import threading
from collections.abc import Sequence
from functools import cache
from itertools import pairwise
from typing import Any

import numpy as np
from spacy.attrs import IDX, LENGTH
from spacy.tokenizer import Tokenizer
from spacy.vocab import Vocab

from ..base.jit import inlined, kernel
from ..base.keys import SEED, KeyIndex, first_positions, mix, number_of
from ..base.strings import Strings, hash_of
from . import markup
from .batch import TextBatch
from .layout import Layout
from .tokenizer import MarkupTokenizer, QuickTokenizer

# Then the cache starts afresh, which keeps memory flat.
_MOST_CHUNKS, _MOST_ASKED = 1_000_000, 100_000
_LAST_SPACE = 0x3000
_TOKEN = np.dtype([("key", "u8"), ("offset", "i4"), ("length", "i4")])
_NO_MARKS = np.empty((0, 2), np.int64)


@cache
def _spaces() -> np.ndarray:
    return np.array([chr(code).isspace() for code in range(_LAST_SPACE + 2)])


@inlined
def _is_space(spaces: np.ndarray, char: int) -> bool:
    return spaces[min(char, _LAST_SPACE + 1)]


@inlined
def _pair(last: int, first: int) -> np.uint64:
    return mix(mix(SEED, np.uint64(last)), np.uint64(first))


@kernel
def _pairs(lasts: np.ndarray, firsts: np.ndarray) -> np.ndarray:
    keys = np.empty(len(lasts), np.uint64)
    for pair in range(len(keys)):
        keys[pair] = _pair(lasts[pair], firsts[pair])
    return keys


@kernel
def _find_chunks(
    chars: np.ndarray, bounds: np.ndarray, marks: np.ndarray, spaces: np.ndarray, joins: np.ndarray
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Each chunk's key, its start, end and whether it is a mark, and the first chunk of each text.

    One space after a token belongs to no chunk, and any other run of whitespace is one.
    """
    keys, chunks = np.empty(len(chars), np.uint64), np.empty((len(chars), 3), np.int32)
    firsts = np.empty(len(bounds), np.int64)
    size = mark = 0
    for text in range(len(bounds) - 1):
        firsts[text], at, end = size, bounds[text], bounds[text + 1]
        while at < end:
            stop = min(end, marks[mark, 0]) if mark < len(marks) else end
            start, key, is_mark, is_blank = at, SEED, at == stop, False
            if is_mark:
                at, mark = marks[mark, 1], mark + 1
                key = mix(hash_of(chars, start, at), SEED)
            else:
                is_blank = _is_space(spaces, chars[at])
                while True:
                    while at < stop and _is_space(spaces, chars[at]) == is_blank:
                        key = mix(key, np.uint64(chars[at]))
                        at += 1
                    # A rule such as "EE. UU." may reach over this space, and so must the chunk.
                    if is_blank or at + 1 >= stop or chars[at] != ord(" "):
                        break
                    if number_of(joins, _pair(chars[at - 1], chars[at + 1])) < 0:
                        break
                    key, at = mix(key, np.uint64(chars[at])), at + 1
            keys[size] = key
            chunks[size, 0], chunks[size, 1], chunks[size, 2] = start, at, is_mark
            size += 1
            if not is_blank and at < (end if is_mark else stop) and chars[at] == ord(" "):
                at += 1
    firsts[len(bounds) - 1] = size
    return keys[:size], chunks[:size], firsts


@kernel
def _describe(chars: np.ndarray, starts: np.ndarray, tokens: np.ndarray) -> None:
    for number in range(len(tokens)):
        token = tokens[number]
        first = starts[number] + token.offset
        token.key = hash_of(chars, first, first + token.length)


@kernel
def _lay_out(
    numbers: np.ndarray,
    chunks: np.ndarray,
    firsts: np.ndarray,
    text_bounds: np.ndarray,
    cached: tuple[np.ndarray, np.ndarray],
) -> tuple[np.ndarray, ...]:
    """Each token's key, first character in its text and length, and each text's first token."""
    edges, tokens = cached
    size = 0
    for number in numbers:
        size += edges[number + 1] - edges[number]
    keys, bounds = np.empty(size, np.uint64), np.empty(len(firsts), np.int64)
    characters, lengths = np.empty(size, np.int64), np.empty(size, np.int64)
    size = 0
    for text in range(len(firsts) - 1):
        bounds[text] = size
        for chunk in range(firsts[text], firsts[text + 1]):
            for row in range(edges[numbers[chunk]], edges[numbers[chunk] + 1]):
                keys[size], lengths[size] = tokens[row].key, tokens[row].length
                characters[size] = chunks[chunk, 0] - text_bounds[text] + tokens[row].offset
                size += 1
    bounds[len(firsts) - 1] = size
    return keys, characters, lengths, bounds


def _copy(tokenizer: Any, rules: dict[str, Any]) -> Any:
    """With a vocab of its own, which computes nothing about words and can be thrown away."""
    names = "prefix_search", "suffix_search", "infix_finditer", "token_match", "url_match"
    settings = {name: getattr(tokenizer, name) for name in (*names, "faster_heuristics")}
    copy = type(tokenizer)(Vocab(), max_cache_size=0, **settings)
    if isinstance(copy, QuickTokenizer):
        copy.made_for = tokenizer.made_for
    copy.rules = rules
    return copy


def _with_room(array: np.ndarray, size: int) -> np.ndarray:
    return array if size <= len(array) else np.resize(array, 2 * size)


class ChunkTokenizer:
    """Gives the tokens that a pipeline's tokeniser would, as it was when this was made."""

    @staticmethod
    def suits(tokenizer: Any) -> bool:
        """Any other class may look beyond a chunk, as may a rule with more than single spaces."""
        return type(tokenizer) in (Tokenizer, MarkupTokenizer, QuickTokenizer) and all(
            rule == " ".join(rule.split()) or len(rule) == 1 for rule in tokenizer.rules or ()
        )

    def __init__(self, tokenizer: Any) -> None:
        self._rules = dict(tokenizer.rules or {})
        self._reads_markup = isinstance(tokenizer, MarkupTokenizer) and tokenizer.reads_markup
        self._tokenizer = _copy(tokenizer, {})
        # spaCy matches its rules on the tokens that the affixes give, whatever lies between them.
        split = (Tokenizer.__call__(self._tokenizer, r) for r in self._rules if not r.isalpha())
        pairs = [(ord(a.text[-1]), ord(b.text[0])) for doc in split for a, b in pairwise(doc)]
        self._joins = KeyIndex.of(_pairs(*np.array(pairs, np.int64).reshape(-1, 2).T.copy()))
        self._tokenizer.rules = self._rules
        self._lock = threading.Lock()
        self._clear()

    def _clear(self) -> None:
        self._index = KeyIndex()
        # Chunk n has the tokens from `edges[n]` to `edges[n + 1]`.
        self._edges, self._tokens = np.zeros(1, np.int32), np.zeros(1, _TOKEN)

    def _ask(self, chunks: list[str]) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """The chunk, offset and length of each token. No chunk may begin or end with whitespace."""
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

    def _learn(self, text: str, chars: np.ndarray, new: np.ndarray) -> None:
        """`new` has the rows of `_find_chunks` for the chunks that were just numbered."""
        starts, ends, is_mark = new.T
        chunks = [
            text[start:end] for start, end in zip(starts.tolist(), ends.tolist(), strict=True)
        ]
        is_blank = _spaces()[np.minimum(chars[starts], _LAST_SPACE + 1)]
        whole = is_mark.astype(bool)
        if isinstance(self._tokenizer, QuickTokenizer):
            whole |= np.array(self._tokenizer.are_one_token(chunks), bool)
        rows, asked = np.flatnonzero(whole), np.flatnonzero(~whole & ~is_blank)
        owners, offsets, lengths = self._ask([chunks[row] for row in asked.tolist()])
        parts = [
            (rows, np.zeros_like(rows), (ends - starts)[rows]),
            (asked[owners], offsets, lengths),
        ]
        for row in np.flatnonzero(is_blank).tolist():
            owners, offsets, lengths = self._ask([chunks[row]])
            parts.append((owners + row, offsets, lengths))
        owners, offsets, lengths = map(np.concatenate, zip(*parts, strict=True))
        order, known = np.argsort(owners, kind="stable"), self._index.size - len(new)
        edges = self._edges[known] + np.cumsum(np.bincount(owners, minlength=len(new)))
        self._edges = _with_room(self._edges, self._index.size + 1)
        self._edges[known + 1 : self._index.size + 1] = edges
        self._tokens = _with_room(self._tokens, edges[-1])
        tokens = self._tokens[self._edges[known] : edges[-1]]
        tokens["offset"], tokens["length"] = offsets[order], lengths[order]
        _describe(chars, starts[owners[order]], tokens)

    def __call__(self, texts: Sequence[str], layout: Layout) -> TextBatch:
        joined, marks = "".join(texts), _NO_MARKS
        chars, text_bounds = Strings.of(texts, joined)
        if self._reads_markup:
            marks = markup.cut_out_all(texts, Strings(chars, text_bounds))
        keys, chunks, firsts = _find_chunks(
            chars, text_bounds, marks, _spaces(), self._joins.buckets
        )
        with self._lock:
            if self._index.size > _MOST_CHUNKS:
                self._clear()
            known = self._index.size
            try:
                numbers = self._index.add(keys)
                if self._index.size > known:
                    self._learn(
                        joined, chars, chunks[first_positions(numbers, known, self._index.size)]
                    )
            except BaseException:
                self._clear()  # the index names chunks whose tokens were never stored
                raise
            columns = _lay_out(numbers, chunks, firsts, text_bounds, (self._edges, self._tokens))
        return TextBatch(joined, text_bounds, columns, layout)
