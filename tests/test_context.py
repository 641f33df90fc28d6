"""The context encoder: its arithmetic, its component, and the bundled model that is built on it."""

import numpy as np
import pytest
import spacy
from helpers import SAMPLE, ents, examples_of, results, train_crf
from hypothesis import given
from hypothesis import strategies as st

from spacy_wordrep_ner.corpus.examples import read_examples
from spacy_wordrep_ner.pipelines.loading import load_pipeline
from spacy_wordrep_ner.representations.context import layers
from spacy_wordrep_ner.representations.context.forward import through
from spacy_wordrep_ner.representations.context.layers import CEILING, UNIT, IntegerLayer
from spacy_wordrep_ner.representations.context.lexicon import find_rows
from spacy_wordrep_ner.tagging.bundled import BUNDLED_FOLDER


@given(st.integers(0, 9), st.sampled_from([2, 80, 480]), st.sampled_from([0, -CEILING]))
def test_a_layer_is_a_matrix_product(n_rows, width, floor):
    random = np.random.default_rng(n_rows)
    weights, bias = random.normal(size=(width, 64)) / width, random.normal(size=64)
    inputs = random.integers(-CEILING, CEILING + 1, (n_rows, width)).astype(np.int16)
    found = through(IntegerLayer(IntegerLayer.saved(weights, bias)).arrays, inputs, floor)
    assert found == pytest.approx((inputs @ weights + bias * UNIT).clip(floor, CEILING), abs=1.5)


@given(st.sets(st.integers(0, 2**32 - 1), min_size=1), st.lists(st.integers(0, 2**32 - 1)))
def test_the_lexicon_finds_its_keys_and_no_others(keys, others):
    keys = sorted(keys)
    found = find_rows(np.array(keys, np.uint32), np.array(keys + others, np.uint32))
    assert found.tolist() == [keys.index(key) if key in keys else -1 for key in keys + others]


@pytest.mark.parametrize(
    ("language", "text", "expected"),
    [
        ("es", "Elena Robles dirige Falabella en Chile.", ["Elena Robles", "Falabella", "Chile"]),
        ("pt", "João Prado dirige a Embraer no Brasil.", ["João Prado", "Embraer", "Brasil"]),
        (
            "en",
            "Tim Cook said Apple will open in Mexico City.",
            ["Tim Cook", "Apple", "Mexico City"],
        ),
        ("xx", "omg vi a Shakira at Walmart, she was in Miami", ["Shakira", "Walmart", "Miami"]),
    ],
)
def test_it_tags_at_once_in_each_language(language, text, expected):
    nlp = spacy.blank(language)
    nlp.add_pipe("wordrep_crf_ner")
    assert ents(nlp(text)) == list(zip(expected, ["PER", "ORG", "LOC"], strict=True))


@pytest.mark.parametrize(("language", "least"), [("es", 0.88), ("pt", 0.85)])
def test_the_bundled_model_on_the_samples(language, least):
    nlp = load_pipeline(language=language)
    scores = nlp.evaluate(list(read_examples(nlp, SAMPLE / language / "dev.conll")))
    assert min(scores["ents_per_type"][label]["f"] for label in ("PER", "LOC")) > least


def test_the_bundled_files_are_within_their_limit():
    assert 10e6 < sum(path.stat().st_size for path in BUNDLED_FOLDER.glob("*.bin")) <= 25e6


def test_the_attribute_depends_on_the_context(tmp_path):
    nlp = spacy.blank("es")
    nlp.add_pipe("wordrep_context")
    nlp.to_disk(tmp_path)
    docs = list(spacy.load(tmp_path).pipe(["Vive en Rosario", "Habló con Rosario"] * 2))
    city, person, city_again, _ = (doc[2]._.context for doc in docs)
    assert np.array_equal(city, city_again)
    assert not np.allclose(city, person, atol=0.5)
    assert np.array_equal(nlp("Vive en Rosario")[2]._.context, city)


def test_the_component_changes_nothing_that_the_crf_learns(sample, texts):
    nlp = spacy.blank("es")
    nlp.add_pipe("wordrep_context")
    beside, alone = train_crf(sample[:10], nlp), train_crf(sample[:10])
    assert results(beside.pipe(texts)) == results(alone.pipe(texts))
    assert len(beside.to_bytes()) == pytest.approx(len(alone.to_bytes()), rel=0.01)


@pytest.mark.parametrize("trainer", ["lbfgs", "crfsuite"])
def test_a_few_examples_of_new_labels_carry_over_to_unseen_names(trainer):
    marked = ["[Ana Soto|quién] vive en [Lima|dónde].", "Desde [Quito|dónde] llamó [Luis|quién]."]
    examples = examples_of(spacy.blank("es"), *marked, "Hoy llueve mucho.")
    nlp = train_crf(examples, features=["context"], trainer=trainer, l2=0.1)
    found = ents(nlp("En Bogotá trabaja Marta Ruiz."))
    assert found == [("Bogotá", "dónde"), ("Marta Ruiz", "quién")]


def test_an_explanation_credits_the_words_that_decide(bundled):
    ner, doc = bundled.get_pipe("wordrep_crf_ner"), bundled("El sábado viajamos hasta Zarupe.")
    why = ner.explain(doc[4:5], "LOC")
    assert dict(why.by_word())["hasta"] > 0
    assert "resembling" in why.describe(20)
    assert all("resembling" in reason.feature for reason in ner.strongest_features("LOC", 3))


@pytest.mark.parametrize("outputs_at_once", [16, 32])
def test_products_are_exact_for_either_width_of_register(monkeypatch, outputs_at_once):
    monkeypatch.setattr(layers, "_OUTPUTS_AT_ONCE", outputs_at_once)
    random = np.random.default_rng(0)
    rows, weights = (random.integers(-999, 999, size, np.int16) for size in [(71, 6), (6, 96)])
    found = layers.product(rows, layers.in_blocks_of_outputs(weights))
    assert np.array_equal(found, rows.astype(int) @ weights)
