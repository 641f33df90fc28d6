"""Training `wordrep_crf_ner` from Python."""

import numpy as np
import pytest
import spacy
from helpers import SAMPLE, SMALL, ents, examples_of, results, train_crf
from spacy.language import Language
from spacy.tokens import Doc, Span, Token
from spacy.training import Example

from spacy_wordrep_ner.corpus.examples import read_examples
from spacy_wordrep_ner.crf.sums import LINK
from spacy_wordrep_ner.features import ContextTemplate, DenseTemplate, WordFunction, templates

FEW = [
    "[Marta Gil|persona] trabaja en [Acme|ORGANIZACIÓN].",
    "Vive en [San Juan de Luz|geo-loc] con [Pedro|persona].",
    "Hoy no pasa nada.",
]


def f1(nlp, path=SAMPLE / "es/dev.conll"):
    return nlp.evaluate(list(read_examples(nlp, path)))["ents_f"]


@pytest.mark.parametrize(
    "config",
    [{}, SMALL, SMALL | {"scheme": "BIO"}, SMALL | {"trainer": "crfsuite", "l1": 0.01, "l2": 0.01}],
)
def test_it_learns_a_few_sentences_with_any_labels(config, tmp_path):
    nlp = spacy.blank("es")
    nlp.add_pipe("wordrep_crf_ner", config=config)
    examples = examples_of(nlp, *FEW)
    nlp.initialize(lambda: examples)
    nlp.to_disk(tmp_path)
    loaded = spacy.load(tmp_path)
    assert loaded.get_pipe("wordrep_crf_ner").labels == ("ORGANIZACIÓN", "geo-loc", "persona")
    assert [ents(loaded(e.text)) for e in examples] == [ents(e.reference) for e in examples]


def test_the_bundled_tables_help_and_are_named(sample, small, capsys):
    assert f1(train_crf(sample)) > f1(small) + 0.05
    assert "tables: es, es_vectors, context" in capsys.readouterr().err


def test_training_is_deterministic(sample, small):
    assert train_crf(sample, **SMALL).pipeline[0][1].to_bytes() == small.pipeline[0][1].to_bytes()


def test_a_language_without_case_or_spaces():
    nlp = spacy.blank("zh")
    examples = examples_of(nlp, "我住在[北京|LOC]。", "[李明|PER]去了[上海|LOC]。")
    assert ents(train_crf(examples, nlp, min_docs=1, **SMALL)("李明去了上海。")) == ents(
        examples[1].reference
    )


def test_training_on_lower_case_serves_ordinary_text():
    examples = examples_of(spacy.blank("es"), *(text.lower() for text in FEW))
    assert ents(train_crf(examples, **SMALL)("Marta Gil trabaja en Acme."))[0] == (
        "Marta Gil",
        "persona",
    )


def test_missing_labels_are_not_learned_as_outside():
    nlp = spacy.blank("es")
    examples = examples_of(nlp, "Vive en [Sevilla|LOC] hoy.", *["Vive en Sevilla hoy."] * 20)
    assert not train_crf(examples, **SMALL)("Vive en Sevilla hoy.").ents
    for example in examples[1:]:
        example.reference.set_ents([], missing=[example.reference[2:3]])
    assert ents(train_crf(examples, **SMALL)("Vive en Sevilla hoy.")) == [("Sevilla", "LOC")]


def test_misaligned_spans_warn_and_are_not_learned_as_outside():
    nlp = spacy.blank("es")
    with pytest.warns(UserWarning, match=r"Vive en Sevilla.*8, 14"):
        from_offsets = examples_of(nlp, *["Vive en [Sevill|LOC]a."] * 10)
    reference = Doc(
        nlp.vocab, ["Vive", "en", "Sevill", "a", "."], [True, True, False, False, False]
    )
    reference.ents = [Span(reference, 2, 3, "LOC")]
    from_tokens = [Example(nlp.make_doc("Vive en Sevilla."), reference)] * 10
    examples = [*examples_of(nlp, "Vive en [Sevilla|LOC]."), *from_offsets, *from_tokens]
    with pytest.warns(UserWarning, match="'Sevill' in 'Vive en Sevilla.'"):
        assert ents(train_crf(examples, **SMALL)("Vive en Sevilla.")) == [("Sevilla", "LOC")]


