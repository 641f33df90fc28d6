"""Fine-tuning XLM-R into a teacher.

It learns a low-rank *adapter* to each layer's weights, which is quicker and takes a few megabytes.
"""

import random
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
import torch
from model_labelled import TaggedWords
from peft import LoraConfig, PeftModel, get_peft_model
from peft.tuners.lora import LoraLayer
from transformers import (
    AutoConfig,
    AutoModelForTokenClassification,
    AutoTokenizer,
    PreTrainedModel,
    PreTrainedTokenizerBase,
)

from spacy_wordrep_ner.base.files import replacing
from spacy_wordrep_ner.base.messages import long_progress
from spacy_wordrep_ner.distill.precision import is_fast
from spacy_wordrep_ner.distill.transformer import batches_by_length, first_pieces, tag_layers

BASE = "FacebookAI/xlm-roberta-base"
_BATCH_PIECES = 1200
_LONGEST = 256
# The embeddings and these layers stay as they are, which saves a third of the time.
_FROZEN_LAYERS = 3
_RANK = 16
_RATE, _HEAD_RATE = 7e-4, 2e-3
_WARM_UP = 0.06
_CHECKPOINT_STEPS = 100


def _in_bfloat16(device: str) -> bool:
    return device == "cuda" or is_fast(torch.bfloat16)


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
    with torch.autocast(device, torch.bfloat16, _in_bfloat16(device)):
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


def fine_tune(epochs: Sequence[Sequence[TaggedWords]], tags: Sequence[str], output: Path) -> None:
    """Train on each epoch's passages, and save the adapter in the folder `output`.

    A stopped run goes on from the checkpoint that it keeps beside `output`.
    """
    torch.manual_seed(0)
    tokenizer = AutoTokenizer.from_pretrained(BASE)
    model = AutoModelForTokenClassification.from_pretrained(
        BASE,
        id2label=dict(enumerate(tags)),
        label2id={tag: number for number, tag in enumerate(tags)},
        # Drawing the masks takes a CPU longer than the products do, and two passes cannot overfit.
        hidden_dropout_prob=0.0,
        attention_probs_dropout_prob=0.0,
    )
    layers = list(range(_FROZEN_LAYERS, model.config.num_hidden_layers))
    lora = LoraConfig(
        task_type="TOKEN_CLS",
        r=_RANK,
        lora_alpha=2 * _RANK,
        target_modules=["query", "key", "value", "dense"],
        layers_to_transform=layers,
    )
    adapted = get_peft_model(model, lora)
    adapted.to("cuda" if torch.cuda.is_available() else "cpu").train()
    if _in_bfloat16(adapted.device.type):
        # Otherwise each step would convert the weights that never change.
        for module in model.base_model.modules():
            if isinstance(module, LoraLayer):
                module.cast_input_dtype_enabled = False
            elif isinstance(module, torch.nn.Linear) and not module.weight.requires_grad:
                module.to(torch.bfloat16)
    batches = _batches(tokenizer, epochs)

    learned = {name: p for name, p in adapted.named_parameters() if p.requires_grad}
    head = [p for name, p in learned.items() if "classifier" in name]
    adapters = [p for name, p in learned.items() if "classifier" not in name]
    optimiser = torch.optim.AdamW([{"params": adapters}, {"params": head, "lr": _HEAD_RATE}], _RATE)
    schedule = torch.optim.lr_scheduler.LambdaLR(
        optimiser, lambda step: min((step + 1) / _WARM_UP, len(batches) - step) / len(batches)
    )
    changing = [torch.nn.ParameterList(learned.values()), optimiser, schedule]
    checkpoint = output.with_suffix(".checkpoint")
    if checkpoint.exists():
        for part, state in zip(changing, torch.load(checkpoint, weights_only=True), strict=True):
            part.load_state_dict(state)

    done = schedule.last_epoch
    with long_progress("Fine-tuning", total=len(batches), initial=done, unit=" steps") as progress:
        for batch in batches[done:]:
            loss = _loss(model, tokenizer, batch)
            loss.backward()
            torch.nn.utils.clip_grad_norm_(adapters, 1.0)
            optimiser.step()
            schedule.step()
            optimiser.zero_grad()
            progress.set_postfix(loss=f"{loss.item():.3f}", refresh=False)
            progress.update()
            if schedule.last_epoch % _CHECKPOINT_STEPS == 0:
                with replacing(checkpoint) as scratch, scratch.open("wb") as file:
                    torch.save([part.state_dict() for part in changing], file)
    adapted.half().save_pretrained(output)
    model.config.save_pretrained(output)
    checkpoint.unlink(missing_ok=True)


def merge(adapter: Path, output: Path) -> None:
    """Add an adapter to XLM-R, and save an ordinary Hugging Face token classifier."""
    config = AutoConfig.from_pretrained(adapter)
    model = AutoModelForTokenClassification.from_pretrained(
        BASE, config=config, dtype=torch.float32
    )
    PeftModel.from_pretrained(model, adapter).merge_and_unload().save_pretrained(output)
    AutoTokenizer.from_pretrained(BASE).save_pretrained(output)
