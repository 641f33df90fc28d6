"""Labelling a stream of text with a teacher, in shards that outlast an interrupted run."""

import hashlib
import tempfile
from collections.abc import Callable, Iterable, Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from spacy import util
from spacy.language import Language
from spacy.training.batchers import minibatch_by_words

from ..base.errors import UserError
from ..base.files import write_bytes
from ..base.json_files import json_lines, json_value
from ..base.messages import long_progress
from ..base.text_files import storable
from ..bulk.batches import Record
from ..bulk.finder import EntityFinder
from ..bulk.pieces import PASSAGE_CHARACTERS, pieces
from ..tagging.bundled import BUNDLED
from ..text.tokenizer import blank
from .labelled import Found, Passage

# A transformer labels this much in some seconds, and no more is lost when a run is stopped.
_SHARD_CHARACTERS = 40_000


class Teacher(NamedTuple):
    find: Callable[[Sequence[str]], list[Found]]
    student: Language  # an empty pipeline, on whose tokens the entities begin and end


def _with_tokenizer_of(teacher: Language) -> Language:
    nlp = blank(str(teacher.lang), teacher.config["nlp"]["tokenizer"])
    with tempfile.TemporaryDirectory() as folder:
        teacher.tokenizer.to_disk(Path(folder) / "rules", exclude=["vocab"])  # type: ignore[union-attr]
        nlp.tokenizer.from_disk(Path(folder) / "rules", exclude=["vocab"])  # type: ignore[union-attr]
    return nlp


def load_teacher(name: str, language: str, in_int8: bool = False) -> Teacher:
    """Open a spaCy pipeline, or else a Hugging Face token classifier, by its name or folder."""
    if name != BUNDLED and not (Path(name) / "config.cfg").is_file() and not util.is_package(name):
        from .transformer import TransformerTeacher

        return Teacher(TransformerTeacher(name, blank(language), in_int8), blank(language))
    finder = EntityFinder(name, language if name == BUNDLED else None)

    def find(texts: Sequence[str]) -> list[Found]:
        return [
            [(e.start, e.end, e.label, e.confidence or 1.0) for e in own] for own in finder(texts)
        ]

    return Teacher(find, _with_tokenizer_of(finder.nlp))


def _source(record: Record) -> str:
    """Return what a record is counted as. A long file comes as several, and counts as one."""
    is_piece = record.fields.keys() >= {"source", "offset"}
    return storable(str(record.fields["source"])) if is_piece else storable(record.text)


def passages(records: Iterable[Record]) -> Iterator[Passage]:
    for record in records:
        source, texts = _source(record), pieces([storable(record.text)], PASSAGE_CHARACTERS)
        yield from (Passage(text, [], source) for text in texts if text.strip())


def label(
    unlabelled: Iterable[Passage], teacher: Teacher, identity: str, folder: Path
) -> Iterator[Passage]:
    """Yield the passages with the teacher's entities.

    A shard is known by its text and the teacher's `identity`, and is labelled only once.
    """
    with long_progress("Labelling", unit=" words", unit_scale=True) as progress:
        for shard in minibatch_by_words(
            unlabelled, _SHARD_CHARACTERS, get_length=lambda p: len(p.text)
        ):
            texts = [passage.text for passage in shard]
            digest = hashlib.sha256(json_lines([identity, texts])).hexdigest()[:24]
            if not (path := folder / f"{digest}.json").exists():
                write_bytes(path, json_lines([teacher.find(texts)]))
            for passage, found in zip(shard, json_value(path.read_text("utf-8")), strict=True):
                yield passage._replace(found=list(map(tuple, found)))
            progress.update(sum(text.count(" ") + 1 for text in texts))


def given_labels(records: Iterable[Record]) -> Iterator[Passage]:
    """Yield the records with the `ents` that `tag` writes, or `spans` of the same form."""
    for record in records:
        fields, text, _ = record
        try:
            spans = fields["spans"] if "spans" in fields else fields["ents"]
            found = [(s["start"], s["end"], s["label"], s.get("confidence")) for s in spans]
            if not all(
                0 <= a < b <= len(text) and isinstance(name, str) for a, b, name, _ in found
            ):
                raise TypeError
            sure = [(a, b, name, 1.0 if p is None else float(p)) for a, b, name, p in found]
        except (KeyError, TypeError, ValueError):
            raise UserError(
                f"The record {text[:40]!r} has no `spans` or `ents`, each with a start and an end "
                "in its text and a label. Give --teacher to label plain text, or run `wordrep-ner "
                "convert` on another labelled format."
            ) from None
        yield Passage(storable(text), sure, _source(record))
