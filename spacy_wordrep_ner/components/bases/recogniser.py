"""The base of the components that learn in one pass and set `doc.ents`."""

import warnings
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np
from spacy.language import Language
from spacy.pipeline import TrainablePipe
from spacy.training import Example

from ...base.errors import UserError
from ...base.messages import logger
from ...saving.vocab import save_without_text
from ...tagging.entities import Entities
from ...text.batch import Batch
from ...text.doc_entities import register_confidence
from ...text.entity_tags import EntityTags, label_ids
from ...text.layout import Layout
from ...training.annotations import components_before
from ...training.examples import TrainingExamples, digest_of
from ...training.gold import Gold
from ...training.train import fitted_batch
from .component import GetExamples, is_placeholder
from .laid_out import LaidOut, Scorer

ReadCorpus = Callable[[Language], Iterable[Example]]

# With fewer docs than this for each of `min_docs`, many ordinary words count as rare.
_FEW_DOCS, _LONG_DOC = 4, 1000


@dataclass(frozen=True)
class TaggingSettings:
    overwrite: bool | None
    threshold: float
    line_breaks: str | None
    scorer: Scorer | None


class NerComponent(LaidOut):
    # How to train it and keep what it knows, for messages.
    _teaching = ""

    def __init__(self, nlp: Language, name: str, tagging: TaggingSettings) -> None:
        if not 0 <= tagging.threshold <= 1:
            raise UserError(f"`threshold` must be from 0 to 1, not {tagging.threshold}.")
        super().__init__(nlp, name, tagging.line_breaks, tagging.scorer)
        self.overwrite, self.threshold = tagging.overwrite, tagging.threshold
        self._earlier_when_pickled: tuple[str | None, set[str]] = None, set()
        # The examples that a config's own corpus gave to `initialize`.
        self._fitted: set[bytes] = set()

    def _register_extensions(self) -> None:
        register_confidence()

    def _find(self, batch: Batch) -> Entities:
        """Return the entities that reach the threshold."""
        raise NotImplementedError

    def annotate(self, batch: Batch) -> None:
        tags = batch.tags
        if tags.any and self.overwrite is None and (rival := self._rival(tags)):
            raise UserError(
                f"{self.name!r} comes after the recogniser {rival!r}, so say whose entities win. "
                f"With overwrite = true, ours replace those of {rival!r}. With overwrite = false, "
                "theirs are kept and we only fill the gaps. Set it with "
                f'nlp.add_pipe("{self.factory}", config={{"overwrite": True}}).'
            )
        if tags.any and self.overwrite:
            tags.clear()
        batch.start_reading(self.layout, keep_entities=True)
        found = self._find(batch)
        if batch.has_presets:
            tags.note_presets()
        tags.add(*found, self.labels)

    def _earlier(self) -> tuple[str | None, set[str]]:
        """Return any statistical recogniser before this one, and the labels of earlier rules."""
        nlp = self._nlp()
        if nlp is None:
            return self._earlier_when_pickled
        rival, ruled = None, set[str]()
        for name, other in components_before(nlp, self):
            if name not in nlp.disabled and "doc.ents" in nlp.get_pipe_meta(name).assigns:
                if isinstance(other, TrainablePipe | NerComponent):
                    rival = name
                else:
                    ruled.update(getattr(other, "labels", ()))
        return rival, ruled

    def _rival(self, tags: EntityTags) -> str | None:
        """Return the name of an earlier recogniser that set entities.

        Those of rules do not count.
        """
        rival, ruled = self._earlier()
        if rival and ruled and np.isin(tags.types[tags.types > 0], label_ids(tuple(ruled))).all():
            return None
        return rival

    def update(self, examples: Iterable[Example], **kwargs: Any) -> dict[str, float]:
        """Refuse to learn in a loop, but let `spacy train` go over the corpus just fitted."""
        if not self._fitted.isdisjoint(map(digest_of, examples)):
            return kwargs.get("losses") or {}
        raise UserError(
            f"{self.name!r} learns from all examples at once, not in a loop of updates. Call "
            f'nlp.get_pipe("{self.name}").initialize(lambda: examples, nlp=nlp).{self._teaching} '
            f'To update other components, pass exclude=["{self.name}"], or list it in '
            "`frozen_components`."
        )

    def _training_data(
        self,
        get_examples: GetExamples,
        nlp: Language | None,
        corpus: ReadCorpus | None,
        needs_spans: bool = True,
    ) -> TrainingExamples | None:
        """Read and check the examples.

        Return None for spaCy's placeholder, which must wipe no model.
        """
        if not callable(get_examples):
            raise TypeError(
                "Pass a function that gives the examples: initialize(lambda: examples)."
            )
        examples = TrainingExamples(
            partial(corpus, nlp) if corpus and nlp else get_examples, self.name
        )
        if is_placeholder(examples):
            return None
        if not examples:
            raise UserError(f"{self.name!r} needs examples to train on, and got none.")
        if nlp is not None and nlp.config["training"]["max_epochs"] == -1 and corpus is None:
            raise UserError(
                f"With max_epochs = -1, spaCy gives {self.name!r} only its first examples. Set "
                f"max_epochs = 1, or put a reader under [initialize.components.{self.name}.corpus]."
            )
        save_without_text(self)
        if needs_spans and not examples.gold.spans:
            raise UserError(
                f"None of the {len(examples)} examples has an entity that lines up with its "
                f"tokens, so {self.name!r} has nothing to learn. Check the labels. To teach a base "
                "that these texts have no entities, name the labels that they lack, with --labels "
                "or `labels_marked`."
            )
        return examples

    def _lay_out(self, batch: Batch, gold: Gold, min_docs: int) -> Batch:
        """Return the training batch, read in the way that suits its labels."""
        n_docs = len(batch.bounds) - 1
        layout = replace(self._first_layout, line_breaks=self._line_breaks or "auto")
        batch = fitted_batch(batch, gold, layout)
        if crossed := batch.layout.crossed:
            self._say(f"entities may cross the end of a {' or '.join(crossed)}, as the labelled do")
        few_and_long = n_docs < min(_FEW_DOCS * min_docs, len(batch) / _LONG_DOC)
        if min_docs > 1 and few_and_long:
            warnings.warn(
                f"{self.name}: words in fewer than {min_docs} docs are not saved, and there are "
                f"only {n_docs} docs. Split them, or for public text set min_docs = 1.",
                stacklevel=3,
            )
        return batch

    def _finish_training(
        self, layout: Layout, examples: TrainingExamples, nlp: Language | None
    ) -> None:
        self._saved_layout = layout
        self._record_terms(nlp)
        corpora = nlp.config.interpolate()["corpora"].values() if nlp else ()
        if any(corpus.get("path", True) for corpus in corpora):
            self._fitted = set(examples.digests)

    def _announce(self, gold: Gold, n_docs: int, old_labels: Sequence[str], trained: bool) -> None:
        labels = sorted({label for _, _, label in gold.spans})
        self._say(
            f"training from scratch on {n_docs:,} docs, {len(gold.known):,} tokens and "
            f"{len(gold.spans):,} entities ({', '.join(labels)})"
        )
        if lost := ", ".join(sorted(set(old_labels) - set(labels))):
            message = f"training starts afresh, so these labels go: {lost}"
            if trained:
                advice = self._teaching.strip() or "To keep them, train on the old examples too."
                warnings.warn(f"{self.name}: {message}. {advice}", stacklevel=3)
            else:
                self._say(f"{message} (the bundled model's)")

    def _say(self, message: str) -> None:
        logger.info("%s: %s", self.name, message)

    def __getstate__(self) -> dict[str, Any]:
        return super().__getstate__() | {"_earlier_when_pickled": self._earlier()}
