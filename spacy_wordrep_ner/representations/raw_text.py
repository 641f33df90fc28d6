"""Raw text as a stream of word numbers, kept on disk so that memory follows the vocabulary."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from itertools import count

import numpy as np
from spacy.language import Language
from spacy.training.batchers import minibatch_by_words
from tqdm import tqdm

from ..base.errors import UserError
from ..base.keys import KeyIndex
from ..base.spool import Spool
from ..text.chunks import batch_maker
from ..text.layout import Layout
from ..text.words import plain

LINE_END = 0
_BLOCK_TOKENS = 2**22
_BATCH_CHARACTERS = 500_000
_WHITESPACE = -1


def _numbered(
    lines: Iterable[str], nlp: Language, number_of: dict[str, int]
) -> Iterator[np.ndarray]:
    """Yield the numbers of the words of some lines at a time, with `LINE_END` after each line."""
    make_batch, types, by_type = batch_maker(nlp), KeyIndex(), np.empty(0, np.int32)
    lines = tqdm(lines, "Reading text", unit=" lines", leave=False, disable=None)
    for some in minibatch_by_words(lines, _BATCH_CHARACTERS):
        batch = make_batch(some, Layout(aware=False))
        own, new_words = batch.number_types(types)
        new = [number_of[w] if w.strip() else _WHITESPACE for w in map(plain, new_words)]
        by_type = np.append(by_type, np.array(new, np.int32))
        numbers = np.insert(by_type[own], batch.bounds[1:], LINE_END)
        yield numbers[numbers != _WHITESPACE]


class NumberedText:
    """Reads the lines once, and splits them with the pipeline's tokeniser."""

    def __init__(self, lines: Iterable[str], nlp: Language):
        number_of: dict[str, int] = defaultdict(count(LINE_END + 1).__next__, {"\n": LINE_END})
        groups = minibatch_by_words(_numbered(lines, nlp, number_of), _BLOCK_TOKENS)
        self.blocks = Spool(map(np.concatenate, groups))
        self.words = list(number_of)
        self.counts = np.zeros(len(self.words), np.int64)
        for numbers in self.blocks:
            self.counts += np.bincount(numbers, minlength=len(self.words))
        self.counts[LINE_END] = 0

    def frequent(self, min_count: int) -> np.ndarray:
        """Return the numbers of the words seen at least this often, commonest first."""
        order = np.argsort(-self.counts, kind="stable")
        order = order[self.counts[order] >= max(min_count, 1)]
        if len(order) < 2:
            raise UserError(
                f"The text has {self.counts.sum():,} words, and fewer than two of them occur "
                f"{min_count} times. Give more text, or a lower minimum count."
            )
        return order
