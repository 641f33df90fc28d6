"""Tagging and training beside an earlier release, each in fresh processes, taking turns.

Install that release with `pip install --no-deps --target FOLDER`, and give the folder.
"""

import argparse
import json
import os
import subprocess
import sys
import tempfile
from pathlib import Path

from common import CONLL, header, measured, raw_paragraphs, row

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


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("release", type=Path)
    parser.add_argument("--rounds", type=int, default=2, help="the best of them counts")
    arguments = parser.parse_args()
    paths = {"release": str(arguments.release.resolve()), "this": str(Path(__file__).parents[1])}
    conll = [CONLL["train"].resolve(), "--dev", CONLL["testa"].resolve()]
    figures = {}
    with tempfile.TemporaryDirectory() as scratch:
        os.chdir(scratch)
        Path("texts.json").write_text(json.dumps(list(raw_paragraphs(880_000))))
        for _ in range(arguments.rounds):
            for version, path in paths.items():
                os.environ["PYTHONPATH"] = path
                train = [sys.executable, "-m", "spacy_wordrep_ner", "train", *conll]
                seconds, megabytes = measured([*train, "--output", version])
                found = {"Training on CoNLL, seconds": seconds, "Its peak MB": megabytes}
                for name, model in (("Bundled", "bundled"), ("Trained", version)):
                    output = subprocess.check_output(
                        [sys.executable, "-c", TAG, "texts.json", model]
                    )
                    speeds = zip(WAYS, json.loads(output), strict=True)
                    found |= {f"{name}, {way}, tokens a second": round(n) for way, n in speeds}
                for name, value in found.items():
                    figures.setdefault(name, {}).setdefault(version, []).append(value)
    header("", "Release", "This", "This is better by")
    for name, values in figures.items():
        best = max if "a second" in name else min
        old, new = (best(values[version]) for version in paths)
        row(name, old, new, f"{new / old if best is max else old / new:.2f}×")


if __name__ == "__main__":
    main()
