import pytest
import spacy
from helpers import ents, labelled_doc, unmark
from hypothesis import given
from hypothesis import strategies as st
from spacy.tokens import Doc, Span

from spacy_wordrep_ner.corpus.tags import iob2_tags, spans_of

LISTS = {
    "TITLE": [
        "Tomb Raider",
        "Rise of the Tomb Raider",
        "De Ushuaia a Quiaca",
        "Halo",
        "a b c d e f",
    ],
    "GROUP": ["Raider Kings", "Tomb Raider", "Café Tacvba", "Banco de Chile"],
}


def repairer(*earlier, **config):
    nlp = spacy.blank("es")
    for name in earlier:
        nlp.add_pipe(name)
    nlp.add_pipe("wordrep_repair", config=config).initialize(gazetteers=LISTS)
    return nlp


NLP = repairer()


@pytest.mark.parametrize(
    ("config", "before", "after"),
    [
        ({}, "[Rise|PER] of the [Tomb|LOC] Raider", "[Rise of the Tomb Raider|TITLE]"),
        ({}, "juego Tomb Raider Kings", "juego [Tomb Raider|TITLE] Kings"),
        (
            {"line_breaks": "space"},
            "oye CAFE\ntacvba, Halo y a b c d e f",
            "oye [CAFE\ntacvba|GROUP], Halo y a b c d e f",
        ),
        ({}, "Café\n\nTacvba", "Café\n\nTacvba"),
        ({}, "[Ana Café|PER] Tacvba", "[Ana|PER] [Café Tacvba|GROUP]"),
        (
            {},
            "fue [de|LOC] [de Lima|LOC] a [Río Grande de Oro|LOC]",
            "fue de de [Lima|LOC] a [Río Grande de Oro|LOC]",
        ),
        ({}, "[Hijos de Café Tacvba|ORG]", "[Hijos|ORG] de [Café Tacvba|GROUP]"),
        ({}, "vi a [De Niro|PER]", "vi a [De Niro|PER]"),
        ({}, "vi De Ushuaia a Quiaca", "vi [De Ushuaia a Quiaca|TITLE]"),
        ({}, "saw The [Killers|GROUP] at the bar", "saw [The Killers|GROUP] at the bar"),
        (
            {"the_words": ["los"], "de_words": ["en"]},
            "los [Lobos|G] [en Lima|L]",
            "[los Lobos|G] en [Lima|L]",
        ),
        (
            {"capitalised_only": True},
            "tomb raider y Tomb Raider",
            "tomb raider y [Tomb Raider|TITLE]",
        ),
        ({"gazetteer_rule": False}, "Tomb Raider", "Tomb Raider"),
        ({"de_rule": False, "the_rule": False}, "the [de Lima|LOC]", "the [de Lima|LOC]"),
        ({"protect_labels": ["PER"]}, "the [de Tomb|PER] Raider", "the [de Tomb|PER] Raider"),
    ],
)
def test_rules(config, before, after):
    nlp = repairer(**config)
    restored = spacy.util.load_model_from_config(nlp.config).from_bytes(nlp.to_bytes())
    doc = restored(labelled_doc(restored, before))
    assert [(ent.start_char, ent.end_char, ent.label_) for ent in doc.ents] == unmark(after)[1]


def test_ids_and_blocked_tokens_are_kept():
    doc = NLP.make_doc("Tomb Raider y Café Tacvba")
    doc.set_ents([Span(doc, 0, 1, "LOC", span_id="1")], blocked=[doc[3:4]])
    assert ents(NLP(doc)) == [("Tomb", "LOC")]


def test_what_our_recogniser_found_preset_is_kept():
    nlp = repairer("entity_ruler", "wordrep_crf_ner")
    nlp.get_pipe("entity_ruler").add_patterns([{"label": "BANK", "pattern": "Banco de Chile"}])
    assert ents(nlp("El Banco de Chile abrió en Talca.")) == [
        ("Banco de Chile", "BANK"),
        ("Talca", "LOC"),
    ]


def test_no_confidence_is_stale():
    doc = repairer("wordrep_crf_ner")("El Banco de Chile abrió en Talca.")
    assert ents(doc) == [("Banco de Chile", "GROUP"), ("Talca", "LOC")]
    assert [ent._.confidence is None for ent in doc.ents] == [True, False]
    assert Span(doc, 1, 4, "ORG")._.confidence is None


@given(
    st.lists(
        st.lists(
            st.tuples(
                st.sampled_from(["Tomb", "Raider", "Kings", "de", "the", "\n", "\n\n"]),
                st.sampled_from("OBI"),
            ),
            max_size=8,
        ),
        min_size=1,
        max_size=3,
    )
)
def test_docs_are_repaired_alike_alone_and_in_a_batch(rows):
    def docs():
        for row in rows:
            tags = ["O" if tag == "O" or word.isspace() else f"{tag}-X" for word, tag in row]
            tags = iob2_tags(spans_of(tags), len(tags))
            yield Doc(NLP.vocab, [word for word, _ in row], ents=tags)

    alone = [ents(NLP(doc)) for doc in docs()]
    assert [ents(doc) for doc in NLP.pipe(docs())] == alone
    assert all(text == text.strip() and "\n\n" not in text for found in alone for text, _ in found)
