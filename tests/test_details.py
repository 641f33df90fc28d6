# ruff: noqa: E501
"""`wordrep_details`. Its values come from random digits, in sentences that it never saw."""

import json
import random

import pytest
import spacy
from helpers import ents, examples_of, results, unmark
from stdnum.ar import cuit
from stdnum.cl import rut
from stdnum.co import nit
from stdnum.es import dni

from spacy_wordrep_ner import EntityFinder

NAMES = ("PER", "ORG", "LOC", "MISC")
SENTENCES = {
    "es": {
        "ID": "Al revisar la carpeta vimos que el {kind} anotado, {}, no era el suyo.",
        "PHONE": "Si nadie abre la puerta, marquen al {} y pregunten por el portero.",
        "ADDRESS": "El mensajero dejó el sobre en {} y se marchó sin firma.",
        "MONEY": "Por el arreglo del tejado nos pidieron {} por adelantado.",
        "DATE": "La tormenta del {} dejó el sótano inundado.",
    },
    "pt": {
        "ID": "Ao conferir a pasta vimos que o {kind} anotado, {}, não era o dele.",
        "PHONE": "Se ninguém abrir o portão, disquem {} e chamem o zelador.",
        "ADDRESS": "O estafeta deixou o envelope na {} e saiu sem assinatura.",
        "MONEY": "Pelo conserto do telhado pediram {} adiantados.",
        "DATE": "O temporal de {} deixou a garagem alagada.",
    },
    "en": {
        "ID": "Going through the folder we saw that the {kind} on it, {}, was not hers.",
        "PHONE": "If nobody opens the gate, ring {} and ask for the janitor.",
        "ADDRESS": "The courier left the envelope at {} and drove off.",
        "MONEY": "For mending the roof they wanted {} up front.",
        "DATE": "The storm of {} flooded the cellar.",
    },
}
# Language, the name of its identifier, and forms of each label. # is a digit, and % one above 0.
COUNTRIES = {
    "Spain": ("es", "DNI", "########Z", "6## ## ## ##", "calle Olmos %#, %º B, 280## Madrid", "%.### €"),
    "Mexico": ("es", "RFC", "GORA8#0%1%AB#", "55 #### ####", "Av. Juárez %##, Col. Centro, C.P. 06### CDMX", "$%,###.00 MXN"),
    "Argentina": ("es", "DNI", "%#.###.###", "011 4###-####", "Av. Rivadavia %###, piso %, CABA", "$ %#.###,50"),
    "Colombia": ("es", "NIT", "9##.###.###-#", "31# ### ####", "calle %# # %#-%#, apto %0%", "$%##.### COP"),
    "Chile": ("es", "RUT", "%#.###.###-#", "+56 9 #### ####", "Los Leones %###, depto. %#, Providencia", "%# UF"),
    "Peru": ("es", "DNI", "%#######", "9## ### ###", "Jr. Huallaga %##, Lima", "S/ %##.00"),
    "Brazil": ("pt", "CPF", "###.###.###-##", "(11) 9####-####", "Rua das Acácias, %##, apto %#, São Paulo - SP", "R$ %.###,00"),
    "Portugal": ("pt", "NIF", "2########", "91# ### ###", "Rua do Ouro, n.º %#, %.º Esq., 1###-### Lisboa", "%## euros"),
    "United States": ("en", "SSN", "%##-%#-%###", "(%##) %##-####", "%## Maple Avenue, Apt. %, Austin, TX 787##", "$%,###.00"),
}  # fmt: skip
DATES = {"es": "1% de marzo de 20##", "pt": "1%/0%/201#", "en": "March 1%, 201#"}


def filled(form, chooser):
    digits = {"#": "0123456789", "%": "123456789"}
    pieces = form.replace(" # ", " \0 ")
    return "".join(chooser.choice(digits.get(own, own)) for own in pieces).replace("\0", "#")


def details(found):
    return [(ent.start, ent.end, ent.label) for ent in found if ent.label not in NAMES]


@pytest.fixture(scope="module")
def finder():
    return EntityFinder(details=True)


@pytest.fixture
def nlp():
    nlp = spacy.blank("es")
    nlp.add_pipe("wordrep_crf_ner")
    nlp.add_pipe("wordrep_details")
    return nlp


@pytest.mark.parametrize("country", COUNTRIES)
def test_each_country_has_its_ways_of_writing(country):
    """Check digits are random, so nearly every identifier has a typing error."""
    (language, kind, *forms), chooser = COUNTRIES[country], random.Random(0)
    find = EntityFinder(lang=language, details=True)
    for (label, sentence), form in zip(
        SENTENCES[language].items(), [*forms, DATES[language]], strict=True
    ):
        marked = (
            sentence.format(f"[{filled(form, chooser)}|{label}]", kind=kind) for _ in range(20)
        )
        texts, spans = zip(*map(unmark, marked), strict=True)
        wrong = [
            (t, own)
            for t, own, s in zip(texts, find(texts), spans, strict=True)
            if details(own) != s
        ]
        assert len(wrong) <= 2, wrong[0]


@pytest.mark.parametrize(
    ("module", "form"),
    [(dni, "########"), (cuit, "20-########-"), (rut, "1#######-"), (nit, "9##.###.###-")],
)
def test_an_identifier_whose_check_digit_holds_needs_no_context(finder, module, form):
    chooser = random.Random(0)
    for start in (filled(form, chooser) for _ in range(20)):
        for value in filter(
            module.is_valid, (start + last for last in "0123456789TRWAGMYFPDXBNJZSQVHLCKE")
        ):
            if module is not rut or value.endswith("K"):
                assert details(finder([f"vale, {value} y ya"])[0]) == [(6, 6 + len(value), "ID")]


