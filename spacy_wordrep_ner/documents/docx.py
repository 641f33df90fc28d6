"""The parts of a Word document, and the text of their paragraphs."""

import io
import re
import zipfile
import zlib
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from lxml import etree

from ..base.errors import UserError
from .limits import check_size, document_bytes

Element = Any
# An element that holds text, or that stands for a tab or a line break. A string is only a gap.
Run = Element | str

_XML_PARTS = re.compile(
    r"\[Content_Types\]\.xml|.*\.rels|(docProps|customXml|word(/(glossary|theme|charts|diagrams))?)"
    r"/[^/]*\.xml"
)
_STORIES = ("document", "header", "footer", "footnotes", "endnotes", "comments")
_GAPS = {"tab": "\t", "ptab": "\t", "br": "\n", "cr": "\n", "noBreakHyphen": "-"}
# Word wraps an encrypted document in the container of its old format.
_OLD_CONTAINER = b"\xd0\xcf\x11\xe0"


def local_name(tag: str) -> str:
    return tag.rpartition("}")[2]


def read_parts(path: Path) -> tuple[dict[str, Element], list[str]]:
    """Return the XML parts by name, and the names of the others, such as images."""
    if (data := document_bytes(path)).startswith(_OLD_CONTAINER):
        raise UserError(f"{path} is encrypted, or an old .doc. Save it as .docx, with no password.")
    parser = etree.XMLParser(resolve_entities=False, remove_comments=True, remove_pis=True)
    try:
        with zipfile.ZipFile(io.BytesIO(data)) as package:
            files = [file for file in package.infolist() if not file.is_dir()]
            known = [file for file in files if _XML_PARTS.fullmatch(file.filename)]
            # zipfile reads no more than the size that a member declares.
            check_size(path, sum(file.file_size for file in known), "unpacked, its XML is")
            parts = {f.filename: etree.parse(package.open(f), parser).getroot() for f in known}
    except (zipfile.BadZipFile, zlib.error, etree.XMLSyntaxError, RuntimeError, EOFError) as error:
        raise UserError(f"{path} cannot be read as a Word document: {error}.") from None
    has_types = any(root.getroottree().docinfo.doctype for root in parts.values())
    if has_types or not any(name.startswith("word/document") for name in parts):
        raise UserError(f"{path} is no Word document. Open it in Word, and save it as .docx.")
    return parts, [file.filename for file in files if file.filename not in parts]


def runs_of(paragraph: Element, holder: str = "t") -> list[Run]:
    """Return a paragraph's runs, without those of the text boxes in it.

    `holder` names the elements with the text: "t", or "delText" for what was deleted.
    """
    runs: list[Run] = []
    # Other text lies between two deletions, and a mark between two fields.
    gaps = _GAPS if holder == "t" else ["t", "fldChar", *_GAPS]
    for element in paragraph.iter(*(f"{{*}}{name}" for name in [holder, *gaps])):
        name = local_name(element.tag)
        is_tab_stop = local_name(element.getparent().tag).startswith("tab")
        if next(element.iterancestors("{*}p")) is paragraph and not is_tab_stop:
            runs.append(element if holder in (name, "t") else _GAPS.get(name, "\n"))
    return runs


def text_of(run: Run) -> str:
    return run if isinstance(run, str) else _GAPS.get(local_name(run.tag), run.text or "")


def is_gap(run: Run) -> bool:
    return isinstance(run, str) or local_name(run.tag) in _GAPS


def _paragraph_texts(root: Element) -> Iterator[str]:
    for paragraph in root.iter("{*}p"):
        # A text box is saved twice, the second time for old programs.
        if next(paragraph.iterancestors("{*}Fallback"), None) is None:
            cell = paragraph.getparent()
            in_row = local_name(cell.tag) == "tc" and paragraph.getnext() is None
            gap = "\t" if in_row and cell.getnext() is not None else "\n\n"
            if text := "".join(map(text_of, runs_of(paragraph))):
                yield text + gap


def read_docx(path: Path) -> str:
    """Return the text of the body, and then of the headers, footers, notes and comments."""
    parts, _ = read_parts(path)
    names = (name for story in _STORIES for name in parts if name.startswith(f"word/{story}"))
    return "".join(text for name in names for text in _paragraph_texts(parts[name]))
