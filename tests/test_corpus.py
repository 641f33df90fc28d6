"""Reading labelled files."""

import json
import unicodedata
import zipfile

import pytest
from helpers import ents
from hypothesis import given
from hypothesis import strategies as st
from spacy.tokens import DocBin

from spacy_wordrep_ner.corpus.examples import read_examples
from spacy_wordrep_ner.corpus.scoring import Scores
from spacy_wordrep_ner.text.tokenizer import blank

NLP = blank("es")
WORDS = ["José", "Núñez", "vio", "Coruña"]
TEXT = "José Núñez vio Coruña"
EXPECTED = [("José Núñez", "PER"), ("Coruña", "LOC")]
SPANS = [(0, 10, "PER"), (15, 21, "LOC")]


def columns(tags, row="{word} {tag}"):
    pairs = enumerate(zip(WORDS, tags.split(), strict=True), 1)
    return "".join(row.format(i=i, word=word, tag=tag) + "\n" for i, (word, tag) in pairs)


def dumps(value, **options):
    return json.dumps(value, ensure_ascii=False, **options) + "\n"


IOB2 = "B-PER I-PER O B-LOC"
LABEL_STUDIO = [
    {"value": {"start": a, "end": b, "text": TEXT[a:b], "labels": [n]}} for a, b, n in SPANS
]
HAREM = [{"start_offset": a, "end_offset": b, "text": TEXT[a:b], "label": n} for a, b, n in SPANS]
FILES = {
    "iob2.conll": columns(IOB2),
    "iob1.txt": "-DOCSTART- -X- -X- O\n\n" + columns("I-PER I-PER O I-LOC", "{word} NP B-NP {tag}"),
    "bilou.tsv": columns("B-PER L-PER O U-LOC", "{word}\t{tag}"),
    "bioes": "\n\n" + columns("B-PER E-PER O S-LOC", "{word}   {tag} "),
    "bare.conll": "# a comment\n" + columns("PER PER O LOC"),
    "uner.iob2": "# newdoc id = 1\n# text = José\n" + columns(IOB2, "{i}\t{word}\t{tag}\t-\t-"),
    "nested.tsv": columns(IOB2, "{word}\t{tag}\tO").replace("I-PER\tO", "I-PER\tB-LOC"),
    "doccano_old.jsonl": dumps({"text": TEXT, "annotations": HAREM}),
    "tags_and_no_spans.jsonl": dumps(
        {"text": TEXT, "tokens": WORDS, "ner_tags": IOB2.split(), "label": []}
    ),
    "lower.conll": columns("b-PER i-PER O b-LOC"),
    "tagged_gold.jsonl": dumps({"text": TEXT, "label": SPANS, "ents": [[11, 14, "X"]]}),
    "text_and_tags.jsonl": dumps({"text": TEXT, "tokens": WORDS, "tags": IOB2.split()}),
    "word_tag.txt": columns(IOB2, "{word}_{tag}").replace("\n", " "),
    "prodigy.jsonl": dumps(
        {"text": TEXT, "spans": [{"start": a, "end": b, "label": n} for a, b, n in SPANS]}
    ),
    "doccano.jsonl": "\n" + dumps({"id": 1, "text": TEXT, "label": SPANS}) + "\n",
    "studio.json": dumps(
        [{"data": {"text": TEXT}, "annotations": [{"result": LABEL_STUDIO}]}], indent=1
    ),
    "studio_min.json": dumps([{"text": TEXT, "label": [found["value"] for found in LABEL_STUDIO]}]),
    "harem.json": dumps([{"doc_text": TEXT, "entities": HAREM}]),
    "pairs.json": dumps([[TEXT, {"entities": SPANS}]]),
    "tokens.jsonl": dumps({"tokens": WORDS, "ner_tags": IOB2.split()}),
}


def read(path, **options):
    return [example.reference for example in read_examples(NLP, path, **options)]


def written(folder, name, content):
    (folder / name).write_bytes(content.encode())
    return folder / name


@pytest.mark.parametrize("name", FILES)
@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "latin-1"])
@pytest.mark.parametrize("newline", ["\n", "\r\n"])
def test_every_format_as_people_save_it(tmp_path, name, encoding, newline):
    (tmp_path / name).write_text(FILES[name], encoding=encoding, newline=newline)
    assert [ents(doc) for doc in read(tmp_path / name)] == [EXPECTED]


def test_hashes_as_tokens_beside_comments(tmp_path):
    content = "# a comment\n# comment\nLa O\n# O\n#tag B-MISC\n\n-DOCSTART- O\nOtro O\n"
    docs = read(written(tmp_path, "a.conll", content))
    assert [[token.text for token in doc] for doc in docs] == [["La", "#", "#tag"], ["Otro"]]


