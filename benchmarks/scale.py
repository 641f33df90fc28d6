"""Corpus scale: `wordrep-ner tag` on 20M words, Spark, memory, and growth at ten times the size."""

import json
import os
import random
import re
import sys
from itertools import cycle, islice
from pathlib import Path

from common import CONLL, DATA, consume, header, load_peer, measured, raw_paragraphs, row, run_parts

import gold
from spacy.util import minibatch

from spacy_wordrep_ner.base.text_files import read_text
from spacy_wordrep_ner.corpus.documents import unpacked
from spacy_wordrep_ner.pipelines.loading import load_pipeline

COMMAND = [sys.executable, "-m", "spacy_wordrep_ner"]
WORDS = 20_000_000
SPARK = """
import sys
from pyspark.sql import SparkSession
from spacy_wordrep_ner.spark import with_entities
builder = SparkSession.builder.master("local-cluster[2, 1, 2048]")
spark = builder.config("spark.ui.enabled", "false").getOrCreate()
with_entities(spark.read.json(sys.argv[1], "text string")).write.json(sys.argv[2])
"""


def write_records(path, paragraphs):
    with path.open("w", encoding="utf-8") as file:
        file.writelines(
            json.dumps({"text": text}, ensure_ascii=False) + "\n" for text in paragraphs
        )
    return path


def tag(folder):
    """The peer gets every 50th paragraph, since all would take it half an hour."""
    everything = write_records(folder / "all.jsonl", raw_paragraphs(WORDS))
    some = write_records(folder / "some.jsonl", islice(raw_paragraphs(WORDS), 0, None, 50))
    tenth = write_records(folder / "tenth.jsonl", raw_paragraphs(WORDS // 10))
    load_peer().to_disk(folder / "peer")
    os.environ |= {"PYSPARK_PYTHON": sys.executable, "SPARK_LOCAL_IP": "127.0.0.1"}
    output = ["--output", folder / "out.jsonl"]
    header("JSONL to JSONL", "Words", "Seconds", "Peak MB", "Words a second")
    for name, words, command in [
        ("spaCy `ner`", WORDS // 50, [*COMMAND, "tag", some, *output, "--model", folder / "peer"]),
        ("One worker", WORDS // 10, [*COMMAND, "tag", tenth, *output]),
        ("One worker", WORDS, [*COMMAND, "tag", everything, *output]),
        ("Two workers", WORDS, [*COMMAND, "tag", everything, *output, "--workers", "2"]),
        (
            "Spark, two executors",
            WORDS,
            [sys.executable, "-c", SPARK, everything, folder / "spark"],
        ),
    ]:
        seconds, megabytes = measured(command)
        row(name, words, seconds, megabytes if "Spark" not in name else "", round(words / seconds))


def _full_of_numbers(n_words):
    """Clinical notes, with other digits in each copy, so that the numbers stay new."""
    notes, digits = [note.text for note in gold.clinical_notes(DATA, "dev")], random.Random(0)
    # Their heads and feet are forms, and the case between is prose.
    forms = [f"{lines[:700]}\n{lines[-250:]}" for lines in notes]
    for text in cycle(forms):
        if (n_words := n_words - len(text.split())) < 0:
            return
        yield re.sub(r"(?<=\d)\d", lambda _: digits.choice("0123456789"), text)


def details(folder):
    header("`tag`, start to exit", "Words", "Seconds", "With `--details`", "Ratio")
    for name, texts in [("Prose", raw_paragraphs), ("Clinical forms", _full_of_numbers)]:
        records = write_records(folder / "in.jsonl", texts(WORDS // 5))
        command = [*COMMAND, "tag", records, "--output", folder / "out.jsonl"]
        plain, more = (measured([*command, *own])[0] for own in ([], ["--details"]))
        row(name, WORDS // 5, plain, more, f"{more / plain:.2f}")


def redact(folder):
    header("`redact`, start to exit", "Words", "Seconds", "Peak MB", "Words a second")
    for name, suffix, words, workers in [
        ("Text", "txt", WORDS // 10, 1),
        ("Text", "txt", WORDS, 1),
        ("JSONL", "jsonl", WORDS // 10, 1),
        ("JSONL", "jsonl", WORDS, 1),
        ("JSONL, two workers", "jsonl", WORDS, 2),
    ]:
        source, copy = folder / f"in.{suffix}", folder / f"out.{suffix}"
        if suffix == "txt":
            source.write_text("\n\n".join(raw_paragraphs(words)), "utf-8")
        else:
            write_records(source, raw_paragraphs(words))
        cost = measured([*COMMAND, "redact", source, "--output", copy, "--workers", str(workers)])
        row(name, words, *cost, round(words / cost[0]))


def memory(folder):
    nlp, n_tokens, shown = load_pipeline(), 0, 0
    header("Tokens under `memory_zone`", "Resident MB")
    for texts in minibatch(raw_paragraphs(WORDS * 0.88), 2000):
        with nlp.memory_zone():
            n_tokens += consume(nlp.pipe(texts))
        if n_tokens >= shown + WORDS / 10:
            shown += WORDS / 10
            pages = int(Path("/proc/self/statm").read_text().split()[1])
            row(n_tokens, pages * os.sysconf("SC_PAGE_SIZE") // 2**20)


def growth(folder):
    header("Command", "Copies", "Seconds", "Peak MB")
    for name, source, arguments in [
        ("convert", CONLL["train"], ["convert", "{}", "--output", folder / "out.jsonl"]),
        ("evaluate", CONLL["train"], ["evaluate", "bundled", "{}"]),
    ]:
        for copies in (1, 10):
            (path := folder / "copies.conll").write_text(
                (read_text(source) + "\n") * copies, "utf-8"
            )
            row(name, copies, *measured([*COMMAND, *(path if a == "{}" else a for a in arguments)]))


def training(folder):
    """A tenth of each copy's words get a new ending, so that the vocabulary grows."""
    lines = read_text(CONLL["train"]).splitlines(keepends=True)
    with (path := folder / "copies.conll").open("w", encoding="utf-8") as file:
        for copy in range(10):
            changed = (
                line.replace(" ", f"{chr(97 + copy)} ", n % 10 == copy)
                for n, line in enumerate(lines)
            )
            file.writelines([*changed, "\n"])
    header("Training on ten times CoNLL", "Seconds", "Peak MB")
    row(
        "`default`",
        *measured([*COMMAND, "train", path, "--dev", CONLL["testa"], "--output", folder / "model"]),
    )


def clinical(folder):
    header("MEDDOCAN dev", "F1", "Seconds", "Peak MB")
    with unpacked(DATA / "meddocan/meddocan-brat.tar.xz") as cases:
        command = [
            *COMMAND,
            "train",
            cases / "train",
            "--dev",
            cases / "dev",
            "--output",
            folder / "model",
        ]
        cost = measured(command)
        scores = json.loads((folder / "model/meta.json").read_text("utf-8"))["performance"]
        row("`wordrep-ner train`", f"{100 * scores['ents_f']:.2f}", *cost)


if __name__ == "__main__":
    run_parts(__doc__, tag, details, redact, memory, growth, training, clinical)
