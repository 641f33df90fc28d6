"""Training the two bundled encoders.

That for names learns from corpora whose labels follow different conventions. Only text that
follows ours trains the head that ships. Every other corpus has a head of its own, so it teaches
the layers below what names look like, and never where we put their edges.
"""

import numpy as np
import torch
from model_labelled import FOUR_LABELS
from torch import nn

from spacy_wordrep_ner.crf.scheme import TagScheme
from spacy_wordrep_ner.distill.training import Prior, Trainer
from spacy_wordrep_ner.representations.context.encoder import Encoder

OURS, FINE = "ours", "fine"
# Telling products, works, events and laws apart counts this much beside the four labels.
_FINE_WEIGHT = 0.3
# Smaller facts move the words' vectors less with each step.
_PRIOR_SCALE = 0.3
_WAY_BACK = 0.2


def _side_by_side(learned, prior):
    keys, width = np.union1d(learned.keys, prior.keys), learned.facts.shape[1]
    facts = np.zeros((len(keys), width + prior.facts.shape[1]), np.float16)
    facts[keys.searchsorted(learned.keys), :width] = learned.facts
    facts[keys.searchsorted(prior.keys), width:] = prior.facts * np.float16(_PRIOR_SCALE)
    return Prior(keys, facts, prior.known_names)


class ConventionsTrainer(Trainer):
    def __init__(self, material, conventions, start, prior, settings):
        """Go on from the encoder `start`, whose words also get what `prior` knows of them.

        `conventions` names that of each source. FINE is ours, with nine labels.
        """
        nine, four = material.scheme, TagScheme(FOUR_LABELS)
        shape = start.shape
        super().__init__(material, _side_by_side(Prior.of(start), prior), settings, shape, four)
        self.student.start_from(start, with_head=True)
        nn.init.eye_(self.vocabulary.projection.weight)
        self._conventions = np.array(conventions)
        coarse = (tag if tag in four.tags else f"{tag[:2]}MISC" for tag in nine.tags)
        self._as_four = np.array(list(map(four.tags.index, coarse)))
        self._fine = nn.Linear(shape.deep, len(nine))
        # Each adds to our head's scores, so that all that they agree on is shared.
        others = sorted(set(conventions) - {OURS, FINE})
        self._differences = nn.ModuleDict({own: nn.Linear(shape.deep, len(four)) for own in others})
        for parameter in self._differences.parameters():
            nn.init.zeros_(parameter)
        # A corpus that leaves products and works unmarked cannot say which words are no names.
        self._marks_all = np.array(["MISC" in labels for labels in material.labels_by_source])
        self.to(self.device)

    def fit(self, checkpoint=None):
        """Train, and then go part of the way back: the start knows words that this text lacks."""
        start = [parameter.detach().clone() for parameter in self.parameters()]
        super().fit(checkpoint)
        for parameter, first in zip(self.parameters(), start, strict=True):
            parameter.data.lerp_(first, _WAY_BACK)

    def loss(self, batch):
        odds, candidates, _, deep = self(batch)
        conventions = self._conventions[batch.sources[candidates]]
        scores = self.tag_scores(deep)
        for name, layer in self._differences.items():
            rows = self.tensor(np.flatnonzero(conventions == name))
            scores = scores.index_add(0, rows, layer(deep[rows]).float())
        is_fine = conventions == FINE
        fine = torch.nn.functional.cross_entropy(
            self._fine(deep[self.tensor(is_fine)]).float(),
            self.tensor(batch.tags[candidates[is_fine]]),
            reduction="none",
        ) @ self.tensor(batch.weights[candidates[is_fine]] ** 2)
        gate = self.gate_loss(
            batch._replace(weights=batch.weights * self._marks_all[batch.sources]), odds
        )
        tags = self.tag_loss(batch._replace(tags=self._as_four[batch.tags]), candidates, scores)
        return gate + tags + _FINE_WEIGHT * fine / len(batch.tags)


class DetailsTrainer(Trainer):
    """Trains an encoder that reads the lexicon of the one for names, and cannot change it."""

    def __init__(self, material, lender, settings, shape):
        super().__init__(material, Prior.of(lender), settings, shape)
        nn.init.eye_(self.vocabulary.requires_grad_(False).projection.weight)
        self._lender = lender

    def gate_loss(self, batch, odds):
        """Weigh a word of a detail more: if the gate shuts one out, the detail breaks in two."""
        weights = batch.weights * np.where(batch.tags > 0, 2.5, 1).astype(np.float32)
        return super().gate_loss(batch._replace(weights=weights), odds)

    def encoder(self):
        content = super().encoder().content | {"lexicon": self._lender.digest}
        return Encoder.from_content(content, needs=(self._lender,))
