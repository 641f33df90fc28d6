"""From a teacher's labels to a pipeline. Some docs are kept back for scoring."""

import hashlib
import heapq
import time
import zlib
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from pathlib import Path
from typing import Any

import numpy as np
from spacy.language import Language
from spacy.training import Example

from ..base.errors import UserError
from ..corpus.examples import annotated_example
from ..corpus.notes import Notes
from ..corpus.records import Annotated
from ..corpus.scoring import Scores
from ..crf.weights import GRID
from ..pipelines.evaluation import character_spans
from ..representations.context.encoder import Encoder
from ..saving.terms import add_terms
from ..tagging.bundled import BUNDLED_TERMS, bundled_encoder
from .batches import TrainingText, WeightedText
from .labelled import Passage, labelled
from .training import EncoderSettings, Trainer

# The CRF only puts the encoder's verdicts in a possible order. Weights fitted to them did worse.
CRF_SETTINGS = {
    "features": [{"template": "context", "deep": 0.0, "window": 0.0}],
    "bundled_tables": False,
    "caseless": False,
    "calibrate": False,
}
# Each word's verdict already weighs its neighbours, so their product is too sure without this.
_TEMPERATURE = 1.35
# What a list must outweigh to make a name of words that are no candidates.
_COST_OF_FIRST_WORD, _COST_OF_FURTHER_WORD = 4.5, 2.0
_HELD_OUT_SHARE = 0.05
_HELD_OUT_CHARACTERS = 400_000
_DOCS_PER_LABEL = 5
_FEWEST_DOCS = 50
# Unless it is set, the number of passes is the one that comes closest to this many tokens.
_TRAINING_TOKENS, _FEWEST_PASSES, _MOST_PASSES = 10_000_000, 3, 30


class HeldOut:
    """Keeps a sample of a stream from the encoder. A doc's text alone decides if it is kept."""

    def __init__(self) -> None:
        self._heap: list[tuple[int, Passage]] = []
        self._size = 0
        # So that the CRF meets every label, however rare.
        self.of_each_label: list[Passage] = []
        self.n_docs = 0

    def rest_of(self, passages: Iterable[Passage]) -> Iterator[Passage]:
        seen: Counter[str] = Counter()
        for passage in passages:
            self.n_docs += 1
            labels, draw = {span[2] for span in passage.found}, zlib.crc32(passage.text.encode())
            if is_new := any(seen[label] < _DOCS_PER_LABEL for label in labels):
                seen.update(labels)
                self.of_each_label.append(passage)
            if is_new or draw > _HELD_OUT_SHARE * 2**32:
                yield passage
                continue
            heapq.heappush(self._heap, (-draw, passage))
            self._size += len(passage.text)
            while self._size > _HELD_OUT_CHARACTERS:
                _, passage = heapq.heappop(self._heap)
                self._size -= len(passage.text)
                yield passage

    def passages(self) -> list[Passage]:
        return [passage for _, passage in sorted(self._heap)]


def pipeline_of(encoder: Encoder, nlp: Language, records: Sequence[Passage]) -> Language:
    """Add the encoder to an empty pipeline, with a CRF that decodes its verdicts.

    The `records` show each label, and the breaks that entities cross.
    """
    notes = Notes()
    examples: list[Example] = [
        annotated_example(nlp, Annotated(text, [span[:3] for span in found], ""), notes)
        for text, found, _ in records
    ]
    context: Any = nlp.add_pipe("wordrep_context")
    context.use(encoder)
    ner: Any = nlp.add_pipe("wordrep_crf_ner", config=CRF_SETTINGS)
    ner.initialize(lambda: examples, nlp=nlp)
    (layer,) = ner.model.layers
    weights, layer.gated = layer.learned["cased"].weights, True
    weights.vector[:] = 0
    # Both score each label, and then the roles B, U, I and L. The last verdict is a constant 1.
    (verdicts,) = weights.states
    rows = [
        *map(encoder.labels.index, layer.labels),
        *range(len(encoder.labels), len(verdicts) - 1),
    ]
    verdicts[rows, range(len(rows))] = round(1 / _TEMPERATURE / GRID) * GRID
    # Every entity pays through its transitions, and only candidates get that back.
    costs = np.where(weights.layout.scheme.continues, _COST_OF_FURTHER_WORD, _COST_OF_FIRST_WORD)
    weights.transitions[:, 1:] = -costs[1:]
    verdicts[-1, len(layer.labels) : len(rows)] = np.repeat(costs[[1, -1]], 2)
    add_terms(nlp, BUNDLED_TERMS)
    return nlp


def distil(
    records: Iterable[Passage], nlp: Language, work: Path, passes: float | None = None
) -> tuple[Language, Sequence[Passage]]:
    """Return a pipeline whose encoder is the bundled one, trained on to label as the records do.

    Also gives records that the pipeline has not seen. `work` holds the checkpoint.
    """
    held_out = HeldOut()
    text = labelled(nlp, held_out.rest_of(records))
    if held_out.n_docs < _FEWEST_DOCS or not text.labels:
        raise UserError(
            f"There are {held_out.n_docs:,} docs and {len(text.spans):,} entities to learn from. "
            f"Give at least {_FEWEST_DOCS} docs with entities, and a million words if you can."
        )
    passes = passes or min(max(_TRAINING_TOKENS / len(text.types), _FEWEST_PASSES), _MOST_PASSES)
    start, settings = bundled_encoder(), EncoderSettings(passes, rate=2e-3, word_rate=0.02)
    run = hashlib.sha256(repr((start.digest, settings, text.labels)).encode())
    run.update(text.types.tobytes() + text.spans.tobytes())
    trainer = Trainer(TrainingText([WeightedText(text)]), start, settings)
    trainer.fit(work / f"{run.hexdigest()[:24]}.checkpoint")
    unseen = held_out.passages()
    return pipeline_of(trainer.encoder(), nlp, [*unseen, *held_out.of_each_label]), unseen


def agreement(nlp: Language, records: Sequence[Passage]) -> Scores:
    docs = nlp.pipe(text for text, _, _ in records)
    return Scores(
        (character_spans(doc), [span[:3] for span in found])
        for doc, (_, found, _) in zip(docs, records, strict=True)
    )


def words_a_second(tag: Callable[[Sequence[str]], object], texts: Sequence[str]) -> float:
    """Time `tag` on the texts, after warming it up on the first tenth."""
    timed = texts[len(texts) // 10 + 1 :] or texts
    tag(texts[: len(texts) // 10 + 1])
    start = time.perf_counter()
    tag(timed)
    return sum(len(text.split()) for text in timed) / (time.perf_counter() - start)
