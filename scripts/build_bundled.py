"""Rebuild the bundled Spanish model from AnCora's XML and its other open sources.

The sources and their terms are in spacy_wordrep_ner/data/NOTICE.md.
"""

import argparse
import re
import tempfile
from pathlib import Path

from spacy_wordrep_ner.recogniser.saved import SavedRecogniser
from spacy_wordrep_ner.recogniser.seen import seen_names

from spacy_wordrep_ner.base import archive
from spacy_wordrep_ner.base.files import write_bytes
from spacy_wordrep_ner.base.text_files import files_under, read_lines
from spacy_wordrep_ner.components.shared.name_lists import read_gazetteers
from spacy_wordrep_ner.corpus.ancora import ancora_split, read_ancora
from spacy_wordrep_ner.corpus.documents import unpacked
from spacy_wordrep_ner.corpus.examples import read_examples, tokenised_example
from spacy_wordrep_ner.features.defaults import DEFAULT_FEATURES
from spacy_wordrep_ner.features.feature_set import FeatureSet
from spacy_wordrep_ner.model.bundled import BUNDLED_PATH
from spacy_wordrep_ner.model.gold import read_gold
from spacy_wordrep_ner.model.training import train
from spacy_wordrep_ner.pipelines import evaluation
from spacy_wordrep_ner.representations.brown import read_lookups, read_paths
from spacy_wordrep_ner.representations.induce_brown import induce_brown, write_paths
from spacy_wordrep_ner.representations.raw_text import NumberedText
from spacy_wordrep_ner.representations.vector_sources import read_vectors
from spacy_wordrep_ner.representations.vectors import VectorTable
from spacy_wordrep_ner.text.tokenizer import blank, chunk_splitter

MOST_BYTES = 20_000_000
OPENING_WORDS = 12


def openings(text):
    for sentence in re.split(r"(?<=[.!?])\s", text):
        words = re.findall(r"\w+", sentence[:200])[:OPENING_WORDS]
        if len(words) == OPENING_WORDS:
            yield tuple(words)


def induce_clusters(nlp, raw, scored_on, path):
    """Paragraphs that share a sentence's opening with a scored set are left out."""
    examples = (example for scored in scored_on for example in read_examples(nlp, scored))
    scored = {found for example in examples for found in openings(example.reference.text)}
    lines = (line for file in files_under(raw, (".txt",)) for line in read_lines(file))
    with tempfile.TemporaryDirectory() as scratch:
        kept = Path(scratch) / "text.txt"
        with kept.open("w", encoding="utf-8") as file:
            file.writelines(line for line in lines if scored.isdisjoint(openings(line)))
        with NumberedText(read_lines(kept), chunk_splitter(nlp)) as text:
            write_paths(induce_brown(text, 1000, 3), path)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--ancora", type=Path, required=True, help="AnCora-ES: folder or archive")
    parser.add_argument("--raw", type=Path, required=True, help="folder of raw Spanish text")
    parser.add_argument("--places", type=Path, required=True, help="Spanish places, one a line")
    parser.add_argument("--vectors", default="es_core_news_md")
    parser.add_argument("--scored-on", type=Path, nargs="*", default=[], help="keep these out")
    parser.add_argument("--clusters", type=Path, default=Path("training/bundled.paths"))
    parser.add_argument("--output", type=Path, default=BUNDLED_PATH)
    arguments = parser.parse_args()

    nlp = blank("es")
    splits = {"train": [], "dev": [], "test": []}
    with unpacked(arguments.ancora) as folder:
        for file in files_under(folder, (".xml",)):
            splits[ancora_split(file)].append(tokenised_example(nlp.vocab, read_ancora(file)))
    if not arguments.clusters.exists():
        induce_clusters(nlp, arguments.raw, arguments.scored_on, arguments.clusters)
    tables = {
        "es": read_lookups("es", 500_000),
        "en": read_lookups("en", 200_000),
        "es_induced": read_paths(arguments.clusters),
        "es_vectors": VectorTable.build(read_vectors(arguments.vectors), 128, step=4),
        "es_lists": read_gazetteers({"places": arguments.places}, nlp),
    }

    ner = nlp.add_pipe("wordrep_crf_ner")
    docs = [example.predicted for example in splits["train"]]
    features = FeatureSet(DEFAULT_FEATURES, tables)
    recogniser = train(docs, read_gold(splits["train"]), features, ner.settings, caseless=True)
    data = archive.pack(
        ner.factory,
        {"recogniser": SavedRecogniser.of(recogniser, seen_names(splits["train"])).to_dict()},
    )
    ner.from_bytes(data)
    print(f"{len(data):,} bytes. On AnCora dev:")
    print(evaluation.score(evaluation.predict(nlp, splits["dev"])).table())
    if len(data) > MOST_BYTES:
        raise SystemExit(f"Not written: the limit is {MOST_BYTES:,} bytes.")
    write_bytes(arguments.output, data)


if __name__ == "__main__":
    main()
