"""Training on CoNLL-2002 beside CRFsuite or beside `spacy train`, each in its own process."""

import argparse
import sys
import tempfile
from pathlib import Path

from common import CONLL, examples, f1, header, measured, model_path, rewritten, row

import spacy
from spacy.cli.init_config import init_config
from spacy.tokens import DocBin

from spacy_wordrep_ner.pipelines.recipes import load_recipe

NO_VECTORS = ["word", "lower", "shape", "affixes", "brown", "frequency"]


def run(name, config, folder):
    """Times `spacy train` from start to finish, reading and saving included."""
    config.to_disk(folder / "config.cfg")
    command = [sys.executable, "-m", "spacy", "train", folder / "config.cfg", "-o", folder / name]
    command += ["--paths.train", folder / "train.spacy", "--paths.dev", folder / "dev.spacy"]
    seconds, megabytes = measured(command)
    nlp, test = spacy.load(folder / name / "model-best"), examples(CONLL["testb"])
    scores = [f1(nlp, rewritten(test, change)) for change in (str, str.lower, str.upper)]
    row(name, seconds, megabytes, *scores)
    return seconds


def crf(**settings):
    config = load_recipe("default")
    config["components"]["wordrep_crf_ner"].update(settings)
    return config


def spacy_ner():
    """Its best run: from the trained `ner` of es_core_news_md, as ours starts from its encoder."""
    config = init_config(lang="es", pipeline=["ner"], optimize="accuracy")
    config["paths"]["vectors"] = model_path("es_core_news_md")
    config["nlp"]["pipeline"] = ["ner"]
    config["components"] = {"ner": {"source": model_path("es_core_news_md")}}
    config["training"].update(dropout=0.25, patience=1000)
    config["training"]["optimizer"]["use_averages"] = True
    return config


def main():
    shared = {"features": NO_VECTORS, "caseless": False}
    pairs = {
        "crfsuite": lambda: (
            ("Factored L-BFGS", crf(**shared)),
            ("CRFsuite", crf(**shared, trainer="crfsuite", scheme="BIO", max_steps=100)),
        ),
        "spacy": lambda: (("default", crf()), ("spaCy ner", spacy_ner())),
    }
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("peer", choices=pairs)
    chosen = parser.parse_args().peer
    ours, peer = pairs[chosen]()
    header("Trainer", "Seconds", "Peak MB", "testb F1", "Lower case", "Upper case")
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        for name, split in (("train", "train"), ("dev", "testa")):
            docs = (example.reference for example in examples(CONLL[split]))
            DocBin(docs=docs).to_disk(folder / f"{name}.spacy")
        our_seconds, peer_seconds = run(*ours, folder), run(*peer, folder)
    print(f"\nRatio: {peer_seconds / our_seconds:.1f}×")


if __name__ == "__main__":
    main()
