import re
import subprocess
import sys
from pathlib import Path

import spacy
from spacy.training import Example

ROOT = Path(__file__).parent.parent
SAMPLE = ROOT / "assets/sample"
SMALL = {"bundled_tables": False, "max_steps": 30}

_MARK = re.compile(r"\[([^|\]]+)\|([^\]]+)\]")


def unmark(marked):
    """'Vive en [Lima|LOC].' gives the text and its spans."""
    spans, removed = [], 0
    for match in _MARK.finditer(marked):
        start = match.start() - removed
        spans.append((start, start + len(match[1]), match[2]))
        removed += len(match[0]) - len(match[1])
    return _MARK.sub(r"\1", marked), spans


def examples_of(nlp, *marked):
    pairs = map(unmark, marked)
    return [Example.from_dict(nlp.make_doc(text), {"entities": spans}) for text, spans in pairs]


def labelled_doc(nlp, marked):
    return examples_of(nlp, marked)[0].reference


def train_crf(examples, nlp=None, resources=None, **config):
    nlp = nlp or spacy.blank("es")
    ner = nlp.add_pipe("wordrep_crf_ner", config=config)
    ner.initialize(lambda: examples, nlp=nlp, **resources or {})
    return nlp


def ents(doc):
    return [(ent.text, ent.label_) for ent in doc.ents]


def results(docs):
    return [[(e.start, e.end, e.label_, e._.confidence) for e in doc.ents] for doc in docs]


def run(*arguments, check=True, **options):
    """Run Python in a new process."""
    command = [sys.executable, *map(str, arguments)]
    done = subprocess.run(command, capture_output=True, encoding="utf-8", **options)
    assert not check or done.returncode == 0, done.stdout + done.stderr
    return done


def cli(*arguments, **options):
    return run("-m", "spacy_wordrep_ner", *arguments, **options)
