"""Lists of names as hints, finding more, and the alternatives to entities."""

import pickle
import re
from itertools import product

import numpy as np
import pytest
import spacy
from helpers import ROOT, ents, results
from hypothesis import example, given
from hypothesis import strategies as st
from spacy.tokens import Doc, DocBin

from spacy_wordrep_ner.corpus.name_lists import read_names
from spacy_wordrep_ner.crf.alternatives import likely_spans
from spacy_wordrep_ner.crf.chain import Chain
from spacy_wordrep_ner.crf.decoding import constrain
from spacy_wordrep_ner.crf.scheme import TagScheme
from spacy_wordrep_ner.teaching.everyday import everyday_texts

LISTS = ROOT / "tests/cases/lists"


def pipeline(names=None, never=None, **config):
    nlp = spacy.blank("es")
    nlp.add_pipe("wordrep_crf_ner", config=config).add_names(names, never=never)
    return nlp


@pytest.fixture(scope="module")
def listed():
    return pipeline({"ORG": ["Claro", "Tesla", "Valeria Sur", "Doña Güera S.A."]})


@pytest.mark.parametrize(
    ("text", "wanted"),
    [
        ("Claro subió sus tarifas", [("Claro", "ORG")]),
        ("llamé a claro y no contestan", [("claro", "ORG")]),
        ("Está claro que sí", []),
        ("Claro, te llamo luego.", []),
        ("Nikola Tesla nació en 1856.", [("Nikola Tesla", "PER")]),
        ("nikola tesla fue un genio", [("nikola tesla", "PER")]),
        ("Le debo dinero a Valeria Sur.", [("Valeria Sur", "ORG")]),
        ("le debo a dona guera s.a. todavía", [("dona guera s.a.", "ORG")]),
    ],
)
def test_a_list_is_a_hint_and_context_decides(listed, text, wanted):
    assert ents(listed(text)) == wanted


def test_lists_are_saved_added_up_and_explained(listed, bundled, texts, tmp_path):
    text = "Le debo dinero a Valeria Sur y a Mateo Norte."
    assert [ent.label_ for ent in bundled(text).ents] == ["PER", "PER"]
    listed.to_disk(tmp_path / "model")
    (tmp_path / "more.csv").write_text("id;nombre\n1;Mateo Norte\n2;Valeria Sur\n")
    for nlp in (spacy.load(tmp_path / "model"), pickle.loads(pickle.dumps(listed))):
        assert results([nlp(text)]) == results([listed(text)])
        ner = nlp.get_pipe("wordrep_crf_ner")
        ner.add_names({"ORG": tmp_path / "more.csv"})
        assert [ent.label_ for ent in nlp(text).ents] == ["ORG", "ORG"]
    why = ner.explain(nlp(text).ents[0])
    assert why.confidence == pytest.approx(nlp(text).ents[0]._.confidence, abs=1e-4)
    assert sum(reason.weight for reason in why.reasons) == pytest.approx(why.score, abs=1e-3)
    assert "For: a list of names" in str(why)
    assert results(listed.pipe(texts)) == results(bundled.pipe(texts))


def test_never():
    text = "Vivo en Lima, en Lima Norte, con Ana."
    assert ents(pipeline(never=["LIMA"])(text)) == [("Lima Norte", "LOC"), ("Ana", "PER")]
    doc = pipeline({"PER": ["Ana"]}, {"PER": ["ana"]}, spans_key="all", find_more=0.001)(text)
    assert ("Ana", "PER") not in ents(doc) + [(s.text, s.label_) for s in doc.spans["all"]]
    assert ("Lima", "LOC") in ents(doc)


def test_a_preset_entity_outranks_the_lists():
    nlp = pipeline({"ORG": ["Ana Soto"]}, never=["Lima"])
    patterns = [{"label": "LOC", "pattern": "Lima"}, {"label": "PER", "pattern": "Ana"}]
    nlp.add_pipe("entity_ruler", first=True).add_patterns(patterns)
    assert {("Ana", "PER"), ("Lima", "LOC")} <= set(ents(nlp("Ana Soto vive en Lima.")))


