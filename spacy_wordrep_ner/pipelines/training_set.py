"""A labelled corpus as the training and dev examples of a recipe."""

import random
import warnings
from collections.abc import Sequence
from typing import NamedTuple

from spacy.language import Language
from spacy.training import Example
from thinc.api import Config

from ..base.errors import UserError
from ..base.messages import logger
from ..corpus.contractions import has_split_contractions
from ..corpus.documents import Corpus
from ..corpus.examples import SENTENCES_PER_DOC, make_examples
from ..text.tokenizer import STOCK_TOKENIZER, TOKENIZER, blank
from .language_check import other_language

_TOLERATED_MISALIGNMENT = 0.005
_DEV_SHARE = 10


class Split(NamedTuple):
    train: list[Example]
    dev: list[Example]


def _misaligned(examples: list[Example]) -> float:
    found = [
        example.predicted.char_span(ent.start_char, ent.end_char) is None
        for example in examples
        for ent in example.reference.ents
    ]
    return sum(found) / max(len(found), 1)


def _examples(config: Config, corpus: Corpus, joined: bool) -> list[Example]:
    tokenizer = config["nlp"].get("tokenizer", {"@tokenizers": STOCK_TOKENIZER})
    return examples_for(blank(config["nlp"]["lang"], tokenizer), corpus, joined, config)


def examples_for(
    nlp: Language, corpus: Corpus, joined: bool, config: Config | None = None
) -> list[Example]:
    # Another library's component may be a tagger, and then its parts of speech are the ones to use.
    blocks = (config or nlp.config)["components"].values()
    keep_pos = all(block.get("factory", "").startswith("wordrep_") for block in blocks)
    examples = make_examples(
        nlp,
        corpus,
        sentences_per_doc=SENTENCES_PER_DOC,
        keep_pos=keep_pos,
        join_contractions=joined,
    )
    if not (found := list(examples)):
        raise UserError(f"{corpus.path} holds no labelled text.")
    return found


def _with_best_tokens(config: Config, corpus: Corpus, joined: bool) -> list[Example]:
    """Sets finer tokens in the config, if it leaves that open and they fit the labels better."""
    tokenizer = config["nlp"].get("tokenizer")
    with warnings.catch_warnings(record=True) as notes:
        examples = _examples(config, corpus, joined)
    left_open = tokenizer == {"@tokenizers": TOKENIZER}
    if left_open and (lost := _misaligned(examples)) > _TOLERATED_MISALIGNMENT:
        tokenizer["style"] = "fine"
        with warnings.catch_warnings(record=True) as fine_notes:
            finer = _examples(config, corpus, joined)
        if (still_lost := _misaligned(finer)) < lost / 2:
            shares = f"{lost:.1%} of the entities end inside a token, and with it {still_lost:.1%}"
            logger.info(f"Using the fine tokeniser: {shares}.")
            examples, notes = finer, fine_notes
        else:
            del tokenizer["style"]
    for note in notes:
        warnings.warn(note.message, stacklevel=1)
    return examples


def check_language(config: Config, corpus: Corpus, examples: Sequence[Example]) -> None:
    """Scores on given tokens look as good with the wrong tokeniser, so nothing else would show."""
    language = config["nlp"]["lang"]
    mixed = ["en"] if config["nlp"].get("tokenizer", {}).get("style") == "tweets" else []
    if found := other_language((example.reference for example in examples), language, mixed):
        raise UserError(
            f"{corpus.path} does not look like {language!r}, the recipe's language. Give --lang "
            f"with its code, such as --lang {found}, or --lang {language} if it is."
        )


def _labels(examples: Sequence[Example]) -> set[str]:
    return {ent.label_ for example in examples for ent in example.reference.ents}


def _hold_out(examples: Sequence[Example]) -> Split:
    """A tenth of the docs, the same each time, but none with a label that the rest would lack."""
    size = max(len(examples) // _DEV_SHARE, int(len(examples) >= _DEV_SHARE // 2))
    chosen = set(random.Random(0).sample(range(len(examples)), size))
    kept = _labels([example for i, example in enumerate(examples) if i not in chosen])
    chosen = {i for i in chosen if _labels([examples[i]]) <= kept}
    train = [example for i, example in enumerate(examples) if i not in chosen]
    return Split(train, [examples[i] for i in sorted(chosen)])


def apart_from(dev: list[Example], examples: list[Example]) -> Split:
    scored = {example.reference.text for example in dev}
    rest = [example for example in examples if example.reference.text not in scored]
    if not rest:
        warnings.warn(
            "--dev is the training set, so its scores will be far too high.", stacklevel=1
        )
    elif n_shared := len(examples) - len(rest):
        logger.info(f"{n_shared:,} docs are in the dev set too, and are not trained on.")
    return Split(rest or examples, dev)


def split_corpus(
    config: Config, train: Corpus, dev: Corpus | None, joined: bool, hold_out: bool = True
) -> Split:
    """`joined` rejoins Portuguese contractions."""
    examples = _with_best_tokens(config, train, joined)
    if config["nlp"]["lang"] == "pt" and has_split_contractions(e.reference for e in examples):
        warnings.warn(
            f"{train.path} splits contractions, as in 'de o', and real text does not. "
            "Pass --join-contractions, unless the text to tag is split too.",
            stacklevel=1,
        )
    if dev is None:
        return _hold_out(examples) if hold_out else Split(examples, [])
    return apart_from(_examples(config, dev, joined), examples)
