"""Training the student on labelled text, and saving it as an `Encoder`."""

import time
from pathlib import Path
from typing import Any, NamedTuple, cast

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from ..base.files import replacing
from ..base.keys import KeyIndex, first_positions
from ..base.messages import long_progress
from ..crf.scheme import TagScheme
from ..crf.sums import tag_scores
from ..representations.context.encoder import Encoder
from ..representations.context.forward import LEXICON_STEP
from ..representations.context.layers import UNIT
from ..representations.context.lexicon import AFFIX_ROWS, Lexicon, affix_rows, find_rows, short_keys
from ..representations.context.shape import EncoderShape
from ..saving import archive
from ..text.tokens import windows
from ..text.words import may_be_private, plain
from .batches import SPELLINGS, TrainingText, VariedBatch
from .precision import is_fast
from .student import Student, rounded_vectors

_WARM_UP = 0.03
_CHECKPOINT_SECONDS = 60
# The chance that a word of one doc seems unknown, and that what was learned of it is hidden.
# Both fall as words get commoner.
_UNKNOWN, _UNLEARNED = 0.12, 0.4
_SAMPLE_BATCHES = 30
_EXPORT_ROWS = 50_000


class Prior(NamedTuple):
    """What is known of words before training, which a linear map turns into their vectors."""

    keys: np.ndarray  # sorted `short_keys`
    facts: np.ndarray  # (words, any width)
    known_names: list[str]  # for explanations to compare words with

    @classmethod
    def of(cls, encoder: Encoder) -> "Prior":
        keys = encoder.lexicon.keys
        vectors = encoder.lexicon.vectors(np.arange(len(keys), dtype=np.int32)) * np.float16(
            LEXICON_STEP / UNIT
        )
        return cls(keys, vectors, encoder.known_names)


class EncoderSettings(NamedTuple):
    passes: float
    rate: float
    word_rate: float
    # Nothing is learned about a word that fewer files or records have.
    min_docs: int = 3
    # The share of doubt in the tags of names, which keeps the surest verdicts from being too sure.
    # Other words get none, or lists and `find_more` would make names of them.
    smoothing: float = 0.03


