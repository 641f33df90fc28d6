"""Build the bundled tables and model, a step at a time. docs/model-card.md lists what goes in."""

import argparse
import os
from hashlib import sha256
from pathlib import Path
from unittest.mock import patch

import gold
import model_labelled
import names
import numpy as np
import own_labels
import paragraphs
from fine_tuning import fine_tune, merge
from generated import generated, with_titles_and_lists
from prior import build_prior
from tokenising import finest, tokenised
from trainer import FINE, OURS, ConventionsTrainer, DetailsTrainer
from written import WRITTEN, read_marked

from spacy_wordrep_ner.base.files import write_bytes
from spacy_wordrep_ner.components.crf_ner import CrfNer
from spacy_wordrep_ner.distill import distillation, teachers
from spacy_wordrep_ner.distill.batches import TrainingText, WeightedText
from spacy_wordrep_ner.distill.labelled import Labelled, Passage
from spacy_wordrep_ner.distill.training import EncoderSettings, Prior
from spacy_wordrep_ner.distill.transformer import TransformerTeacher
from spacy_wordrep_ner.representations.brown import read_lookups, read_paths
from spacy_wordrep_ner.representations.context.shape import EncoderShape
from spacy_wordrep_ner.representations.induce_brown import induce_brown, write_paths
from spacy_wordrep_ner.representations.raw_text import NumberedText
from spacy_wordrep_ner.representations.vector_sources import read_vectors
from spacy_wordrep_ner.representations.vectors import VectorTable
from spacy_wordrep_ner.tagging.bundled import (
    BUNDLED_FOLDER,
    DETAILS_LAYOUT,
    bundled_encoder,
    pack_bundled,
)
from spacy_wordrep_ner.text.tokenizer import blank

WORK = Path("training/bundled")
ADAPTER = Path(__file__).parents[2] / "assets/teacher"
MOST_BYTES = 30_000_000

# For each kind of text: its convention, how often one pass sees it, and the share of names swapped.
SOURCES = {
    "labelled": (FINE, 2.0, 0.15),
    "doubtful": (FINE, 6.0, 0.15),
    "teacher": (FINE, 1.0, 0.08),
    "titled": (OURS, 0.4, 0.15),
    "clinical": (FINE, 1.0, 0.3),
    "written": (OURS, 4.0, 0.5),
    "generated": (OURS, 0.5, 0.0),
    "spare": (OURS, 0.3, 0.0),
    "ancora": ("ancora", 1.5, 0.1),
    "bosque": ("universal", 1.5, 0.1),
    "ewt": ("universal", 1.5, 0.1),
    "nerde": ("nerde", 1.0, 0.1),
    "xlime": ("xlime", 2.0, 0.1),
    "btc": ("btc", 3.0, 0.1),
    "wnut": ("wnut", 3.0, 0.1),
    "wikigold": ("wikipedia", 2.0, 0.1),
    "crossner": ("wikipedia", 1.0, 0.1),
}
# More passes fit the labels better, and other text worse. People draw edges in more ways than a
# model does, so the smoothing is chosen for calibration on the dev half of benchmarks/real_text.py.
SETTINGS = EncoderSettings(passes=1.25, rate=2e-3, word_rate=0.02, min_docs=2, smoothing=0.1)
# The same for details, without conventions or swaps.
DETAILS_SOURCES = {"labelled": 3.0, "teacher": 1.0, "clinical": 1.5, "generated": 1.0}
DETAILS_SETTINGS = EncoderSettings(
    passes=2.5, rate=3e-3, word_rate=0.02, min_docs=2, smoothing=0.01
)
# The longest runs let it count a number's digits.
DETAILS_SHAPE = EncoderShape(word=96, deep=64, shape_runs=(4, 1, 16))
GENERATED_DOCUMENTS = 100_000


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
    fine_tune(model_labelled.teacher_epochs(data), model_labelled.TAGS, WORK / "adapter")
    for name in ("adapter_config.json", "adapter_model.safetensors", "config.json"):
        write_bytes(ADAPTER / name, (WORK / "adapter" / name).read_bytes())


def _save(name, passages):
    """Save the names of some passages, and their details if the model for those wants them."""
    passages = list(passages)
    own = (model_labelled.only(model_labelled.NAMES, passage) for passage in passages)
    tokenised(own).save(WORK / f"labelled/{name}.bin")
    if name in DETAILS_SOURCES:
        own = (model_labelled.only(model_labelled.DETAILS, passage) for passage in passages)
        text = tokenised(own, DETAILS_LAYOUT)
        # A detail inside a token, as in "1540-1596", takes all of it.
        text.confidences[text.confidences == 0] = 0.7
        text.save(WORK / f"labelled/{name}-details.bin")


def _first_words(texts, n_words):
    for text in texts:
        if (n_words := n_words - text.count(" ") - 1) < 0:
            return
        yield Passage(text, [])