def test_sentences_are_grouped_only_without_document_marks(tmp_path):
    path = written(tmp_path, "a.conll", (columns(IOB2) + "\n") * 5)
    assert [len(list(doc.sents)) for doc in read(path, sentences_per_doc=2)] == [2, 2, 1]


def test_proper_nouns_are_the_entities_of_tagged_text(tmp_path):
    content = "em_PREP\nSão_NPROP\nPaulo_NPROP\n._.\nFim_N\n"
    assert [ents(doc) for doc in read(written(tmp_path, "a.txt", content))] == [
        [("São Paulo", "ENT")],
        [],
    ]


@pytest.mark.parametrize(
    "saved", ["{}\nCoruña", "\ufeff{}\nCoruña", "{}\r\nCoruña", "\ufeff{}\r\nCoruña"]
)
@pytest.mark.parametrize("start", [7, 8, 9])
def test_brat_offsets_may_count_a_bom_or_a_cr(tmp_path, saved, start):
    written(tmp_path, "a.txt", saved.format("Vio la"))
    written(
        tmp_path,
        "a.ann",
        f"T1\tLOC {start} {start + 6}\tCoruña\nR1\tIn Arg1:T1 Arg2:T1\n#1\tNote T1\tx\n",
    )
    assert [ents(doc) for doc in read(tmp_path)] == [[("Coruña", "LOC")]]


def test_brat_fragments(tmp_path):
    written(tmp_path, "a.txt", "José\nNúñez y la Coruña")
    written(tmp_path, "a.ann", "T1\tPER 0 4;5 10\tJosé Núñez\nT2\tLOC 11 12;16 22\ty Coruña\n")
    assert ents(read(tmp_path)[0]) == [("José\nNúñez", "PER"), ("y", "LOC"), ("Coruña", "LOC")]


def test_offsets_that_count_an_emoji_as_two(tmp_path):
    record = {"text": "😍 Lima", "spans": [{"start": 3, "end": 7, "label": "LOC", "text": "Lima"}]}
    assert ents(read(written(tmp_path, "a.jsonl", dumps(record)))[0]) == [("Lima", "LOC")]


def test_offsets_without_quotes_survive_decomposed_accents(tmp_path):
    content = unicodedata.normalize("NFD", FILES["doccano.jsonl"])
    assert ents(read(written(tmp_path, "a.jsonl", content))[0]) == EXPECTED


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize(("before", "after"), [(0, 1), (1, 0), (0, -1)])
@pytest.mark.parametrize("opening", ["", "😍 ", "Sí.\r\n"])
def test_sloppy_spans_stay_where_they_were_put(tmp_path, sample, opening, before, after):
    rows, expected = [], []
    for number, ent in enumerate(ent for example in sample for ent in example.reference.ents):
        text = f"{opening}{ent.sent.text} {number}"
        start = len(opening) + ent.start_char - ent.sent.start_char
        end = start + len(ent.text)
        if number % 5 == 0 and 0 < start < end - 1 < len(text) - 1:
            start, end = start - before, end + after
        rows.append(dumps({"text": text, "label": [[start, end, "X"]]}))
        expected.append([(text[start:end].strip(), "X")])
    assert [ents(doc) for doc in read(written(tmp_path, "a.jsonl", "".join(rows)))] == expected


@pytest.mark.parametrize("text", ["😍 Lima es", "y\nLima es", "\r\ny Lima es"])
def test_offsets_without_quotes_may_count_emoji_and_line_ends_otherwise(tmp_path, text):
    record = {"text": text, "label": [[3, 7, "LOC"]]}
    assert ents(read(written(tmp_path, "a.jsonl", dumps(record)))[0]) == [("Lima", "LOC")]


@pytest.mark.parametrize("tags", [["INTJ"], [0], ["news", "sport"]])
def test_other_tags_beside_an_empty_list_of_spans(tmp_path, tags):
    record = {"text": "Hola", "tokens": ["Hola"], "tags": tags, "entities": []}
    assert [ents(doc) for doc in read(written(tmp_path, "a.jsonl", dumps(record)))] == [[]]


def test_a_record_with_no_spans_counts_only_if_someone_saw_it(tmp_path):
    rows = [{}, {"spans": None}, {"spans": []}, {"answer": "accept"}, {"annotation_id": 1}]
    content = "".join(dumps({"text": str(n)} | row) for n, row in enumerate(rows))
    with pytest.warns(UserWarning, match="2 records .* no list of spans"):
        assert [doc.text for doc in read(written(tmp_path, "a.jsonl", content))] == ["2", "3", "4"]


@pytest.mark.parametrize(
    ("content", "expected"),
    [
        ("La DT B-NP O\ncasa NN I-NP O\n. . O O\n", []),
        ("Ana_B-PER Ruiz_I-PER", [("Ana Ruiz", "PER")]),
    ],
)
def test_files_with_only_or_no_outside_tags(tmp_path, content, expected):
    assert ents(read(written(tmp_path, "a.txt", content))[0]) == expected


