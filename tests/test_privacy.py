"""A saved model holds no word that few training docs had, and nothing of the dev set."""

import json
import random
import re
import zlib

import numpy as np
import pytest
import spacy
import srsly
from helpers import SMALL, cli, ents, examples_of, train_crf, unmark
from spacy.cli.train import train
from spacy.kb import InMemoryLookupKB
from spacy.language import Language
from spacy.training import Example

from spacy_wordrep_ner.pipelines.recipes import load_recipe


def invented(seed, size):
    letters = random.Random(seed).choices
    return ["Z" + "".join(letters("bcdfglmpaeiou", k=9)) for _ in range(size)]


SECRETS = {"train": invented(0, 40), "dev": invented(1, 10)}


def cases(names):
    return [
        f"El paciente [{name}|PER] escribe desde {name.lower()}@x.es hoy." for name in names * 2
    ]


@pytest.fixture
def corpus(tmp_path):
    for split, names in SECRETS.items():
        rows = (dict(zip(("text", "label"), unmark(c), strict=True)) for c in cases(names))
        srsly.write_jsonl(tmp_path / f"{split}.jsonl", rows)
    return {split: tmp_path / f"{split}.jsonl" for split in SECRETS}


def opened(value):
    """All the bytes inside a value, however deeply they are packed or compressed."""
    if isinstance(value, dict):
        return b"".join(opened(item) for pair in value.items() for item in pair)
    if isinstance(value, list | tuple):
        return b"".join(map(opened, value))
    if not isinstance(value, bytes):
        return str(value).encode()
    for unpack in (zlib.decompress, srsly.msgpack_loads, lambda v: srsly.msgpack_loads(v[:-4])):
        try:
            return opened(unpack(value)) + value
        except Exception:
            continue
    return value


def assert_private(folder):
    files = (path.read_bytes() for path in folder.rglob("*") if path.is_file())
    saved = b"".join(map(opened, files)).lower()
    assert [n for names in SECRETS.values() for n in names if n.lower().encode() in saved] == []
    return saved


@pytest.mark.parametrize("recipe", ["default", "tweets", "stacked", "claeser"])
def test_the_command(corpus, tmp_path, recipe):
    model = tmp_path / "model"
    options = ["--dev", corpus["dev"], "--lang", "es", "--config", recipe]
    cli("train", corpus["train"], "--output", model, *options)
    assert_private(model)


def test_spacy_train(corpus, tmp_path):
    config = load_recipe("default")
    config["components"]["wordrep_crf_ner"].update(SMALL)
    config.to_disk(tmp_path / "config.cfg")
    paths = {f"paths.{split}": str(path) for split, path in corpus.items()}
    train(tmp_path / "config.cfg", tmp_path / "out", overrides=paths)
    assert b"paciente" in assert_private(tmp_path / "out")


def test_python_with_other_components(tmp_path):
    nlp = spacy.blank("es")
    nlp.vocab.set_vector("casa", np.ones(3, "f"))
    nlp.add_pipe("entity_ruler").add_patterns([{"label": "DAY", "pattern": "hoy", "id": "now"}])
    train_crf(examples_of(nlp, *cases(SECRETS["train"])), nlp, **SMALL)
    nlp(" ".join(SECRETS["dev"]))
    nlp.to_disk(tmp_path / "model")
    (tmp_path / "model/bytes").write_bytes(nlp.to_bytes())
    assert_private(tmp_path / "model")
    assert json.loads((tmp_path / "model/vocab/strings.json").read_text()) == ["DAY", "PER", "casa"]
    loaded = spacy.load(tmp_path / "model")
    loaded(" ".join(SECRETS["dev"]))
    loaded.to_disk(tmp_path / "model")
    assert_private(tmp_path / "model")
    doc = loaded("El paciente Ruiz escribe hoy.")
    assert (ents(doc), doc.ents[1].id_) == ([("Ruiz", "PER"), ("hoy", "DAY")], "now")


def test_another_rare_word_in_its_place_gives_the_same_model():
    def saved(number):
        marked = [*cases(["Ana"] * 2), f"El paciente [Ana|PER] tiene el número {number} hoy."]
        return train_crf(examples_of(spacy.blank("es"), *marked), **SMALL).pipeline[0][1].to_bytes()

    assert len({saved(number) for number in range(5550100, 5550112)}) <= 3  # its place in the order


def test_a_rare_name_cannot_be_told_from_a_stranger():
    names, others = invented(2, 30), invented(3, 30)
    marked = [f"vi [{name}|X] hoy" for name in names] + [f"vi {name} hoy" for name in others]
    nlp = train_crf(examples_of(spacy.blank("es"), *marked), features=["lower"], l2=0.01, **SMALL)
    ner = nlp.pipeline[0][1]
    assert len({ner.explain(nlp(f"vi {name} hoy")[1:2]).score for name in names + others}) == 1


