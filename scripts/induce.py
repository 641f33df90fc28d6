"""Induce Brown clusters and vectors: induce.py RAW FOLDER LANG. Empty RAW: the sample's."""

import sys
from pathlib import Path

from spacy_wordrep_ner.base.errors import UserError
from spacy_wordrep_ner.cli import clean_up_on_signals, induce
from spacy_wordrep_ner.corpus.examples import read_examples
from spacy_wordrep_ner.text.tokenizer import blank

SAMPLE = Path(__file__).parent.parent / "assets/sample/es/train.conll"


def main(raw, folder, lang):
    text, classes = Path(raw), 1000
    if not raw:
        print("No raw text given, so the sample's stands in. Real gains need millions of words.")
        text, classes = folder / "sample.txt", 50
        folder.mkdir(parents=True, exist_ok=True)
        docs = (example.reference.text for example in read_examples(blank("es"), SAMPLE))
        text.write_text("\n".join(docs), encoding="utf-8")
    induce.brown([text], folder / "brown.paths", classes, lang=lang)
    induce.vectors([text], folder / "vectors.bin", lang=lang)


if __name__ == "__main__":
    clean_up_on_signals()
    try:
        main(sys.argv[1], Path(sys.argv[2]), sys.argv[3] or "es")
    except (UserError, OSError) as error:
        sys.exit(f"Error: {error}")
