"""AnCora's XML. A name is one word there, joined by underscores."""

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
