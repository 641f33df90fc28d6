"""Inducing representations: Brown clusters' quality and speed, large tables, and what they add."""

import math
import sys
from collections import Counter
from itertools import pairwise

from common import CONLL, DATA, RAW, examples, f1, header, induced, measured, row, run_parts, train

import numpy as np

from spacy_wordrep_ner.base.text_files import read_lines
from spacy_wordrep_ner.corpus.documents import unpacked
from spacy_wordrep_ner.corpus.examples import read_examples
from spacy_wordrep_ner.text.tokenizer import TOKENIZER, blank

REVIEWS = DATA / "brown/muchocine.tok.xz"
INDUCE = [sys.executable, "-m", "spacy_wordrep_ner", "induce", "brown"]
PEER = """
import lzma, sys
from brown_clustering import BigramCorpus, BrownClustering
sentences = [line.split() for line in lzma.open(sys.argv[1], "rt")]
corpus = BigramCorpus(sentences, alpha=0.5, min_count=3)
clusters = BrownClustering(corpus, m=256).train()
with open(sys.argv[2], "w") as file:
    file.writelines(f"{n:b}\\t{word}\\t1\\n" for n, words in enumerate(clusters) for word in words)
"""
BUILD = """
import sys, spacy
from spacy.training import Example
nlp = spacy.blank("es")
doc = nlp.make_doc(" ".join(f"w{n}" for n in range(2000)))
gold = {"entities": [f"U-L{n % 9}" if n % 5 else "O" for n in range(2000)]}
nlp.add_pipe(sys.argv[1]).initialize(lambda: [Example.from_dict(doc, gold)], source=sys.argv[2])
"""


def bits(paths):
    """Mutual information of adjacent classes. Words left out share one more class."""
    class_of = {cells[1]: cells[0] for cells in (line.split("\t") for line in read_lines(paths))}
    pairs = Counter(pairwise(class_of.get(w) for line in read_lines(REVIEWS) for w in line.split()))
    firsts, seconds, total = Counter(), Counter(), pairs.total()
    for (first, second), count in pairs.items():
        firsts[first] += count
        seconds[second] += count
    terms = (n * math.log2(n * total / (firsts[a] * seconds[b])) for (a, b), n in pairs.items())
    return f"{sum(terms) / total:.4f}"


def brown(folder):
    header("Film reviews, 256 classes", "Seconds", "Peak MB", "Bits")
    paths = folder / "out.paths"
    ours = [*INDUCE, REVIEWS, "--classes", "256", "--pretokenized", "--output", paths]
    row("Ours", *measured(ours), bits(paths))
    row("`wcluster`'s output", "", "", bits(DATA / "brown/muchocine-c256.paths.xz"))
    cost = measured(["timeout", "540", sys.executable, "-c", PEER, REVIEWS, paths])
    row("`brown-clustering`", *((*cost, bits(paths)) if cost else ("stopped at 540", "", "")))


def large(folder):
    header("All the raw text", "Seconds", "Peak MB")
    row("1,000 classes", *measured([*INDUCE, *RAW, "--output", folder / "out.paths"]))


def tables(folder):
    random = np.random.default_rng(0)
    with (folder / "vectors.bin").open("wb") as file:
        file.write(b"1000000 300\n")
        for block in range(100):
            rows = enumerate(random.standard_normal((10_000, 300), np.float32), block * 10_000)
            file.writelines(b"w%d " % n + vector.tobytes() for n, vector in rows)
    header("A million random vectors of 300 dimensions", "Seconds", "Peak MB")
    for factory in ("wordrep_binarized", "wordrep_prototypes", "wordrep_clusters"):
        row(factory, *measured([sys.executable, "-c", BUILD, factory, folder / "vectors.bin"]))


def gains(folder):
    fine = blank("es", {"@tokenizers": TOKENIZER, "style": "fine"})
    with unpacked(DATA / "meddocan/meddocan-brat.tar.xz") as cases:
        clinical = [list(read_examples(fine, cases / split)) for split in ("train", "dev")]
    corpora = {
        "testb": (examples(CONLL["train"]), examples(CONLL["testb"])),
        "MEDDOCAN dev": clinical,
    }
    files = {"paths.brown": induced("brown"), "paths.vectors": induced("vectors")}
    header("Scored on", "Training data", "No tables", "Induced only")
    for name, (training, test) in corpora.items():
        settings = {
            "components.wordrep_crf_ner.bundled_tables": False,
            "components.wordrep_crf_ner.caseless": False,
            "nlp.tokenizer": {"@tokenizers": TOKENIZER, "style": "fine"},
        }
        for step in (20, 5, 1):
            models = (train("induced", training[::step], settings | more) for more in ({}, files))
            row(name, f"{1 / step:.0%}", *(f1(nlp, test) for nlp in models))


if __name__ == "__main__":
    run_parts(__doc__, brown, large, tables, gains)
