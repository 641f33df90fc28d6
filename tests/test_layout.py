"""Lists, tables, wrapped lines and markup, through the commands' pipeline."""

import json
import textwrap

import pytest
import spacy
from helpers import ROOT, SMALL, ents, examples_of, results, train_crf
from hypothesis import given
from hypothesis import strategies as st

from spacy_wordrep_ner.pipelines.loading import load_pipeline
from spacy_wordrep_ner.text.layout import Layout
from spacy_wordrep_ner.text.tokenizer import MarkupTokenizer, blank


@pytest.fixture(scope="module")
def nlp():
    return load_pipeline()


def names(doc):
    return [ent.text for ent in doc.ents]


@pytest.mark.parametrize("newline", ["\n", "\r\n", " \n"])
@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("Asistentes:\nMarta Ruiz\nPedro Gómez\nLuis Soto", "Marta Ruiz|Pedro Gómez|Luis Soto"),
        (
            "- Marta Ruiz\n- Pedro de la Torre\n- Luis Soto.",
            "Marta Ruiz|Pedro de la Torre|Luis Soto",
        ),
        ("Un saludo,\nMarta Ruiz\nBanco de Chile\nTalca", "Marta Ruiz|Banco de Chile|Talca"),
        ("Banco de Chile\nElena Robles visitó la sede ayer.", "Banco de Chile|Elena Robles"),
        (
            "Sedes:\nSantiago de Chile\nRío de Janeiro\nBuenos Aires.",
            "Santiago de Chile|Río de Janeiro|Buenos Aires",
        ),
        (
            "Vienen:\nJuan de la Cruz\nAna del Valle\nSe abre la sesión.",
            "Juan de la Cruz|Ana del Valle",
        ),
        ("ana: ayer vi a pedro\nluis: ok", "ana|pedro|luis"),
        (
            "> Ayer estuve en la oficina con Elena\n> Robles para cerrar el contrato.",
            "Elena\n> Robles",
        ),
        ("Habló Elena\nRobles en Lima.", "Elena\nRobles|Lima"),
        ("Lo firmó el Banco de\nChile", "Banco de\nChile"),
        ("Vive en Colom-\nbia con Jean-\nPaul Ruiz.", "Colom-\nbia|Jean-\nPaul Ruiz"),
    ],
)
def test_lines(nlp, text, expected, newline):
    assert names(nlp(text.replace("\n", newline))) == expected.replace("\n", newline).split("|")


@pytest.mark.parametrize("gap", ["\t", " | ", "|", "\u2029", "     ", "</td><td>", "<br>"])
def test_cells(nlp, gap):
    assert names(nlp(f"Marta Ruiz{gap}Pedro Gómez")) == ["Marta Ruiz", "Pedro Gómez"]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("Hablé con Pedro. Lucía ganó.", "Pedro|Lucía"),
        ("¿Viste a Pedro? Lucía ganó.", "Pedro|Lucía"),
        ("Habló J. Pérez en EE. UU. ayer.", "J. Pérez|EE. UU."),
        ("Vive en Sta. Cruz desde ayer.", "Sta. Cruz"),
        ("Fue a Sevilla—dijo Ana—y volvió.", "Sevilla|Ana"),
        ("visitó Vaca Muerta.</p><p>Neuquén espera", "Vaca Muerta|Neuquén"),
        ("Iberdrola&nbsp;vendió la planta de Bogot&aacute;.", "Iberdrola|Bogot&aacute;"),
        (
            "**Nubank** creció, según [Bloomberg Línea](https://example.com/nota).",
            "Nubank|Bloomberg Línea",
        ),
        ("Ganó en Piura¹ y en Cusco[2].", "Piura|Cusco"),
        ("Vive en Colom\xadbia con Soﬁa Ruiz.", "Colom\xadbia|Soﬁa Ruiz"),
        ('Vive en <a href="/x" title="Ana Soto">Lima</a>.<script>var Luis = 1</script>', "Lima"),
        (f'<p style="{"margin:0;" * 20}">Marta Ruiz vive en Lima.</p>', "Marta Ruiz|Lima"),
        (f"<style>{'p{color:red}' * 20}</style>Vive en Lima.<!-- Ana Soto -->", "Lima"),
        ("Si a<b entonces Marta Ruiz viaja a Lima -> ya.", "Marta Ruiz|Lima"),
        (
            "Habló &Aacute;lvaro Soto (Per&uacute;) de &#8220;Iberdrola&#8221;.",
            "&Aacute;lvaro Soto|Per&uacute;|Iberdrola",
        ),
        ("<p>Ver https://example.com/a?b&amp;c</p><p>Marta Ruiz vive aquí.</p>", "Marta Ruiz"),
        ("Vino <span>Ana</span> <span>Soto</span> ayer.", "Ana</span> <span>Soto"),
        ("Con <a>Ana Soto</a> <a>Luis Mora</a>", "Ana Soto|Luis Mora"),
    ],
)
def test_stops_and_markup(nlp, text, expected):
    assert names(nlp(text)) == expected.split("|")


@pytest.mark.parametrize("marked", ["**{}**", "<b>{}</b>", "[{}](http://a.b/c)", "_{}_", "{}[12]"])
def test_markup_changes_no_confidence(nlp, marked):
    text = "Ayer llegó {} a Lima."
    plain, dressed = nlp(text.format("Ana Soto")), nlp(text.format(marked.format("Ana Soto")))
    assert [(e.text, e._.confidence) for e in dressed.ents] == [
        (e.text, e._.confidence) for e in plain.ents
    ]


