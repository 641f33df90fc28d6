"""`wordrep-ner distill`, and the torch network against the one that tags."""

import json
import re

import numpy as np
import pytest
import spacy
from helpers import SAMPLE, cli, ents

torch = pytest.importorskip("torch", reason="the distill extra is not installed")

from spacy_wordrep_ner.bulk.inputs import Inputs
from spacy_wordrep_ner.corpus.examples import read_examples
from spacy_wordrep_ner.distill import teachers, training
from spacy_wordrep_ner.distill.batches import TrainingText, WeightedText
from spacy_wordrep_ner.distill.labelled import Passage, labelled
from spacy_wordrep_ner.distill.student import Student
from spacy_wordrep_ner.representations.context.encoder import Encoder
from spacy_wordrep_ner.representations.context.layers import UNIT
from spacy_wordrep_ner.representations.context.lexicon import short_keys
from spacy_wordrep_ner.representations.context.shape import EncoderShape
from spacy_wordrep_ner.tagging.bundled import bundled_encoder
from spacy_wordrep_ner.text.tokenizer import blank
from spacy_wordrep_ner.text.tokens import windows
from spacy_wordrep_ner.text.words import Words

HUB_MODEL = "dslim/bert-base-NER"
SETTINGS = training.EncoderSettings(passes=3, rate=2e-3, word_rate=0.02)


@pytest.fixture(scope="module")
def records():
    examples = read_examples(blank("es"), SAMPLE / "es/train.conll")
    sentences = (sentence.as_doc() for example in examples for sentence in example.reference.sents)
    return [
        Passage(s.text, [(e.start_char, e.end_char, e.label_, 1.0) for e in s.ents])
        for s in sentences
    ]


@pytest.fixture(scope="module")
def material(records):
    return TrainingText([WeightedText(labelled(blank("es"), records))])


@pytest.fixture(scope="module")
def hub_teacher():
    try:
        return teachers.load_teacher(HUB_MODEL, "en").find
    except OSError:
        pytest.skip("the Hugging Face hub cannot be reached")


def test_tagging_computes_what_training_did(material):
    trainer = training.Trainer(material, bundled_encoder(), SETTINGS)
    trainer.fit()
    encoder, text = trainer.encoder(), material.text
    batch = material.batch(np.arange(len(text.doc_bounds()) - 1), 0, varied=False)
    with torch.no_grad():
        _, candidates, window, deep = trainer(batch)
    words = Words(text.words)
    read = windows(text.types, text.breaks), text.breaks, words.folded_keys[text.types]
    state = encoder.encode(encoder.type_rows(words), *read)
    both, ours, theirs = np.intersect1d(state.candidates, candidates, return_indices=True)
    assert len(both) > 0.98 * len(candidates) > 1000
    assert np.abs(state.window / UNIT - window.numpy()).mean() < 0.02
    assert np.median(np.abs(state.deep[ours] / UNIT - deep.numpy()[theirs])) < 0.03


def test_training_goes_on_from_a_checkpoint(material, tmp_path, monkeypatch):
    whole = training.Trainer(material, bundled_encoder(), SETTINGS)
    whole.fit()
    monkeypatch.setattr(training, "_CHECKPOINT_SECONDS", -1)
    taught, batch = [], material.batch

    def interrupted_once(docs, step):
        taught.append(step)
        if taught == [0, 1, 2]:
            raise KeyboardInterrupt
        return batch(docs, step)

    with monkeypatch.context() as patch:
        patch.setattr(material, "batch", interrupted_once)
        with pytest.raises(KeyboardInterrupt):
            training.Trainer(material, bundled_encoder(), SETTINGS).fit(tmp_path / "checkpoint")
        resumed = training.Trainer(material, bundled_encoder(), SETTINGS)
        resumed.fit(tmp_path / "checkpoint")
    assert taught[:4] == [0, 1, 2, 2]
    assert resumed.encoder().digest == whole.encoder().digest


def test_a_stopped_run_keeps_its_labels_and_logs_progress(tmp_path, capsys):
    asked = []

    def find(texts):
        asked.extend(texts)
        return [[(0, 3, "X", 0.5)] for _ in texts]

    teacher = teachers.Teacher(find, None)
    passages = [Passage(f"Ana {number} " * 200, []) for number in range(100)]
    next(teachers.label(passages, teacher, "one", tmp_path))
    assert 0 < len(asked) < 50
    found = list(teachers.label(passages, teacher, "one", tmp_path))
    assert asked == [passage.text for passage in passages]
    assert found == [Passage(text, [(0, 3, "X", 0.5)]) for text in asked]
    assert "Labelling: 40.1k words in" in capsys.readouterr().err


