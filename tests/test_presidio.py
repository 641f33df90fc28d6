"""The recogniser, in the real Presidio."""

import json
import os
import pickle

import pytest
import spacy
from helpers import run

pytest.importorskip("presidio_analyzer")

from presidio_analyzer import AnalyzerEngine, BatchAnalyzerEngine
from presidio_analyzer.nlp_engine import SpacyNlpEngine
from presidio_analyzer.recognizer_registry import RecognizerRegistryProvider

from spacy_wordrep_ner.presidio import WordrepRecognizer, add_to_analyzer, create_analyzer

TEXT = "😍 Marta Ruiz, de Telefónica, pagó en Lima con la tarjeta 4111 1111 1111 1111."


def found(results, text=TEXT):
    return {
        (text[result.start : result.end], result.entity_type): result.score for result in results
    }


@pytest.fixture(scope="module")
def analyzer():
    return create_analyzer(details=False)


def test_scores_are_our_confidences_beside_presidios_patterns(analyzer, bundled):
    scores = found(analyzer.analyze(TEXT, "es"))
    assert scores.pop(("4111 1111 1111 1111", "CREDIT_CARD")) == 1
    types = ["PERSON", "ORGANIZATION", "LOCATION"]
    pairs = zip(bundled(TEXT).ents, types, strict=True)
    assert scores == {(ent.text, kind): ent._.confidence for ent, kind in pairs}
    assert len(set(scores.values())) == 3


def test_details_are_on_by_default_only_in_our_analyzer():
    text = "Nació el 3 de mayo de 1980, DNI 30.456.789, y vive en calle Mayor 12, Madrid."
    assert found(create_analyzer().analyze(text, "es"), text).keys() == {
        ("3 de mayo de 1980", "DATE_TIME"),
        ("30.456.789", "ID"),
        ("calle Mayor 12, Madrid", "LOCATION"),
    }
    assert "ID" not in WordrepRecognizer().supported_entities


def test_presidios_options_apply(analyzer):
    (person,) = analyzer.analyze(TEXT, "es", ["PERSON"], return_decision_process=True)
    assert person.analysis_explanation.original_score == person.score
    assert not analyzer.analyze(TEXT, "es", ["PERSON"], score_threshold=person.score + 1e-6)
    assert not analyzer.analyze(TEXT, "es", ["PERSON"], allow_list=["Marta Ruiz"])
    batch = BatchAnalyzerEngine(analyzer).analyze_iterator([TEXT, ""], "es", entities=["PERSON"])
    assert list(map(found, batch)) == [found([person]), {}]


def test_context_words_still_raise_a_patterns_score():
    english, texts = create_analyzer(None, "en", False), ["Try 212-555-0187", "Phone 212-555-0187"]
    plain, helped = (english.analyze(text, "en", ["PHONE_NUMBER"])[0].score for text in texts)
    assert helped > plain


def test_a_pipeline_of_ones_own_with_other_names_for_its_labels(small):
    recogniser = WordrepRecognizer(small, entity_types={"LOC": "PLACE"})
    assert recogniser.supported_entities == ["MISC", "ORG", "PER", "PLACE"]
    text = "Vive en Madrid."
    assert list(found(recogniser.analyze(text, ["PLACE"]), text)) == [("Madrid", "PLACE")]


@pytest.mark.parametrize(("language", "phone"), [("pt", "(11) 91234-5678"), ("es", "612 345 678")])
def test_cards_and_local_phone_numbers_in_our_languages(language, phone):
    text = f"4111 1111 1111 1111, {phone}"
    results = found(create_analyzer(language=language).analyze(text, language), text)
    assert {("4111 1111 1111 1111", "CREDIT_CARD"), (phone, "PHONE_NUMBER")} <= results.keys()


def test_an_email_address_is_found_without_the_network(tmp_path):
    code = """
import sys
from spacy_wordrep_ner.presidio import create_analyzer

def watch(event, _):
    if event in ("socket.getaddrinfo", "socket.connect"):
        print(event)
        raise OSError

analyzer = create_analyzer()
sys.addaudithook(watch)
print(analyzer.analyze("Es ana@correo.es", "es", ["EMAIL_ADDRESS"])[0].score)
"""
    assert run("-c", code, env=os.environ | {"TLDEXTRACT_CACHE": str(tmp_path)}).stdout == "1.0\n"


def test_other_languages_keep_their_recognisers():
    engine = SpacyNlpEngine()
    engine.nlp = {language: spacy.blank(language) for language in ("es", "en")}
    analyzer = AnalyzerEngine(nlp_engine=engine, supported_languages=["es", "en"])
    add_to_analyzer(analyzer, WordrepRecognizer(language="es"))
    kinds = {(type(own).__name__, own.supported_language) for own in analyzer.registry.recognizers}
    assert {("SpacyRecognizer", "en"), ("WordrepRecognizer", "es")} <= kinds
    assert kinds.isdisjoint({("SpacyRecognizer", "es"), ("EmailRecognizer", "en")})


def test_presidios_ways_of_making_a_recogniser(analyzer, tmp_path):
    entry = {"name": "WordrepRecognizer", "type": "predefined", "supported_languages": ["pt"]}
    entry |= {"model": "bundled", "entity_types": {"LOC": "CITY"}}
    registry = {"supported_languages": ["pt"], "global_regex_flags": 26, "recognizers": [entry]}
    (tmp_path / "a.yaml").write_text(json.dumps(registry))
    provider = RecognizerRegistryProvider(conf_file=tmp_path / "a.yaml")
    (from_yaml,) = provider.create_recognizer_registry().recognizers
    assert from_yaml.supported_language == "pt"
    assert ("Lima", "CITY") in found(from_yaml.analyze(TEXT, None))
    own = WordrepRecognizer(language="pt", entity_types={"LOC": "PLACE"})
    copy = WordrepRecognizer.from_dict(json.loads(json.dumps(own.to_dict())))
    assert found(copy.analyze(TEXT, ["PLACE"])) == found(own.analyze(TEXT, ["PLACE"])) != {}
    unpickled = pickle.loads(pickle.dumps(analyzer))
    assert found(unpickled.analyze(TEXT, "es")) == found(analyzer.analyze(TEXT, "es"))
