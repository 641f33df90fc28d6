"""Labelling a stream of text with a teacher, in shards that outlast an interrupted run."""

import hashlib
import json
from collections.abc import Callable, Iterable, Iterator, Sequence
from pathlib import Path

from spacy import util
from spacy.language import Language
from tqdm import tqdm

from ..base.errors import UserError
from ..base.files import write_bytes
from ..bulk.batches import Record
from ..bulk.finder import EntityFinder
from ..bulk.pieces import pieces, storable
from ..components.shared.resources import BUNDLED
from .labelled import Found

Teacher = Callable[[Sequence[str]], list[Found]]

# A longer text is cut into passages, which the student takes for docs.
_PASSAGE_CHARACTERS = 2000
_SHARD_PASSAGES = 500


def load_teacher(name: str, nlp: Language, in_int8: bool = False) -> Teacher:
    """A spaCy pipeline's name or folder, or else a Hugging Face token classifier's."""
    if name != BUNDLED and not (Path(name) / "config.cfg").is_file() and not util.is_package(name):
        from .transformer import TransformerTeacher

        return TransformerTeacher(name, nlp, in_int8)
    find = EntityFinder(name)
    return lambda texts: [
        [(ent.start, ent.end, ent.label, ent.confidence or 1.0) for ent in found]
        for found in find(texts)
    ]


def passages(records: Iterable[Record]) -> Iterator[str]:
    for record in records:
        yield from filter(str.strip, pieces([storable(record.text)], _PASSAGE_CHARACTERS))


def label(
    texts: Iterable[str], teacher: Teacher, identity: str, folder: Path
) -> Iterator[tuple[str, Found]]:
    """A shard is known by its text and the teacher's `identity`, and is labelled only once."""
    with tqdm(desc="Labelling", unit=" words", unit_scale=True, disable=None) as progress:
        for shard in util.minibatch(texts, _SHARD_PASSAGES):
            digest = hashlib.sha256(json.dumps([identity, shard]).encode()).hexdigest()[:24]
            if not (path := folder / f"{digest}.json").exists():
                write_bytes(path, json.dumps(teacher(shard)).encode())
            found = json.loads(path.read_bytes())
            yield from (
                (text, list(map(tuple, own))) for text, own in zip(shard, found, strict=True)
            )
            progress.update(sum(text.count(" ") + 1 for text in shard))


def given_labels(records: Iterable[Record]) -> Iterator[tuple[str, Found]]:
    """The `ents` that `tag` writes, or `spans` of the same form."""
    for fields, text in records:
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
        yield storable(text), sure
