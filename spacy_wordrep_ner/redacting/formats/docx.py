"""Word documents. Every text in the package is edited where it stands, and the rest is dropped."""

import posixpath
import re
import zipfile
from collections.abc import Callable, Iterable, Iterator
from functools import partial
from pathlib import Path
from typing import Any
from urllib.parse import quote, unquote

from lxml import etree

from ...base.text_files import open_file
from ...documents.docx import Element, Run, is_gap, local_name, read_parts, runs_of, text_of
from ...text.readable import Content
from ..headings import read_heading
from ..parts import Changes, Edit, Part, Unit, edited
from .base import Format

# Attributes in which people write, and those that only some elements use so.
_WRITTEN = {"author", "initials", "userId", "descr", "title", "tooltip", "alt", "instr", "string"}
_WRITTEN |= {"displayText", "href", "lastValue", "ed", "suggestedsigner", "suggestedsigner2"}
_WRITTEN |= {"suggestedsigneremail"}
_WRITTEN_IN = {
    "anchor": re.compile("hyperlink"),
    "name": re.compile(r"docPr|cNvPr|bookmarkStart|move\w+RangeStart|docVar|property|attr"),
    "val": re.compile(
        r"docVar|alias|tag|default|listEntry|query|connectString|mailSubject|tblCaption|attr"
        r"|tblDescription|helpText|statusText|lvlText"
    ),
    "value": re.compile("listItem"),
}
# Times of writing, which must be valid if they are there, and copies of the text in base 64.
_DROPPED_ATTRIBUTES = {"date", "dateUtc", "fullDate", "gfxdata"}
_DROPPED = ("created", "modified", "lastPrinted", "binData", "fldData", "blob")
_HOLDERS = ("{*}drawing", "{*}pict", "{*}object", "{*}background")
_RELATIONSHIP = "{http://schemas.openxmlformats.org/officeDocument/2006/relationships}"
_KEEPS_SPACES = "{http://www.w3.org/XML/1998/namespace}space"
# Word makes these bookmarks for tables of contents and cross-references.
_OWN_BOOKMARK = re.compile(r"\b_(?:Toc|Ref|Hlk)\d+\b")
_STATISTICS = re.compile(r"Application|AppVersion|Template|revision|language|Characters\w*|Words")


def _remove(element: Element) -> None:
    if (parent := element.getparent()) is not None:
        parent.remove(element)


def _drop_links_to_missing(parts: dict[str, Element]) -> None:
    """Remove all that points to a part which is left out, so that Word still opens the file."""
    for name, root in parts.items():
        folder = posixpath.dirname(posixpath.dirname(name))
        gone = set()
        for link in list(root.iter("{*}Relationship", "{*}Override")):
            target = posixpath.join(
                "/", folder, unquote(link.get("Target", link.get("PartName", "")))
            )
            if link.get("TargetMode") != "External" and posixpath.normpath(target)[1:] not in parts:
                gone.add(link.get("Id"))
                _remove(link)
        owner = parts.get(posixpath.join(folder, posixpath.basename(name).removesuffix(".rels")))
        for element in list(owner.iter("*")) if gone and owner is not None else ():
            if any(k.startswith(_RELATIONSHIP) and v in gone for k, v in element.attrib.items()):
                holder = next(element.iterancestors(*_HOLDERS), element)
                if holder.find(".//{*}txbxContent") is not None:  # a picture grouped with text
                    holder = next(element.iterancestors("{*}pic"), element)
                _remove(holder)


def _cell_text(cell: Element) -> str:
    return "".join(cell.itertext("{*}t", with_tail=False))


def _heading(paragraph: Element) -> str:
    """Return what a paragraph in a table stands under, or in a form of two columns beside."""
    if local_name((cell := paragraph.getparent()).tag) != "tc":
        return ""
    row = cell.getparent()
    cells, top = row.findall("{*}tc"), row.getparent().find("{*}tr")
    place, headings = cells.index(cell), top.findall("{*}tc") if top is not None else []
    beside = _cell_text(cells[place - 1]) if place else ""
    above = _cell_text(headings[place]) if top is not row and place < len(headings) else ""
    is_form = beside.rstrip().endswith(":") or (len(cells) == 2 and read_heading(beside)[1])
    return beside if is_form else above


def _edit_runs(runs: list[Run], edits: list[Edit]) -> None:
    """Edit the runs of a paragraph. A name that is split over several is replaced in the first."""
    start, waiting = 0, edits[::-1]
    for run in runs:
        end, own = start + len(text_of(run)), []
        is_hidden = waiting and waiting[-1].start <= start < waiting[-1].end
        if is_hidden and is_gap(run) and not isinstance(run, str):
            _remove(run)
        while not is_gap(run) and waiting and waiting[-1].start < end + (run is runs[-1]):
            edit = waiting.pop()
            own.append(Edit(max(edit.start - start, 0), max(edit.end - start, 0), edit.new))
            if edit.end > end:
                waiting.append(Edit(end, edit.end, ""))
                break
        if own and not isinstance(run, str):
            run.text = edited(text_of(run), own)
            if "wordprocessingml" in run.tag:
                run.set(_KEEPS_SPACES, "preserve")
        start = end


