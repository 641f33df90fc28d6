"""A model that is saved inside another, and whose output becomes features."""

import copy
import tempfile
import threading
from collections.abc import Callable, Collection
from functools import cached_property
from pathlib import Path

import numpy as np
from spacy import util
from spacy.language import Language
from spacy.tokens import Doc

from ..base.errors import ModelFileError, UserError
from ..base.files import write_bytes
from ..base.iob import bio_names, bio_numbers
from ..features.stacked import InnerOutput, OutputTable
from ..representations import storing
from ..text.batch import Batch
from .bundled import BUNDLED_TERMS, bundled_model
from .crf_model import CrfModel


def _output(
    size: int,
    spans: np.ndarray,
    confidences: np.ndarray,
    labels: Collection[str],
    parts_of_speech: list[str | None] | None = None,
) -> InnerOutput:
    sure = np.ones(size)
    for (start, end, _), confidence in zip(spans.tolist(), confidences.tolist(), strict=True):
        sure[start:end] = confidence
    tags, names = np.array(bio_numbers(spans.tolist(), size), np.int32), bio_names(labels)
    return InnerOutput(tags, names, sure, parts_of_speech)


class InnerModel(OutputTable):
    """A model inside another. It works on copies, so it leaves a doc's tokens and labels alone."""

    kind = "tagger"

    @classmethod
    def of_bundled(cls) -> "InnerModel":
        model = bundled_model()
        saved = storing.stored(model.to_dict(), [table.digest for table in model.tables.values()])
        inner = cls.from_content({"model": saved, "source": BUNDLED_TERMS})
        inner.needs = tuple(model.tables.values())
        return inner

    @classmethod
    def of_pipeline(cls, nlp: Language, save: Callable[[str], None]) -> "InnerModel":
        """Wrap a pipeline, which `save` writes to a folder."""
        if not any("doc.ents" in nlp.get_pipe_meta(name).assigns for name in nlp.pipe_names):
            raise UserError(f"The tagger to wrap finds no entities: it has {nlp.pipe_names}.")
        meta = nlp.meta
        source = {
            "name": f"{meta['lang']}_{meta['name']}",
            "license": meta["license"] or "not stated",
        }
        # Through a folder, because some of spaCy's own components do not survive `from_bytes`.
        with tempfile.TemporaryDirectory() as folder:
            save(folder)
            paths = sorted(filter(Path.is_file, Path(folder).rglob("*")))
            files = {path.relative_to(folder).as_posix(): path.read_bytes() for path in paths}
        return cls.from_content({"files": files, "source": source})

    @property
    def source(self) -> dict[str, str]:
        return dict(self.content["source"])

    @property
    def needs_docs(self) -> bool:
        return "model" not in self.content

    @cached_property
    def _model(self) -> CrfModel:
        return CrfModel.from_dict(storing.opened(self.content["model"]))

    @cached_property
    def _pipeline(self) -> tuple[Language, threading.Lock]:
        with tempfile.TemporaryDirectory() as scratch:
            folder = Path(scratch).resolve()
            for name, data in self.content["files"].items():
                if not (path := (folder / name).resolve()).is_relative_to(folder):
                    raise ModelFileError(
                        f"The wrapped tagger has a file outside its folder: {name}."
                    )
                write_bytes(path, data)
            return util.load_model_from_path(folder), threading.Lock()

    def tag(self, batch: Batch) -> InnerOutput:
        if self.digest not in batch.memo:
            run = self._run_pipeline if self.needs_docs else self._run_model
            batch.memo[self.digest] = run(batch)
        return batch.memo[self.digest]

    def _run_model(self, batch: Batch) -> InnerOutput:
        unconstrained = copy.copy(batch)
        unconstrained.kept_iob = np.zeros(len(batch), np.int64)
        spans, confidences = self._model.predict(unconstrained)
        return _output(len(batch), spans, confidences, self._model.labels)

    def _run_pipeline(self, batch: Batch) -> InnerOutput:
        """Tag copies of the docs.

        The pipeline may change their tokens, so they are matched by offset.
        """
        nlp, lock = self._pipeline
        labels: dict[str, int] = {}
        spans, parts_of_speech = [], list[str | None]()
        copies = (
            Doc(
                nlp.vocab, [token.text for token in doc], [bool(token.whitespace_) for token in doc]
            )
            for doc in batch.docs
        )
        with lock, nlp.memory_zone():
            for number, doc in enumerate(nlp.pipe(copies)):
                first, stop = batch.bounds[number : number + 2]
                offsets = batch.characters[first:stop].astype(np.int64)
                for ent in doc.ents:
                    start = first + offsets.searchsorted(ent.start_char, side="right") - 1
                    end = first + offsets.searchsorted(ent.end_char)
                    spans.append((start, end, labels.setdefault(ent.label_, len(labels))))
                found = [token.pos_ or token.tag_ or None for token in doc]
                holders = np.searchsorted([token.idx for token in doc], offsets, side="right") - 1
                parts_of_speech += [found[holder] for holder in holders]
        return _output(len(batch), np.array(spans), np.ones(len(spans)), labels, parts_of_speech)
