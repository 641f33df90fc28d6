"""Passages that an earlier model was least sure of, and that a language model then labelled.

The text is not ours to distribute, so assets/written/doubtful.tsv has only each passage's hash and
its spans. Run this file to print the next passages to label.
"""

import argparse
import random
from hashlib import sha256
from pathlib import Path

import model_labelled
import paragraphs
from written import WRITTEN

from spacy_wordrep_ner.bulk.batches import Record, in_batches
from spacy_wordrep_ner.bulk.finder import EntityFinder
from spacy_wordrep_ner.bulk.suggesting import suggest
from spacy_wordrep_ner.distill.labelled import Passage
from spacy_wordrep_ner.pipelines.loading import PipelineSpec

LABELS = WRITTEN / "doubtful.tsv"
_SOURCES = "real_raw/*"
_SAMPLE, _LONGEST = 6000, 260


def key_of(text):
    return sha256(text.encode()).hexdigest()[:12]


def _spans_by_key():
    """Read lines of a key and then spans, such as `0-7-PER`."""
    rows = (line.split("\t") for line in LABELS.read_text("utf-8").splitlines())
    return {key: [span.split("-") for span in spans] for key, *spans in rows}


def passages(data):
    spans_by_key = _spans_by_key()
    for text in paragraphs.lines(data, _SOURCES):
        if (spans := spans_by_key.pop(key_of(text), None)) is not None:
            yield Passage(text, [(int(start), int(end), label, 1.0) for start, end, label in spans])


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the folder of corpora")
    parser.add_argument("--model", help="by default the bundled one")
    parser.add_argument("--each", type=int, default=30, help="how many passages from each file")
    arguments = parser.parse_args()
    finder = EntityFinder(PipelineSpec(arguments.model, spans_key="alternatives"))
    done, is_held_out = _spans_by_key(), model_labelled.held_out_test(arguments.data)
    for path in sorted(arguments.data.glob(_SOURCES)):
        short = [text for text in paragraphs.lines(path.parent, path.name) if len(text) <= _LONGEST]
        sample = random.Random(len(done)).sample(short, min(_SAMPLE, len(short)))
        new = (text for text in sample if key_of(text) not in done and not is_held_out(text))
        for found in suggest(finder, in_batches(Record({}, text) for text in new), arguments.each):
            print(key_of(found.text), found.text, sep="\t")


if __name__ == "__main__":
    main()
