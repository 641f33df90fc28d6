"""Train on a sample, a public corpus or your own files. Empty options count as not given."""

import argparse
import sys
from pathlib import Path

from spacy_wordrep_ner.cli.evaluate import evaluate
from spacy_wordrep_ner.cli.train import train
from spacy_wordrep_ner.corpus.datasets import DATASETS, fetch

ASSETS = Path(__file__).parent.parent / "assets"
SAMPLES = {"sample": "es", "sample-pt": "pt", "sample-tweets": "tweets"}


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpus", help=f"{', '.join([*SAMPLES, *DATASETS])}, or a path")
    parser.add_argument("output", type=Path)
    parser.add_argument("--set", action="append")
    for option in ("recipe", "dev", "lang", "terms", "source"):
        parser.add_argument(f"--{option}", default="")
    given = parser.parse_args()

    language, credit, terms = given.lang or None, None, given.terms or "not stated"
    if given.corpus in SAMPLES:
        folder = ASSETS / "sample" / SAMPLES[given.corpus]
        splits = {split: folder / f"{split}.conll" for split in ("train", "dev")}
        credit, terms = "The model-labelled sample corpus of spacy-wordrep-ner", "CC0 1.0"
        language = language or ("pt" if given.corpus == "sample-pt" else None)
    elif given.corpus in DATASETS:
        splits = fetch(given.corpus, ASSETS / given.corpus, given.source or None)
        language, credit, terms, *_ = DATASETS[given.corpus]
    else:
        splits = {"train": Path(given.corpus)}
    if given.dev:
        splits["dev"] = Path(given.dev)

    print(f"Corpus: {credit or given.corpus}. Terms: {terms}.", flush=True)
    joined = language == "pt" and given.corpus not in SAMPLES
    train(
        splits["train"],
        given.output,
        dev=splits.get("dev"),
        lang=language,
        config=given.recipe or "default",
        settings=given.set,
        terms=terms,
        credit=credit,
        join_contractions=joined,
    )
    if "test" in splits:
        print(f"\nScores on {splits['test']}:")
        evaluate(str(given.output), splits["test"], sentences_per_doc=10, join_contractions=joined)


if __name__ == "__main__":
    try:
        main()
    except (ValueError, OSError) as error:
        sys.exit(f"Error: {error}")