@pytest.mark.parametrize("base", [None, "bundled"])
def test_addresses_and_numbers_are_not_saved_however_often_they_occur(base):
    def weights(address, phone, number):
        line = "Paciente {}: escriba a [%s|EMAIL] o llame al [%s|PHONE], historia [%s|ID]."
        nlp = spacy.blank("es")
        marked = [line.format(name) % (address, phone, number) for name in SECRETS["dev"]]
        ner = nlp.add_pipe("wordrep_crf_ner")
        ner.initialize(lambda: examples_of(nlp, *marked), base=base)
        assert not len(ner.model.hints)
        return " ".join(n for own in ner.model.layers[-1].weight_sets for n in own.feature_names)

    saved = weights("zgarcia@hospital.es", "630 304 365", "5467980")
    assert "llame" in saved
    assert not re.search("zgar|hospital|630|304|365|546|980", saved)


def test_a_sourced_component_keeps_its_text_out_of_the_other_pipeline(tmp_path):
    source = spacy.blank("es")
    train_crf(examples_of(source, *cases(SECRETS["train"])), source, **SMALL)
    nlp = spacy.blank("es")
    nlp.add_pipe("wordrep_crf_ner", source=source)
    nlp.to_disk(tmp_path)
    assert_private(tmp_path)


@Language.factory("keeps_a_hash")
class KeepsAHash:
    def __init__(self, nlp, name):
        self.key = None

    def __call__(self, doc):
        doc.user_data["kept"] = doc.vocab.strings[self.key]
        return doc

    def to_disk(self, path, exclude=()):
        path.write_text(str(self.key))

    def from_disk(self, path, exclude=()):
        self.key = int(path.read_text())


@pytest.mark.parametrize("kept", ["not a word", "paciente"])
def test_teaching_leaves_another_components_strings(command, corpus, tmp_path, kept):
    nlp = spacy.blank("es")
    nlp.add_pipe("keeps_a_hash").key = nlp.vocab.strings.add(kept)
    ner = nlp.add_pipe("wordrep_crf_ner")
    ner.initialize(lambda: examples_of(nlp, *cases(SECRETS["dev"])), base="bundled")
    nlp.to_disk(first := tmp_path / "first")
    assert (
        command("train", corpus["train"], "--base", first, "--output", tmp_path / "second")[0] == 0
    )
    for folder in (first, tmp_path / "second"):
        assert spacy.load(folder)("Hola").user_data["kept"] == kept
    assert_private(tmp_path / "second")


@pytest.mark.parametrize("factory", ["wordrep_crf_ner", "wordrep_codeswitch_ner"])
def test_the_order_of_the_examples_leaves_no_trace(sample, factory):
    def saved(examples):
        config = SMALL if "crf" in factory else {"features": ["internal"], "classifier": "knn"}
        ner = spacy.blank("es").add_pipe(factory, config=config)
        ner.initialize(lambda: examples)
        return ner.to_bytes()

    assert saved(sample) == saved(sample[::-1])


def test_a_component_that_saves_hashes_keeps_its_strings(tmp_path):
    nlp = spacy.blank("es")
    lemmas = [Example.from_dict(nlp.make_doc("fueron"), {"lemmas": ["ir"]})] * 3
    nlp.add_pipe("trainable_lemmatizer")
    nlp.update(lemmas, sgd=nlp.initialize(lambda: lemmas))
    train_crf(examples_of(nlp, *cases(SECRETS["train"])), nlp, **SMALL).to_disk(tmp_path)
    assert_private(tmp_path)
    assert spacy.load(tmp_path)("fueron")[0].lemma_ == "ir"


def test_a_component_that_is_added_after_ours_keeps_its_strings(tmp_path):
    @spacy.Language.factory("brings_a_hash")
    def make(nlp, name):
        component = nlp.create_pipe("keeps_a_hash")
        component.key = nlp.vocab.strings.add("paciente")
        return component

    nlp = spacy.blank("es")
    ner = nlp.add_pipe("wordrep_crf_ner")
    nlp.add_pipe("brings_a_hash")
    ner.initialize(lambda: examples_of(nlp, *cases(SECRETS["dev"])), base="bundled")
    nlp.to_disk(tmp_path)
    assert "paciente" in json.loads((tmp_path / "vocab/strings.json").read_text())
    assert_private(tmp_path)


def test_an_entity_linker_keeps_only_its_own_strings(tmp_path):
    def knowledge(vocab):
        kb = InMemoryLookupKB(vocab, 1)
        kb.add_entity("Q1", 1, [1.0])
        kb.add_alias("Lima", ["Q1"], [1.0])
        return kb

    nlp = spacy.blank("es")
    linker = nlp.add_pipe("entity_linker", config={"entity_vector_length": 1})
    linker.set_kb(knowledge)
    nlp.initialize(lambda: examples_of(nlp, "Vive en [Lima|LOC]."))
    ner = nlp.add_pipe("wordrep_crf_ner", first=True)
    ner.initialize(lambda: examples_of(nlp, *cases(SECRETS["dev"])), base="bundled")
    nlp.to_disk(tmp_path)
    assert_private(tmp_path)
    (candidate,) = spacy.load(tmp_path).get_pipe("entity_linker").kb.get_alias_candidates("Lima")
    assert candidate.entity_ == "Q1"
