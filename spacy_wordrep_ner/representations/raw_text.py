"""Raw text as a stream of word numbers, kept on disk so that memory follows the vocabulary."""

import tempfile
from array import array
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from itertools import chain, count

import numpy as np
from tqdm import tqdm

from ..base.errors import UserError
from ..text.words import plain

Tokenise = Callable[[str], Iterable[str]]

LINE_END = 0
_BLOCK_TOKENS = 2**22
_REMEMBERED_CHUNKS = 2_000_000
_LINE_END_CHUNK = "\n"


class _Chunks(dict[str, tuple[int, ...]]):
    """The word numbers of each chunk between spaces. spaCy, too, splits each chunk on its own."""

    def __init__(self, tokenise: Tokenise | None) -> None:
        self.numbers: dict[str, int] = defaultdict(count(LINE_END + 1).__next__)
        self.numbers[_LINE_END_CHUNK] = LINE_END
        self._tokenise = tokenise

    def __missing__(self, chunk: str) -> tuple[int, ...]:
        if len(self) > _REMEMBERED_CHUNKS:
            self.clear()
        words = map(plain, self._tokenise(chunk) if self._tokenise else [chunk])
        self[chunk] = numbers = tuple(self.numbers[word] for word in words if word.strip())
        return numbers


class NumberedText:
    """Reads the lines once. With no `tokenise`, whitespace alone separates words."""

    def __init__(self, lines: Iterable[str], tokenise: Tokenise | None):
        self._file = tempfile.TemporaryFile()  # noqa: SIM115
        chunks = _Chunks(tokenise)
        block = array("i")
        for line in tqdm(lines, "Reading text", unit=" lines", leave=False, disable=None):
            block.extend(chain.from_iterable(map(chunks.__getitem__, line.split())))
            block.append(LINE_END)
            if len(block) >= _BLOCK_TOKENS:
                self._file.write(block)
                del block[:]
        self._file.write(block)
        self.words = list(chunks.numbers)
        self.counts = np.zeros(len(self.words), np.int64)
        for numbers in self.blocks():
            self.counts += np.bincount(numbers, minlength=len(self.words))
        self.counts[LINE_END] = 0

    def blocks(self) -> Iterator[np.ndarray]:
        self._file.seek(0)
        while data := self._file.read(4 * _BLOCK_TOKENS):
            yield np.frombuffer(data, np.int32)

    def frequent(self, min_count: int) -> np.ndarray:
        """The numbers of the words seen at least this often, commonest first."""
        order = np.argsort(-self.counts, kind="stable")
        order = order[self.counts[order] >= max(min_count, 1)]
        if len(order) < 2:
            raise UserError(
                f"The text has {self.counts.sum():,} words, and fewer than two of them occur "
                f"{min_count} times. Give more text, or a lower minimum count."
            )
        return order

    def __enter__(self) -> "NumberedText":
        return self

    def __exit__(self, *_: object) -> None:
        self._file.close()
