"""Fine-tuning a transformer into a teacher, on corpora that do not all mark the same labels."""

import random
from collections.abc import Sequence
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import torch
from tqdm import tqdm
from transformers import AutoModelForTokenClassification, AutoTokenizer

_BATCH_PIECES = 1200
_LONGEST = 256
# The embeddings and these layers stay as they are, which saves a third of the time.
_FROZEN_LAYERS = 3
_RATE, _HEAD_RATE = 6e-5, 1e-3
_WARM_UP = 0.06


class Lesson(NamedTuple):
    text: str
    starts: Sequence[int]  # each word's first character
    allowed: np.ndarray  # (words, tags) the tags that the corpus leaves possible


def first_pieces(offsets: np.ndarray, starts: Sequence[int]) -> np.ndarray:
    """For each word, the subword piece that holds its first character, or `len(offsets)`."""
    return np.maximum.accumulate(offsets[:, 1]).searchsorted(starts, side="right")


def batches_by_length(lengths: Sequence[int], size: int) -> list[list[int]]:
    """Groups of items of like length, each at most `size` once padded."""
    batches: list[list[int]] = []
    for item in np.argsort(lengths, kind="stable").tolist():
        if not batches or (len(batches[-1]) + 1) * lengths[item] > size:
            batches.append([])
        batches[-1].append(item)
    return batches


def _loss(model: Any, tokenizer: Any, lessons: Sequence[Lesson]) -> torch.Tensor:
    """The negative log of the probability of any allowed tag, at each word's first piece."""
    encoded = tokenizer(
        [lesson.text for lesson in lessons],
        padding=True,
        truncation=True,
        max_length=_LONGEST,
        return_offsets_mapping=True,
        return_tensors="pt",
    )
    offsets = encoded.pop("offset_mapping").numpy()
    allowed = np.ones((*offsets.shape[:2], model.num_labels), bool)
    for row, lesson in enumerate(lessons):
        pieces = first_pieces(offsets[row], lesson.starts)
        seen = pieces < offsets.shape[1]
        allowed[row, pieces[seen][::-1]] = lesson.allowed[seen][::-1]
    with torch.autocast(model.device.type, torch.bfloat16):
        logits = model(**encoded.to(model.device)).logits.float()
    possible = logits.masked_fill(~torch.from_numpy(allowed).to(model.device), -torch.inf)
    return (logits.logsumexp(-1) - possible.logsumexp(-1)).sum() / _BATCH_PIECES


def fine_tune(
    base: str, epochs: Sequence[Sequence[Lesson]], tags: Sequence[str], output: Path
) -> None:
    """Train on each epoch's lessons, and save an ordinary Hugging Face token classifier."""
    torch.manual_seed(0)
    tokenizer = AutoTokenizer.from_pretrained(base)
    model = AutoModelForTokenClassification.from_pretrained(
        base,
        id2label=dict(enumerate(tags)),
        label2id={tag: number for number, tag in enumerate(tags)},
        # Drawing the masks takes a CPU longer than the products do, and two passes cannot overfit.
        hidden_dropout_prob=0.0,
        attention_probs_dropout_prob=0.0,
    )
    model.to("cuda" if torch.cuda.is_available() else "cpu").train()
    model.base_model.requires_grad_(False)
    layers = model.base_model.encoder.layer[_FROZEN_LAYERS:].requires_grad_(True)

    batches, shuffler = [], random.Random(0)
    for epoch in epochs:
        lessons = shuffler.sample(epoch, len(epoch))
        pieces = tokenizer([lesson.text for lesson in lessons])["input_ids"]
        groups = batches_by_length([min(len(ids), _LONGEST) for ids in pieces], _BATCH_PIECES)
        shuffler.shuffle(groups)
        batches += [[lessons[item] for item in group] for group in groups]

    own_rates = [{"params": layers.parameters()}, {"params": model.classifier.parameters()}]
    own_rates[1]["lr"] = _HEAD_RATE
    optimiser = torch.optim.AdamW(own_rates, _RATE, fused=True)
    schedule = torch.optim.lr_scheduler.LambdaLR(
        optimiser, lambda step: min((step + 1) / _WARM_UP, len(batches) - step) / len(batches)
    )
    with tqdm(batches, "Fine-tuning", unit="step", mininterval=10) as progress:
        for batch in progress:
            loss = _loss(model, tokenizer, batch)
            loss.backward()
            torch.nn.utils.clip_grad_norm_(layers.parameters(), 1.0)
            optimiser.step()
            schedule.step()
            optimiser.zero_grad()
            progress.set_postfix(loss=f"{loss.item():.3f}", refresh=False)
    model.save_pretrained(output)
    tokenizer.save_pretrained(output)
