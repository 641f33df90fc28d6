"""`wordrep_crf_ner` on the text that people really have."""

import unicodedata

import pytest
import spacy
from helpers import ents, examples_of, results, run, train_crf
from hypothesis import given
from hypothesis import strategies as st
from spacy.tokens import Doc, Span

from spacy_wordrep_ner.pipelines.loading import load_pipeline
from spacy_wordrep_ner.text import type_cache

CHILE = "El Banco de Chile abrió en Talca."


def with_ner(*earlier, **config):
    nlp = spacy.blank("es")
    for name in earlier:
        nlp.add_pipe(name)
    nlp.add_pipe("wordrep_crf_ner", config=config)
    return nlp


def test_a_blank_spanish_pipeline_tags_at_once(bundled):
    doc = bundled("Elena Robles dirige el Banco de Chile en Talca.")
    assert ents(doc) == [("Elena Robles", "PER"), ("Banco de Chile", "ORG"), ("Talca", "LOC")]
    assert all(0.5 < ent._.confidence <= 1 for ent in doc.ents)
    assert doc.has_annotation("ENT_IOB", require_complete=True)


def test_the_entry_point_imports_nothing_heavy():
    code = "import spacy, sys; spacy.blank('en'); print(*sys.modules)"
    loaded = run("-c", code).stdout.split()
    assert not {"numba", "sklearn", "gensim", "pycrfsuite"} & set(loaded)
    assert len([name for name in loaded if name.startswith("spacy_wordrep_ner")]) == 3


@pytest.mark.parametrize(
    ("text", "expected"), [("", []), ("\n", []), ("\n\nLlegó a Quito.\n \t", [("Quito", "LOC")])]
)
def test_empty_and_blank_text(bundled, text, expected):
    assert ents(bundled(text)) == expected
    assert [ents(doc) for doc in bundled.pipe(["", text, ""])] == [[], expected, []]


@pytest.mark.parametrize("gap", ["\n", "\r\n", "  ", "\u00a0", " \n "])
def test_any_whitespace_is_a_space(bundled, gap):
    plain, spaced = (bundled(f"Habló Elena{g}Robles en Lima.\n") for g in (" ", gap))
    assert ents(spaced) == [(f"Elena{gap}Robles", "PER"), ("Lima", "LOC")]
    assert [e._.confidence for e in spaced.ents] == [e._.confidence for e in plain.ents]


@pytest.mark.parametrize("gap", ["\n\n", "\r\n\r\n", "\n \n"])
def test_a_blank_line_ends_an_entity(bundled, gap):
    assert not any(gap in ent.text for ent in bundled(f"Habló Elena{gap}Robles en Lima.").ents)


def test_a_dash_on_a_word(bundled):
    text = "El café -traído de Colombia- subió."
    assert ents(load_pipeline()(text)) == [("Colombia", "LOC")]
    assert ents(bundled(text)) == [("Colombia-", "LOC")]


@pytest.mark.parametrize(
    "text", ["Habló José Núñez en Bogotá ayer.", "Ayer llegó a Bogotá. Habló José."]
)
def test_decomposed_accents(text):
    nlp = load_pipeline()
    decomposed = unicodedata.normalize("NFD", text)
    found = [(decomposed[e.start_char : e.end_char], e.label_) for e in nlp(decomposed).ents]
    assert [(unicodedata.normalize("NFC", name), label) for name, label in found] == ents(nlp(text))
    assert len(found) == 2


@pytest.mark.parametrize("marks", ["«»—", "“”–"])
def test_typographic_quotes_and_dashes(marks):
    nlp, text = load_pipeline(), "Ana Gil {2}autora de {0}Luz de Lima{1}{2} vive en Quito."
    assert results([nlp(text.format(*marks))]) == results([nlp(text.format(*'""-'))])


@pytest.mark.parametrize("recase", [str.lower, str.upper, str.title])
def test_one_model_reads_every_casing(bundled, recase):
    doc = bundled(recase("El presidente Pedro Sánchez viajó ayer a Bogotá."))
    assert ents(doc) == [(recase("Pedro Sánchez"), "PER"), (recase("Bogotá"), "LOC")]


