"""A labelled corpus as the training and dev examples of a recipe."""

import random
import warnings
from functools import partial
from typing import NamedTuple

from spacy.language import Language
from thinc.api import Config

from ..base.errors import UserError
from ..base.messages import logger
from ..corpus.contractions import has_split_contractions
from ..corpus.documents import Corpus
from ..corpus.examples import SENTENCES_PER_DOC, make_examples
from ..text.tokenizer import STOCK_TOKENIZER, TOKENIZER, blank
from .example_set import ExampleSet
from .language_check import other_language

_TOLERATED_MISALIGNMENT = 0.005
_DEV_SHARE = 10


class Split(NamedTuple):
    train: ExampleSet
    dev: ExampleSet


def _examples(config: Config, corpus: Corpus, joined: bool) -> ExampleSet:
    tokenizer = config["nlp"].get("tokenizer", {"@tokenizers": STOCK_TOKENIZER})
    return examples_for(blank(config["nlp"]["lang"], tokenizer), corpus, joined, config)


def examples_for(
    nlp: Language, corpus: Corpus, joined: bool, config: Config | None = None
) -> ExampleSet:
    # Another library's component may be a tagger, and then its parts of speech are the ones to use.
    blocks = (config or nlp.config)["components"].values()
    keep_pos = all(block.get("factory", "").startswith("wordrep_") for block in blocks)
    options = {"keep_pos": keep_pos, "join_contractions": joined}
    make = partial(make_examples, nlp, corpus, sentences_per_doc=SENTENCES_PER_DOC, **options)
    if not (examples := ExampleSet(make)):
        raise UserError(f"{corpus.path} holds no labelled text.")
    return examples


def _with_best_tokens(config: Config, corpus: Corpus, joined: bool) -> ExampleSet:
    """Return the examples, in finer tokens if the config leaves that open and they fit better."""
    tokenizer = config["nlp"].get("tokenizer")
    with warnings.catch_warnings(record=True) as notes:
        examples = _examples(config, corpus, joined)
    left_open = tokenizer == {"@tokenizers": TOKENIZER}
    if left_open and (lost := examples.misaligned_share()) > _TOLERATED_MISALIGNMENT:
        tokenizer["style"] = "fine"
        with warnings.catch_warnings(record=True) as fine_notes:
            finer = _examples(config, corpus, joined)
        if (still_lost := finer.misaligned_share()) < lost / 2:
            shares = f"{lost:.1%} of the entities end inside a token, and with it {still_lost:.1%}"
            logger.info(f"Using the fine tokeniser: {shares}.")
            examples, notes = finer, fine_notes
        else:
            del tokenizer["style"]
    for note in notes:
        warnings.warn(note.message, stacklevel=1)
    return examples


def check_language(config: Config, corpus: Corpus, examples: ExampleSet) -> None:
    """Refuse a corpus in another language than the recipe's, since its scores would not show it."""
    language = config["nlp"]["lang"]
    mixed = ["en"] if config["nlp"].get("tokenizer", {}).get("style") == "tweets" else []
    if found := other_language((example.reference for example in examples), language, mixed):
        raise UserError(
            f"{corpus.path} does not look like {language!r}, the recipe's language. Give --lang "
            f"with its code, such as --lang {found}, or --lang {language} if it is."
        )


def _hold_out(examples: ExampleSet) -> Split:
    """Hold out the same tenth of the docs each time, but none with a label that the rest lack."""
    size = max(len(examples) // _DEV_SHARE, int(len(examples) >= _DEV_SHARE // 2))
    chosen, summaries = set(random.Random(0).sample(range(len(examples)), size)), examples.summaries
    kept = {label for n, own in summaries.items() if n not in chosen for label in own.labels}
    chosen = {number for number in chosen if summaries[number].labels <= kept}
    return Split(examples.only(summaries.keys() - chosen), examples.only(chosen))


def apart_from(dev: ExampleSet | None, examples: ExampleSet) -> Split:
    dev = dev or examples.only(())
    scored = {own.text_hash for own in dev.summaries.values()}
    rest = [number for number, own in examples.summaries.items() if own.text_hash not in scored]
    if not rest:
        warnings.warn(
            "--dev is the training set, so its scores will be far too high.", stacklevel=1
        )
    elif n_shared := len(examples) - len(rest):
        logger.info(f"{n_shared:,} docs are in the dev set too, and are not trained on.")
    return Split(examples.only(rest) if rest else examples, dev)


def split_corpus(config: Config, train: Corpus, dev: Corpus | None, joined: bool) -> Split:
    """Return the training and dev examples. `joined` rejoins Portuguese contractions."""
    examples = _with_best_tokens(config, train, joined)
    if config["nlp"]["lang"] == "pt" and has_split_contractions(e.reference for e in examples):
        warnings.warn(
            f"{train.path} splits contractions, as in 'de o', and real text does not. "
            "Pass --join-contractions, unless the text to tag is split too.",
            stacklevel=1,
        )
    if dev is None:
        return _hold_out(examples)
    return apart_from(_examples(config, dev, joined), examples)
