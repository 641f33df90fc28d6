"""Tagging without Docs gives what `nlp(text)` gives."""

import json
import pickle
import re
from concurrent.futures import ThreadPoolExecutor

import msgspec
import pyarrow as pa
import pytest
import spacy
from hypothesis import example, given, settings
from hypothesis import strategies as st

from spacy_wordrep_ner import EntityFinder
from spacy_wordrep_ner.teaching.everyday import everyday_texts
from spacy_wordrep_ner.text import chunks
from spacy_wordrep_ner.text.layout import Layout
from spacy_wordrep_ner.text.tokenizer import TOKENIZER, blank

PIPELINES = [
    spacy.blank("es"),
    spacy.blank("fr"),
    *(blank(language) for language in ("es", "pt", "en", "de")),
    *(blank("es", {"@tokenizers": TOKENIZER, "style": style}) for style in ("fine", "tweets")),
]
SPLITTERS = [chunks.ChunkTokenizer(nlp) for nlp in PIPELINES]
WORDS = """
    Ana Lima Banco de la en vive EE. UU. EE.UU. Sr. a.m. S.A. don't l'eau 3km 1.500 Colom- bia
    @ana #Perú https://t.co/a_b www.a.com/x&y=1 a@b.cl 😍 👩‍💻 ñ Á ﬁn ¹ ® [1] ](http://a.b)
    <b> </b> <p> ** __ &nbsp; &aacute; | [ ] :) ): :-( ^_^ <3 ... -- — « » ¿ ?
"""
PARTS = [
    *WORDS.split(),
    *"aAéÉßxXoOkKmD¿¡«»“”?",
    *".,;:()'\"-!/_",
    *[" "] * 25,
    *["  ", "   ", "\n", "\n", "\r\n", "\n\n", "\t", "\xa0", "\u2028", "\u3000", "\x1f", "\0"],
    '<a href="x y">',
]
TEXTS = st.lists(st.lists(st.sampled_from(PARTS), max_size=25).map("".join), max_size=4)


def of_doc(doc):
    return [(e.start_char, e.end_char, e.label_, e.text, e._.confidence) for e in doc.ents]


def found_by(finder, texts):
    return [[(e.start, e.end, e.label, e.text, e.confidence) for e in own] for own in finder(texts)]


@settings(max_examples=400)
@given(TEXTS)
@example(["(EE. UU.) y EE.  UU.", " a ", ": ):", "a | b  |  c", "<b> a", ""])
def test_the_same_tokens(texts):
    for nlp, split in zip(PIPELINES, SPLITTERS, strict=True):
        batch, docs = split(texts, Layout()), list(map(nlp.make_doc, texts))
        assert batch.bounds[1:].tolist() == [
            sum(map(len, docs[:n])) for n in range(1, len(docs) + 1)
        ]
        places = list(zip(batch.characters.tolist(), batch.lengths.tolist(), strict=True))
        assert places == [(token.idx, len(token)) for doc in docs for token in doc]


@pytest.fixture(scope="module")
def finder():
    return EntityFinder()


@settings(max_examples=200)
@given(TEXTS)
def test_the_same_entities(finder, texts):
    assert found_by(finder, texts) == [of_doc(finder.nlp(text)) for text in texts]


def test_on_real_text_without_docs_with_threads_and_a_cache_that_fills(small, monkeypatch):
    monkeypatch.setattr(chunks, "_MOST_CHUNKS", 500)
    monkeypatch.setattr(chunks, "_MOST_ASKED", 1500)
    texts = everyday_texts(True)
    for finder in (EntityFinder(), EntityFinder(small)):
        wanted = [of_doc(doc) for doc in finder.nlp.pipe(texts)]
        with monkeypatch.context() as patch, ThreadPoolExecutor(3) as pool:
            patch.setattr(finder.nlp, "pipe", None)
            parts = pool.map(
                found_by, [finder] * 30, (texts[n : n + 10] for n in range(0, 300, 10))
            )
            assert [own for part in parts for own in part] == wanted


