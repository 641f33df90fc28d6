"""Tagging and training beside an earlier release, each in fresh processes, taking turns.

Install that release with `pip install --no-deps --target FOLDER`, and give the folder.
"""

import argparse
import json
import os
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

from common import CONLL, DATA, examples, first_tokens, header, measured, raw_paragraphs, row

from scale import COMMAND, write_records
from spacy.tokens import DocBin

# It uses only what every release has.
TAG = """
import json, re, sys, time, spacy
def load():
    if sys.argv[2] != "bundled":
        return spacy.load(sys.argv[2])
    nlp = spacy.blank("es", config={"nlp": {"tokenizer": {"@tokenizers": "wordrep.Tokenizer.v1"}}})
    nlp.add_pipe("wordrep_crf_ner")
    return nlp
def speed(run, prepare=lambda nlp: texts):
    nlp = load()
    nlp("Ana vive en Lima. ana vive en lima.")
    inputs, start = prepare(nlp), time.process_time()
    return sum(map(len, run(nlp, inputs))) / (time.process_time() - start)
texts = json.load(open(sys.argv[1]))
sentences = [s for text in texts[::4] for s in re.split(r"(?<=[.!?]) ", text)]
pipe = lambda nlp, inputs: nlp.pipe(inputs)
tokenised = speed(pipe, lambda nlp: list(map(nlp.make_doc, texts)))
print(json.dumps([tokenised, speed(pipe), speed(map, lambda nlp: sentences)]))
"""
WAYS = ("already tokenised", "raw text", "a sentence at a time")


def write_inputs():
    Path("texts.json").write_text(json.dumps(list(raw_paragraphs(880_000))))
    write_records(Path("large.jsonl"), raw_paragraphs(8_000_000))
    # For 40 labels, each of the 4 is split by the entity's first letter.
    docs = [example.reference for example in first_tokens(examples(CONLL["train"]), 40_000)]
    for doc in docs:
        doc.ents = [(f"{e.label_}{ord(e.text[0]) % 10}", e.start, e.end) for e in doc.ents]
    DocBin(docs=docs).to_disk("forty.spacy")
    shutil.unpack_archive(DATA / "meddocan/meddocan-brat.tar.xz", "cases")


def training(version):
    for name, arguments in {
        "Training on MEDDOCAN": ["cases/train", "--dev", "cases/dev"],
        "Training with 40 labels": ["forty.spacy"],
        "Training on CoNLL": [CONLL["train"], "--dev", CONLL["testa"]],
    }.items():
        seconds, megabytes = measured([*COMMAND, "train", *arguments, "--output", version])
        yield from [(f"{name}, seconds", seconds), (f"{name}, peak MB", megabytes)]


def tagging(version):
    seconds, megabytes = measured([*COMMAND, "tag", "large.jsonl", "--output", "out.jsonl"])
    yield from [("`tag`, 8M words, seconds", seconds), ("`tag`, peak MB", megabytes)]
    for name, model in (("Bundled", "bundled"), ("Trained", version)):
        output = subprocess.check_output([sys.executable, "-c", TAG, "texts.json", model])
        for way, speed in zip(WAYS, json.loads(output), strict=True):
            yield f"{name}, {way}, tokens a second", round(speed)


def starting(version):
    """With an empty cache of kernels. It may use both cores."""
    tag = [*COMMAND, "tag", "--text", "Vive en Lima."]
    with tempfile.TemporaryDirectory() as cache:
        empty = ["env", f"NUMBA_CACHE_DIR={cache}"]
        yield "The first command after installing, seconds", measured([*empty, *tag])[0]
        yield "Later commands, seconds to start", measured([*empty, *tag])[0]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("release", type=Path)
    parser.add_argument("--rounds", type=int, default=2, help="the best of them counts")
    arguments = parser.parse_args()
    root = Path(__file__).resolve().parents[1]
    paths, figures = {"release": str(arguments.release.resolve()), "this": str(root)}, {}
    with tempfile.TemporaryDirectory() as scratch:
        os.chdir(scratch)
        write_inputs()
        for os.environ["PYTHONPATH"] in paths.values():  # compiles the kernels
            measured([*COMMAND, "train", root / "assets/sample/es/train.conll", "--output", "warm"])
            measured([*COMMAND, "tag", "--text", "Vive en Lima. vive en lima."])
        for part in (training, tagging, starting) * arguments.rounds:
            for version, os.environ["PYTHONPATH"] in paths.items():
                for name, value in part(version):
                    figures.setdefault(name, {}).setdefault(version, []).append(value)
    header("", "Release", "This", "This is better by")
    for name, values in figures.items():
        best = max if "a second" in name else min
        old, new = (best(values[version]) for version in paths)
        row(name, old, new, f"{new / old if best is max else old / new:.2f}×")


if __name__ == "__main__":
    main()
