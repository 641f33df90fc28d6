"""Real text that a language model labelled, with names and details, as lessons for the teacher."""

import json
import random
import re

import numpy as np
from fine_tuning import TaggedWords

from spacy_wordrep_ner.base.text_files import read_lines

NAMES = ("PER", "ORG", "LOC", "PRODUCT", "WORK", "EVENT", "LAW", "GROUP", "MISC")
DETAILS = ("DATE", "TIME", "MONEY", "PERCENT", "AGE", "ADDRESS")
DETAILS += ("ID", "ACCOUNT", "PHONE", "EMAIL", "URL")
# Each field of a record, the prefix of its layer of tags, and its labels.
_LAYERS = [("spans", "", NAMES), ("details", "details/", DETAILS)]
TAGS = [
    prefix + tag
    for _, prefix, labels in _LAYERS
    for tag in ("O", *(f"{role}-{label}" for label in labels for role in "BI"))
]
_HELD_OUT_EVERY = 20
# Finer than any tokeniser, so that the teacher has a tag wherever a token may start.
_WORD = re.compile(r"\w+|\S")
_LOWER_CASE_SHARE, _UPPER_CASE_SHARE = 0.04, 0.015


def records(data, held_out=False):
    """Yield each record with its file's name: every twentieth of a file, or all the others."""
    for path in sorted(data.glob("labelled/*.jsonl*")):
        for number, line in enumerate(read_lines(path, "utf-8"), 1):
            if (number % _HELD_OUT_EVERY == 0) == held_out:
                yield path.name.split(".")[0], json.loads(line)


def _passage(record, shuffler):
    text, draw = record["text"], shuffler.random()
    starts = np.array([word.start() for word in _WORD.finditer(text)])
    allowed = np.zeros((len(starts), len(TAGS)), bool)
    for field, prefix, _ in _LAYERS:
        tags = np.full(len(starts), TAGS.index(f"{prefix}O"))
        for span in record[field]:
            first, stop = starts.searchsorted([span["start"], span["end"]])
            tags[first:stop] = TAGS.index(f"{prefix}I-{span['label']}")
            tags[first : min(first + 1, stop)] = TAGS.index(f"{prefix}B-{span['label']}")
        allowed[np.arange(len(starts)), tags] = True
    if draw < _LOWER_CASE_SHARE + _UPPER_CASE_SHARE:
        recased = text.lower() if draw < _LOWER_CASE_SHARE else text.upper()
        text = recased if len(recased) == len(text) else text
    return TaggedWords(text, starts, allowed)


def teacher_epochs(data):
    """Return two passes over the records. One that marks nothing is in only one of them."""
    shuffler, epochs = random.Random(0), ([], [])
    for _, record in records(data):
        marks = record["spans"] or record["details"]
        for epoch in epochs if marks else [shuffler.choice(epochs)]:
            epoch.append(_passage(record, shuffler))
    return epochs