def test_only_words_of_three_files_and_no_addresses_join_the_lexicon(tmp_path):
    for name in "abc":
        own = "Zuleikita vive en Lima. " * 400 * (name == "a")
        (tmp_path / f"{name}.txt").write_text(f"{own}Zorrotzito es zz@zz.es en Lima {name}.")
    given = teachers.passages(Inputs([tmp_path], None, "text", None, False).records())
    marked = (passage._replace(found=[(0, 9, "X", 1.0)]) for passage in given)
    trainer = training.Trainer(
        TrainingText([WeightedText(labelled(blank("es"), marked))]), bundled_encoder(), SETTINGS
    )
    keys = short_keys(Words(["Zorrotzito", "Zuleikita", "zz@zz.es"]).folded_keys)
    assert np.isin(keys, trainer.encoder().lexicon.keys).tolist() == [True, False, False]


@pytest.mark.parametrize(
    "shape",
    [
        EncoderShape(deep=100),
        EncoderShape(affixes=31),
        EncoderShape(window=256),
        EncoderShape(later_layers=(((-3, 0, 1), False),)),
    ],
)
def test_a_shape_that_the_kernels_cannot_take_is_refused(shape):
    with pytest.raises(ValueError, match="encoder"):
        Student(shape, 8)


def test_an_encoder_keeps_its_own_depth(material):
    prior = training.Prior(np.arange(2, dtype=np.uint32), np.zeros((2, 1), np.float16), ["Lima"])
    shape = EncoderShape(4, 2, 32, 32, 32, 32, (((-2, 0, 1), True),))
    encoder = training.Trainer(material, prior, SETTINGS, shape).encoder()
    assert encoder.shape == shape
    assert encoder.value(blank("es")("Vive en Lima")[2]).shape == (64,)
    with pytest.raises(ValueError, match="do not fit each other"):
        Encoder.from_content(encoder.content | {"later_layers": EncoderShape().later_layers})


def tiny_teacher(folder, labels, half=False):
    """Its tags depend on the word alone: the last label for a name, and O for any other."""
    from tokenizers import Tokenizer, models, pre_tokenizers
    from transformers import BertConfig, BertForTokenClassification, PreTrainedTokenizerFast

    pieces = Tokenizer(models.WordLevel({"other": 0, "Ana": 1, "Soto": 2}, unk_token="other"))
    pieces.pre_tokenizer = pre_tokenizers.Whitespace()
    PreTrainedTokenizerFast(tokenizer_object=pieces).save_pretrained(folder)
    sizes = {
        "hidden_size": 2,
        "num_hidden_layers": 0,
        "num_attention_heads": 1,
        "pad_token_id": None,
    }
    config = BertConfig(
        vocab_size=3, max_position_embeddings=128, id2label=dict(enumerate(labels)), **sizes
    )
    model = BertForTokenClassification(config).requires_grad_(False)
    model.bert.embeddings.word_embeddings.weight[:] = torch.tensor([[9, 0], [0, 9], [0, 9]])
    model.classifier.weight[:] = torch.eye(2) / 2
    (model.half() if half else model).save_pretrained(folder)
    return teachers.load_teacher(str(folder), "es", in_int8=True).find


@pytest.mark.parametrize(("label", "half"), [("I-PER", False), ("PER", True)])
def test_a_short_teacher_without_padding_or_b_tags(tmp_path, label, half):
    found = tiny_teacher(tmp_path, ["O", label], half)(
        ["Vino Ana Soto. Vino Ana. " * 60, "", "Ana"]
    )
    assert [span[:3] for span in found[0][:2]] == [(5, 13, "PER"), (20, 23, "PER")]
    assert list(map(len, found)) == [120, 0, 1]


def test_the_student_has_a_spacy_teachers_tokeniser(tmp_path):
    nlp = spacy.blank("pt")
    nlp.tokenizer.infix_finditer = re.compile("(?<=[a-z])(?=[A-Z])").finditer
    nlp.to_disk(tmp_path)
    student = teachers.load_teacher(str(tmp_path), "es").student
    assert (student.lang, [token.text for token in student("emLima")]) == ("pt", ["em", "Lima"])


