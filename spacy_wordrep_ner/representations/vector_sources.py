"""Reading word vectors from spaCy pipelines and from word2vec, fastText and gensim files."""

import gzip
import lzma
import re
import shutil
import struct
import tempfile
import zlib
from collections.abc import Iterable, Iterator
from itertools import chain, islice
from pathlib import Path
from typing import IO, Any

import numpy as np
from spacy import util
from spacy.vocab import Vocab
from tqdm import tqdm

from ..base.errors import UserError
from ..base.spool import Spool
from ..base.text_files import COMPRESSED, NotTextError, format_suffix, open_file, read_lines
from .embeddings import BLOCK_ROWS, Embeddings

_FASTTEXT_MAGIC = (793712314).to_bytes(4, "little")
_GENSIM_SUFFIXES = (".kv", ".model", ".wv", ".wordvectors", ".gensim")
_HEADER = re.compile(r"(\d+)[ \t]+(\d+)\s*")
# Buckets, dimensions, shortest and longest n-gram, hashes, seed, and the marks around a word.
_FLORET_HEADER = re.compile(rb"(?:\d+ ){6}[^\s\d] [^\s\d]\s")
_HEAD_BYTES = 1024

Entry = tuple[str, np.ndarray]


def read_vectors(source: str | Path | Vocab, extra_words: Iterable[str] = ()) -> Embeddings:
    """Read the vectors of a vocab, of a pipeline by its name or folder, or of a file.

    Floret tables have no word list, so they give vectors to `extra_words` and to a saved
    pipeline's strings. A vocab in use is no source of words, since it has met the training text.
    """
    if isinstance(source, Vocab):
        return _from_vocab(source, extra_words)
    path = Path(source)
    if path.is_dir() or (not path.exists() and util.is_package(str(source))):
        vocab = _pipeline_vocab(path)
        return _from_vocab(vocab, chain(vocab.strings, extra_words))
    if not path.exists():
        raise FileNotFoundError(f"{source} is neither a vectors file nor an installed pipeline.")
    try:
        return _from_file(path)
    except (EOFError, gzip.BadGzipFile, lzma.LZMAError, zlib.error) as error:
        raise UserError(f"{path} cannot be read: {error}.") from None


def _from_file(path: Path) -> Embeddings:
    with open_file(path, "rb") as file:
        head = file.read(_HEAD_BYTES)
    if head.startswith(_FASTTEXT_MAGIC):
        return _from_fasttext(path)
    if _FLORET_HEADER.match(head):
        raise UserError(
            f"{path} is a floret table, which has no words. Make a pipeline of it with `spacy init "
            f"vectors LANG {path} FOLDER --mode floret`, and give that folder."
        )
    if format_suffix(path) in _GENSIM_SUFFIXES and head.startswith(b"\x80"):
        from gensim.utils import SaveLoad

        # gensim's own format is a pickle, so only the suffixes that announce it get here.
        model = SaveLoad.load(str(path.absolute()))
        return _from_gensim(getattr(model, "wv", model))
    if format_suffix(path) == ".bin":
        return _from_entries(path, _binary_entries(path))
    try:
        return _from_entries(path, _entries(path))
    except NotTextError:
        raise UserError(f"{path} is not text. A binary word2vec file must end in .bin.") from None


def _from_fasttext(path: Path) -> Embeddings:
    from gensim.models.fasttext import load_facebook_vectors

    with tempfile.TemporaryDirectory() as scratch:
        plain = path.absolute()
        if path.suffix.lower() in COMPRESSED:
            # gensim reads the matrices from the file's descriptor, past any decompression.
            plain = Path(scratch) / "model.bin"
            with open_file(path, "rb") as packed, plain.open("wb") as unpacked:
                shutil.copyfileobj(packed, unpacked)
        try:
            return _from_gensim(load_facebook_vectors(str(plain)))
        except (AssertionError, NotImplementedError, ValueError, struct.error):
            raise UserError(
                f"{path} is cut short, or is a quantised, supervised or floret model. Give the "
                ".vec file that fastText or floret writes beside it."
            ) from None


def _from_gensim(vectors: Any) -> Embeddings:
    return Embeddings(list(map(str, vectors.index_to_key)), vectors.vectors)


