"""The base of the components that learn in one pass and set `doc.ents`."""

import sys
import traceback
import warnings
from collections.abc import Callable, Iterable, Sequence
from typing import Any

import numpy as np
from spacy.language import Language
from spacy.pipeline import TrainablePipe
from spacy.scorer import get_ner_prf
from spacy.tokens import Doc
from spacy.training import Example
from spacy.training.loop import train_while_improving

from ..features.tokens import DocBatch
from ..recogniser.gold import Gold, read_gold
from ..recogniser.model import Entities
from .component import Component, GetExamples, components_before, is_placeholder, running_pipeline
from .entities import add_entities, clear_entities, mark_presets, register_confidence

ReadCorpus = Callable[[Language], Iterable[Example]]

_STREAMED_SAMPLE = 100


class EntityRecogniser(Component):
    def __init__(self, nlp: Language, name: str, overwrite: bool | None, threshold: float) -> None:
        if not 0 <= threshold <= 1:
            raise ValueError(f"`threshold` must be from 0 to 1, not {threshold}.")
        super().__init__(nlp, name)
        self.overwrite = overwrite
        self.threshold = threshold
        self._rival_when_pickled: str | None = None
        self._fitted_here = False

    def _register_extensions(self) -> None:
        register_confidence()

    @property
    def seen_names(self) -> np.ndarray | None:
        """The `name_keys` of the entities that it was trained on."""
        raise NotImplementedError

    def _predict(self, batch: DocBatch) -> Entities:
        raise NotImplementedError

    def annotate(self, docs: Sequence[Doc]) -> None:
        batch = DocBatch(docs, keep_entities=not self.overwrite)
        if batch.annotated and self.overwrite is None and (rival := self._earlier_recogniser()):
            raise ValueError(
                f"{self.name!r} comes after the recogniser {rival!r}, so say whose entities win. "
                f"With overwrite = true, ours replace those of {rival!r}. With overwrite = false, "
                "theirs are kept and we only fill the gaps. Set it with "
                f'nlp.add_pipe("{self.factory}", config={{"overwrite": True}}).'
            )
        spans, confidences = self._predict(batch)
        if self.threshold:
            sure = confidences >= self.threshold
            spans, confidences = spans[sure], confidences[sure]
        for doc in docs if batch.annotated and self.overwrite else ():
            clear_entities(doc)
        if batch.has_presets:
            mark_presets(batch)
        add_entities(batch, spans, confidences, self.labels)

    def _earlier_recogniser(self) -> str | None:
        nlp = running_pipeline(self) or self._nlp()
        if nlp is None:
            return self._rival_when_pickled
        for name, other in components_before(nlp, self):
            statistical = isinstance(other, TrainablePipe | EntityRecogniser)
            enabled = statistical and name not in nlp.disabled
            if enabled and "doc.ents" in nlp.get_pipe_meta(name).assigns:
                return name
        return None

    def score(self, examples: Iterable[Example], **kwargs: Any) -> dict[str, Any]:
        return get_ner_prf(examples)

    def update(self, examples: Iterable[Example], **kwargs: Any) -> dict[str, float]:
        """`spacy train` calls this after the fit. Any other caller expects it to learn."""
        callers = (frame.f_code for frame, _ in traceback.walk_stack(None))
        if self._fitted_here and train_while_improving.__code__ in callers:
            return kwargs.get("losses") or {}
        raise ValueError(
            f"{self.name!r} learns from all examples at once, not in a loop of updates. Call "
            f'nlp.get_pipe("{self.name}").initialize(lambda: examples, nlp=nlp). To update other '
            f'components, pass exclude=["{self.name}"], or list it in `frozen_components`.'
        )

    def _training_data(
        self, get_examples: GetExamples, nlp: Language | None, corpus: ReadCorpus | None
    ) -> tuple[list[Example], Gold] | None:
        """None when spaCy only passed its placeholder, which must not wipe a model."""
        if not callable(get_examples):
            raise TypeError(
                "Pass a function that gives the examples: initialize(lambda: examples)."
            )
        examples = list(corpus(nlp) if corpus and nlp else get_examples())
        if is_placeholder(examples):
            return None
        if not examples or not all(isinstance(example, Example) for example in examples):
            raise ValueError(
                f"{self.name!r} needs examples to train on, each a spacy.training.Example, such "
                'as Example.from_dict(nlp.make_doc(text), {"entities": [(0, 5, "PER")]}).'
            )
        streamed = nlp is not None and nlp.config["training"]["max_epochs"] == -1
        if streamed and corpus is None and len(examples) == _STREAMED_SAMPLE:
            raise ValueError(
                f"With max_epochs = -1, spaCy gives {self.name!r} only {_STREAMED_SAMPLE} "
                f"examples. Set max_epochs = 1, or put a reader under "
                f"[initialize.components.{self.name}.corpus]."
            )
        gold = read_gold(examples)
        if not gold.spans:
            raise ValueError(
                f"None of the {len(examples)} examples has an entity that lines up with its "
                f"tokens, so {self.name!r} has nothing to learn. Check `example.reference.ents`."
            )
        return examples, gold

    def _announce(self, gold: Gold, n_docs: int, old_labels: Sequence[str], trained: bool) -> None:
        labels = sorted({label for _, _, label in gold.spans})
        self._say(
            f"training from scratch on {n_docs:,} docs, {len(gold.known):,} tokens and "
            f"{len(gold.spans):,} entities ({', '.join(labels)})"
        )
        if lost := ", ".join(sorted(set(old_labels) - set(labels))):
            message = f"training starts afresh, so these labels go: {lost}"
            if trained:
                advice = "To keep them, train on the old examples too."
                warnings.warn(f"{self.name}: {message}. {advice}", stacklevel=3)
            else:
                self._say(f"{message} (the bundled model's)")

    def _say(self, message: str) -> None:
        print(f"{self.name}: {message}", file=sys.stderr)

    def __getstate__(self) -> dict[str, Any]:
        return super().__getstate__() | {"_rival_when_pickled": self._earlier_recogniser()}