def _edit_text(element: Element, edits: list[Edit]) -> None:
    element.text = edited(element.text, edits)
    if "docPropsVTypes" in element.tag:  # it may have been a number or a date
        element.tag = element.tag.replace(f"}}{local_name(element.tag)}", "}lpwstr")


def _edit_attribute(element: Element, key: str, text: str, edits: list[Edit]) -> None:
    new = edited(text, edits)
    element.set(key, quote(new, safe="/:?#&=@+,;") if key == "Target" else new)


def _without_own_bookmarks(text: str) -> str:
    return _OWN_BOOKMARK.sub(lambda found: " " * len(found[0]), text)


def _custom_styles(parts: dict[str, Element]) -> set[str]:
    """Return the names and ids of the styles that the writer made."""
    styles = (own for root in parts.values() for own in root.iterfind("{*}style"))
    custom = (own for own in styles if "customStyle" in map(local_name, own.attrib))
    return {
        text
        for style in custom
        for element in (style, *style.iterfind("{*}name"))
        for key, text in element.attrib.items()
        if local_name(key) in ("styleId", "val")
    }


def _texts(
    name: str, root: Element, styles: set[str]
) -> Iterator[tuple[Part, Callable[[list[Edit]], None]]]:
    """Yield each text of an XML part, with the function that edits it."""
    is_data = not name.startswith("word/") and not name.endswith((".rels", "].xml"))
    is_data &= "itemProps" not in name
    for element in root.iter("*"):
        tag = local_name(element.tag)
        if tag == "p" and not is_data:
            for holder in ("t", "delText", "instrText", "delInstrText"):
                runs = runs_of(element, holder)
                if (text := "".join(map(text_of, runs))).strip() and not all(map(is_gap, runs)):
                    content = Content.CODE if "nstr" in holder else Content.PROSE
                    part = Part(_without_own_bookmarks(text), _heading(element), content)
                    yield part, partial(_edit_runs, runs)
        elif element.text and (tag in ("v", "f") or is_data) and not _STATISTICS.fullmatch(tag):
            field = element.getparent().get("name", "") if "docPropsVTypes" in element.tag else tag
            yield Part(element.text, field if is_data else ""), partial(_edit_text, element)
        if is_data and element.tail and element.tail.strip():
            element.tail = None
        for key, text in element.attrib.items():
            own = local_name(key)
            if own == "Target" and element.get("TargetMode") == "External":
                part = Part(text := unquote(text), "", Content.IDENTIFIER)
            elif own in ("styleId", "val") and text in styles:
                part = Part(text, "", Content.IDENTIFIER)
            elif own in _WRITTEN or (name.startswith("customXml/item") and is_data):
                part = Part(text, own if read_heading(own)[1] else "")
            elif own in _WRITTEN_IN and _WRITTEN_IN[own].fullmatch(tag):
                part = Part(
                    text, "", Content.IDENTIFIER if own in ("name", "anchor") else Content.PROSE
                )
            else:
                continue
            part = part._replace(text=_without_own_bookmarks(text))
            yield part, partial(_edit_attribute, element, key, text)


class Package:
    def __init__(self, parts: dict[str, Element]) -> None:
        self._parts = parts
        _drop_links_to_missing(parts)
        for root in parts.values():
            for element in list(root.iter(*(f"{{*}}{name}" for name in _DROPPED))):
                _remove(element)
            etree.strip_attributes(root, *(f"{{*}}{name}" for name in _DROPPED_ATTRIBUTES))
        # The body comes first, so that its names get the first numbers.
        names = sorted(parts, key=lambda name: (not name.startswith("word/document"), name))
        styles = _custom_styles(parts)
        self._found = [found for name in names for found in _texts(name, parts[name], styles)]

    def units(self) -> list[Unit]:
        return [[part for part, _ in self._found]]

    def changed(self, changes: list[Changes]) -> dict[str, Element]:
        for number, edits in changes[0].items():
            self._found[number][1](edits)
        return self._parts


class Docx(Format):
    is_one_document = True

    def chunks(self) -> Iterator[Package]:
        parts, others = read_parts(self.path)
        self.left_out.update("images" if "media/" in own else "embedded files" for own in others)
        yield Package(parts)

    def write(self, shares: Iterable[Any], target: Path) -> None:
        (parts,) = shares
        with open_file(target, "wb") as file, zipfile.ZipFile(file, "w") as package:
            for name, root in parts.items():
                data = etree.tostring(root, encoding="UTF-8", standalone=True)
                package.writestr(zipfile.ZipInfo(name), data, zipfile.ZIP_DEFLATED)
