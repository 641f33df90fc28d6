"""The forms that tagged records are written in. Workers render; the parent only writes."""

import json
import warnings
from collections.abc import Iterable, Iterator
from itertools import count
from pathlib import Path
from typing import Any, BinaryIO

from markupsafe import Markup
from spacy.tokens import Doc, DocBin
from threadpoolctl import threadpool_limits

from ..corpus.conll import conll_text
from ..corpus.conllu import conllu_text
from ..corpus.records import tokenised
from ..pages import page
from ..pipelines.loading import import_code
from .inputs import Record
from .tagging import EntityFinder, pieces, storable

_DECIMALS = 4


def _with_entities(fields: dict[str, Any], ents: list[dict[str, Any]]) -> dict[str, Any]:
    """Other `ents` that the record came with move to the first free name."""
    if fields.get("ents", ents) == ents:
        return fields | {"ents": ents}
    names = (f"input_ents_{n}" if n > 1 else "input_ents" for n in count(1))
    return fields | {"ents": ents, next(n for n in names if n not in fields): fields["ents"]}


def warning_of_ents(records: Iterable[Record]) -> Iterator[Record]:
    """The same records, with one warning if any has `ents` already."""
    warned = False
    for record in records:
        if "ents" in record.fields and not warned:
            warned = True
            warnings.warn(
                "The input has `ents` already. Where other entities are found, it is kept as "
                "`input_ents`.",
                stacklevel=1,
            )
        yield record


class Renderer:
    """Tags a batch of records and gives its part of the output."""

    def __init__(
        self, model: str | None, language: str | None, output_format: str, code: Path | None
    ) -> None:
        self._settings = model, language, output_format, code
        import_code(code)
        self._finder = EntityFinder(model, language)
        self._render = getattr(self, f"_{output_format}")
        # Forked workers then share the opened tables and compiled kernels.
        self._finder(["Ana vive en Lima. ana vive en lima."])
        # The products are small, and BLAS threads would only compete with other workers.
        threadpool_limits(1)

    def __reduce__(self) -> tuple[type["Renderer"], tuple[Any, ...]]:
        return Renderer, self._settings

    def __call__(self, records: list[Record]) -> tuple[int, bytes]:
        return sum(len(record.text) for record in records), self._render(records)

    def _jsonl(self, records: list[Record]) -> bytes:
        lines = []
        for record, found in zip(records, self._finder([r.text for r in records]), strict=True):
            ents = [
                {
                    "start": start,
                    "end": end,
                    "label": label,
                    "text": text,
                    "confidence": confidence and round(confidence, _DECIMALS),
                }
                for start, end, label, text, confidence in found
            ]
            lines.append(json.dumps(_with_entities(record.fields, ents), ensure_ascii=False) + "\n")
        return "".join(lines).encode(errors="backslashreplace")

    def _html(self, records: list[Record]) -> bytes:
        shown = []
        for record, found in zip(records, self._finder([r.text for r in records]), strict=True):
            others = [
                f"{name}: {value}"
                for name, value in record.fields.items()
                if value != record.text and (name, value) != ("offset", 0)
            ]
            marks = ((ent.start, ent.end, ent.label, ent.confidence) for ent in found)
            shown.append((others, page.marked_pieces(record.text, marks)))
        return "".join(page.render("records", records=shown)).encode(errors="replace")

    def _docs(self, records: list[Record]) -> Iterator[Doc]:
        texts = (storable(piece) for record in records for piece in pieces([record.text]))
        return self._finder.nlp.pipe(texts)

    def _conll(self, records: list[Record]) -> bytes:
        return "".join(conll_text(tokenised(doc)) for doc in self._docs(records)).encode()

    def _conllu(self, records: list[Record]) -> bytes:
        return "".join(conllu_text(tokenised(doc)) for doc in self._docs(records)).encode()

    def _spacy(self, records: list[Record]) -> bytes:
        return DocBin(store_user_data=True, docs=self._docs(records)).to_bytes()


def write(parts: Iterable[bytes], output_format: str, file: BinaryIO) -> None:
    if output_format == "spacy":
        # A DocBin is one compressed whole, so this form alone is held in memory.
        docs = DocBin(store_user_data=True)
        for part in parts:
            docs.merge(DocBin(store_user_data=True).from_bytes(part))
        file.write(docs.to_bytes())
    elif output_format == "html":
        rendered = (Markup(part.decode()) for part in parts)
        file.writelines(map(str.encode, page.render("entities", title="Entities", parts=rendered)))
    else:
        for part in parts:
            file.write(part)
            file.flush()  # so that a run which is stopped ends on a whole record
