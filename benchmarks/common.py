"""What the benchmarks share. Import it first: it holds the process to one core's worth of threads.

WORDREP_DATA is the folder of corpora, laid out as benchmarks/README.md says. WORDREP_MODELS may
be a folder that holds spaCy's pipelines, if they are not installed.
"""

import os

for variable in ("OPENBLAS_NUM_THREADS", "OMP_NUM_THREADS", "MKL_NUM_THREADS", "NUMBA_NUM_THREADS"):
    os.environ[variable] = "1"

import argparse
import contextlib
import io
import subprocess
import sys
import tempfile
import time
from bisect import bisect_left
from itertools import accumulate, cycle
from pathlib import Path

import spacy
from spacy.training import Example

from spacy_wordrep_ner.base.text_files import read_lines
from spacy_wordrep_ner.corpus.examples import read_examples
from spacy_wordrep_ner.pipelines import evaluation, recipes
from spacy_wordrep_ner.text.tokenizer import blank

if "WORDREP_DATA" not in os.environ:
    sys.exit("Skipped: set WORDREP_DATA to the folder of corpora (see benchmarks/README.md).")

# The readers of the bundled model's corpora serve the benchmarks too.
sys.path.append(str(Path(__file__).parent.parent / "scripts/bundled"))

DATA = Path(os.environ["WORDREP_DATA"]).resolve()
CONLL = {split: DATA / f"conll2002/esp.{split}" for split in ("train", "testa", "testb")}
RAW = [DATA / f"raw/{name}.txt.xz" for name in ("parlamint", "wikipedia", "muchocine")]
# Files that are slow to make and that several benchmarks use.
WORK = Path(os.environ.get("WORDREP_WORK", "training/benchmarks"))


_TIMED_OUT = 124


def model_path(name):
    folder = Path(os.environ.get("WORDREP_MODELS", "")) / name
    return str(folder) if folder.is_dir() else name


def load_peer(name="es_core_news_md"):
    """The pipeline with its `ner` alone, which has its own token encoder."""
    nlp = spacy.load(model_path(name), enable=["ner"])
    for other in nlp.disabled:
        nlp.remove_pipe(other)
    return nlp


def timed(function, *arguments, **options):
    start = time.perf_counter()
    result = function(*arguments, **options)
    return time.perf_counter() - start, result


def measured(command):
    """Run a command. Gives its seconds, and the peak MB of its largest process.

    Gives None if `timeout` stopped it.
    """
    with tempfile.NamedTemporaryFile("r") as usage:
        # GNU time, because a forked child of this process would report this one's peak.
        timer = ["/usr/bin/time", "-f", "%e %M", "-o", usage.name]
        done = subprocess.run([*timer, *command], capture_output=True, text=True)
        if done.returncode == _TIMED_OUT:
            return None
        if done.returncode:
            sys.exit(done.stderr[-2000:])
        seconds, kilobytes = usage.read().split()
    return round(float(seconds), 1), int(kilobytes) // 1024


def consume(docs):
    return sum(len(doc) for doc in docs)


def raw_paragraphs(n_words):
    """Paragraphs from the start of each raw text, a third of the words from each."""
    for path in RAW:
        left = n_words / len(RAW)
        for line in cycle(read_lines(path)):
            if left <= 0:
                break
            left -= line.count(" ") + 1
            yield line.strip()


def examples(path, sentences_per_doc=10, language="es", **options):
    return list(
        read_examples(blank(language), path, sentences_per_doc=sentences_per_doc, **options)
    )


def first_tokens(labelled, n_tokens):
    """The fewest docs from the start that hold this many tokens."""
    return labelled[: bisect_left(list(accumulate(map(len, labelled))), n_tokens) + 1]


def train(recipe, labelled, overrides=None):
    config = recipes.load_recipe(recipe, overrides) if isinstance(recipe, str) else recipe
    with contextlib.redirect_stderr(io.StringIO()):
        return recipes.train_pipeline(config, labelled, [])


def predictions(nlp, labelled):
    return list(evaluation.predict(nlp, evaluation.in_vocab_of(nlp, labelled)))


def f1(nlp, labelled):
    return round(100 * evaluation.score(predictions(nlp, labelled)).f1, 2)


def rewritten(labelled, change):
    """The same tokens and entities, with `change` applied to each word."""
    result = []
    for example in labelled:
        gold = example.reference
        words = [change(token.text) for token in gold]
        starts = [token.is_sent_start for token in gold]
        predicted = spacy.tokens.Doc(gold.vocab, words, sent_starts=starts)
        reference = predicted.copy()
        reference.ents = [(ent.label_, ent.start, ent.end) for ent in gold.ents]
        result.append(Example(predicted, reference))
    return result


def run_parts(description, *parts):
    """Run the functions that the command line names, or all, each with a scratch folder."""
    by_name = {part.__name__: part for part in parts}
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("parts", nargs="*", help=f"any of {', '.join(by_name)}; by default all")
    for name in parser.parse_args().parts or by_name:
        with tempfile.TemporaryDirectory() as folder:
            by_name[name](Path(folder))


def induced(kind):
    """Brown clusters or word2vec vectors from all the raw text, made on first use."""
    from spacy_wordrep_ner.cli import induce

    path = WORK / {"brown": "raw.paths", "vectors": "raw.bin"}[kind]
    if not path.exists():
        options = {"workers": 1, "epochs": 4} if kind == "vectors" else {}
        getattr(induce, kind)(RAW, path, **options)
    return str(path)


def row(*cells):
    """Print a row of a Markdown table."""
    print(
        "|",
        " | ".join(f"{cell:,}" if type(cell) is int else str(cell) for cell in cells),
        "|",
        flush=True,
    )


def header(*cells):
    print()
    row(*cells)
    row(*["---"] * len(cells))
