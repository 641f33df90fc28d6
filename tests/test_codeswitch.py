"""`wordrep_codeswitch_ner`, stacking in the CRF, and `wordrep_language`."""

import pickle

import pytest
import spacy
from helpers import SAMPLE, SMALL, ents, examples_of, results, train_crf
from hypothesis import given
from hypothesis import strategies as st
from spacy.tokens import Span

from spacy_wordrep_ner.corpus.examples import read_examples
from spacy_wordrep_ner.pipelines import recipes
from spacy_wordrep_ner.text.batch import Batch
from spacy_wordrep_ner.text.layout import Layout
from spacy_wordrep_ner.training.gold import read_gold

TEXT = "A diretora Marta Nogueira chegou a Recife ontem."
EXPECTED = [("Marta Nogueira", "PER"), ("Recife", "LOC")]


def sample_of(name, split="train"):
    return list(read_examples(spacy.blank("xx"), SAMPLE / name / f"{split}.conll"))


def stack(examples, resources=None, **config):
    nlp = spacy.blank("pt")
    ner = nlp.add_pipe("wordrep_codeswitch_ner", config=config)
    ner.initialize(lambda: examples, nlp=nlp, **resources or {})
    return nlp


@pytest.fixture(scope="module")
def stacked():
    return stack(sample_of("pt"))


def test_portuguese_from_the_spanish_tagger(stacked):
    doc = stacked(TEXT)
    assert ents(doc) == EXPECTED
    assert all(0.3 < ent._.confidence < 1 for ent in doc.ents)
    ner = stacked.get_pipe("wordrep_codeswitch_ner")
    ((word, rule),) = ner.rules_for(doc.ents[1])
    assert word == "Recife"
    assert rule.startswith("if ")
    assert "then B-LOC" in rule
    assert any("then I-PER" in rule for rule in ner.rules())


def test_without_types():
    assert ents(stack(sample_of("pt"), types=False)(TEXT)) == [
        (text, "ENT") for text, _ in EXPECTED
    ]


def test_presets_are_kept(stacked):
    doc = stacked.make_doc(TEXT)
    doc.ents = [Span(doc, 3, 5, "ODD")]
    assert ents(stacked(doc))[-2:] == [("Nogueira chegou", "ODD"), ("Recife", "LOC")]


def ruler_that_merges():
    nlp = spacy.blank("es")
    names = ["gato negro", "sol alto", "mar bravo"]
    nlp.add_pipe("entity_ruler").add_patterns(
        [{"label": "INNER", "pattern": name} for name in names]
    )
    nlp.add_pipe("merge_entities")
    nlp.meta.update(name="rules", license="Terms of the ruler")
    return nlp


@pytest.mark.parametrize("component", ["codeswitch", "crf"])
def test_any_pipeline_is_wrapped_saved_and_kept_out_of_the_doc(component, tmp_path):
    examples = examples_of(
        spacy.blank("pt"), *["vi [gato negro|X] e sol baixo", "e mar calmo vi [sol alto|X]"] * 4
    )
    resources = {"tagger": ruler_that_merges()}
    if component == "crf":
        nlp = train_crf(examples, spacy.blank("pt"), resources, features=["stacked"], **SMALL)
    else:
        nlp = stack(examples, resources, features=["external"])
    nlp.to_disk(tmp_path)
    loaded = spacy.load(tmp_path)
    doc = loaded("e gato branco vi mar bravo")
    assert (ents(doc), len(doc)) == ([("mar bravo", "X")], 6)
    assert "INNER" not in loaded.vocab.strings
    assert loaded.meta["sources"] == [{"name": "es_rules", "license": "Terms of the ruler"}]


@pytest.mark.parametrize("classifier", ["c45", "svm", "tree", "knn", "adaboost", "forest"])
def test_each_classifier_is_saved_without_pickle(classifier, tmp_path, monkeypatch):
    examples = sample_of("tweets")
    lists = {"lists": {"first_names": ["ANA", "MARIA JOSE"], "places": ["Miami"]}}
    nlp = stack(examples, lists, features=["claeser"], reduce_tags=True, classifier=classifier)
    texts = [example.text for example in examples[:60]]

    def rounded(pipeline):
        """BLAS may sum in another order for another copy of the same array."""
        return [[(*e[:3], round(e[3], 9)) for e in doc] for doc in results(pipeline.pipe(texts))]

    expected = rounded(nlp)
    assert any(expected)
    assert rounded(pickle.loads(pickle.dumps(nlp))) == expected
    nlp.to_disk(tmp_path)
    monkeypatch.delattr(pickle, "loads")
    monkeypatch.delattr(pickle, "load")
    loaded = spacy.load(tmp_path)
    monkeypatch.undo()
    assert rounded(loaded) == expected


