"""Reading a labelled file as a recipe will train on it."""

import random
import sys
import warnings
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from spacy.training import Example
from thinc.api import Config

from ..corpus.contractions import has_split_contractions
from ..corpus.examples import read_examples
from .tokenizer import STOCK_TOKENIZER, TOKENIZER, blank

_SENTENCES_PER_DOC = 10
_FEWEST_DOCS = 10
_TOLERATED_MISALIGNMENT = 0.005
_DEV_SHARE = 10


def _misaligned(examples: list[Example]) -> float:
    found = [
        example.predicted.char_span(ent.start_char, ent.end_char) is None
        for example in examples
        for ent in example.reference.ents
    ]
    return sum(found) / max(len(found), 1)


def read_labelled(config: Config, path: Path, **options: Any) -> list[Example]:
    nlp = blank(
        config["nlp"]["lang"], config["nlp"].get("tokenizer", {"@tokenizers": STOCK_TOKENIZER})
    )
    examples = list(read_examples(nlp, path, sentences_per_doc=_SENTENCES_PER_DOC, **options))
    if len(examples) < _FEWEST_DOCS:
        examples = list(read_examples(nlp, path, **options))
    if not examples:
        raise ValueError(f"{path} holds no labelled text.")
    return examples


def read_training_set(config: Config, path: Path, **options: Any) -> list[Example]:
    """Read the training set, with finer tokens if the config leaves that open and it helps."""
    tokenizer = config["nlp"].get("tokenizer")
    with warnings.catch_warnings(record=True) as notes:
        examples = read_labelled(config, path, **options)
    if (
        tokenizer == {"@tokenizers": TOKENIZER}
        and (lost := _misaligned(examples)) > _TOLERATED_MISALIGNMENT
    ):
        tokenizer["style"] = "fine"
        with warnings.catch_warnings(record=True) as fine_notes:
            finer = read_labelled(config, path, **options)
        if (still_lost := _misaligned(finer)) < lost / 2:
            shares = f"{lost:.1%} of the entities end inside a token, and with it {still_lost:.1%}"
            print(f"Using the fine tokeniser: {shares}.", file=sys.stderr)
            examples, notes = finer, fine_notes
        else:
            del tokenizer["style"]
    for message in dict.fromkeys(str(note.message) for note in notes):
        warnings.warn(message, stacklevel=1)
    if config["nlp"]["lang"] == "pt" and has_split_contractions(e.reference for e in examples):
        warnings.warn(
            f"{path} splits contractions, as in 'de o', and real text does not. "
            "Pass --join-contractions, unless the text to tag is split too.",
            stacklevel=1,
        )
    return examples


def hold_out(examples: Sequence[Example]) -> tuple[list[Example], list[Example]]:
    """Split off a tenth of the docs, the same ones each time."""
    chosen = set(random.Random(0).sample(range(len(examples)), len(examples) // _DEV_SHARE))
    train = [example for i, example in enumerate(examples) if i not in chosen]
    return train, [examples[i] for i in sorted(chosen)]