def test_a_trained_model_reads_lower_and_upper_case_alike(sample):
    nlp, text = train_crf(sample), "El presidente Pedro Sánchez viajó ayer a Bogotá."
    assert results([nlp(text.lower())]) == results([nlp(text.upper())])
    assert len(nlp(text.lower()).ents) == 2


def test_a_headline_does_not_run_into_its_story(bundled):
    doc = bundled("FUERTES LLUVIAS EN BOGOTÁ\nElena Robles visitó la zona.")
    assert ("Elena Robles", "PER") in ents(doc)


def test_no_entity_crosses_a_sentence_start(bundled):
    words = ["Habló", "Elena", "Robles", "ayer", "."]
    doc = bundled(Doc(bundled.vocab, words, sent_starts=[True, False, True, False, False]))
    assert doc.ents
    assert not any(ent.start < 2 < ent.end for ent in doc.ents)


def test_a_ruler_before_it_keeps_its_entities():
    nlp = with_ner("entity_ruler")
    nlp.get_pipe("entity_ruler").add_patterns(
        [{"label": "BANK", "pattern": "Banco de Chile", "id": "b"}]
    )
    doc = nlp(CHILE)
    assert ents(doc) == [("Banco de Chile", "BANK"), ("Talca", "LOC")]
    assert (doc.ents[0].id_, doc.ents[0]._.confidence) == ("b", None)
    assert [token.text for token in doc] == [token.text for token in nlp.make_doc(CHILE)]


def test_a_preset_over_a_shouted_sentence_spares_its_neighbours(bundled):
    doc = bundled.make_doc("Pedro Sánchez vio Viva México. VIVA LA PATRIA. Viva Zapata en Madrid.")
    doc.ents = [Span(doc, 3, 12, "FILM")]
    assert [label for _, label in ents(bundled(doc))] == ["PER", "FILM", "LOC"]


def test_blocked_tokens_stay_blocked_and_a_preset_o_binds_nothing(bundled):
    doc = bundled.make_doc(CHILE)
    doc.set_ents([], blocked=[doc[6:7]])
    assert ents(bundled(doc)) == [("Banco de Chile", "ORG")]
    assert (doc[6].ent_iob_, doc[6].ent_type_) == ("B", "")


def test_overwrite_replaces_presets_and_their_ids():
    nlp = with_ner(overwrite=True)
    doc = nlp.make_doc(CHILE)
    doc.ents = [Span(doc, 1, 2, "BANK", kb_id="Q1", span_id="b")]
    assert ents(nlp(doc)) == [("Banco de Chile", "ORG"), ("Talca", "LOC")]
    assert (doc.ents[0].id_, doc.ents[0].kb_id_) == ("", "")


def test_after_another_recogniser_overwrite_must_be_set():
    nlp = spacy.blank("es")
    nlp.add_pipe("ner")
    nlp.initialize(lambda: examples_of(nlp, "Vive en [Lima|LOC]."))
    nlp.add_pipe("wordrep_crf_ner")
    with pytest.raises(ValueError, match="overwrite = true"):
        nlp(CHILE)
    assert len(nlp(CHILE, disable=["ner"]).ents) == 2
    nlp.replace_pipe("wordrep_crf_ner", "wordrep_crf_ner", config={"overwrite": True})
    assert ents(nlp(CHILE)) == [("Banco de Chile", "ORG"), ("Talca", "LOC")]


def test_rules_between_it_and_a_recogniser_that_is_switched_off():
    nlp = spacy.blank("es")
    nlp.add_pipe("ner")
    nlp.initialize(lambda: examples_of(nlp, "Vive en [Lima|LOC]."))
    nlp.add_pipe("entity_ruler").add_patterns([{"label": "BANK", "pattern": "Banco de Chile"}])
    nlp.add_pipe("wordrep_crf_ner")
    assert ents(nlp(CHILE, disable=["ner"])) == [("Banco de Chile", "BANK"), ("Talca", "LOC")]


@pytest.mark.filterwarnings("error")
def test_attributes_survive_joining_and_cutting_docs():
    nlp = with_ner("wordrep_brown", "wordrep_language")
    docs = list(nlp.pipe([CHILE, "but there is no way"]))
    expected = [(token._.brown, token._.language) for doc in docs for token in doc]
    joined = Doc.from_docs(docs)
    assert [(token._.brown, token._.language) for token in joined] == expected
    cut = joined[9:].as_doc(copy_user_data=True)
    assert [(token._.brown, token._.language) for token in cut] == expected[9:]


