"""Public corpora: where they are, their terms, and fetching them against a checksum."""

import shutil
import sys
import zipfile
from pathlib import Path
from typing import NamedTuple

import pooch

from ..base.errors import UserError
from ..base.files import replacing, write_bytes

_GITHUB = "https://raw.githubusercontent.com"
_NLTK = f"{_GITHUB}/nltk/nltk_data/5db857e6f7df11eabb5e5665836db9ec8df07e28/packages/corpora"
_TIMEOUT_SECONDS = 60


class Dataset(NamedTuple):
    language: str
    credit: str
    terms: str
    address: str
    checksums: dict[str, str]
    # The file for each of train, dev and test. "a.zip/b" is a member of an archive.
    splits: dict[str, str]


DATASETS = {
    "conll2002": Dataset(
        "es",
        "CoNLL-2002 Spanish (TALP and CLiC, on EFE wires; Tjong Kim Sang 2002)",
        "research use only",
        _NLTK,
        {"conll2002.zip": "64440e49236d0d393e08e0b266284966d68e2d2a82a50cc41b8e96d98c03b5c8"},
        {
            "train": "conll2002.zip/conll2002/esp.train",
            "dev": "conll2002.zip/conll2002/esp.testa",
            "test": "conll2002.zip/conll2002/esp.testb",
        },
    ),
    "bosque": Dataset(
        "pt",
        "Portuguese Bosque (Universal NER)",
        "CC BY-SA 4.0",
        f"{_GITHUB}/UniversalNER/UNER_Portuguese-Bosque/f2c2ad67aed900385fbe5d655af41f439c9b3333",
        {
            "pt_bosque-ud-train.iob2": "1d8762040667fc15f4ec83801e20d14d10ebea2b90c16c312f3ba03da2d1f860",
            "pt_bosque-ud-dev.iob2": "0e6cb1db280e6677e2fd4380d695039791b5cb70bb5100376166aae5690da01a",
            "pt_bosque-ud-test.iob2": "45cf232ff7677cb6f4020dad96dbf8412d1f2cca38d81164ac96ee8c03b6b09f",
        },
        {split: f"pt_bosque-ud-{split}.iob2" for split in ("train", "dev", "test")},
    ),
    "harem": Dataset(
        "pt",
        "First HAREM and MiniHAREM, five classes (Linguateca; converted by Souza et al.)",
        "not stated",
        f"{_GITHUB}/neuralmind-ai/portuguese-bert/f04abcd7608445002f8c96100b85e8000c4127ac"
        "/ner_evaluation/data",
        {
            "FirstHAREM-selective-train.json": "afb49c5d11116ff297d7abb7657f524917cb5704b221d5e3fb687e064a71e494",
            "FirstHAREM-selective-dev.json": "2ea2d350c587d35b08a86d067f6de27df6e3587339e80d10df787c7443fca7f3",
            "MiniHAREM-selective.json": "7a5d88cf1319ddae1940a02d3fde7dd5841863e05e616cfb2b574613407b7f37",
        },
        {
            "train": "FirstHAREM-selective-train.json",
            "dev": "FirstHAREM-selective-dev.json",
            "test": "MiniHAREM-selective.json",
        },
    ),
    "mac_morpho": Dataset(
        "pt",
        "Mac-Morpho (NILC, Lácio-Web)",
        "distributed by NLTK with permission",
        _NLTK,
        {"mac_morpho.zip": "1c6138beba28b9c71edfd4b54991c5e1cf36a4d6b0ad8c66f8aa27c57b07547b"},
        {"train": "mac_morpho.zip"},
    ),
}


def _matches(path: Path, checksum: str) -> bool:
    return path.is_file() and pooch.file_hash(str(path)) == checksum


def _download(address: str, target: Path) -> None:
    download = pooch.HTTPDownloader(
        progressbar=sys.stderr.isatty(), chunk_size=2**16, timeout=_TIMEOUT_SECONDS
    )
    try:
        download(address, str(target), None)
    except OSError as error:
        raise OSError(
            f"Could not download {address}: {error}. Get the file some other way, and give its "
            "path or folder as the source."
        ) from None


def _obtain(name: str, checksum: str, source: str, target: Path) -> None:
    with replacing(target) as scratch:
        if source.startswith(("http://", "https://")):
            origin = source if source.endswith(f"/{name}") else f"{source.rstrip('/')}/{name}"
            _download(origin, scratch)
        else:
            origin = str(Path(source) / name if Path(source).is_dir() else source)
            shutil.copyfile(origin, scratch)
        if not _matches(scratch, checksum):
            raise UserError(f"{origin} is not the expected {name}: its SHA-256 is not {checksum}.")


def fetch(name: str, folder: Path, source: str | None = None) -> dict[str, Path]:
    """Put a corpus in `folder`, and give the file of each split.

    `source` is a local copy, or the address of a mirror. Files already there are kept.
    """
    if name not in DATASETS:
        raise UserError(f"There is no corpus {name!r}. Choose from {', '.join(DATASETS)}.")
    dataset = DATASETS[name]
    for file, checksum in dataset.checksums.items():
        if not _matches(folder / file, checksum):
            _obtain(file, checksum, source or dataset.address, folder / file)
    paths = {}
    for split, place in dataset.splits.items():
        file, _, member = place.partition("/")
        paths[split] = folder / Path(place).name
        if member:
            with zipfile.ZipFile(folder / file) as archive:
                write_bytes(paths[split], archive.read(member))
    return paths
