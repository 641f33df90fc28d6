"""Fine-tuning a transformer into a teacher, on corpora that do not all mark the same labels."""

import random
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import torch
from transformers import (
    AutoModelForTokenClassification,
    AutoTokenizer,
    PreTrainedModel,
    PreTrainedTokenizerBase,
)

from ..base.files import replacing
from ..base.messages import long_progress
from .precision import is_fast

_BATCH_PIECES = 1200
_LONGEST = 256
# The embeddings and these layers stay as they are, which saves a third of the time.
_FROZEN_LAYERS = 3
_RATE, _HEAD_RATE = 6e-5, 1e-3
_WARM_UP = 0.06
_CHECKPOINT_STEPS = 100


class TaggedWords(NamedTuple):
    text: str
    starts: Sequence[int]  # each word's first character
    allowed: np.ndarray  # (words, tags) the tags that the corpus leaves possible


def tag_layers(tags: Mapping[int, str]) -> dict[str, list[int]]:
    """Return the columns of each layer of tags. A word has one tag in every layer.

    "details/B-DATE" is in the layer "details", and a tag with no slash is in the layer "".
    """
    layers: dict[str, list[int]] = {}
    for column, tag in tags.items():
        layer = tag.partition("/")[0]
        layers.setdefault(layer if f"{layer}/O" in tags.values() else "", []).append(column)
    return layers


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


def _loss(
    model: PreTrainedModel, tokenizer: PreTrainedTokenizerBase, passages: Sequence[TaggedWords]
) -> torch.Tensor:
    """Return the negative log of the probability of any allowed tag, at each word's first piece."""
    encoded = tokenizer(
        [passage.text for passage in passages],
        padding=True,
        truncation=True,
        max_length=_LONGEST,
        return_offsets_mapping=True,
        return_tensors="pt",
    )
    offsets = encoded.pop("offset_mapping").numpy()
    config: Any = model.config
    allowed = np.ones((*offsets.shape[:2], config.num_labels), bool)
    for row, passage in enumerate(passages):
        pieces = first_pieces(offsets[row], passage.starts)
        seen = pieces < offsets.shape[1]
        allowed[row, pieces[seen][::-1]] = passage.allowed[seen][::-1]
    device = model.device.type
    with torch.autocast(device, torch.bfloat16, device == "cuda" or is_fast(torch.bfloat16)):
        logits = model(**encoded.to(device)).logits.float()
    possible = logits.masked_fill(~torch.from_numpy(allowed).to(device), -torch.inf)
    losses = [
        (logits[..., columns].logsumexp(-1) - possible[..., columns].logsumexp(-1)).sum()
        for columns in tag_layers(config.id2label).values()
    ]
    return torch.stack(losses).sum() / _BATCH_PIECES


def _batches(
    tokenizer: PreTrainedTokenizerBase, epochs: Sequence[Sequence[TaggedWords]]
) -> list[list[TaggedWords]]:
    batches, shuffler = [], random.Random(0)
    for epoch in epochs:
        passages = shuffler.sample(epoch, len(epoch))
        pieces = tokenizer([passage.text for passage in passages])["input_ids"]
        groups = batches_by_length([min(len(ids), _LONGEST) for ids in pieces], _BATCH_PIECES)
        shuffler.shuffle(groups)
        batches += [[passages[item] for item in group] for group in groups]
    return batches


def fine_tune(
    base: str, epochs: Sequence[Sequence[TaggedWords]], tags: Sequence[str], output: Path
) -> None:
    """Train on each epoch's passages, and save an ordinary Hugging Face token classifier.

    A stopped run goes on from the checkpoint that it keeps beside `output`.
    """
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
    batches = _batches(tokenizer, epochs)

    own_rates = [{"params": layers.parameters()}, {"params": model.classifier.parameters()}]
    own_rates[1]["lr"] = _HEAD_RATE
    optimiser = torch.optim.AdamW(own_rates, _RATE, fused=True)
    schedule = torch.optim.lr_scheduler.LambdaLR(
        optimiser, lambda step: min((step + 1) / _WARM_UP, len(batches) - step) / len(batches)
    )
    changing = [layers, model.classifier, optimiser, schedule]
    checkpoint = output.with_suffix(".checkpoint")
    if checkpoint.exists():
        for part, state in zip(changing, torch.load(checkpoint, weights_only=True), strict=True):
            part.load_state_dict(state)

    done = schedule.last_epoch
    with long_progress("Fine-tuning", total=len(batches), initial=done, unit=" steps") as progress:
        for batch in batches[done:]:
            loss = _loss(model, tokenizer, batch)
            loss.backward()
            torch.nn.utils.clip_grad_norm_(layers.parameters(), 1.0)
            optimiser.step()
            schedule.step()
            optimiser.zero_grad()
            progress.set_postfix(loss=f"{loss.item():.3f}", refresh=False)
            progress.update()
            if schedule.last_epoch % _CHECKPOINT_STEPS == 0:
                with replacing(checkpoint) as scratch, scratch.open("wb") as file:
                    torch.save([part.state_dict() for part in changing], file)
    model.save_pretrained(output)
    tokenizer.save_pretrained(output)
    checkpoint.unlink(missing_ok=True)