def test_other_components_and_tokenisers_take_the_ordinary_path(bundled):
    ruled = pickle.loads(pickle.dumps(bundled))
    finder = EntityFinder(ruled)
    ruled.add_pipe("entity_ruler", first=True).add_patterns([{"label": "X", "pattern": "hoy"}])
    assert found_by(finder, ["Vive hoy en Lima."])[0][0] == (5, 8, "X", "hoy", None)
    custom = pickle.loads(pickle.dumps(bundled))
    custom.tokenizer = lambda text: spacy.tokens.Doc(custom.vocab, [text], [False])
    assert found_by(EntityFinder(custom), ["Vive en Lima"]) == [of_doc(custom("Vive en Lima"))]


def test_a_users_own_rules_count():
    nlp = blank("es")
    nlp.add_pipe("wordrep_crf_ner")
    nlp.tokenizer.infix_finditer = re.compile("(?<=[a-z])(?=[A-Z])").finditer
    nlp.tokenizer.add_special_case("enQuito", [{"ORTH": "enQ"}, {"ORTH": "uito"}])
    texts = ["Vive enLima.", "Vive enQuito"]
    assert found_by(EntityFinder(nlp), texts) == [of_doc(nlp(text)) for text in texts]
    assert nlp(texts[0]).ents[0].text == "Lima"


def test_columns_of_data_frames(finder):
    texts = ["Vive en Lima.", None, "", "Ana \ud83d fue a Quito."]
    table = finder.table([*texts, float("nan")])
    assert (table["row"], table["text"]) == ([0, 3, 3], ["Lima", "Ana", "Quito"])
    assert finder(pa.chunked_array([texts[:3]])) == finder(iter(texts[:3]))
    assert finder([]) == []
    for wrong in ("Vive en Lima.", [7]):
        with pytest.raises(ValueError, match=r"list of texts|Text 0 is 7"):
            finder(wrong)


def test_a_column_of_pandas(finder):
    pandas = pytest.importorskip("pandas")
    frame = pandas.DataFrame({"text": pandas.array(["Vive en Lima.", None], "string")}, [7, 3])
    frame["ents"] = finder(frame["text"])
    assert [[ent.text for ent in own] for own in frame["ents"]] == [["Lima"], []]
    assert pandas.DataFrame(finder.table(frame["text"]))["label"].tolist() == ["LOC"]


def test_a_long_text_gives_what_the_pipeline_does(finder):
    text = "\n".join(everyday_texts(True) + everyday_texts(False)) * 2
    assert len(text) > 150_000
    assert found_by(finder, [text]) == [of_doc(finder.nlp(text))]


def test_rules_that_change_later_count():
    finder = EntityFinder()
    finder(["Vive enLima."])
    finder.nlp.tokenizer.add_special_case("enLima", [{"ORTH": "en"}, {"ORTH": "Lima"}])
    assert finder(["Vive enLima."])[0][0].text == "Lima"


def test_a_finder_and_its_entities_can_be_sent_elsewhere(finder):
    found = finder(["Vive en Lima."])
    assert pickle.loads(pickle.dumps(finder))(["Vive en Lima."]) == pickle.loads(
        pickle.dumps(found)
    )
    assert json.loads(json.dumps(msgspec.to_builtins(found)))[0][0]["text"] == "Lima"


@pytest.mark.parametrize("order", [("crf", "repair"), ("repair", "crf", "tree", "later repair")])
def test_several_of_our_components_need_no_docs(sample, order, monkeypatch):
    nlp, texts = blank("es"), everyday_texts(True)
    nlp.add_pipe("wordrep_language")
    nlp.add_pipe("wordrep_brown")
    for name in order:
        if name == "crf":
            nlp.add_pipe("wordrep_crf_ner", config={"spans_key": "all", "threshold": 0.6})
        elif name == "tree":
            tree = nlp.add_pipe("wordrep_codeswitch_ner", config={"overwrite": False})
            tree.initialize(lambda: sample[:20])
        else:
            listed = {name.upper(): ["de la", "Buenos Aires", "por favor"][len(name) % 2 :]}
            nlp.add_pipe("wordrep_repair", name).initialize(gazetteers=listed)
    wanted = [of_doc(doc) for doc in nlp.pipe(texts)]
    monkeypatch.setattr(nlp, "pipe", None)
    assert found_by(EntityFinder(nlp), texts) == wanted
    assert {entity[-1] is None for own in wanted for entity in own} == {True, False}
