"""Tokenising the training text as its readers will: the tokenisers cut numbers and "'s" apart."""

import random
import re
from collections import defaultdict

import spacy
from spacy.tokens import Doc

from spacy_wordrep_ner.distill.labelled import joined, labelled
from spacy_wordrep_ner.text.tokenizer import blank

_COMMON_WORDS = {
    "es": {"el", "y", "en", "la", "los", "las", "del", "con", "un", "una", "es", "al", "su"},
    "pt": {"o", "e", "em", "da", "do", "não", "com", "um", "uma", "na", "os", "ao", "é"},
    "en": {"the", "and", "of", "to", "in", "is", "for", "on", "at", "my", "i", "was", "with"},
}
# The share of text for our tokeniser of its language, spaCy's, and ours for the default language.
_SHARES = [0.7, 0.15, 0.15]


def language_of(text, chooser):
    words = set(text.lower().split())
    return max(_COMMON_WORDS, key=lambda own: len(words & _COMMON_WORDS[own]) + chooser.random())


def by_tokeniser(passages):
    """Yield empty pipelines, each with its share of the passages."""
    chooser, shares = random.Random(0), defaultdict(list)
    for passage in passages:
        own = language_of(passage.text, chooser)
        (choice,) = chooser.choices([(blank, own), (spacy.blank, own), (blank, "es")], _SHARES)
        shares[choice].append(passage)
    return ((make(language), own) for (make, language), own in shares.items())


def tokenised(passages, layout=None):
    return joined([labelled(nlp, own, layout) for nlp, own in by_tokeniser(passages)])


def finest():
    """Return a pipeline that cuts wherever any tokeniser may, as the teacher learned to."""

    def tokenise(text):
        words = re.findall(r"\w+|\s+|\S", text)
        return Doc(nlp.vocab, words, [False] * len(words))

    nlp = spacy.blank("xx")
    nlp.tokenizer = tokenise
    return nlp
