"""JSON and JSONL. A value that is not changed keeps its very characters."""

import json
import re
from collections.abc import Collection, Iterator

from ...base.json_files import json_texts, json_value
from ...text.readable import Content
from ..parts import IN_ASCII, NUMBER, Changes, Edit, Part, Unit, edited
from .base import Format, in_groups

_TOKEN = re.compile(r'("[^"\\]*(?:\\.[^"\\]*)*")(\s*:)?|(-?\d[\d.eE+-]*)|([\[{])|[\]}]')
_STRING, _KEY, _NUMBER, _OPENING = range(1, 5)


class JsonValues:
    def __init__(self, text: str, keep: Collection[str], is_list: bool = False) -> None:
        """Hold valid JSON values, each a record. With `is_list`, it is one list of records."""
        self._text, self._keep, self._top = text, keep, 1 + is_list
        self._found: list[list[tuple[Part, int, int]]] = [[]]

    def units(self) -> list[Unit]:
        fields, own = [""], self._found[-1]
        for token in _TOKEN.finditer(self._text):
            if (kind := token.lastindex) == _OPENING:
                fields.append(fields[-1])
                continue
            if kind is None:
                fields.pop()
            elif kind == _NUMBER:
                if fields[-1] not in self._keep:
                    own.append((Part(token[0], fields[-1], form=NUMBER), *token.span()))
            else:
                text, form = token[1][1:-1], ""
                if "\\" in text:
                    form = IN_ASCII if "\\u" in text and text.isascii() else ""
                    text = json_value(token[1])
                if kind == _KEY:
                    fields[-1] = text
                    own.append((Part(text, "", Content.IDENTIFIER, form), *token.span(1)))
                elif fields[-1] not in self._keep:
                    own.append((Part(text, fields[-1], Content.PROSE, form), *token.span(1)))
            if len(fields) == self._top:
                self._found.append(own := [])
        self._found = [own for own in self._found if own]
        return [[part for part, _, _ in own] for own in self._found]

    def changed(self, changes: list[Changes]) -> str:
        edits = []
        for found, own in zip(self._found, changes, strict=True):
            for number in sorted(own):
                part, start, end = found[number]
                new = edited(part.text, own[number])
                form = own[number][0].form or (IN_ASCII if part.form == IN_ASCII else "")
                new = new if form == NUMBER else json.dumps(new, ensure_ascii=form == IN_ASCII)
                edits.append(Edit(start, end, new))
        return edited(self._text, edits)


class Json(Format):
    def chunks(self) -> Iterator[JsonValues]:
        found = json_texts(self.path, self.reading.encoding, self.skip)
        for group in in_groups(found, lambda own: own[1]):
            is_list = group[0][0] is None and isinstance(group[0][2], list)
            yield JsonValues("".join(text for _, text, _ in group), self.reading.keep, is_list)
