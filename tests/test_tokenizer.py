import pickle

import pytest
from hypothesis import given
from hypothesis import strategies as st
from spacy.tokenizer import Tokenizer
from spacy.util import compile_infix_regex

from spacy_wordrep_ner import EntityFinder
from spacy_wordrep_ner.text.tokenizer import TOKENIZER, blank

PIPELINES = {
    (language, style): blank(language, {"@tokenizers": TOKENIZER, "style": style})
    for language, style in [
        ("es", "standard"),
        ("pt", "standard"),
        ("es", "fine"),
        ("es", "tweets"),
    ]
}
STOCK = {
    key: Tokenizer(nlp.vocab).from_bytes(nlp.tokenizer.to_bytes(exclude=["vocab"]))
    for key, nlp in PIPELINES.items()
}
PIECES = [
    *"aZé5.,;:-—«»()¿'\"/%$😍 \n",
    "km",
    "Sr.",
    "EE.UU.",
    "pal",
    "ONU",
    "@a",
    "#b",
    "http://t.co/a",
]


def words(tokenizer, text):
    return [token.text for token in tokenizer(text)]


@pytest.mark.parametrize("key", PIPELINES)
@given(st.lists(st.sampled_from(PIECES), max_size=12).map("".join))
def test_the_shortcuts_change_no_token(key, text):
    nlp = PIPELINES[key]
    assert words(nlp.tokenizer, text) == words(STOCK[key], text)
    assert nlp(text).text == text


@pytest.mark.parametrize(
    ("style", "text", "expected"),
    [
        ("standard", "-de Colombia-, J. Gil 3-1", "- de Colombia - , J. Gil 3-1"),
        ("fine", "Sexo:M. Dr. Gil 41013-Sevilla", "Sexo : M . Dr. Gil 41013 - Sevilla"),
        (
            "tweets",
            "¡@lupe_88_: don't #a_b#c (https://t.co/x?a=b).",
            "¡ @lupe_88_ : do n't #a_b #c ( https://t.co/x?a=b ) .",
        ),
        ("tweets", "ya👨‍👩‍👧👍🏽🇪🇸🇲🇽❤️sí a@b.com", "ya 👨‍👩‍👧 👍🏽 🇪🇸 🇲🇽 ❤️ sí a@b.com"),
    ],
)
def test_styles(style, text, expected):
    tokenizer = PIPELINES["es", style].tokenizer
    assert words(tokenizer, text) == expected.split()
    assert words(pickle.loads(pickle.dumps(tokenizer)), text) == expected.split()


def test_a_rule_of_ones_own_splits_plain_words():
    nlp = blank("es")
    infixes = [*nlp.Defaults.infixes, "(?<=[a-z])(?=[A-Z])"]
    nlp.tokenizer.infix_finditer = compile_infix_regex(infixes).finditer
    assert words(nlp.tokenizer, "AnaSoto") == ["Ana", "Soto"]


@pytest.mark.parametrize("glued", ["https://a.es/b,", "www.a.es/x;", "a@b.es-", "Ana•"])
def test_a_name_is_split_from_an_address_before_it(glued):
    assert [token.text for token in blank("es")(f"{glued}Marta")] == [
        glued[:-1],
        glued[-1],
        "Marta",
    ]


def test_colour_codes_are_read_through():
    (found,) = EntityFinder()(["\x1b[32mJosé Núñez\x1b[0m vive en \x1b[1;31mCádiz\x1b[0m."])
    assert [(entity.text, entity.label) for entity in found] == [
        ("José Núñez", "PER"),
        ("Cádiz", "LOC"),
    ]
