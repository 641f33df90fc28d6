"""Labelled docs in the formats that `convert` writes."""

import warnings
from collections.abc import Iterable
from itertools import groupby
from typing import Any, BinaryIO

from spacy.tokens import Doc, DocBin

from ..base.errors import UserError
from ..base.json_files import json_lines
from .offsets.marked import without
from .records import FIELDS, tokenised
from .token_files.conll import conll_text
from .token_files.conllu import conllu_text
from .tools.span_records import UNKNOWN_KEY


def _record(doc: Doc) -> dict[str, Any]:
    ents = [
        {"start": ent.start_char, "end": ent.end_char, "label": ent.label_, "text": ent.text}
        for ent in doc.ents
    ]
    fields = dict(doc.user_data.get(FIELDS, {}))
    if fields.get("text", doc.text) != doc.text:
        fields["original_text"] = fields["text"]
    record = without(fields, ["text"]) | {"text": doc.text, "ents": ents}
    if not doc.has_annotation("ENT_IOB", require_complete=True):
        runs = [list(run) for known, run in groupby(doc, lambda t: bool(t.ent_iob)) if not known]
        spans = [doc[run[0].i : run[-1].i + 1] for run in runs]
        record[UNKNOWN_KEY] = [{"start": s.start_char, "end": s.end_char} for s in spans]
    return record


def _write_docbin(docs: Iterable[Doc], file: BinaryIO) -> None:
    stored = DocBin(store_user_data=True)
    for doc in docs:
        try:
            stored.add(doc)
        except OverflowError:
            raise UserError(
                f"A field of {doc.text[:60]!r} holds a number too large for a DocBin."
            ) from None
    file.write(stored.to_bytes())


def _write_columns(docs: Iterable[Doc], output_format: str, file: BinaryIO) -> None:
    text_of = conllu_text if output_format == "conllu" else conll_text
    lost: dict[str, Any] = {}
    for doc in docs:
        lost |= doc.user_data.get(FIELDS, {})
        file.write(text_of(tokenised(doc, keep_unknown=True)).encode())
    if lost:
        warnings.warn(
            f"The {output_format} format has no place for the records' {', '.join(lost)}. "
            "JSONL and DocBin files keep them.",
            stacklevel=1,
        )


def write_docs(docs: Iterable[Doc], output_format: str, file: BinaryIO) -> None:
    if output_format == "spacy":
        _write_docbin(docs, file)
    elif output_format == "jsonl":
        file.writelines(json_lines([_record(doc)]) for doc in docs)
    elif output_format == "json":
        lines = (json_lines([_record(doc)]).rstrip() for doc in docs)
        file.writelines((b",\n" if n else b"[\n") + line for n, line in enumerate(lines))
        file.write(b"\n]\n")
    else:
        _write_columns(docs, output_format, file)