@pytest.mark.parametrize(
    ("attempt", "message"),
    [
        (lambda: pipeline({"DRUG": ["x"]}), "no label 'DRUG'"),
        (lambda: pipeline({"ORG": [" "]}), "is empty"),
        (lambda: pipeline(find_more={"PERSON": 0.1})("a"), "no label 'PERSON'"),
        (lambda: pipeline(find_more=3)("a"), "takes a probability"),
    ],
)
def test_mistakes(attempt, message):
    with pytest.raises(ValueError, match=message):
        attempt()


@given(st.integers(0, 999), st.integers(1, 4), st.sampled_from(["BILOU", "BIO"]))
def test_likely_spans_against_all_paths(seed, length, name):
    random, scheme = np.random.default_rng(seed), TagScheme(["A", "B"], name)
    chain = Chain(random.normal(size=(len(scheme), len(scheme))), scheme.allowed)
    emissions = constrain(random.normal(size=(length, len(scheme))).astype(np.float32) * 2, None)
    masses, total = {}, 0
    for path in product(range(len(scheme)), repeat=length):
        steps = chain.transitions[(0, *path), (*path, 0)].sum()
        total += (mass := np.exp(steps + emissions[range(length), path].sum()))
        for start in (n for n in range(length) if path[n] and not scheme.continues[path[n]]):
            end = next(
                n for n in range(start + 1, 9) if n == length or not scheme.continues[path[n]]
            )
            span = start, end, int(scheme.label_of[path[start]])
            masses[span] = masses.get(span, 0) + mass
    spans, found = likely_spans(emissions, np.array([0, length]), chain, scheme, 0.01)
    wanted = {span: mass / total for span, mass in masses.items() if mass / total >= 0.01}
    assert dict(zip(map(tuple, spans.tolist()), found, strict=True)) == pytest.approx(wanted, 1e-3)


def test_find_more_keeps_what_was_found_and_adds_to_it(bundled, texts):
    lowered = [text.lower() for text in texts] + ["ayer vino santiago", "habla con sol mañana"]
    more = list(pipeline(find_more={"PER": 0.01}, threshold=0.3).pipe(lowered))
    people = [
        {(n, e.start, e.end) for n, doc in enumerate(docs) for e in doc.ents if e.label_ == "PER"}
        for docs in (bundled.pipe(lowered), more)
    ]
    assert people[0] < people[1]
    for ent in (ent for doc in more for ent in doc.ents):
        assert ent._.confidence >= (0.01 if ent.label_ == "PER" else 0.3)


def test_spans_key_holds_the_entities_and_their_alternatives(bundled):
    nlp, texts = pipeline(spans_key="all"), ["Santander ganó en Sevilla.", "", "hola", "Vi a Sol."]
    docs = list(nlp.pipe(texts))
    assert results(docs) == results(bundled.pipe(texts))
    spans = docs[0].spans["all"]
    labels = {span.label_: span._.confidence for span in spans if span.text == "Santander"}
    assert {"ORG", "LOC"} <= labels.keys()
    assert sum(labels.values()) <= 1
    assert spans.attrs["scores"] == [span._.confidence for span in spans]
    assert all(set(ents(doc)) <= {(s.text, s.label_) for s in doc.spans["all"]} for doc in docs)
    for span in spans:
        why = nlp.get_pipe("wordrep_crf_ner").explain(span)
        assert why.confidence == pytest.approx(span._.confidence, abs=1e-4)
    stored = DocBin(store_user_data=True, docs=docs).to_bytes()
    copies = [*DocBin(store_user_data=True).from_bytes(stored).get_docs(nlp.vocab)][:1]
    for copy in (*copies, Doc(nlp.vocab).from_bytes(docs[0].to_bytes())):
        assert [span._.confidence for span in copy.spans["all"]] == spans.attrs["scores"]


def test_a_rules_entity_has_no_confidence_though_it_is_an_alternative():
    nlp = pipeline(spans_key="all")
    ruler = nlp.add_pipe("entity_ruler", config={"overwrite_ents": True})
    ruler.add_patterns([{"label": "ORG", "pattern": "Santander"}])
    doc = nlp("Claro ganó en Santander.")
    assert ("Santander", "ORG") in [(span.text, span.label_) for span in doc.spans["all"]]
    assert [ent._.confidence is None for ent in doc.ents] == [False, True]


def covered(doc):
    return {place for ent in doc.ents for place in range(ent.start_char, ent.end_char)}


