"""Build the bundled tables and model, a step at a time. docs/model-card.md lists what goes in."""

import argparse
import os
import random
from pathlib import Path

import gold
import model_labelled
import names
import paragraphs
from fine_tuning import fine_tune
from prior import build_prior
from written import WRITTEN, read_marked

from spacy_wordrep_ner.base.files import write_bytes
from spacy_wordrep_ner.bulk.inputs import Inputs
from spacy_wordrep_ner.distill import distillation, teachers
from spacy_wordrep_ner.distill.batches import TrainingText, WeightedText
from spacy_wordrep_ner.distill.labelled import Labelled, Passage, labelled
from spacy_wordrep_ner.distill.training import EncoderSettings, Trainer
from spacy_wordrep_ner.representations.brown import read_lookups, read_paths
from spacy_wordrep_ner.representations.context.shape import EncoderShape
from spacy_wordrep_ner.representations.induce_brown import induce_brown, write_paths
from spacy_wordrep_ner.representations.raw_text import NumberedText
from spacy_wordrep_ner.representations.vector_sources import read_vectors
from spacy_wordrep_ner.representations.vectors import VectorTable
from spacy_wordrep_ner.tagging.bundled import BUNDLED_FOLDER, pack_bundled
from spacy_wordrep_ner.text.tokenizer import blank

WORK = Path("training/bundled")
DEV = Path(__file__).parents[2] / "benchmarks/today"
MOST_BYTES = 25_000_000

# Each human-labelled corpus's language, its share in one of the teacher's two passes, and how
# often the encoder sees it in one of its own.
GOLD = {
    "ancora": ("es", 0.85, 2.0),
    "bosque": ("pt", 0.7, 1.5),
    "xlime": ("es", 1.0, 2.5),
    "ewt": ("en", 0.7, 1.5),
    "wnut": ("en", 0.5, 1.0),
    "wikigold": ("en", 1.0, 2.0),
    "crossner": ("en", 0.3, 0.8),
}
SILVER = {"es-names": 1.0, "pt-names": 1.0, "es-news": 1.5, "pt-news": 1.5}
SETTINGS = EncoderSettings(passes=4, rate=3e-3, word_rate=0.03, min_docs=2)
SHAPE = EncoderShape()


def pipeline(name):
    """spaCy's pipelines are installed, or in the folder WORDREP_MODELS."""
    folder = Path(os.environ.get("WORDREP_MODELS", "")) / name
    return folder if folder.is_dir() else name


def tables(data):
    text = NumberedText(paragraphs.lines(data, "raw/*"), blank("es"))
    write_paths(induce_brown(text, 1000, 3), WORK / "induced.paths")
    found = {
        "es": read_lookups("es", 500_000),
        "en": read_lookups("en", 200_000),
        "es_vectors": VectorTable.build(read_vectors(pipeline("es_core_news_md")), 128, step=4),
    }
    write_bytes(BUNDLED_FOLDER / "tables.bin", pack_bundled("tables", found))


def teacher(data):
    epochs = model_labelled.teacher_epochs(data)
    fine_tune("FacebookAI/xlm-roberta-base", epochs, model_labelled.TAGS, WORK / "teacher")


def _with_four_labels(teacher):
    """The teacher tells products, works, events and laws apart. The model calls them all MISC."""

    def find(texts):
        return [
            [(a, b, label if label in gold.LABELS else "MISC", p) for a, b, label, p in found]
            for found in teacher.find(texts)
        ]

    return teacher._replace(find=find)


def label(data):
    folder = WORK / "labelled"
    slow = _with_four_labels(teachers.load_teacher(str(WORK / "teacher"), "es", in_int8=True))
    found = teachers.label(
        (Passage(text, []) for text in paragraphs.choose(data)), slow, "bundled", WORK / "shards"
    )
    labelled(blank("es"), found).save(folder / "paragraphs.bin")
    for name, corpus in gold.corpora(data).items():
        records = gold.records(corpus, random.Random(0), slow.find)
        labelled(blank(GOLD[name][0]), records).save(folder / f"gold-{name}.bin")
    for name in SILVER:
        given = Inputs([data / f"silver/{name}.jsonl.xz"], None, "text", "utf-8", skip_bad=False)
        labelled(blank(name[:2]), teachers.given_labels(given.records())).save(
            folder / f"{name}.bin"
        )


def _material(lists):
    def saved(name):
        return Labelled.load(WORK / f"labelled/{name}.bin")

    def sure(docs):
        return labelled(
            blank("es"), (Passage(text, [(*s, 1.0) for s in spans]) for text, spans in docs)
        )

    spare = sure((name, [(0, len(name), label)]) for name, label in names.spare_names(lists))
    sources = [
        WeightedText(saved("paragraphs"), swaps=0.08),
        *(WeightedText(saved(name), repeats, swaps=0.08) for name, repeats in SILVER.items()),
        *(WeightedText(saved(f"gold-{name}"), row[2], swaps=0.2) for name, row in GOLD.items()),
        WeightedText(sure(read_marked(WRITTEN.glob("*.txt"))), repeats=12, swaps=0.5),
        # A name alone, as in a list or a cell.
        WeightedText(spare, repeats=0.5),
    ]
    print(f"{sum(len(source.text.types) for source in sources):,} tokens", flush=True)
    return TrainingText(sources, spare)


def _dev_records(data):
    docs = gold.places_as_loc(gold.read(data / "ancora/dev.conll")) + gold.tweet_splits(data)["dev"]
    return [
        *gold.records(gold.Corpus(docs, True), random.Random(0)),
        *(Passage(*record) for record in read_marked(DEV.glob("dev-*"))),
    ]


def encoder(data):
    lists = names.read_lists(data)
    prior = build_prior(data, pipeline, lists, read_paths(WORK / "induced.paths"))
    trainer = Trainer(_material(lists), prior, SETTINGS, SHAPE)
    trainer.fit(WORK / "encoder.checkpoint")
    write_model(data, trainer.encoder())
    (WORK / "encoder.checkpoint").unlink(missing_ok=True)


def write_model(data, trained):
    nlp = distillation.pipeline_of(trained, blank("es"), _dev_records(data))
    model = nlp.get_pipe("wordrep_crf_ner").model.to_dict() | {"borrowed": {}}
    packed = pack_bundled("model", model)
    if (size := len(packed) + (BUNDLED_FOLDER / "tables.bin").stat().st_size) > MOST_BYTES:
        raise SystemExit(f"Not written: {size:,} bytes are more than {MOST_BYTES:,}.")
    write_bytes(BUNDLED_FOLDER / "model.bin", packed)
    print(f"Wrote the model. With the tables it is {size:,} bytes.")


if __name__ == "__main__":
    steps = {step.__name__: step for step in (tables, teacher, label, encoder)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("step", choices=steps)
    parser.add_argument("data", type=Path, help="the folder of corpora")
    arguments = parser.parse_args()
    steps[arguments.step](arguments.data)
