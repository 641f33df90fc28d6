"""`Redactor`, and the grouping of variants that gives it its pseudonyms."""

import pickle
import re

import pytest
from helpers import ents
from hypothesis import given
from hypothesis import strategies as st

from spacy_wordrep_ner import Redactor
from spacy_wordrep_ner.base.errors import UserError

LETTER = (
    "Eusebio Quiroga, con DNI 12345678Z, nació el 3 de mayo de 1980 en Arequipa. Pagó 300 euros "
    "a Telefónica. QUIROGA escribió desde eq@correo.es."
)


@pytest.fixture(scope="module")
def redactor():
    return Redactor()


def test_people_places_and_details_are_hidden_but_amounts_and_companies_stay(redactor):
    assert redactor.redact(LETTER).text == (
        "[PER_1], con DNI [ID_1], nació el [DATE_1] en [LOC_1]. Pagó 300 euros a Telefónica. "
        "[PER_1] escribió desde [EMAIL_1]."
    )


def test_styles():
    assert Redactor(style="label").redact("Vive en Lima.").text == "Vive en [LOC]."
    masked = Redactor(style="mask").redact(LETTER).text
    assert len(masked) == len(LETTER)
    assert masked.startswith("***************, con DNI *********,")
    with pytest.raises(UserError, match="one of number"):
        Redactor(style="black")


def test_labels_replace_or_change_the_usual_ones():
    text = "Ana Soto trabaja en Telefónica, en Lima."
    assert Redactor(labels=["per"]).redact(text).text == "[PER_1] trabaja en Telefónica, en Lima."
    changed = Redactor(labels=["+ORG", "-LOC"])
    assert changed.redact(text).text == "[PER_1] trabaja en [ORG_1], en Lima."
    with pytest.raises(UserError, match="no label 'PERSONA'"):
        Redactor(labels=["PERSONA"])


def test_lists():
    own = Redactor(names={"ORG": ["el zorzal azul"]}, never=["Lima", "Soto"])
    text = "Ana Soto compró en El Zorzal Azul de Lima."
    assert own.redact(text).text == "[PER_1] compró en [ORG_1] de Lima."


def test_a_name_is_hidden_at_every_mention_but_not_as_an_ordinary_word(redactor):
    text = "usuario=quiroga; apagó la luz. La paciente Luz Quiroga ingresó ayer."
    assert redactor.redact(text).text == (
        "usuario=[PER_1]; apagó la luz. La paciente [PER_1] ingresó ayer."
    )


@pytest.mark.parametrize(
    ("names", "numbers"),
    [
        (["Eusebio Quiroga", "QUIROGA", "E. Quiroga", "Eusebio"], [1, 1, 1, 1]),
        (["Ana Quiroga", "Eusebio Quiroga", "Quiroga", "Ana"], [1, 2, 3, 1]),
        (["José Pérez", "JOSE PEREZ", "Jose\u0301 Pe\u0301rez"], [1, 1, 1]),
        (["Juan García López", "Juan García", "García López", "Juan López"], [1, 1, 1, 2]),
        (["José María García", "María García"], [1, 2]),
        (["Juan García López", "Juan García Ruiz", "Juan García"], [1, 2, 3]),
    ],
)
def test_variants_share_a_pseudonym_and_namesakes_do_not(redactor, names, numbers):
    text = " ".join(f"Ayer declaró el testigo {name} ante el juez." for name in names)
    assert list(map(int, re.findall(r"\[PER_(\d)\]", redactor.redact(text).text))) == numbers


def test_numbers_start_afresh_in_each_text_unless_they_go_together(redactor):
    texts = ["Llamó Ana Soto.", "Llamó Luis Vera.", "Soto no vino."]
    assert [text for text, _ in redactor.pipe(texts[:2])] == ["Llamó [PER_1]."] * 2
    hidden, key = redactor.redact_together(texts)
    assert hidden == ["Llamó [PER_1].", "Llamó [PER_2].", "[PER_1] no vino."]
    assert (
        redactor.restore("¿[PER_2] o [PER_1]? ¿[PER_3]?", key) == "¿Luis Vera o Ana Soto? ¿[PER_3]?"
    )


def test_a_pseudonym_that_the_text_has_already_is_not_given_out(redactor):
    text, key = redactor.redact("[PER_1] habló con Ana Soto.")
    assert text == "[PER_1] habló con [PER_2]."
    assert redactor.restore("Sí, [PER_1] y [PER_2].", key) == "Sí, [PER_1] y Ana Soto."


def test_markup_inside_a_name_stays_and_what_it_holds_is_hidden(redactor):
    text = 'Vino **Eusebio** Quiroga. Vive en <a title="Ana Soto">M&eacute;xico</a>'
    text += " [cv](cv/ana_soto.pdf)"
    assert redactor.redact(text).text == (
        'Vino **[PER_1]**. Vive en <a title="[PER_2]">[LOC_1]</a> [cv](cv/[PER_2].pdf)'
    )


WORDS = ["Ana Soto", "SOTO", "Lima", "vive en", "12345678Z", "3 de mayo de 2020", "[PER_1]", "😀"]
WORDS += ["<b>", "</b>", "**", "&eacute;", '<a href="x/Ana%20Soto">', "<!--", "-->", "\ud83d", "\n"]
WORDS += ["a@b.es", "data:image/png;base64,AAAA", ".", "\x1e", "\u0301", "](", ")", "[", "\\u00e9"]


@given(st.lists(st.tuples(st.sampled_from(WORDS), st.sampled_from(["", " ", " "])), max_size=25))
def test_restoring_gives_any_text_back_exactly(redactor, words):
    text = "".join(word + gap for word, gap in words)
    assert redactor.restore(*redactor.redact(text)) == text


def test_a_pipeline_that_is_given_stays_as_it_was(bundled):
    assert (
        Redactor(bundled).redact("Vive en Lima desde 2019.").text
        == "Vive en [LOC_1] desde [DATE_1]."
    )
    doc = bundled("Vive en Lima desde 2019.")
    assert (ents(doc), dict(doc.spans)) == ([("Lima", "LOC")], {})


def test_it_can_be_sent_to_another_process(redactor):
    assert pickle.loads(pickle.dumps(redactor)).redact(LETTER) == redactor.redact(LETTER)