def label(data, n_words):
    merge(ADAPTER, WORK / "teacher")
    find = TransformerTeacher(str(WORK / "teacher"), finest(), True, layers=("", "details"))
    slow = teachers.Teacher(find, blank("es"))
    identity = sha256((ADAPTER / "adapter_model.safetensors").read_bytes()).hexdigest()

    def found(passages):
        labelled = teachers.label(passages, slow, identity, WORK / "shards")
        return map(model_labelled.by_whole_pieces, labelled)

    notes = gold.clinical_notes(data)
    _save("clinical", map(gold.mended_by, found(notes), notes))
    real = list(found(_first_words(paragraphs.choose(data, gold.passages(data)), n_words)))
    _save("teacher", real)
    with_four = map(model_labelled.with_four_labels, real)
    _save("titled", _sure(with_titles_and_lists(names.read_lists(data), with_four)))


def _sure(docs):
    return (Passage(text, [(*span, 1.0) for span in spans]) for text, spans in docs)


def _model_labelled(data):
    return [model_labelled.as_passage(record) for _, record in model_labelled.records(data)]


def gather(data):
    """Prepare all that needs no teacher: the other labelled text, and what is known of words."""
    lists, is_held_out = names.read_lists(data), model_labelled.held_out_test(data)
    for name, passages in gold.passages(data).items():
        _save(name, (passage for passage in passages if not is_held_out(passage.text)))
    _save("labelled", _model_labelled(data))
    _save("doubtful", own_labels.passages(data))
    _save("written", _sure(read_marked(WRITTEN.glob("*.txt"))))
    _save("generated", _sure(generated(lists, GENERATED_DOCUMENTS)))
    # A name alone, as in a list or a cell.
    spare = ((name, [(0, len(name), label)]) for name, label in names.spare_names(lists))
    _save("spare", _sure(spare))
    prior = build_prior(data, pipeline, lists, read_paths(WORK / "induced.paths"))
    np.savez(WORK / "prior.npz", **prior._asdict())


def trainer_for(sources, settings):
    texts = {name: Labelled.load(WORK / f"labelled/{name}.bin") for name in sources}
    weighted = [WeightedText(texts[name], *row[1:]) for name, row in sources.items()]
    n_tokens = sum(len(source.text.types) * source.repeats for source in weighted)
    print(f"{n_tokens:,.0f} tokens a pass", flush=True)
    saved = np.load(WORK / "prior.npz")
    prior = Prior(saved["keys"], saved["facts"], saved["known_names"].tolist())
    conventions = [row[0] for row in sources.values()]
    material = TrainingText(weighted, texts["spare"])
    return ConventionsTrainer(material, conventions, bundled_encoder(), prior, settings)


def pipeline_of(data, trained):
    sample = list(map(model_labelled.with_four_labels, _model_labelled(data)[::40]))
    return distillation.pipeline_of(trained, blank("es"), sample)


def encoder(data):
    trainer = trainer_for(SOURCES, SETTINGS)
    trainer.fit(WORK / "encoder.checkpoint")
    write_model("model", pipeline_of(data, trainer.encoder()))
    (WORK / "encoder.checkpoint").unlink(missing_ok=True)


def details_trainer(sources, settings, shape):
    weighted = [
        WeightedText(Labelled.load(WORK / f"labelled/{name}-details.bin"), repeats)
        for name, repeats in sources.items()
    ]
    return DetailsTrainer(TrainingText(weighted), bundled_encoder(), settings, shape)


def details_pipeline(data, trained):
    sample = _sure(generated(names.read_lists(data), 2000))
    own = [model_labelled.only(model_labelled.DETAILS, passage) for passage in sample]
    with patch.object(CrfNer, "_first_layout", DETAILS_LAYOUT):
        return distillation.pipeline_of(trained, blank("es"), own)


def details(data):
    trainer = details_trainer(DETAILS_SOURCES, DETAILS_SETTINGS, DETAILS_SHAPE)
    trainer.fit(WORK / "details.checkpoint")
    write_model("details", details_pipeline(data, trainer.encoder()))
    (WORK / "details.checkpoint").unlink(missing_ok=True)


def write_model(part, nlp):
    path, model = BUNDLED_FOLDER / f"{part}.bin", nlp.get_pipe("wordrep_crf_ner").model
    packed = pack_bundled(part, model.to_dict() | {"borrowed": {}})
    others = (other for other in BUNDLED_FOLDER.iterdir() if other != path)
    if (size := len(packed) + sum(other.stat().st_size for other in others)) > MOST_BYTES:
        raise SystemExit(f"Not written: {size:,} bytes are more than {MOST_BYTES:,}.")
    write_bytes(path, packed)
    print(f"Wrote {path.name}. The bundled files are {size:,} bytes.")


if __name__ == "__main__":
    steps = {step.__name__: step for step in (tables, gather, teacher, label, encoder, details)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("step", choices=steps)
    parser.add_argument("data", type=Path, help="the folder of corpora")
    parser.add_argument("--words", type=int, default=2_800_000, help="how much text to `label`")
    arguments = parser.parse_args()
    steps[arguments.step](arguments.data, *([arguments.words] if arguments.step == "label" else []))
