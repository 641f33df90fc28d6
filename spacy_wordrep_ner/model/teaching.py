"""Teaching a trained model more, without its training data.

Its weights stay as they are, and new ones learn what to add to them. Only the columns of the labels
that the examples use can move, so the other labels keep their scores against each other.

Labels are of two tiers: those that the model was first trained on, and those that were taught.
Each tier learns as if the other were not there, and in tagging the taught labels choose first.
"""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from spacy.tokens import Doc

from ..crf.calibration import usual_temperature
from ..crf.objective import Base
from ..crf.scheme import OUTSIDE
from ..crf.training import TrainingSettings
from ..crf.weights import WeightLayout
from ..features.context import DEEP_SCALE
from ..features.defaults import FEWER_FEATURES
from ..features.feature_set import FeatureSet
from ..text.batch import DocBatch
from ..text.tokens import Tokens
from .bundled import bundled_tables
from .correcting import correct
from .crf_model import CrfModel
from .lesson import Lesson
from .problem import Problem, Start
from .rehearsal import Rehearsal
from .training import find_rare_names, training_batch, with_fingerprints
from .weight_set import WeightSet
from .widening import added, widened

_MARGIN = 5.0
_FROZEN = 1e9
# A new label refines an old one that has this share of its spans.
_REFINED = 0.15
_DRAFT_STEPS = 20
# A few examples of a label are the model's mistakes, and no fair sample to draw rules from.
_FEWEST_ORIGINAL, _FEWEST_TAUGHT = 300, 30
_ORIGINAL_PENALTY = 6.0
# The base finds the names already, so a taught label needs less freedom than one trained afresh.
_TAUGHT_PENALTY_FACTOR = 3.0


def _with_room(model: CrfModel, rare_keys: np.ndarray, new_labels: Sequence[str]) -> CrfModel:
    """A model that reads only its encoder's verdicts needs more features to tell a new label by."""
    features, sets = model.features, {found.name: found.learned for found in model.weight_sets}
    if not features.has_sparse:
        own = [spec for spec in features.specs if spec["template"] == "context"][-1:]
        specs = [spec | {"deep": spec["deep"] or DEEP_SCALE} for spec in own]
        tables = {name: table for name, table in bundled_tables().items() if name != "context"}
        rest = [spec for spec in FEWER_FEATURES if spec != "context"]
        features = FeatureSet([*specs, *rest], tables | features.tables)
        # One set of weights served every casing, but from now on spelling counts too.
        sets.setdefault("caseless", model.weight_sets[0].learned)
    features = with_fingerprints(features, rare_keys)
    wider = {name: widened(learned, features, new_labels) for name, learned in sets.items()}
    return model.with_weights(features, wider)


def _penalties(
    layout: WeightLayout, moving: np.ndarray, l2: float
) -> tuple[np.ndarray, np.ndarray]:
    """For each column and each transition. `moving` marks the labels that may learn."""
    by_tag = np.where(np.append(moving, True), l2, _FROZEN)[layout.scheme.label_of]
    # A role's column moves only if all the labels that share it do.
    columns = np.zeros(layout.width + 1, np.float32)
    np.maximum.at(columns, layout.tag_columns[1:], by_tag[1:, None])
    columns[columns == 0] = _FROZEN
    transitions = np.maximum(by_tag[:, None], by_tag).astype(np.float32)
    transitions[OUTSIDE, OUTSIDE] = _FROZEN  # it weighs on every label
    return columns[:-1], transitions


class _Teacher:
    def __init__(self, tokens: Tokens, lesson: Lesson, settings: TrainingSettings) -> None:
        self.batch, self.lesson = tokens.batch, lesson
        self.rare_names = np.flatnonzero(find_rare_names(tokens, lesson.gold, settings.min_docs))
        self.settings = replace(settings, trainer="lbfgs", l1=0.0, l2=None, calibrate=True)

    def retrain(
        self, model: CrfModel, taught_tier: bool, rehearsal: Rehearsal, draft: bool = False
    ) -> CrfModel:
        """A `draft` is quicker, and leaves the weights for caseless text untaught."""
        labels, scheme = model.labels, model.scheme
        tier = (np.arange(len(labels)) >= model.n_original) == taught_tier
        moving = tier & [label in self.lesson.complete for label in labels]
        gold = rehearsal.after(self.lesson.filled_in(model, self.batch, tier), labels, tier)
        batch = training_batch([*self.batch.docs, *rehearsal.docs], gold, self.batch.layout)
        # The original labels may not have been trained with a margin, and would shrink from one.
        steps = _DRAFT_STEPS if draft else self.settings.max_steps
        settings = replace(self.settings, max_steps=steps, margin=_MARGIN * taught_tier)
        # Training with a margin works at this many times the scale of a calibrated model.
        scale = np.float32(usual_temperature(settings.margin))
        in_play = np.append(tier, True)[scheme.label_of]
        contested = np.append(moving, False)[scheme.label_of]

        def retrained(old: WeightSet) -> Problem:
            def scores(batch: DocBatch) -> np.ndarray:
                read = Tokens.of(batch, old.cache.look_up)
                return scale * old.add_states(old.sparse_scores(read), old.states(read))

            start = Start(old.weights.layout, scores, len(self.batch.orths))
            problem = Problem(
                model.features, old.caseless, batch, gold, self.rare_names, settings, start
            )
            l2 = (
                _TAUGHT_PENALTY_FACTOR * settings.l2_for(problem.data)
                if taught_tier
                else _ORIGINAL_PENALTY
            )
            penalties = _penalties(start.layout, moving, l2)
            base = Base(scale * old.weights.transitions, in_play, contested, *penalties)
            problem.data = problem.data._replace(base=base)
            return problem

        learned = {old.name: old.learned for old in model.weight_sets}
        for old in model.weight_sets[: 1 if draft else None]:
            learned[old.name] = added(old.learned, retrained(old).solve()[0])
        return model.with_weights(model.features, learned)


def teach(
    base: CrfModel,
    tokens: Tokens,
    lesson: Lesson,
    everyday: Sequence[Doc],
    settings: TrainingSettings,
) -> tuple[CrfModel, int]:
    """A new model, and the number of names that it had to remember one by one."""
    teacher, layout = _Teacher(tokens, lesson, settings), tokens.batch.layout
    used = [label for _, _, label in lesson.gold.spans if label in lesson.complete]
    n_original = sum(label in base.labels[: base.n_original] for label in used)
    of_original = n_original >= _FEWEST_ORIGINAL
    of_taught = bool(lesson.new_labels) or len(used) - n_original >= _FEWEST_TAUGHT
    if of_original or of_taught:
        rehearsal = Rehearsal.of(everyday, base, tokens.batch, lesson.gold)
        model = _with_room(base, tokens.folded_keys[teacher.rare_names], lesson.new_labels)
    else:
        model = CrfModel.from_dict(base.to_dict())
    if of_original:
        model = teacher.retrain(model, False, rehearsal)
    if of_taught:
        if everyday and (refined := lesson.overlaps >= _REFINED).any():
            draft = teacher.retrain(model, True, rehearsal.without(refined), draft=True)
            rehearsal = rehearsal.unlike_new(draft, layout, lesson.overlaps * refined)
        model = teacher.retrain(model, True, rehearsal)
    return model, correct(model, tokens.batch, lesson, public=settings.min_docs == 1)
