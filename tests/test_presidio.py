"""The recogniser, in the real Presidio."""

import pytest

pytest.importorskip("presidio_analyzer")

from presidio_analyzer import BatchAnalyzerEngine

from spacy_wordrep_ner.presidio import WordrepRecognizer, create_analyzer

TEXT = "😍 Marta Ruiz, de Telefónica, pagó en Lima con la tarjeta 4111 1111 1111 1111."


def found(results, text=TEXT):
    return {
        (text[result.start : result.end], result.entity_type): result.score for result in results
    }


@pytest.fixture(scope="module")
def analyzer():
    return create_analyzer()


def test_scores_are_our_confidences_beside_presidios_patterns(analyzer, bundled):
    scores = found(analyzer.analyze(TEXT, "es"))
    assert scores.pop(("4111 1111 1111 1111", "CREDIT_CARD")) == 1
    types = ["PERSON", "ORGANIZATION", "LOCATION"]
    pairs = zip(bundled(TEXT).ents, types, strict=True)
    assert scores == {(ent.text, kind): ent._.confidence for ent, kind in pairs}
    assert len(set(scores.values())) == 3


def test_presidios_options_apply(analyzer):
    (person,) = analyzer.analyze(TEXT, "es", ["PERSON"], return_decision_process=True)
    assert person.analysis_explanation.original_score == person.score
    assert not analyzer.analyze(TEXT, "es", ["PERSON"], score_threshold=person.score + 1e-6)
    assert not analyzer.analyze(TEXT, "es", ["PERSON"], allow_list=["Marta Ruiz"])
    batch = BatchAnalyzerEngine(analyzer).analyze_iterator([TEXT, ""], "es", entities=["PERSON"])
    assert list(map(found, batch)) == [found([person]), {}]


def test_context_words_still_raise_a_patterns_score():
    english, texts = create_analyzer(language="en"), ["Try 212-555-0187", "Phone 212-555-0187"]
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