def claeser_features(nlp, instances):
    attributes = nlp.pipeline[0][1].stacker.schema.attributes
    return {
        name: [values[int(v)] if values else round(float(v), 2) for v in column]
        for (name, values), column in zip(attributes, instances.T, strict=True)
    }


def test_claesers_features_by_hand():
    text = "Fuimos con [Ana Gil|PER] el 23 de mayo to the NYC JAJAJA mañana"
    lists = {"lists": {"first_names": ["EVA", "ANA"], "surnames": ["Gil"]}}
    nlp = stack(examples_of(spacy.blank("pt"), *[text] * 4), lists, features=["claeser"])
    doc = nlp.make_doc("Fuimos con Ana Gil el 23 de mayo to the NYC JAJAJA mañana")
    found = claeser_features(
        nlp, nlp.pipeline[0][1].stacker.instances(Batch.of_docs([doc], Layout()))[1]
    )
    assert len(found) == 14
    assert found["capitalisation"][9:12] == ["lower case", "short capitals", "long capitals"]
    assert found["length"][:3] == [6, 3, 3]
    assert found["non-ASCII"] == ["no"] * 12 + ["yes"]
    assert found["place in tweet"] == ["first", *["other"] * 11, "last"]
    assert found["time expression"][4:9] == ["no", "yes", "yes", "yes", "no"]
    assert (found["code-switch"][7:10], found["in majority language"][7:10]) == (
        ["no", "yes", "no"],
        ["yes", "no", "no"],
    )
    assert found["tagged before as"][1:4] == ["O", "PER", "PER"]
    assert found["in a name tagged before as"][1:4] == ["unseen", "PER", "PER"]
    assert (found["rank in first_names"][2], found["rank in surnames"][2:4]) == (0.5, [0, 1])
    assert found["rank in Spanish"][12] > found["rank in English"][12]


def test_training_never_shows_a_token_its_own_label():
    examples = examples_of(spacy.blank("pt"), *(f"vi [Nome{n} Gil{n}|PER]" for n in range(30)))
    nlp = stack(examples, features=["claeser"])
    batch = Batch.of_docs([example.predicted for example in examples], Layout())
    found = claeser_features(nlp, nlp.pipeline[0][1].stacker.prepare(batch, read_gold(examples))[0])
    assert found["tagged before as"] == ["O", "unseen", "unseen"] * 30
    assert set(found["in a name tagged before as"]) == {"unseen"}


@pytest.mark.parametrize("recipe", ["tweets", "claeser"])
def test_real_mentions_and_links_score_as_masked_ones(recipe):
    nlp = recipes.train_pipeline(recipes.load_recipe(recipe), sample_of("tweets"), [])
    text = "{} vamos to Miami con Shakira 😍 {}"
    masked, real = (
        nlp(text.format("@user", "http://t.co/x")),
        nlp(text.format("@Lupe_88", "https://bit.ly/Ab1")),
    )
    assert results([masked]) == results([real]) != [[]]


@given(
    st.lists(
        st.sampled_from(["Marta", "Recife", "de", "the", ".", "\n", "\n\n", "😍"]), max_size=15
    )
)
def test_any_text_gives_well_formed_entities(stacked, words):
    for ent in stacked(" ".join(words)).ents:
        assert ent.text == ent.text.strip()
        assert "\n\n" not in ent.text


@pytest.mark.parametrize(
    ("config", "message"),
    [
        ({"classifier": "j48"}, "adaboost, c45"),
        ({"features": ["all"]}, "internal"),
        ({}, "not trained"),
    ],
)
def test_mistakes(config, message):
    nlp = spacy.blank("pt")
    with pytest.raises(ValueError, match=message):
        nlp.add_pipe("wordrep_codeswitch_ner", config=config)(nlp.make_doc(TEXT))


def test_language():
    nlp = spacy.blank("es")
    nlp.add_pipe("wordrep_language")
    texts = ["@ana no quiero ir a casa , but there is no way 😍 привет", "", "12 !", "Give me that"]
    mixed, empty, neither, english = pickle.loads(pickle.dumps(nlp)).pipe(texts)
    assert [token._.language for token in mixed] == [
        None,
        *["es"] * 5,
        None,
        *["en"] * 5,
        None,
        None,
    ]
    assert mixed._.switch_points == [7]
    assert mixed[7:]._.majority_language == "en"
    assert [doc._.majority_language for doc in (mixed, empty, neither, english)] == [
        "es",
        None,
        None,
        "en",
    ]