@pytest.mark.parametrize(
    ("marked", "message"), [([], "needs examples"), (["Nada."], "nothing to learn")]
)
def test_nothing_to_train_on(marked, message):
    with pytest.raises(ValueError, match=message):
        train_crf(examples_of(spacy.blank("es"), *marked))


def test_a_bare_initialize_keeps_the_model(small, texts):
    nlp = spacy.blank("es")
    nlp.add_pipe("wordrep_crf_ner").from_bytes(small.pipeline[0][1].to_bytes())
    nlp.initialize()
    assert results(nlp.pipe(texts)) == results(small.pipe(texts))


def test_training_again_says_which_labels_go(small, tmp_path):
    small.to_disk(tmp_path)
    nlp = spacy.load(tmp_path)
    examples = examples_of(nlp, "Toma [ibuprofeno|DRUG] en [Lima|LOC].")
    with pytest.warns(UserWarning, match="starts afresh, so these labels go: MISC, ORG, PER"):
        nlp.get_pipe("wordrep_crf_ner").initialize(lambda: examples, nlp=nlp)
    assert nlp.get_pipe("wordrep_crf_ner").labels == ("DRUG", "LOC")


def test_update_says_how_to_train(small, sample):
    with pytest.raises(
        ValueError, match=r'get_pipe\("wordrep_crf_ner"\).initialize\(lambda: examples'
    ):
        small.update(sample[:2])


def tagged_examples(nlp):
    """Only the part of speech tells the two apart."""
    return [
        Example.from_dict(nlp.make_doc("es sol ya"), {"tags": ["V", tag, "R"], "entities": spans})
        for tag, spans in [("NP", [(3, 6, "PER")]), ("NC", [])] * 5
    ]


def test_parts_of_speech_from_the_corpus_are_required_afterwards():
    nlp = spacy.blank("es")
    examples = tagged_examples(nlp)
    train_crf(examples, nlp, features=["word", "pos"], **SMALL)
    assert not examples[0].predicted.has_annotation("TAG")
    docs = [Doc(nlp.vocab, ["es", "sol", "ya"], tags=["V", tag, "R"]) for tag in ("NP", "NC")]
    assert [ents(nlp(doc)) for doc in docs] == [[("sol", "PER")], []]
    with pytest.raises(ValueError, match="parts of speech"):
        nlp("es sol ya")


def test_training_leaves_other_components_alone(sample, texts):
    nlp = spacy.blank("es")
    nlp.add_pipe("tagger")
    optimizer = nlp.initialize(lambda: tagged_examples(nlp))
    nlp.update(tagged_examples(nlp), sgd=optimizer)
    before = nlp.get_pipe("tagger").to_bytes(exclude=["vocab"]), [t.tag_ for t in nlp(texts[0])]
    train_crf(sample[:10], nlp, features=["word", "pos"], **SMALL)
    assert (
        nlp.get_pipe("tagger").to_bytes(exclude=["vocab"]),
        [t.tag_ for t in nlp(texts[0])],
    ) == before


@Language.component("mark_drugs")
def mark_drugs(doc):
    for token in doc:
        token._.is_drug = token.text.endswith("ina")
    return doc


@templates.register("vowels")
def vowels(tables, letters="aeiou"):
    return [WordFunction("vowels", lambda word: sum(letter in letters for letter in word))]


def test_an_extension_as_a_feature():
    Token.set_extension("is_drug", default=False)
    nlp = spacy.blank("es")
    nlp.add_pipe("mark_drugs")
    examples = examples_of(nlp, *["da [insulina|DRUG] hoy", "da agua hoy"] * 5)
    train_crf(examples, nlp, features=[{"template": "extension", "name": "is_drug"}], **SMALL)
    assert [ents(nlp(f"da {word} hoy")) for word in ("morfina", "pan")] == [
        [("morfina", "DRUG")],
        [],
    ]
    with pytest.raises(ValueError, match=r"token._.is_drug, which 'mark_drugs' set"):
        nlp("da pan", disable=["mark_drugs"])


