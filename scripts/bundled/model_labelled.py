"""Real text that a language model labelled with names and details."""

import json
import random
import re
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from spacy_wordrep_ner.base.text_files import read_lines
from spacy_wordrep_ner.distill.labelled import Passage

NAMES = ("PER", "ORG", "LOC", "PRODUCT", "WORK", "EVENT", "LAW", "GROUP", "MISC")
# The model that ships calls the last six MISC.
FOUR_LABELS = ("LOC", "MISC", "ORG", "PER")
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
_SHARED_WORDS, _STRIDE = 6, 3
_LOWER_CASE_SHARE, _UPPER_CASE_SHARE = 0.04, 0.015


class TaggedWords(NamedTuple):
    text: str
    starts: Sequence[int]  # each word's first character
    allowed: np.ndarray  # (words, tags) the tags that the corpus leaves possible


def records(data, held_out=False):
    """Yield each record with its file's name: every twentieth of a file, or all the others."""
    for path in sorted(data.glob("labelled/*.jsonl*")):
        for number, line in enumerate(read_lines(path, "utf-8"), 1):
            if (number % _HELD_OUT_EVERY == 0) == held_out:
                yield path.name.split(".")[0], json.loads(line)


def _runs_of_words(text, stride=1):
    words = re.findall(r"\w+", text.lower())
    starts = range(0, max(len(words) - _SHARED_WORDS, 0) + 1, stride)
    return (" ".join(words[start : start + _SHARED_WORDS]) for start in starts)


def held_out_test(data):
    """Return a test for text that repeats a held-out record, whose source others draw on too."""
    runs = {run for _, record in records(data, True) for run in _runs_of_words(record["text"])}
    # Set phrases are in many records, and give none of them away.
    runs -= {run for _, record in records(data) for run in _runs_of_words(record["text"])}
    return lambda text: not runs.isdisjoint(_runs_of_words(text, _STRIDE))


def as_passage(record):
    """Return a record with its names and details. Those that give no confidence are sure."""
    spans = record["spans"] + record["details"]
    found = [(s["start"], s["end"], s["label"], s.get("confidence", 1.0)) for s in spans]
    return Passage(record["text"], found)


def only(labels, passage):
    return passage._replace(found=[span for span in passage.found if span[2] in labels])


def by_whole_pieces(passage):
    """Mend the teacher's details where two words share a piece, and so a tag: "14%", "2013."."""
    found = only(NAMES, passage).found
    for start, end, label, confidence in sorted(only(DETAILS, passage).found):
        if found and found[-1][1:3] == (start, label):
            start, _, _, confidence = found.pop()
        end -= bool(re.search(r"[\d%][.,;:]$", passage.text[start:end]))
        found += [(start, end, label, confidence)] * any(map(str.isalnum, passage.text[start:end]))
    return passage._replace(found=found)


def with_four_labels(passage):
    names = only(NAMES, passage).found
    found = [(a, b, own if own in FOUR_LABELS else "MISC", p) for a, b, own, p in names]
    return passage._replace(found=found)


def _tagged_words(record, shuffler):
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
            epoch.append(_tagged_words(record, shuffler))
    return epochs
