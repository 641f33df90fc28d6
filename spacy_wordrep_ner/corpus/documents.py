"""Choosing the reader for each labelled file, by its suffix and then its first lines."""

import shutil
import tarfile
import tempfile
import zipfile
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from spacy.tokens import Doc, DocBin
from spacy.vocab import Vocab

from ..base.text import files_under, format_suffix, open_file, read_lines
from .ancora import read_ancora
from .brat import read_brat
from .conll import read_conll
from .json_records import read_json_documents
from .records import Annotated, Tokenised, in_groups
from .word_tag import looks_like_word_tag, read_word_tag

Document = Annotated | Tokenised | Doc

_JSON = (".json", ".jsonl", ".ndjson")
_COLUMNS = (".conll", ".conllu", ".iob", ".iob2", ".bio", ".tsv", ".txt")
_SUFFIXES = (*_COLUMNS, *_JSON, ".ann", ".spacy", ".xml")
_BRAT = (".ann", ".txt")
_ARCHIVES = (".zip", ".tar", ".tgz")


@contextmanager
def unpacked(path: Path) -> Iterator[Path]:
    """A temporary folder with an archive's files, or any other path as it is."""
    if path.is_dir() or format_suffix(path) not in _ARCHIVES:
        yield path
        return
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch) / path.name
        try:
            if zipfile.is_zipfile(path):
                shutil.unpack_archive(path, folder, "zip")
            else:
                with tarfile.open(path) as archive:
                    archive.extractall(folder, filter="data")
        except (tarfile.TarError, zipfile.BadZipFile, EOFError):
            raise ValueError(f"{path} is not a whole zip or tar archive.") from None
        yield folder


def corpus_files(path: Path) -> list[Path]:
    """Every file that reading `path` may open, so that no output takes the place of one."""
    siblings = [path.with_suffix(s) for s in _BRAT] if path.suffix in _BRAT else []
    return files_under(path, _SUFFIXES) + siblings


def _labelled_files(path: Path, notes: Counter[str]) -> list[Path]:
    if format_suffix(path) == ".txt" and path.with_suffix(".ann").exists():
        return [path.with_suffix(".ann")]
    files = files_under(path, _SUFFIXES)
    marks = [file for file in files if file.suffix == ".ann"]
    texts = {file.with_suffix(".txt") for file in marks}
    if marks and (n_others := len(set(files) - texts) - len(marks)):
        notes["files with no .ann beside them were skipped"] += n_others
    return marks or files


def _read_docbin(path: Path, vocab: Vocab) -> Iterator[Doc]:
    try:
        with open_file(path, "rb") as file:
            return iter(list(DocBin().from_bytes(file.read()).get_docs(vocab)))
    except (ValueError, LookupError, TypeError, EOFError):
        raise ValueError(f"{path} is not a whole DocBin.") from None


def _read_tokens(path: Path, sentences_per_doc: int, encoding: str | None) -> Iterator[Tokenised]:
    # Most lines of a file with a token a line are repeats, so each is kept once.
    kept: dict[str, str] = {}
    lines = [kept.setdefault(line, line) for line in read_lines(path, encoding)]
    if looks_like_word_tag(lines):
        return in_groups(read_word_tag(path, lines), sentences_per_doc)
    return read_conll(path, lines, sentences_per_doc)


def read_documents(
    path: Path, vocab: Vocab, sentences_per_doc: int, encoding: str | None, notes: Counter[str]
) -> Iterator[Document]:
    """Read a file, folder or archive. `notes` counts what was left out."""
    with unpacked(path) as source:
        for file in _labelled_files(source, notes):
            suffix = format_suffix(file)
            if suffix == ".ann":
                yield read_brat(file, encoding)
            elif suffix in _JSON:
                yield from read_json_documents(file, encoding, notes)
            elif suffix == ".spacy":
                yield from _read_docbin(file, vocab)
            elif suffix == ".xml":
                yield read_ancora(file)
            else:
                yield from _read_tokens(file, sentences_per_doc, encoding)