def test_removing_the_component_behind_a_computed_extension(sample):
    nlp = spacy.blank("es")
    nlp.add_pipe("wordrep_language")
    train_crf(sample[:3], nlp, features=[{"template": "extension", "name": "language"}], **SMALL)
    nlp.remove_pipe("wordrep_language")
    with pytest.raises(ValueError, match=r"token._.language"):
        nlp("da pan")


def test_a_template_of_ones_own():
    examples = examples_of(spacy.blank("es"), *["sí [aeiou|X] sí", "sí aei sí"] * 5)
    nlp = train_crf(examples, features=["vowels"], **SMALL)
    assert [ents(nlp(f"sí {word} sí")) for word in ("murcielago", "camino")] == [
        [("murcielago", "X")],
        [],
    ]


def test_gazetteers_are_multiword_and_blind_to_case_and_accents():
    names = ["río rojo", "mar azul", "isla peña", "monte álamo"]
    marked = [f"vi [{name}|LOC] hoy" for name in names[:3]] + ["vi río azul hoy", "vi mar peña hoy"]
    lists = {"gazetteers": {"places": [name.upper() for name in names]}}
    nlp = train_crf(
        examples_of(spacy.blank("es"), *marked * 4), None, lists, features=["gazetteers"], **SMALL
    )
    assert ents(nlp("vi monte alamo hoy")) == [("monte alamo", "LOC")]
    assert ents(nlp("vi monte rojo hoy")) == []


def test_other_mentions_in_the_doc_count():
    marked = [
        text.format(name)
        for name in ("Alba", "Bruno", "Ceta", "Duna")
        for text in (
            "Vi al señor [{0}|PER] ayer. Y ya [{0}|PER] ganó.",
            "Vi al club [{0}|ORG] ayer. Y ya [{0}|ORG] ganó.",
        )
    ]
    features = [{"template": "lower", "context": True}, "other_mentions"]
    nlp = train_crf(examples_of(spacy.blank("es"), *marked * 3), features=features, **SMALL)
    docs = nlp.pipe(f"Vi al {word} Zeta ayer. Y ya Zeta ganó." for word in ("señor", "club"))
    assert [ents(doc) for doc in docs] == [[("Zeta", "PER")] * 2, [("Zeta", "ORG")] * 2]


@pytest.mark.parametrize(
    ("config", "message"),
    [
        ({"threshold": 2.0}, "from 0 to 1"),
        ({"trainer": "sgd"}, "lbfgs"),
        ({"l1": 0.5}, "crfsuite"),
        ({"features": ["wrod"]}, "no feature template 'wrod'"),
        ({"features": [{"template": "word", "size": 1}]}, "Its settings: window, context"),
        ({"features": [{"template": "word", "window": 3}]}, "0, 1 or 2"),
        ({"features": ["word", {"template": "pairs", "of": ["word[0] shape[1]"]}]}, "'shape'"),
        ({"features": [], "bundled_tables": False}, "no features"),
    ],
)
def test_wrong_settings_are_named(sample, config, message):
    with pytest.raises(ValueError, match=message):
        train_crf(sample[:2], **config)


class Lopsided(DenseTemplate):
    def values(self, words):
        return np.ones((len(words) - 1, 1), np.float32)


class FarLinks(ContextTemplate):
    def links(self, tokens, first_slot):
        return np.array([(len(tokens), first_slot, 0, 1.0)], LINK)


@pytest.mark.parametrize("kind", [Lopsided, FarLinks])
def test_a_templates_arrays_are_checked(sample, kind):
    templates.register("faulty", func=lambda tables: [kind(["faulty"])])
    with pytest.raises(ValueError, match=f"{kind.__name__} must give"):
        train_crf(sample[:2], features=["shape", "faulty"], **SMALL)