def _pipeline_vocab(path: Path) -> Vocab:
    """Read a pipeline's vocab alone, so that none of its code runs."""
    folder = path if path.is_dir() else util.get_package_path(str(path))
    found = sorted([*folder.glob("vocab/vectors"), *folder.glob("*/vocab/vectors")])
    if not found:
        raise UserError(f"{path} is not a spaCy pipeline: it has no vocab/vectors.")
    return Vocab().from_disk(found[0].parent, exclude=["lookups"])


def _from_vocab(vocab: Vocab, extra_words: Iterable[str]) -> Embeddings:
    vectors: Any = vocab.vectors
    if not vectors.size:
        raise UserError("The pipeline has no word vectors. Use an md or lg pipeline, or a file.")
    if vectors.mode == "floret":
        words = sorted(set(extra_words) - {""})
        if not words:
            raise UserError("Floret vectors need words. Give a saved pipeline, or more examples.")
        return Embeddings(words, Spool(map(vectors.get_batch, util.minibatch(words, BLOCK_ROWS))))
    keys = [key for key in vectors.key2row if key in vocab.strings]
    used, entries = np.unique([vectors.key2row[key] for key in keys], return_inverse=True)
    rows = vectors.data if len(used) == len(vectors.data) else vectors.data[used]
    return Embeddings([vocab.strings[key] for key in keys], rows, entries)


def _from_entries(path: Path, entries: Iterator[Entry]) -> Embeddings:
    """Keep the entries' vectors on disk. gensim's reader would hold them all in memory."""
    words: list[str] = []
    progress = iter(tqdm(entries, f"Reading {path.name}", unit=" words", leave=False, disable=None))

    def blocks() -> Iterator[np.ndarray]:
        while block := list(islice(progress, BLOCK_ROWS)):
            vectors = np.array([vector for _, vector in block])
            if not np.isfinite(vectors).all():
                word = block[np.isfinite(vectors).all(axis=1).argmin()][0]
                raise UserError(f"{path}: the vector of {word!r} is not finite.")
            words.extend(word for word, _ in block)
            yield vectors
        if not words:
            raise UserError(f"{path} holds no vectors.")

    return Embeddings(words, Spool(blocks()))


def _entries(path: Path) -> Iterator[Entry]:
    """Yield the word and numbers of each line, after a header or, as in GloVe, without one."""
    numbered = enumerate(read_lines(path), 1)
    lines = ((n, line) for n, line in numbered if line.strip())
    first = next(lines, None)
    if first is None:
        return
    header = _HEADER.fullmatch(first[1].lstrip())
    dimensions = int(header[2]) if header else len(first[1].split()) - 1
    count = 0
    for count, (number, line) in enumerate(lines if header else chain([first], lines), 1):  # noqa: B007
        cells = line.rsplit(None, dimensions)
        try:
            if len(cells) == dimensions and line[0].isspace() and line[0] not in " \t":
                continue  # the vector of a no-break space
            word, vector = cells[0].strip(" \t"), np.array(cells[1:], np.float32)
            if len(vector) != dimensions or not dimensions or _ends_in_number(word):
                raise ValueError
        except ValueError:
            raise UserError(
                f"{path}, line {number}: expected a word and {dimensions} numbers, but found "
                f"{line.strip()[:60]!r}. A binary word2vec file must end in .bin."
            ) from None
        yield word, vector
    if header and count < int(header[1]):
        raise UserError(f"{path} is cut short: it has {count:,} of {int(header[1]):,} vectors.")


def _ends_in_number(word: str) -> bool:
    """Return whether a word that holds spaces is rather a row with too many numbers."""
    return " " in word and bool(re.search(r"\s-?\d+\.\d+(e-?\d+)?$", word))


def _read_word(file: IO[bytes]) -> str:
    letters = b"".join(iter(lambda: file.read(1).strip(b" "), b""))
    return letters.decode(errors="replace").lstrip("\n")


def _binary_entries(path: Path) -> Iterator[Entry]:
    with open_file(path, "rb") as file:
        header = _HEADER.fullmatch(file.readline(64).decode("latin-1"))
        if not header:
            raise UserError(f"{path} is neither a binary word2vec file nor a fastText model.")
        count, size = int(header[1]), 4 * int(header[2])
        for number in range(count):
            word, data = _read_word(file), file.read(size)
            if len(data) < size:
                raise UserError(f"{path} is cut short: it has {number:,} of {count:,} vectors.")
            yield word, np.frombuffer(data, "<f4")
