"""AnCora's XML. A name is one word there, joined by underscores."""

import hashlib
from pathlib import Path
from xml.etree import ElementTree

from ..base.errors import UserError
from ..base.text_files import open_file
from .notes import NotLabelledError
from .records import Sentence, Tokenised

_LABELS = {"person": "PER", "organization": "ORG", "location": "LOC", "other": "MISC"}


def _sentence(element: ElementTree.Element) -> Sentence:
    words: list[str] = []
    spans = []
    for node in element.iterfind(".//*[@wd]"):
        parts = node.attrib["wd"].replace("_", " ").split()
        if parts and (label := _LABELS.get(node.get("ne", ""))):
            spans.append((len(words), len(words) + len(parts), label))
        words += parts
    return Sentence(words, spans)


def read_ancora(path: Path) -> Tokenised:
    try:
        with open_file(path, "rb") as file:
            root = ElementTree.parse(file).getroot()
    except (ElementTree.ParseError, EOFError) as error:
        raise UserError(f"{path}: not valid XML ({error}).") from None
    sentences = [found for found in map(_sentence, root.iter("sentence")) if found.words]
    if not sentences:
        raise NotLabelledError(f"{path} is not AnCora's XML: it has no sentence with `wd` words.")
    return Tokenised(sentences)


def ancora_split(path: Path) -> str:
    """A tenth of the articles are dev and a tenth test, by the MD5 of `FOLDER/FILE`."""
    digest = hashlib.md5(f"{path.parent.name}/{path.name}".encode(), usedforsecurity=False)
    return {0: "dev", 1: "test"}.get(int(digest.hexdigest(), 16) % 10, "train")
