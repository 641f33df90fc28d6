"""What a whole pipeline must do as it is saved: share tables, and leave the training text out.

spaCy saves each component apart, and every string that the vocab has met. It has no hook to change
either, so a pipeline with one of our components gets its own `to_disk` and `to_bytes`.
"""

import re
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

import srsly
from spacy.language import Language
from spacy.strings import StringStore

from ...representations.storing import sharing_tables

_MSGPACK_HASH = re.compile(rb"(?s)(?=\xcf(.{8}))")


def _needed_hashes(nlp: Language) -> Iterator[int]:
    """Words that have vectors, and any that another library's component saves by its hash."""
    yield from getattr(nlp.vocab.vectors, "key2row", ())
    for _, component in nlp.components:
        if hasattr(component, "to_bytes") and not hasattr(component, "sources"):
            saved = component.to_bytes(exclude=["vocab"])
            yield from (int.from_bytes(found, "big") for found in _MSGPACK_HASH.findall(saved))


def _needed_strings(nlp: Language) -> StringStore:
    """Any other string comes back with the text that has it."""
    strings: Any = nlp.vocab.strings
    needed = {strings[key] for key in _needed_hashes(nlp) if key in strings}
    needed.update(str(label) for _, pipe in nlp.components for label in getattr(pipe, "labels", ()))
    return StringStore(sorted(needed))


class PipelineSaver:
    def __init__(self, nlp: Language, has_met_training_text: bool = False) -> None:
        self._nlp = nlp
        self.has_met_training_text = has_met_training_text

    @classmethod
    def of(cls, nlp: Language) -> "PipelineSaver":
        """The pipeline's saver, which is put in place on first use."""
        saver = getattr(nlp.to_disk, "__self__", None)
        if not isinstance(saver, cls):
            saver = cls(nlp)
            vars(nlp).update(to_disk=saver.to_disk, to_bytes=saver.to_bytes)
        return saver

    def _filters(self, exclude: list[str]) -> bool:
        return self.has_met_training_text and {"vocab", "strings"}.isdisjoint(exclude)

    def to_disk(self, path: str | Path, *, exclude: Iterable[str] = ()) -> None:
        nlp, left_out = self._nlp, list(exclude)
        filters = self._filters(left_out)
        with sharing_tables():
            type(nlp).to_disk(nlp, path, exclude=left_out + ["strings"] * filters)
        if filters:
            _needed_strings(nlp).to_disk(Path(path) / "vocab" / "strings.json")

    def to_bytes(self, *, exclude: Iterable[str] = ()) -> bytes:
        nlp, left_out = self._nlp, list(exclude)
        with sharing_tables():
            data = type(nlp).to_bytes(nlp, exclude=left_out)
        if not self._filters(left_out):
            return data
        parts: Any = srsly.msgpack_loads(data)
        vocab: Any = srsly.msgpack_loads(parts["vocab"])
        parts["vocab"] = srsly.msgpack_dumps(vocab | {"strings": _needed_strings(nlp).to_bytes()})
        return srsly.msgpack_dumps(parts)


def save_without_text(nlp: Language | None) -> None:
    """From now on, this pipeline saves only the strings that it needs."""
    if nlp is not None:
        PipelineSaver.of(nlp).has_met_training_text = True
