"""Labelled XML: AnCora's, and the stand-off form of i2b2 and MEDDOCAN."""

from pathlib import Path
from xml.etree import ElementTree

from ...base.errors import UserError
from ...base.text_files import open_file
from ..notes import NotLabelledError
from ..offsets.marked import marks_of
from ..offsets.standoff import place_marks
from ..records import Annotated, Sentence, Tokenised

_ANCORA_LABELS = {"person": "PER", "organization": "ORG", "location": "LOC", "other": "MISC"}


def _ancora_sentence(element: ElementTree.Element) -> Sentence:
    """Return a sentence of AnCora, where a name is one word, joined by underscores."""
    words: list[str] = []
    spans = []
    for node in element.iterfind(".//*[@wd]"):
        parts = node.attrib["wd"].replace("_", " ").split()
        if parts and (label := _ANCORA_LABELS.get(node.get("ne", ""))):
            spans.append((len(words), len(words) + len(parts), label))
        words += parts
    return Sentence(words, spans)


def _standoff(path: Path, text: str, tags: ElementTree.Element) -> Annotated:
    """Return the text with its spans. A span's label is its `TYPE`, or else its element's name."""
    spans = [
        tag.attrib | {"label": tag.get("TYPE") or tag.tag} for tag in tags if "start" in tag.attrib
    ]
    return place_marks(text, marks_of(spans, str(path)), str(path))


def read_xml(path: Path) -> Annotated | Tokenised:
    try:
        with open_file(path, "rb") as file:
            root = ElementTree.parse(file).getroot()
    except (ElementTree.ParseError, EOFError) as error:
        raise UserError(f"{path}: not valid XML ({error}).") from None
    if (text := root.findtext("TEXT")) and (tags := root.find("TAGS")) is not None:
        return _standoff(path, text, tags)
    sentences = [found for found in map(_ancora_sentence, root.iter("sentence")) if found.words]
    if not sentences:
        raise NotLabelledError(
            f"{path} has neither the TEXT and TAGS of i2b2's XML, nor AnCora's `wd` words."
        )
    return Tokenised(sentences)
