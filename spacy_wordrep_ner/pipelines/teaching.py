"""Teaching a whole pipeline, and saying what that changed."""

from collections import Counter
from collections.abc import Collection, Sequence
from functools import partial
from typing import Any, NamedTuple

import numpy as np
from spacy.language import Language
from spacy.training import Example

from ..base.errors import UserError
from ..base.messages import quietly
from ..components.crf_ner import crf_for, crfs_of
from ..corpus.documents import Corpus
from ..corpus.scoring import as_table, f1_interval
from ..teaching.everyday import everyday_texts
from . import evaluation, recipes, training_set
from .loading import is_bundled, load_pipeline

# With fewer entities, what is held out would be too little to score.
_FEWEST_TO_HOLD_OUT = 50
_HELD_OUT_PART = 5


def _without(labels: Collection[str], example: Example) -> Example:
    reference = example.reference.copy()
    dropped = [ent for ent in reference.ents if ent.label_ in labels]
    reference.set_ents([], outside=dropped, default="unmodified")
    return Example(example.predicted, reference)


class BaseSpec(NamedTuple):
    """A pipeline to teach, as `load_pipeline` takes it."""

    model: str
    language: str | None
    overrides: dict[str, Any]
    details: bool = False

    def load(self) -> Language:
        if not crfs_of(nlp := load_pipeline(*self)):
            raise UserError(f"{self.model} has no wordrep_crf_ner component to teach.")
        return nlp

    def examples(self, train: Corpus, dev: Corpus | None, joined: bool) -> training_set.Split:
        """Return the corpora in the base's own tokens, since others would change its entities."""
        read = partial(training_set.examples_for, self.load(), joined=joined)
        split = training_set.apart_from(read(dev) if dev else None, read(train))
        if is_bundled(self.model) and not self.language:
            training_set.check_language(recipes.load_recipe("default"), train, split.train)
        return split

    def taught(self, examples: Sequence[Example], labels: list[str] | None) -> Language:
        """Return the base, with each label taught to the component that has it.

        A new label goes to that for names, or with `details` to that for details.
        """
        crfs = crfs_of(nlp := self.load())[:: -1 if self.details else 1]
        marked = {ent.label_ for example in examples for ent in example.reference.ents}
        owners = {label: crf_for(crfs, label) for label in [*marked, *(labels or ())]}
        for crf in [crf for crf in crfs if crf in owners.values()] or crfs[:1]:
            own = [label for label in labels or () if owners[label] is crf]
            others = {label for label, owner in owners.items() if owner is not crf}
            given = list(map(partial(_without, others), examples)) if others else examples
            crf.initialize(partial(iter, given), nlp=nlp, base=nlp, labels_marked=own)
        nlp.meta.pop("performance", None)
        return nlp


def _score_table(before: Language, after: Language, examples: Sequence[Example]) -> str:
    scores = [evaluation.score_pipeline(nlp, examples) for nlp in (before, after)]
    old, new = ({row[0]: row for row in found.rows()[1:-1]} for found in scores)
    rows = [("Label", "F1 before", "F1 after", "Entities", "95% interval")]
    for label, counts in scores[1].by_label.items():
        if counts[2]:
            interval = "{:.0f} to {:.0f}".format(*100 * f1_interval(counts))
            rows.append((label, old[label][3], new[label][3], str(counts[2]), interval))
    return as_table(rows)


def _found_table(before: Language, after: Language, examples: Sequence[Example]) -> str:
    """Count the marked and other entities found. F1 would mislead if only some names are marked."""
    old, new = (evaluation.score_pipeline(nlp, examples).by_label for nlp in (before, after))
    nothing = np.zeros(3, int)
    rows: list[tuple[str, ...]] = [
        ("Label", "Marked", "Of those, before", "After", "Others, before", "After")
    ]
    for label in sorted(old.keys() | new.keys()):
        (was, all_was, marked), (now, all_now, _) = old.get(label, nothing), new.get(label, nothing)
        rows.append((label, *map(str, (marked, was, now, all_was - was, all_now - now))))
    return as_table(rows)


def _kept_table(before: Language, after: Language, texts: Sequence[str]) -> str:
    old, new = (
        {
            (n, *span)
            for n, doc in enumerate(nlp.pipe(texts))
            for span in evaluation.character_spans(doc)
        }
        for nlp in (before, after)
    )
    counts = [Counter(span[-1] for span in spans) for spans in (old, new, old & new)]
    labels = sorted(counts[0] | counts[1])
    rows = [(label, *(f"{found[label]:,}" for found in counts)) for label in labels]
    return as_table([("Label", "Before", "After", "Unchanged"), *rows])


def what_changed(
    base: BaseSpec,
    taught: Language,
    examples: Sequence[Example],
    dev: Sequence[Example],
    labels: list[str] | None,
) -> list[str]:
    """Return paragraphs that tell the user what teaching has changed."""
    before = base.load()
    report = [f"Entities that it finds in your examples:\n{_found_table(before, taught, examples)}"]
    if corrections := [own for crf in crfs_of(taught) for own in crf.corrections]:
        title = "Corrections. Anyone with the model can confirm a guess at these names:"
        report.append("\n  ".join([title, *map(str, corrections)]))
    n_entities = sum(len(example.reference.ents) for example in examples)
    if dev:
        report.append(f"On the dev set:\n{_score_table(before, taught, dev)}")
    elif n_entities >= _FEWEST_TO_HOLD_OUT and len(examples) >= _HELD_OUT_PART:
        rest = [example for n, example in enumerate(examples) if n % _HELD_OUT_PART]
        if any(example.reference.ents for example in rest):
            with quietly():
                known = _labels(before, rest)
                trial = base.taught(rest, [own for own in labels or () if own.casefold() in known])
            table = _score_table(before, trial, examples[::_HELD_OUT_PART])
            report.append(f"On a fifth of them, when taught from the rest:\n{table}")
    texts = everyday_texts(for_rehearsal=False)
    table = _kept_table(before, taught, texts)
    return [
        *report,
        f"Entities in {len(texts)} everyday texts that it was not taught from:\n{table}",
    ]


def _labels(nlp: Language, examples: Sequence[Example]) -> set[str]:
    known = {label for labels in nlp.pipe_labels.values() for label in labels}
    marked = {ent.label_ for example in examples for ent in example.reference.ents}
    return set(map(str.casefold, known | marked))