def test_from_a_spacy_pipeline_with_labels_of_its_own(records, tmp_path):
    days = ["lunes", "martes", "jueves", "viernes"]
    ruler = spacy.blank("es")
    ruler.add_pipe("entity_ruler").add_patterns([{"label": "DAY", "pattern": d} for d in days])
    ruler.to_disk(tmp_path / "teacher")
    lines = (f"El {days[n % 4]} , {text}\n" for n, (text, *_) in enumerate(records))
    (tmp_path / "text.txt").write_text("".join(lines), "utf-8")
    options = ["--teacher", tmp_path / "teacher", "--input-format", "lines", "--passes", "25"]
    output = cli("distill", tmp_path / "text.txt", "--output", tmp_path / "fast", *options).stdout
    nlp = spacy.load(tmp_path / "fast")
    assert ents(nlp("El jueves llegó Ana a Lima.")) == [("jueves", "DAY")]
    assert nlp.meta["performance"]["ents_f"] > 0.9
    assert "Words a second" in output
    assert "CC BY-SA" in nlp.meta["license"]
    assert sorted(path.name for path in tmp_path.iterdir()) == ["fast", "teacher", "text.txt"]


def test_from_labelled_text_and_into_another_crf(records, sample, tmp_path):
    keys = "start", "end", "label", "confidence"
    rows = (
        {"text": t, "ents": [dict(zip(keys, s, strict=True)) for s in f]} for t, f, _ in records
    )
    (tmp_path / "a.jsonl").write_text("".join(json.dumps(row) + "\n" for row in rows))
    cli("distill", tmp_path / "a.jsonl", "--output", tmp_path / "fast", "--passes", "2")
    assert spacy.load(tmp_path / "fast").meta["performance"]["ents_f"] > 0.8
    nlp = spacy.blank("es")
    nlp.add_pipe("wordrep_context").initialize(source=tmp_path / "fast")
    ner = nlp.add_pipe("wordrep_crf_ner")
    ner.initialize(lambda: sample[:5])
    assert bundled_encoder() not in ner.tables()
    assert ents(nlp("Vive en Quito.")) == [("Quito", "LOC")]


@pytest.mark.parametrize(
    ("row", "message"),
    [({"text": "Ana"}, "Give --teacher"), ({"text": "Ana", "spans": []}, "at least 50 docs")],
)
def test_mistakes(tmp_path, row, message):
    (tmp_path / "a.jsonl").write_text(json.dumps(row))
    assert (
        message
        in cli("distill", tmp_path / "a.jsonl", "--output", tmp_path / "m", check=False).stderr
    )


def test_a_transformer_labels_as_its_own_pipeline_does(hub_teacher):
    from transformers import pipeline

    texts = ["Angela Merkel visited Siemens in New York.", "", "Nothing here at all."]
    oracle = pipeline("ner", HUB_MODEL, aggregation_strategy="first")
    expected = [
        [(e["start"], e["end"], e["entity_group"]) for e in oracle(t)] if t else [] for t in texts
    ]
    in_int8 = teachers.load_teacher(HUB_MODEL, "en", in_int8=True).find
    for teacher in (hub_teacher, in_int8):
        assert [[span[:3] for span in found] for found in teacher(texts)] == expected
    assert len(hub_teacher([f"{texts[0]} " * 70])[0]) == 3 * 70


def test_from_a_transformer(hub_teacher, tmp_path):
    people, cities = ["Mary Jones", "Tom Baker", "Alice Wong"], ["Paris", "Denver", "Tokyo"]
    days = [f"{day} {n}" for day in ("day", "Friday", "Sunday") for n in range(4)]
    lines = (f"{p} flew to {c} on {day}.\n" for p in people for c in cities for day in days)
    (tmp_path / "text.txt").write_text("".join(lines))
    options = ["--teacher", HUB_MODEL, "--lang", "en", "--input-format", "lines"]
    cli("distill", tmp_path / "text.txt", "--output", tmp_path / "fast", *options)
    doc = spacy.load(tmp_path / "fast")("Peter Smith flew to Boston on Monday.")
    assert ents(doc) == [("Peter Smith", "PER"), ("Boston", "LOC")]
