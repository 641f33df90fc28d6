import math
import re

import pytest
import spacy
from helpers import SMALL, cli, examples_of, train_crf
from spacy.tokens import Doc, Span, Token

TEXT = "Elena Robles dirige el Banco de Chile.\n\nayer llegó a quito. Robles volvió a Talca."


def test_reasons_sum_to_the_score_of_every_entity(bundled, texts):
    ner = bundled.get_pipe("wordrep_crf_ner")
    for ent in (ent for doc in bundled.pipe([TEXT, *texts[:3]]) for ent in doc.ents):
        why = ner.explain(ent)
        assert sum(reason.weight for reason in why.reasons) == pytest.approx(why.score, abs=1e-4)
        assert why.score >= 0
        assert why.confidence == pytest.approx(ent._.confidence)
        assert (ent.text, ent.label_) not in why.runner_up


def test_a_long_doc_and_a_changed_one(bundled):
    ner, doc = (
        bundled.get_pipe("wordrep_crf_ner"),
        bundled("Luego Elena Robles viajó a Quito. " * 200),
    )
    for ent in doc.ents[::57]:
        assert ner.explain(ent).confidence == pytest.approx(ent._.confidence, abs=1e-6)
    doc.set_ents([Span(doc, 1, 2, "ODD")], default="unmodified")
    assert (
        ner.explain(doc[2:3], "PER").confidence
        > ner.explain(bundled(doc.text)[2:3], "PER").confidence
    )


def test_an_explanation_follows_a_changed_extension():
    Token.set_extension("listed", default=False, force=True)
    examples = examples_of(spacy.blank("es"), *["[a|X]", "a"] * 5)
    for example in examples[::2]:
        example.predicted[0]._.listed = True
    nlp = train_crf(examples, features=[{"template": "extension", "name": "listed"}], **SMALL)
    ner, doc = nlp.get_pipe("wordrep_crf_ner"), nlp("a")
    assert ner.explain(doc[:]).score < 0
    doc[0]._.listed = True
    assert ner.explain(doc[:]).score > 0


def test_a_missed_span_loses_to_what_was_found(bundled):
    doc = bundled(TEXT)
    why = bundled.get_pipe("wordrep_crf_ner").explain(doc[6:7], "LOC")
    assert why.score < 0
    assert why.runner_up == [("Banco de Chile", "ORG")]
    assert sum(reason.weight for reason in why.reasons) == pytest.approx(why.score, abs=1e-4)


@pytest.mark.parametrize("scheme", ["BILOU", "BIO"])
def test_with_two_readings_the_score_is_the_log_odds(scheme):
    examples = examples_of(spacy.blank("es"), "[Lima|LOC]", "[Lima|LOC]", "Lima", "Hoy")
    nlp = train_crf(examples, features=["word"], scheme=scheme, margin=0.0, **SMALL)
    why = nlp.get_pipe("wordrep_crf_ner").explain(nlp("Lima")[:])
    assert why.score == pytest.approx(math.log(why.confidence / (1 - why.confidence)), abs=1e-4)
    assert "this word “Lima”: word = “Lima”" in [reason.feature for reason in why.reasons_for()]


def test_impossible_spans_and_labels(bundled):
    ner, doc = bundled.get_pipe("wordrep_crf_ner"), bundled(TEXT)
    with pytest.raises(ValueError, match="sentence boundary"):
        ner.explain(doc[6:11])
    with pytest.raises(ValueError, match="LOC, MISC, ORG, PER"):
        ner.explain(doc[:1], "CITY")


def test_strongest_features_name_the_cue():
    marked = [
        f"{cue} {name}"
        for n in "ABCD"
        for cue, name in [("don", f"[{n}a|PER]"), ("en", f"[{n}o|LOC]")]
    ]
    nlp = train_crf(examples_of(spacy.blank("es"), *marked), features=["word"], **SMALL)
    strongest = nlp.get_pipe("wordrep_crf_ner").strongest_features("PER", 3)
    assert strongest[0].feature == "previous word: word = “don”"


