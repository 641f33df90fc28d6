"""Train on a sample, a public corpus or your own files. Empty options count as not given."""

import argparse
import sys
from pathlib import Path

from spacy_wordrep_ner.base.errors import UserError
from spacy_wordrep_ner.cli import clean_up_on_signals
from spacy_wordrep_ner.cli.evaluate import evaluate
from spacy_wordrep_ner.cli.train import train
from spacy_wordrep_ner.corpus.datasets import DATASETS, fetch

ASSETS = Path(__file__).parent.parent / "assets"
# Each workflow's sample, language and recipe.
WORKFLOWS = {
    "general": ("es", None, "default"),
    "portuguese": ("pt", "pt", "accurate"),
    "tweets": ("tweets", None, "tweets"),
}


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpus", help=f"{', '.join(['sample', *DATASETS])}, or a path")
    parser.add_argument("output", type=Path)
    parser.add_argument("--workflow", choices=WORKFLOWS, default="general")
    for option in ("recipe", "dev", "lang", "terms", "source", "brown", "vectors"):
        parser.add_argument(f"--{option}", default="")
    given = parser.parse_args()

    sample, language, recipe = WORKFLOWS[given.workflow]
    language, credit, terms = given.lang or language, None, given.terms or "not stated"
    if given.corpus == "sample":
        folder = ASSETS / "sample" / sample
        splits = {split: folder / f"{split}.conll" for split in ("train", "dev")}
        credit, terms = "The model-labelled sample corpus of spacy-wordrep-ner", "CC0 1.0"
    elif given.corpus in DATASETS:
        splits = fetch(given.corpus, ASSETS / given.corpus, given.source or None)
        language, credit, terms, *_ = DATASETS[given.corpus]
    else:
        splits = {"train": Path(given.corpus)}
    if given.dev:
        splits["dev"] = Path(given.dev)

    print(f"Corpus: {credit or given.corpus}. Terms: {terms}.", flush=True)
    joined = language == "pt" and given.corpus != "sample"
    paths = {"brown": given.brown, "vectors": given.vectors}
    train(
        splits["train"],
        given.output,
        dev=splits.get("dev"),
        lang=language,
        config=given.recipe or recipe,
        settings=[f"paths.{name}={path}" for name, path in paths.items() if path],
        terms=terms,
        credit=credit,
        join_contractions=joined,
    )
    if "test" in splits:
        print(f"\nScores on {splits['test']}:")
        evaluate(str(given.output), splits["test"], sentences_per_doc=10, join_contractions=joined)


if __name__ == "__main__":
    clean_up_on_signals()
    try:
        main()
    except (UserError, OSError) as error:
        sys.exit(f"Error: {error}")
