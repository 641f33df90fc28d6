"""Choosing the reader for each labelled file, by its suffix and then its first lines."""

import re
import shutil
import tarfile
import tempfile
import warnings
import zipfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple

from spacy.tokens import DocBin

from ..base.errors import UserError
from ..base.json_files import read_json
from ..base.text_files import STDIN, files_under, format_suffix, open_file, read_lines
from .exports import read_export
from .notes import Notes, NotLabelledError
from .records import Document, Stored, TokenFile, Tokenised
from .repeats import without_repeats
from .token_files.conll import read_conll
from .token_files.conllu import is_conllu, read_conllu
from .token_files.tables import is_table, read_table
from .token_files.word_tag import looks_like_word_tag, read_word_tag
from .tools.brat import read_brat
from .tools.webanno import is_webanno, read_webanno
from .tools.xml_files import read_xml

_JSON = (".json", ".jsonl", ".ndjson")
_COLUMNS = (".conll", ".conllu", ".iob", ".iob2", ".bio", ".csv", ".tsv", ".txt", ".text")
_SUFFIXES = (*_COLUMNS, *_JSON, ".ann", ".spacy", ".xml")
_BRAT = (".ann", ".txt")
_ARCHIVES = (".zip", ".tar", ".tgz")
_ABOUT_THE_CORPUS = re.compile(r"(readme|l[eé]e?me|leia-?me|licen[cs]e|copying)\b", re.IGNORECASE)
_NOT_LABELLED = "files that hold no labelled text were skipped"


class Corpus(NamedTuple):
    """What a file, folder or archive holds, before any tokeniser has seen it."""

    path: Path
    documents: Sequence[Document]


@contextmanager
def unpacked(path: Path) -> Iterator[Path]:
    """Yield a temporary folder with an archive's files, or any other path as it is."""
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
            raise UserError(f"{path} is not a whole zip or tar archive.") from None
        yield folder


def corpus_files(path: Path) -> list[Path]:
    """Return every file that reading `path` may open, so that no output takes the place of one."""
    siblings = [path.with_suffix(s) for s in _BRAT] if path.suffix in _BRAT else []
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")  # the reading itself counts the files that it skips
        return files_under(path, _SUFFIXES) + siblings


def _labelled_files(folder: Path, notes: Notes) -> list[Path]:
    files = files_under(folder, _SUFFIXES)
    marks = [file for file in files if file.suffix == ".ann"]
    brat_files = {file.with_suffix(suffix) for file in marks for suffix in _BRAT}
    for file in files if marks else ():
        if file not in brat_files:
            notes.add("files with no .ann beside them were skipped", str(file))
    return marks or files


def _read_docbin(path: Path) -> Stored:
    try:
        with open_file(path, "rb") as file:
            return Stored(DocBin(store_user_data=True).from_bytes(file.read()), str(path))
    except (ValueError, LookupError, TypeError, EOFError):
        raise UserError(f"{path} is not a whole DocBin.") from None


def _read_file(
    path: Path, encoding: str | None, tag_names: Sequence[str] | None, notes: Notes
) -> Sequence[Document]:
    suffix = format_suffix(path)
    if suffix == ".ann" or (suffix == ".txt" and path.with_suffix(".ann").exists()):
        return [read_brat(path.with_suffix(".ann"), encoding)]
    if suffix in _JSON:
        return read_export(path, read_json(path, encoding), tag_names, notes)
    if suffix == ".spacy":
        return [_read_docbin(path)]
    if suffix == ".xml":
        return [read_xml(path)]
    # Most lines of a file with a token a line are repeats, so each is kept once.
    kept: dict[str, str] = {}
    lines = [kept.setdefault(line, line) for line in read_lines(path, encoding)]
    if is_webanno(lines):
        return [read_webanno(path, lines, notes)]
    if is_conllu(lines):
        return [read_conllu(path, lines)]
    if suffix == ".csv" or is_table(path, lines):
        return read_table(path, lines, tag_names, notes)
    if looks_like_word_tag(lines):
        return [TokenFile(list(read_word_tag(path, lines)), str(path))]
    return [read_conll(path, lines, tag_names, notes)]


def _read_folder(
    folder: Path, encoding: str | None, tag_names: Sequence[str] | None, notes: Notes
) -> list[Document]:
    documents: list[Document] = []
    refusals = []
    for file in _labelled_files(folder, notes):
        if file.suffix != ".ann" and _ABOUT_THE_CORPUS.match(file.name):
            notes.add(_NOT_LABELLED, str(file))
            continue
        try:
            documents += _read_file(file, encoding, tag_names, notes)
        except NotLabelledError as error:
            refusals.append(str(error))
            notes.add(_NOT_LABELLED, str(file))
    if refusals and not documents:
        raise NotLabelledError(refusals[0])
    return documents


def _tag_names(given: str | Sequence[str] | None) -> list[str] | None:
    if given is None:
        return None
    names = [name.strip() for name in (given.split(",") if isinstance(given, str) else given)]
    if "O" not in names or not all(names):
        raise UserError(f"Expected every tag's name in order, as in O,B-PER,I-PER, not {given!r}.")
    return names


def read_documents(
    path: Path | str, *, encoding: str | None = None, tag_names: str | Sequence[str] | None = None
) -> Corpus:
    """Read labelled text, and warn of what is left out.

    path: A file, folder or archive.
    encoding: That of the files, if it is not UTF-8, UTF-16 or Windows-1252.
    tag_names: The names of tags that are numbers, in order: a list, or a string with commas.
    """
    path, notes, names = Path(path), Notes(), _tag_names(tag_names)
    if path != STDIN and not path.exists():
        raise FileNotFoundError(f"{path} does not exist.")
    with unpacked(path) as source:

        def shown(text: str) -> str:
            """Return the text with the archive's name in place of its temporary folder."""
            return text.replace(str(source), str(path))

        try:
            found = (_read_folder if source.is_dir() else _read_file)(
                source, encoding, names, notes
            )
        except ValueError as error:
            if source == path:
                raise
            raise UserError(shown(str(error))) from None
    if source != path:
        found = [
            d if isinstance(d, Tokenised) else d._replace(origin=shown(d.origin)) for d in found
        ]
        for places in notes.places.values():
            places[:] = map(shown, places)
    corpus = Corpus(path, without_repeats(found, notes))
    notes.warn(path)
    return corpus