@pytest.mark.parametrize("n_docs", [1, 400])
def test_results_do_not_depend_on_where_decoding_is_cut(bundled, texts, monkeypatch, n_docs):
    many = (texts * 14)[:n_docs]
    expected = results(bundled.pipe(many))
    monkeypatch.setattr("spacy_wordrep_ner.crf.decoding._BLOCK_CELLS", 1)
    assert results(bundled.pipe(many)) == expected


def test_a_higher_threshold_gives_a_subset(texts):
    low, high = (results(with_ner(threshold=value).pipe(texts)) for value in (0.3, 0.9))
    assert high == [[ent for ent in doc if ent[3] >= 0.9] for doc in low] != low


def test_confidence_belongs_to_one_span_and_label(bundled):
    doc = bundled(CHILE)
    assert Span(doc, 6, 7, "PER")._.confidence is None
    joined = Doc.from_docs([bundled("Llueve."), doc])
    assert [e._.confidence for e in joined.ents][-2:] == [e._.confidence for e in doc.ents]


def test_results_do_not_depend_on_the_batch_or_the_cache(bundled, texts, monkeypatch):
    mixed = [*texts, *(text.lower() for text in texts[:5])]
    expected = results(bundled.pipe(mixed))
    assert results(map(with_ner(), mixed[::-1]))[::-1] == expected
    monkeypatch.setattr(type_cache, "CACHE_BYTES", 50_000)
    assert results(with_ner().pipe(mixed, batch_size=3)) == expected


def test_memory_zones(bundled, texts):
    nlp = with_ner()
    for _ in range(2):
        with nlp.memory_zone():
            assert results(nlp.pipe(texts)) == results(bundled.pipe(texts))
    assert results(nlp.pipe(texts)) == results(bundled.pipe(texts))


def test_untrained_in_another_language():
    nlp = spacy.blank("de")
    nlp.add_pipe("wordrep_crf_ner")
    with pytest.raises(
        ValueError, match=r"no bundled model.*initialize\(lambda: examples, nlp=nlp\)"
    ):
        nlp("Hallo Berlin")


WORDS = [
    "Elena",
    "Robles",
    "de",
    "LIMA",
    "madrid",
    ".",
    "\n",
    "\n\n",
    " ",
    "«",
    "\0",
    "😍",
    "-",
    "1",
]


@given(st.lists(st.sampled_from(WORDS) | st.text(min_size=1, max_size=4), max_size=25), st.data())
def test_any_tokens_and_presets_give_well_formed_entities(bundled, words, data):
    doc = Doc(bundled.vocab, words)
    edges = sorted(data.draw(st.sets(st.integers(0, len(words)), max_size=5)))
    labels = data.draw(st.permutations(["PER", "NEW", "LOC", "PER"]))
    presets = list(zip(edges[::2], edges[1::2], labels, strict=False))
    doc.ents = [Span(doc, *preset) for preset in presets]
    found = results([bundled(doc)])[0]
    assert [ent[:3] for ent in found if ent[3] is None] == presets
    for start, end, _, confidence in (ent for ent in found if ent[3] is not None):
        assert 0 < confidence <= 1
        assert not doc[start].is_space
        assert not doc[end - 1].is_space
        assert "\n\n" not in words[start:end]


@pytest.mark.parametrize(
    "middle",
    ["x" * 100_000, "!" * 100_000, "a-" * 50_000, "\0\1\x7f " * 100, "Zq " * 20_000],
    ids=["long word", "long punctuation", "long hyphenation", "controls", "one long name"],
)
def test_extreme_text(middle):
    doc = load_pipeline()(f"Vive en Sevilla desde ayer.\n\n{middle}\n\nLlegó a Quito con su madre.")
    assert (ents(doc)[0], ents(doc)[-1]) == (("Sevilla", "LOC"), ("Quito", "LOC"))


def test_a_million_characters_with_no_sentence_break():
    doc = load_pipeline()("y luego Elena Robles viajó a Quito " * 28_000)
    assert len(doc.ents) == 56_000
    assert min(ent._.confidence for ent in doc.ents) > 0.5