def test_the_command():
    output = cli("explain", "Vive en Talca.", "--span", "Talca", "--label", "PER").stdout
    assert "“Talca” is not PER" in output
    assert "The model prefers: “Talca” as LOC." in output
    assert "Against: it comes after “en”." in output
    assert (
        "against “Talca” as LOC"
        in cli(
            "explain", "Vive en Talca.", "--span", "Talca", "--label", "PER", "--features"
        ).stdout
    )
    assert re.fullmatch(r"PER: “\w+”, “\w+”\n", cli("explain", "--label", "PER", "--top", 2).stdout)


def test_the_plain_form_has_no_features_and_draws_itself_safely(small, bundled):
    for nlp in (small, bundled):
        doc = nlp("Ya pasó. Dijo <x> que vive en Madrid y en Lima. Adiós.")
        why = nlp.get_pipe("wordrep_crf_ner").explain(doc.char_span(30, 36), "LOC")
        assert [word.text for word in why.words if word.offset in (-1, 0)] == ["en", "Madrid"]
        assert not {"pasó", "Adiós"} & {word.text for word in why.words}
        pulls = {word.text: word.pull for word in why.words if word.pull}
        assert pulls == pytest.approx({word: pull for word, pull in why.by_word() if word in pulls})
        assert 1 <= len(why.plain_reasons()) <= 3
        assert "=" not in str(why)
        assert "&lt;" in why._repr_html_()
        assert "<x" not in why._repr_html_()


def _lead(nlp, words, place, label, rival):
    """The log odds of two readings of one word, from the probabilities that tagging gives."""
    doc = Doc(nlp.vocab, words)
    doc.set_ents([], blocked=[doc[:place], doc[place + 1 :]], default="unmodified")
    ner, span = nlp.get_pipe("wordrep_crf_ner"), doc[place : place + 1]
    odds = {own: ner.explain(span, own).confidence for own in ner.labels}
    return math.log(odds[label] / odds.get(rival, 1 - sum(odds.values())))


@pytest.mark.parametrize(
    "text", ["ayer viajó hasta Talca con su madre", "la empresa Zorvex quebró"]
)
def test_each_word_is_credited_with_what_showing_it_changes(bundled, text):
    words, doc = text.split(), bundled(text)
    (ent,) = doc.ents
    why = bundled.get_pipe("wordrep_crf_ner").explain(ent)
    rival = dict(why.runner_up).get(ent.text)
    shown, expected = ["xxxxx"] * len(words), {}
    before = _lead(bundled, shown, ent.start, ent.label_, rival)
    for place in sorted(range(len(words)), key=lambda place: abs(place - ent.start)):
        shown[place] = words[place]
        after = _lead(bundled, shown, ent.start, ent.label_, rival)
        expected[words[place]], before = after - before, after
    assert {word.text: word.pull for word in why.words} == pytest.approx(expected, abs=0.01)
    assert sum(abs(pull) > 0.1 for pull in expected.values()) >= 2


def test_a_trained_word_is_credited_with_what_removing_it_changes():
    marked = [f"{cue} [{n}a|{label}] hoy" for n in "ABCD" for cue, label in ["dP", "eL"]]
    nlp = train_crf(examples_of(spacy.blank("es"), *marked), features=["word"], **SMALL)
    words = ["d", "Za", "hoy"]
    why = nlp.get_pipe("wordrep_crf_ner").explain(nlp(" ".join(words))[1:2], "P")
    rival = dict(why.runner_up).get("Za")
    for place, word in enumerate(why.words):
        without = [*words[:place], "unseen", *words[place + 1 :]]
        change = _lead(nlp, words, 1, "P", rival) - _lead(nlp, without, 1, "P", rival)
        assert word.pull == pytest.approx(change, abs=0.01)
    assert why.words[0].pull > 0.3