class _Vocabulary(nn.Module):
    """The words' vectors. Each is its prior's, projected, plus what training adds."""

    def __init__(
        self, material: TrainingText, prior: Prior, shape: EncoderShape, min_docs: int
    ) -> None:
        super().__init__()
        text, rows, keys = material.text, [], []
        for spelling in range(len(SPELLINGS)):
            words = material.spelled(spelling)
            rows.append(affix_rows(words, shape.shape_runs).astype(np.int16))
            keys.append(words.folded_keys)
        # These two have a row for each word number.
        self.affix_rows = np.stack(rows, axis=1).reshape(-1, rows[0].shape[1])
        self.folded_keys = np.stack(keys, axis=1).ravel()
        distinct, numbers = np.unique(short_keys(keys[0]), return_inverse=True)
        numbers[[may_be_private(plain(word)) for word in text.words]] = -1
        (n_docs,) = text.count_sources([numbers[:, None]], len(distinct))
        self._learned_keys, self._n_docs = distinct[n_docs >= min_docs], n_docs[n_docs >= min_docs]
        # Nor is anything learned about an affix that too few docs have, which would show its word.
        counts = text.count_sources(rows, AFFIX_ROWS)
        self.rare_affixes = np.flatnonzero(np.max(counts, axis=0) < min_docs)
        self._prior = prior
        self.projection = nn.Linear(prior.facts.shape[1], shape.lexicon, bias=False)
        self.learned = nn.Embedding(len(self._learned_keys), shape.lexicon, sparse=True)
        nn.init.zeros_(self.learned.weight)

    def forward(self, keys: np.ndarray) -> Tensor:
        known, learned = find_rows(self._prior.keys, keys), find_rows(self._learned_keys, keys)
        if self.training:
            rarity = np.where(learned < 0, 1, self._n_docs[learned]) ** -0.3
            draws = torch.rand(len(keys)).numpy()
            known[draws < _UNKNOWN * rarity] = learned[draws < _UNLEARNED * rarity] = -1
        device = self.learned.weight.device
        facts = torch.from_numpy(self._prior.facts[known]).to(device, torch.float32)
        vectors = self.projection(facts).float() * torch.from_numpy(known >= 0).to(device)[:, None]
        places = np.flatnonzero(learned >= 0)
        added = self.learned(torch.from_numpy(learned[places]).to(device))
        return rounded_vectors(vectors.index_add(0, torch.from_numpy(places).to(device), added))

    def saved(self) -> dict[str, Any]:
        keys = np.union1d(self._prior.keys, self._learned_keys)
        blocks = np.array_split(keys, len(keys) // _EXPORT_ROWS + 1)
        return Lexicon.saved(keys, np.concatenate([self(block).cpu().numpy() for block in blocks]))


def _whitening(states: np.ndarray) -> np.ndarray:
    """Return the matrix that maps a state and a 1 to its principal components, of variance 1."""
    mean = states.mean(axis=0)
    variances, axes = np.linalg.eigh((states - mean).T @ (states - mean) / len(states))
    matrix = (axes / np.sqrt(np.maximum(variances, 0) + 1e-3 * variances.max() + 1e-9))[:, ::-1]
    return np.vstack([matrix / UNIT, -mean @ matrix]).astype(np.float32)


class Trainer(nn.Module):
    def __init__(
        self,
        material: TrainingText,
        start: Encoder | Prior,
        settings: EncoderSettings,
        shape: EncoderShape | None = None,
        scheme: TagScheme | None = None,
    ) -> None:
        """Start from an encoder's weights, or afresh from what a prior knows of words.

        `shape` is that of a fresh encoder, and `scheme` has its labels, by default the text's.
        """
        super().__init__()
        torch.manual_seed(0)
        self._material, self._settings = material, settings
        self._prior = Prior.of(start) if isinstance(start, Encoder) else start
        shape = start.shape if isinstance(start, Encoder) else shape or EncoderShape()
        self._scheme = scheme = scheme or material.scheme
        columns = scheme.shared_columns()
        self.student = Student(shape, int(columns.max()) + 1)
        self.vocabulary = _Vocabulary(material, self._prior, shape, settings.min_docs)
        if isinstance(start, Encoder):
            self.student.start_from(start, with_head=tuple(start.labels) == scheme.labels)
            nn.init.eye_(self.vocabulary.projection.requires_grad_(False).weight)
        self.device = torch.device("cuda" if torch.cuda.is_available() else "cpu")
        self.to(self.device)
        # The head scores labels and roles, which add up to tags as the CRF's weights do.
        self._to_tags = self.tensor(
            tag_scores(np.eye(columns.max() + 1, dtype=np.float32), columns)
        )

    def tensor(self, array: np.ndarray) -> Tensor:
        return torch.from_numpy(array).to(self.device)

    def forward(self, batch: VariedBatch) -> tuple[Tensor, np.ndarray, Tensor, Tensor]:
        index, vocabulary = KeyIndex(), self.vocabulary
        numbered = np.append(0, batch.words)  # the edge of a sentence comes first
        types = index.add(numbered.astype(np.uint64) + np.uint64(1))
        words = numbered[first_positions(types, 0, index.size)]
        keys, places = np.unique(short_keys(vocabulary.folded_keys[words]), return_inverse=True)
        return self.student(
            vocabulary(keys).index_select(0, self.tensor(places)),
            self.tensor(vocabulary.affix_rows[words]).long(),
            windows(types[1:], batch.breaks),
            batch.breaks,
            vocabulary.folded_keys[batch.words],
        )

    def tag_scores(self, deep: Tensor) -> Tensor:
        """Return the head's (candidates, tags) scores."""
        return (self.student.layers["head"](deep) @ self._to_tags).float()

    def gate_loss(self, batch: VariedBatch, odds: Tensor) -> Tensor:
        """Return how badly the gate tells the words of names from others."""
        in_name, weights = self.tensor(batch.tags > 0).float(), self.tensor(batch.weights) ** 2
        return functional.binary_cross_entropy_with_logits(odds, in_name, weights)

    def tag_loss(self, batch: VariedBatch, candidates: np.ndarray, scores: Tensor) -> Tensor:
        """Return how badly the scores fit the candidates' tags."""
        tags, weights = self.tensor(batch.tags[candidates]), batch.weights[candidates] ** 2
        logs = scores.log_softmax(1)
        doubt = self._settings.smoothing * (tags > 0)
        losses = (1 - doubt) * functional.nll_loss(logs, tags, reduction="none")
        losses -= doubt * logs.mean(1)
        return losses @ self.tensor(weights) / len(batch.tags)

    def loss(self, batch: VariedBatch) -> Tensor:
        """Return a batch's loss. A token counts as much as the teacher was sure of it."""
        odds, candidates, _, deep = self(batch)
        return self.gate_loss(batch, odds) + self.tag_loss(batch, candidates, self.tag_scores(deep))

    def fit(self, checkpoint: Path | None = None) -> None:
        """Train. With a `checkpoint` file, a run that was stopped goes on from where it was."""
        batches, settings = self._material.plan(self._settings.passes), self._settings
        dense = [p for p in self.parameters() if p is not self.vocabulary.learned.weight]
        optimisers = [
            torch.optim.AdamW(dense, settings.rate, (0.9, 0.99), weight_decay=0.02, fused=True),
            torch.optim.SparseAdam(
                self.vocabulary.learned.parameters(), settings.word_rate, (0.5, 0.99)
            ),
        ]
        parts: list[Any] = [self, *optimisers]
        done, saved_at = 0, time.monotonic()
        if checkpoint and checkpoint.exists():
            done, *states = torch.load(checkpoint, self.device, weights_only=True)
            for part, state in zip(parts, states, strict=True):
                part.load_state_dict(state)
        self.train()
        in_bfloat16 = self.device.type == "cuda" or is_fast(torch.bfloat16)
        steps = range(done, len(batches))
        counts = {"total": len(batches), "initial": done, "unit": " steps"}
        for step in long_progress("Training the encoder", iterable=steps, **counts):
            torch.manual_seed(step)
            with torch.autocast(self.device.type, torch.bfloat16, enabled=in_bfloat16):
                loss = self.loss(self._material.batch(batches[step], step))
            loss.backward()
            cast(Tensor, self.student.affixes.weight.grad)[self.vocabulary.rare_affixes] = 0
            nn.utils.clip_grad_norm_(dense, 1.0, foreach=True)
            share = min((step + 1) / _WARM_UP, len(batches) - step) / len(batches)
            for optimiser in optimisers:
                optimiser.param_groups[0]["lr"] = optimiser.defaults["lr"] * share
                optimiser.step()
                optimiser.zero_grad()
            if checkpoint and time.monotonic() - saved_at > _CHECKPOINT_SECONDS:
                with replacing(checkpoint) as scratch:
                    torch.save([step + 1, *(part.state_dict() for part in parts)], scratch)
                saved_at = time.monotonic()

    @torch.no_grad()
    def encoder(self) -> Encoder:
        self.eval()
        batches = self._material.plan(1, seed=1)[:_SAMPLE_BATCHES]
        states = [self(self._material.batch(docs, 0))[2:] for docs in batches]
        window, deep = (
            torch.cat(found).cpu().double().numpy() for found in zip(*states, strict=True)
        )
        return Encoder.from_content(
            self.student.saved()
            | {
                "lexicon": self.vocabulary.saved(),
                "labels": self._scheme.labels,
                "whitening": {"window": _whitening(window), "deep": _whitening(deep)},
                "known_names": archive.pack_texts(self._prior.known_names),
            }
        )