@given(
    st.lists(st.sampled_from(everyday_texts(False)), max_size=4).map(" ".join),
    st.sampled_from([str, str.lower, str.title]),
    st.dictionaries(st.sampled_from(["PER", "ORG", "LOC", "MISC"]), st.floats(1e-4, 1), min_size=1),
    st.sampled_from([0, 0.5]),
)
@example("Hospital Universitario Miguel Servet.", str, {"PER": 0.02}, 0)
def test_finding_more_never_covers_less(adjustable, text, recase, floors, threshold):
    ner, covers = adjustable.get_pipe("wordrep_crf_ner"), []
    ner.threshold = threshold
    for ner.find_more in (None, floors):
        covers.append(covered(adjustable(recase(text))))
    label = min(floors)
    for ner.find_more in ({label: floors[label]}, {label: max(floors[label] / 5, 1e-4)}):
        covers.append(covered(adjustable(recase(text))))
    assert covers[0] <= covers[1]
    assert covers[0] <= covers[2] <= covers[3]


@pytest.fixture(scope="module")
def adjustable():
    return pipeline()


def test_an_entity_that_find_more_kept_is_explained_as_kept():
    nlp = pipeline(find_more={"ORG": 0.001})
    (ent, *_) = nlp("Le debo dinero a Valeria Sur.").ents
    verdict = nlp.get_pipe("wordrep_crf_ner").explain(ent).verdict
    assert re.fullmatch(
        "“Valeria Sur” is kept as ORG: .* find_more keeps spans from 0.001.", verdict
    )


def test_missing_names_are_left_out():
    nlp = pipeline({"org": [None, "Valeria Sur", float("nan"), 7]}, never=["Lima", None])
    assert ents(nlp("Le debo dinero a Valeria Sur en Lima.")) == [("Valeria Sur", "ORG")]


@pytest.mark.parametrize(
    ("source", "wanted"),
    [
        ("cn.csv", ["Paz Luna", "Rosa Blanco"]),
        ("emp.csv:Empresa", ["Claro", "Tesla"]),
        ("emp.csv:2", ["Claro", "Tesla"]),
        ("one.csv", ["Claro", "Tesla"]),
        ("total.csv", ["Claro", "Tesla"]),
        ("never.tsv", ["Estimado", "Cliente", "Nombre", "Apellidos", "Domicilio"]),
    ],
)
def test_the_names_of_a_table(source, wanted):
    assert read_names(LISTS / source).names == wanted


@pytest.mark.parametrize("source", ["emp.csv", "na.csv", "emp.csv:cliente"])
def test_a_doubtful_column_is_asked_for(command, source):
    error, _ = command("tag", "--text", "a", "--names", f"ORG={LISTS / source}")
    assert re.search("Choose one by its heading|has no column", error)


def test_the_command_says_what_it_read(command, tmp_path):
    (tmp_path / "never.csv").write_text("Nombre\nTotal\n")
    command(
        "tag", "--text", "a", f"--names=PER={LISTS / 'cn.csv'}", "--never", tmp_path / "never.csv"
    )
    assert "Read 2 names for PER from the column 'customer_name'" in command.stderr
    assert "Read 2 names that are never found from column 1" in command.stderr


@pytest.mark.parametrize(
    ("table", "column", "expected"),
    [
        ("empresa,ciudad\n3M,Madrid\nO2,Londres", "", "any of the columns"),
        ("Ana Ruiz,cliente\nLuis Gil,proveedor", ":1", ["Ana Ruiz", "Luis Gil"]),
        ("Ana Ruiz,N/A\nLuis Gil,34\nEva Paz,51", "", ["Ana Ruiz", "Luis Gil", "Eva Paz"]),
        ("id,empresa\n1,Repsol\n2,Cepsa\n3,Total", "", ["Repsol", "Cepsa", "Total"]),
        ("id,empresa\n1,Repsol", ":9", "no column '9'"),
    ],
)
def test_no_name_is_lost_from_a_table(tmp_path, table, column, expected):
    (tmp_path / "a.csv").write_text(table)
    if isinstance(expected, str):
        with pytest.raises(ValueError, match=expected):
            read_names(f"{tmp_path / 'a.csv'}{column}")
    else:
        assert read_names(f"{tmp_path / 'a.csv'}{column}").names == expected