@pytest.mark.parametrize(
    "marked",
    [
        "mira [ES91 2100 0418 4502 0005 1332|ACCOUNT] y [4111 1111 1111 1111|ACCOUNT] ya",
        "mira [ana.soto+x@correo.com.mx|EMAIL], [https://a.es/b?c=1|URL] y [+351 912 345 678|PHONE].",
        "mira [12.ABC.345/01DE-35|ID] y [529.982.247-25|ID]",
        "Nacido el [tres de mayo|DATE], de [46 años|AGE], llegó a las [14:30|TIME] con un [4,5 %|PERCENT].",
        "Según el artículo 14 de la Ley 39/2015, véanse las páginas 120 a 135.",
        "Tomó 500 mg cada 8 horas durante 10 días, y el partido acabó 3-1.",
    ],
)
def test_patterns_context_and_numbers_that_are_no_details(finder, marked):
    text, spans = unmark(marked)
    assert details(finder([text])[0]) == spans


def test_a_detail_replaces_the_names_in_it_and_they_are_kept_apart(nlp):
    doc = nlp("Ana Soto vive en calle Mayor 12, 28013 Madrid.")
    assert ents(doc) == [("Ana Soto", "PER"), ("calle Mayor 12, 28013 Madrid", "ADDRESS")]
    assert {"Ana Soto", "Madrid"} <= {span.text for span in doc.spans["names"]}
    assert all(0.5 < ent._.confidence <= 1 for ent in doc.ents)


def test_the_default_labels_do_not_change():
    assert [ent.label for ent in EntityFinder()(["Nació en Lima el 3 de mayo de 1980."])[0]] == [
        "LOC"
    ]


def test_docs_and_the_finder_agree(finder, texts, monkeypatch):
    texts = [*texts, "DNI:\n12345678Z\nTel. 612 345 678, a@b.es", ""]
    docs = list(finder.nlp.pipe(texts))
    monkeypatch.setattr(type(finder.nlp), "pipe", None)
    for doc, found in zip(docs, finder(texts), strict=True):
        assert [(ent.text, ent.label) for ent in found] == ents(doc)
        assert [e.confidence for e in found] == pytest.approx([e._.confidence for e in doc.ents])


def test_it_is_saved_and_opens_with_one_copy_of_the_lexicon(nlp, tmp_path):
    texts = ["Ana Soto, DNI 12345678A, pagó 30 euros el 3/5/2024."]
    nlp.to_disk(tmp_path)
    loaded = spacy.load(tmp_path)
    assert results(loaded.pipe(texts)) == results(nlp.pipe(texts))
    (names,), (details,) = (pipe.tables() for _, pipe in loaded.pipeline)
    assert details.lexicon is names.lexicon


def test_it_works_alone_and_is_saved_alone(tmp_path):
    nlp = spacy.blank("pt")
    nlp.add_pipe("wordrep_details")
    nlp.to_disk(tmp_path)
    found = ents(spacy.load(tmp_path)("Conforme o protocolo 4471, pagaram R$ 1,2 milhão."))
    assert found == [("4471", "ID"), ("R$ 1,2 milhão", "MONEY")]


def test_it_explains_by_context_or_by_pattern(command):
    assert "is DATE" in command("explain", "Nació el 3 de mayo de 1980.", "--details")[1]
    assert "is ID" in command("explain", "vale, 12345678Z y ya", "--details")[1]


def test_it_is_taught_a_kind_of_identifier_and_saves_none_of_them(command, tmp_path):
    chooser = random.Random(0)
    frames = ["Se retiró el lote {} del almacén.", "Revisen el lote {}, por favor.", "Lote: {}"]
    values = [filled("LT-####-%#", chooser) for _ in range(30)]
    marked = (chooser.choice(frames).format(f"[{value}|LOTE]") for value in values)
    records = ({"text": text, "label": spans} for text, spans in map(unmark, marked))
    (labels := tmp_path / "a.jsonl").write_text("".join(json.dumps(own) + "\n" for own in records))
    model = tmp_path / "model"
    assert command("train", labels, "--base", "bundled", "--details", "--output", model)[0] == 0
    (found,) = EntityFinder(model)(["Ana Soto devolvió el lote LT-9041-77 el 3 de mayo de 2024."])
    assert [ent.label for ent in found] == ["PER", "LOTE", "DATE"]
    saved = b"".join(path.read_bytes() for path in model.rglob("*") if path.is_file())
    assert not any(value.encode() in saved for value in values)


def test_training_the_rest_of_a_pipeline_leaves_it_alone(nlp):
    examples = examples_of(nlp, *["Vino [Ana|X] ayer."] * 5)
    nlp.initialize(lambda: examples)
    assert ents(nlp("Vino Ana el 3 de mayo.")) == [("Ana", "X"), ("3 de mayo", "DATE")]


def test_tag_and_evaluate(command, tmp_path):
    text, spans = unmark("[Ana Soto|PER] pagó [30 euros|MONEY] en [2019|DATE].")
    found = json.loads(command("tag", "--text", text, "--details")[1])["ents"]
    assert [(ent["start"], ent["end"], ent["label"]) for ent in found] == spans
    (labels := tmp_path / "a.jsonl").write_text(json.dumps({"text": text, "label": spans}))
    table = command("evaluate", "bundled", labels, "--details")[1]
    assert ["MONEY", "100.00", "100.00", "100.00", "1", "1"] in map(str.split, table.splitlines())