def test_what_is_left_out_is_counted_aloud(tmp_path):
    spans = [(0, 11, "PER"), (5, 10, "ORG"), (15, 19, "LOC")]
    content = dumps({"text": TEXT, "label": spans}) + dumps({"text": TEXT, "answer": "reject"})
    with pytest.warns(UserWarning, match="a.jsonl: 1 ") as notes:
        docs = read(written(tmp_path, "a.jsonl", content))
    assert [ents(doc) for doc in docs] == [[("José Núñez", "PER"), ("Coru", "LOC")]]
    assert len(notes) == 3


def test_docbins_folders_and_archives(tmp_path):
    (folder := tmp_path / "corpus").mkdir()
    DocBin(docs=read(written(folder, "a.conll", columns(IOB2)))).to_disk(folder / "b.spacy")
    with zipfile.ZipFile(tmp_path / "corpus.zip", "w") as archive:
        for file in folder.iterdir():
            archive.write(file, file.name)
    for path in (folder, tmp_path / "corpus.zip"):
        assert [ents(doc) for doc in read(path)] == [EXPECTED] * 2


def test_portuguese_contractions(tmp_path):
    content = (
        "De_O o_O Banco_B-ORG de_I-ORG o_I-ORG Brasil_I-ORG a_O a_O sede_O "
        "de_O O_B-ORG Globo_I-ORG em_O o_B-LOC Rio_I-LOC"
    )
    (doc,) = read(written(tmp_path, "a.txt", content), join_contractions=True)
    assert doc.text.strip() == "Do Banco do Brasil à sede de O Globo no Rio"
    assert ents(doc) == [("Banco do Brasil", "ORG"), ("O Globo", "ORG"), ("Rio", "LOC")]


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.conll", "a O\nb O\nc\n", "line 3: expected 2 columns"),
        ("a.conll", "a B-PER\nb O\nc 0\n", "line 3: '0' is not an entity tag"),
        ("a.txt", "Just some text.\n", "no column of entity tags"),
        ("a.jsonl", '{"text": "a"}\n{"text": \n', "line 2: not valid JSON"),
        ("a.jsonl", '{"body": "a"}\n', "line 1: no `text` field"),
        ("a.jsonl", '{"text": "a", "label": [[0, 5, "X"]]}', "line 1: the offsets 0 to 5"),
        (
            "a.jsonl",
            '{"text": "a b", "ents": [{"start": 0, "end": 1, "label": "X", "text": "z"}]}',
            "not 'z'",
        ),
        ("a.jsonl", '{"tokens": ["a"], "ner_tags": ["5"]}', "line 1: .* --tag-names"),
        ("a.spacy", "junk", "not a whole DocBin"),
        ("a.conll.gz", "junk", "cannot be read"),
    ],
)
def test_errors_name_the_file_line_and_cause(tmp_path, name, content, message):
    with pytest.raises(ValueError, match=f"{name}.*{message}"):
        read(written(tmp_path, name, content))


PIECES = [
    "a",
    "O",
    "B-X",
    "I-X",
    "#",
    "1",
    "-DOCSTART-",
    "a_N",
    " ",
    "\t",
    "\n",
    "\n\n",
    "\xa0",
    "\r",
]
VALUES = st.recursive(
    st.sampled_from([None, 0, 1, 3, -1, 1.5, "", "a b", "X"]),
    lambda inner: (
        st.lists(inner, max_size=3)
        | st.dictionaries(
            st.sampled_from(
                [
                    "text",
                    "spans",
                    "label",
                    "start",
                    "end",
                    "data",
                    "annotations",
                    "tokens",
                    "ner_tags",
                ]
            ),
            inner,
        )
    ),
)


@pytest.mark.filterwarnings("ignore")
@given(
    st.lists(st.sampled_from(PIECES), max_size=25).map("".join),
    VALUES,
    st.text("T1 \t;LOC0246\n", max_size=20),
)
def test_any_file_is_read_or_refused_by_name(tmp_path_factory, conll, value, ann):
    folder = tmp_path_factory.getbasetemp()
    written(folder, "fuzzed.txt", "Un texto.")
    for suffix, content in [("conll", conll), ("jsonl", dumps(value)), ("ann", ann)]:
        try:
            docs = read(written(folder, f"fuzzed.{suffix}", content))
        except ValueError as error:
            assert "fuzzed." in str(error)
        else:
            assert all(ent.label_ for doc in docs for ent in doc.ents)


def test_scores_by_hand():
    scores = Scores([([(0, 1, "A"), (2, 3, "A")], [(0, 1, "A"), (2, 3, "B"), (4, 5, "B")])])
    assert scores.to_dict()["ents_per_type"]["A"] == pytest.approx({"p": 0.5, "r": 1, "f": 2 / 3})
    assert scores.f1 == pytest.approx(0.4)