@pytest.mark.parametrize("width", [40, 60, 80])
def test_wrapping_prose_changes_no_entity(nlp, texts, width):
    for text in texts:
        wrapped = nlp(textwrap.fill(text, width, break_on_hyphens=False))
        assert [" ".join(name.split()) for name in names(wrapped)] == names(nlp(text))


@pytest.mark.parametrize(("reading", "joined"), [("space", True), ("break", False)])
@pytest.mark.parametrize("text", ["Elena\nRobles", "Habló Elena\nRobles en Lima."])
def test_a_setting_forces_either_reading(text, reading, joined):
    nlp = blank("es")
    nlp.add_pipe("wordrep_crf_ner", config={"line_breaks": reading})
    assert ("Elena\nRobles" in names(nlp(text))) == joined


def test_labels_that_run_over_lines_are_learned(tmp_path):
    marked = [f"Enviar a:\n[Calle Sol {n}\nPiso {n}\nTalca|ADDRESS]\n\nGracias" for n in range(9)]
    train_crf(examples_of(spacy.blank("es"), *marked), **SMALL).to_disk(tmp_path)
    doc = spacy.load(tmp_path)("Enviar a:\nCalle Sol 12\nPiso 3\nTalca\n\nGracias")
    assert ents(doc) == [("Calle Sol 12\nPiso 3\nTalca", "ADDRESS")]


def test_labels_on_mentions_are_learned():
    marked = ["vi a [@lupe|PER] hoy", "vi a [@bimbo|ORG] hoy", "vi a @nadie hoy"] * 4
    nlp = train_crf(examples_of(spacy.blank("es"), *marked), **SMALL)
    found = [ents(nlp(f"vi a @{name} hoy")) for name in ("lupe", "bimbo", "nadie")]
    assert found == [[("@lupe", "PER")], [("@bimbo", "ORG")], []]


PIECES = [*"-\n\t |.[*>", "Ana", "bia", "\r\n", "<a", "</b>", "<p>", "<!--", "](x)", "&amp;", "¹"]


@given(st.lists(st.lists(st.sampled_from(PIECES), max_size=14).map("".join), max_size=4))
def test_any_layout_gives_the_same_alone_and_in_a_batch(nlp, texts):
    docs = list(nlp.pipe(texts))
    assert [doc.text for doc in docs] == texts
    assert results(docs) == results(map(nlp, texts))
    assert all(name == name.strip() for doc in docs for name in names(doc))


@pytest.mark.parametrize("piece", ["<td>Lima</td>", "<script>", "<!--", '<a b="', "[", "&a", "](a"])
def test_much_markup_without_spaces(nlp, piece):
    assert nlp(f"{piece} " * 2 + piece * 300).text.endswith(piece)


GLUED = list(map(json.loads, (ROOT / "tests/cases/glued.jsonl").read_text("utf-8").splitlines()))


@pytest.mark.parametrize("case", GLUED, ids=lambda case: case["text"][:20])
def test_names_glued_to_punctuation(case):
    doc = load_pipeline(language=case["lang"])(case["text"])
    wanted = [(ent["start"], ent["end"], ent["label"]) for ent in case["expected"]]
    assert [(ent.start_char, ent.end_char, ent.label_) for ent in doc.ents] == wanted


@pytest.mark.parametrize(
    "frame",
    [
        '["%s","x"]',
        '{\\"n\\":\\"%s\\"}',
        "[INFO]%s inició sesión",
        "1,%s,Lima,33",
        "1.-%s",
        "%s-600123123",
        "C:\\Docs\\%s\\a.doc",
        "/home/%s/cv.pdf",
        "\u202a%s\u202c: hola",
        "name:%s\\tid:3",
    ],
)
def test_other_kinds_of_glue(nlp, frame):
    assert "Lívia Torres" in names(nlp(frame % "Lívia Torres"))


def test_escaped_letters(nlp):
    assert names(nlp(json.dumps({"titular": "José Belém"}))) == ["Jos\\u00e9 Bel\\u00e9m"]
    assert names(nlp("Habló Tom%C3%A1s%20Echeverri ayer.")) == ["Tom%C3%A1s%20Echeverri"]


def test_addresses_stay_whole(nlp):
    whole = ["ana_b.c@x-y.com.mx", "https://a.es/b?c=d&e=f", "www.a.pt", "uol.com.br", "@lupe_88"]
    assert set(whole) <= {token.text for token in nlp.make_doc("Correo:" + '","'.join(whole))}


@pytest.mark.parametrize("unit", ['[{"id":0,"u":"http://a.es/b"},', "}", "&a", "\\n", "a.", "a"])
def test_the_work_on_text_without_spaces_is_linear(unit, monkeypatch):
    """It counts the characters that rules and respelling are given, which a clock would blur."""
    nlp, sizes = load_pipeline(language="pt"), []
    for kind, name in [(MarkupTokenizer, "find_suffix"), (Layout, "_spelling")]:
        monkeypatch.setattr(kind, name, counting(getattr(kind, name), sizes))
    text = f"Ana {unit * (30_000 // len(unit))}"
    assert max(map(len, nlp(text))) < 20 or len(unit) < 3
    assert sum(sizes) < 10 * len(text)


def counting(method, sizes):
    return lambda self, text: sizes.append(len(text)) or method(self, text)
