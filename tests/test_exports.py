"""Annotation tools' exports and token tables, as they really come."""

import csv
import io
import json
import warnings
import zipfile
from pathlib import Path

import pytest
import spacy
from helpers import ents

from spacy_wordrep_ner.cli.convert import convert
from spacy_wordrep_ner.cli.options import format_for
from spacy_wordrep_ner.cli.tag import OutputFormat
from spacy_wordrep_ner.corpus.documents import read_documents
from spacy_wordrep_ner.corpus.examples import make_examples, read_examples
from spacy_wordrep_ner.corpus.name_lists import read_names
from spacy_wordrep_ner.text.tokenizer import blank
from spacy_wordrep_ner.training.gold import read_gold

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")

CASES = Path(__file__).parent / "cases"
NLP = blank("es")
TEXT = "Ana Soto vive en Lima."
PER, LOC, ANA = ("Ana Soto", "PER"), ("Lima", "LOC"), ("Ana", "PER")
BOTH = [PER, LOC]
PER_SPAN, LOC_SPAN = (
    {"start": 0, "end": 8, "label": "PER"},
    {"start": 17, "end": 21, "label": "LOC"},
)
PER_VALUE = {"start": 0, "end": 8, "text": "Ana Soto", "labels": ["PER"]}
LOC_VALUE = {"start": 17, "end": 21, "text": "Lima", "labels": ["LOC"]}
TWO_SENTENCES = [("Ana vive", [ANA]), ("Lima crece", [LOC])]


def read(path, **options):
    return [example.reference for example in read_examples(NLP, path, **options)]


def found(path, **options):
    return [ents(doc) for doc in read(path, **options)]


def sentences(path, **options):
    return [(doc.text.strip(), ents(doc)) for doc in read(path, **options)]


def unknown(doc):
    return [token.text for token in doc if not token.ent_iob]


def jsonl(*records):
    return "".join(json.dumps(record) + "\n" for record in records)


def table(rows, delimiter=","):
    file = io.StringIO()
    csv.writer(file, delimiter=delimiter).writerows(rows)
    return file.getvalue()


@pytest.fixture
def write(tmp_path):
    def write(name, content):
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_bytes(content.encode())
        return tmp_path / name

    return write


EXPECTED = {
    "argilla_v1.jsonl": [[PER]],
    "brat_fragments.ann": [[("Instituto del Mar", "ORG"), ("Pesca y Puertos", "ORG")]],
    "brat_indented_break.ann": [[("Banco \r\n   de Chile", "ORG")]],
    "doccano_graphemes.jsonl": [BOTH],
    "doccano_two_members.zip": [BOTH, [("Luis Mora", "PER"), ("Quito", "LOC")]],
    "header_bare_types.tsv": [[ANA, LOC]],
    "header_sentence_column.tsv": [[ANA, LOC]],
    "id_column.tsv": [[ANA, LOC]],
    "ls_completions.json": [BOTH],
    "ls_empty_labels.json": [[PER]],
    "ls_linebreak.json": [[("Tribunal de Contas\ndo Estado", "ORG"), ("Rui Prado", "PER")]],
    "ls_min_other_field.json": [BOTH],
    "ls_min_other_name.json": [BOTH],
    "ls_other_field.json": [BOTH],
    "ls_two_annotators.json": [BOTH],
    "ls_two_controls.json": [[ANA, LOC]],
    "ne_in_misc.conllu": [[ANA, LOC]],
    "ne_in_misc_lemma_o.conllu": [[("O Farol", "ORG")]],
    "ner_annotator.json": [BOTH],
    "prodigy_binary.jsonl": [BOTH],
    "prodigy_rejected_span.jsonl": [[ANA]],
    "sentence_column.tsv": [[ANA, LOC]],
    "tokens_other_key.json": [[ANA]],
    "webanno.tsv": [BOTH],
    "wikiann_prefix.conll": [[("Rui", "PER"), ("Faro", "LOC")]],
}


@pytest.mark.parametrize("name", EXPECTED)
def test_cases_through_convert(tmp_path, name):
    convert(CASES / name, tmp_path / "out.jsonl")
    records = map(json.loads, (tmp_path / "out.jsonl").read_text("utf-8").splitlines())
    assert [[(e["text"], e["label"]) for e in r["ents"]] for r in records] == EXPECTED[name]
    assert found(tmp_path / "out.jsonl") == EXPECTED[name]


def task(*answers, data=None, **fields):
    annotations = [{"result": [{"value": value} for value in values]} for values in answers]
    return {"data": data or {"text": TEXT}, "annotations": annotations, **fields}


FLAT = ["frase", "url", "ents1", "ents2", "annotation_id", "created_at"]
FLAT_ROWS = [
    FLAT,
    [TEXT, "https://a.org/1", json.dumps([PER_VALUE]), json.dumps([LOC_VALUE]), 1, "2020"],
    ["Nadie lo\nvio.", "https://a.org/2", "", "", "", ""],
]
RESPONSE = {"value": [PER_SPAN, LOC_SPAN], "user_id": "a"}
FILES = {
    "studio.csv": table(FLAT_ROWS),
    "studio.tsv": table(FLAT_ROWS, "\t"),
    "studio_unlabelled.json": json.dumps(
        [
            {"text": TEXT, "label": [PER_VALUE, LOC_VALUE], "annotation_id": 1},
            {"text": "Luis", "annotator": None, "annotation_id": None},
        ]
    ),
    "studio_predictions.json": json.dumps(
        [
            task([PER_VALUE, LOC_VALUE]),
            task(data={"text": "Ana Soto"}, predictions=[{"result": [{"value": PER_VALUE}]}]),
        ]
    ),
    "studio_remarks.json": json.dumps(
        [task([PER_VALUE, LOC_VALUE, {"start": 0, "end": 8, "text": ["?"]}, {"choices": ["a"]}])]
    ),
    "doccano_relations.jsonl": jsonl(
        {
            "text": TEXT,
            "entities": [
                {"id": 1, "label": "PER", "start_offset": 0, "end_offset": 8},
                {"id": 2, "label": "LOC", "start_offset": 17, "end_offset": 21},
            ],
            "relations": [{"id": 1, "from_id": 1, "to_id": 2, "type": "in"}],
        }
    ),
    "prodigy_review.jsonl": jsonl(
        {"text": TEXT, "spans": [PER_SPAN, LOC_SPAN], "_view_id": "review", "answer": "accept"},
        *[{"text": TEXT, "spans": [[9, 13, "X"]], "_view_id": "ner_manual"}] * 2,
    ),
    "argilla_tuples.jsonl": jsonl(
        {"text": TEXT, "annotation": [["PER", 0, 8], ["LOC", 17, 21]], "status": "Validated"},
        {"text": "Luis", "annotation": None, "prediction": [["PER", 0, 4, 0.9]]},
        {"text": "Eva", "annotation": [], "status": "Discarded"},
    ),
    "argilla_nested.json": json.dumps(
        [
            {
                "id": "1",
                "fields": {"title": "Internacional y deportes", "body": TEXT},
                "responses": {"ner": [RESPONSE], "topic": [{"value": "news", "user_id": "a"}]},
            },
            {"fields": {"body": TEXT}, "responses": {}, "suggestions": {"ner": RESPONSE}},
        ]
    ),
    "argilla_flat.jsonl": jsonl(
        {
            "status": "completed",
            "frase": TEXT,
            "ner.responses": [RESPONSE["value"], [{"start": 9, "end": 13, "label": "X"}]],
            "ner.responses.status": ["submitted", "discarded"],
            "ner.suggestion": [{"start": 14, "end": 16, "label": "X"}],
        }
    ),
    "python_lists.csv": table([["text", "label"], [TEXT, [(0, 8, "PER"), (17, 21, "LOC")]]]),
}


@pytest.mark.parametrize("name", FILES)
def test_other_exports(write, name):
    (doc,) = read(write(name, FILES[name]))
    assert (doc.text, ents(doc), unknown(doc)) == (TEXT, BOTH, [])


def test_label_studio_with_two_texts_and_with_no_spans(write):
    both = task(data={"title": "Ana Soto", "body": (body := "Eva Mora vive en Lima.")})
    results = [{"to_name": "t", "value": PER_VALUE}, {"to_name": "b", "value": LOC_VALUE}]
    both["annotations"] = [{"result": results}]
    assert sentences(write("a.json", json.dumps([both]))) == [("Ana Soto", [PER]), (body, [LOC])]
    tasks = [task([], data={"url": "https://a.org/1", "frase": "Llueve."})]
    tasks.append(task([PER_VALUE], data={"url": "https://a.org/2", "frase": TEXT}))
    assert sentences(write("a.json", json.dumps(tasks))) == [("Llueve.", []), (TEXT, [PER])]


def test_annotators_are_resolved_by_majority_and_counted(write):
    path = write("a.json", json.dumps([task([PER_VALUE], [PER_VALUE], [PER_VALUE, LOC_VALUE], [])]))
    with pytest.warns(UserWarning) as notes:
        (doc,) = read(path)
    assert (ents(doc), unknown(doc)) == ([PER], ["Lima"])
    assert "3 repeats" in str(notes[0].message)
    assert f"'Lima' in {path}, record 1" in str(notes[1].message)


def test_repeated_sentences_stay_but_files_that_disagree_are_merged(write, tmp_path):
    write("ana.conll", "Ana B-PER\nvive O\n\n" * 2)
    write("eva.conll", "Ana B-PER\nvive O\n\n" * 2)
    assert found(tmp_path) == [[ANA]] * 4
    write("eva.conll", "Ana O\nvive O\n\n" * 2)
    assert found(tmp_path) == [[ANA]] * 2


@pytest.mark.parametrize(
    ("name", "expected"),
    [("ls_empty_labels.json", ["Lima"]), ("prodigy_binary.jsonl", ["vive", "en", "."])],
)
@pytest.mark.parametrize("suffix", ["jsonl", "json", "iob", "conllu", "spacy"])
def test_what_is_unknown_is_never_learned_even_after_convert(tmp_path, name, expected, suffix):
    convert(CASES / name, output := tmp_path / f"out.{suffix}")
    for path in (CASES / name, output):
        (example,) = read_examples(NLP, path)
        pairs = zip(example.predicted, read_gold([example]).known, strict=True)
        assert [token.text for token, known in pairs if not known] == expected


def test_the_rest_of_an_overlapping_span_is_unknown(write):
    path = write("a.jsonl", jsonl({"text": TEXT, "label": [[0, 13, "A"], [9, 16, "B"]]}))
    with pytest.warns(UserWarning, match=r"overlap.*'vive en' in .*a.jsonl, line 1"):
        assert unknown(read(path)[0]) == ["en"]


ROWS = [("Ana", "B-PER"), ("vive", "O"), ("Lima", "B-LOC"), ("crece", "O")]


def with_ids(*ids):
    return [(i, *row) for i, row in zip(ids, ROWS, strict=True)]


TABLES = {
    "ids": with_ids("s1", "s1", "s2", "s2"),
    "numbers": with_ids(1, 1, 2, 2),
    "names": with_ids("uno", "uno", "dos", "dos"),
    "token numbers": [("id", "token", "label"), *with_ids(1, 2, 1, 2)],
    "kaggle": [("Sentence #", "Word", "Tag"), *with_ids("Sentence: 1", "", "Sentence: 2", "")],
    "kaggle, no header": with_ids("Sentence: 1", "", "Sentence: 2", ""),
    "other header": [("nro", "grafía", "marca"), *with_ids(1, 1, 2, 2)],
    "title": [("Corpus",), (), ("Oración", "Palabra", "Etiqueta"), *with_ids(1, 1, 2, 2)],
    "id last": [("tag", "word", "sentence_id"), *(row[::-1] for row in with_ids(1, 1, 2, 2))],
    "pandas": [
        ("", "sentence_id", "words", "labels"),
        *((n, *row) for n, row in enumerate(with_ids(0, 0, 1, 1))),
    ],
    "stray blank row": [*with_ids(1, 1, 2, 2)[:1], (), *with_ids(1, 1, 2, 2)[1:]],
    "blank rows": [*ROWS[:2], ("", ""), *ROWS[2:]],
    "blank for O": [("word", "tag"), ROWS[0], ("vive", ""), (), ROWS[2], ("crece", "")],
    "lists": [
        ("tokens", "ner_tags"),
        ("['Ana', 'vive']", "['B-PER', 'O']"),
        ("['Lima' 'crece']", "['B-LOC' 'O']"),
    ],
}


@pytest.mark.parametrize("name", TABLES)
@pytest.mark.parametrize(("suffix", "delimiter"), [("csv", ","), ("csv", ";"), ("tsv", "\t")])
def test_token_tables(write, name, suffix, delimiter):
    assert sentences(write(f"a.{suffix}", table(TABLES[name], delimiter))) == TWO_SENTENCES


@pytest.mark.parametrize("odd", ["n/a", "#N/A"])
def test_one_odd_id_does_not_turn_ids_into_words(write, odd):
    docs = read(write("a.csv", table(with_ids(odd, 1, 2, 2))))
    assert [token.text for doc in docs for token in doc] == [word for word, _ in ROWS]


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.csv", 'word,tag\n"""",O\nAna,B-PER\n",",O\n"""",O\n'),
        ("a.tsv", 'word\ttag\n""""\tO\nAna\tB-PER\n,\tO\n""""\tO\n'),
        ("a.tsv", 'word\ttag\n"\tO\nAna\tB-PER\n,\tO\n"\tO\n'),
    ],
)
def test_quotes_and_commas_as_tokens(write, name, content):
    assert sentences(write(name, content)) == [('" Ana , "', [ANA])]


@pytest.mark.parametrize(
    "content",
    [
        "B-PER 0 3 Ana\nO 4 8 vive\n\nB-LOC 9 13 Lima\nO 14 19 crece\n",
        "1-1 Ana B-PER\n1-2 vive O\n\n2-1 Lima B-LOC\n2-2 crece O\n",
        "-DOCSTART- -X- O\nAna -X- _ B-PER\nvive -X- _ O\n\nLima -X- _ B-LOC\ncrece -X- _ O\n",
    ],
)
def test_other_columns(write, content):
    assert sentences(write("a.conll", content)) == TWO_SENTENCES


def test_numbered_tags(write):
    numbered = CASES / "hf_int_tags.jsonl"
    assert found(numbered, tag_names="O, B-PER") == [[ANA]]
    assert found(write("a.conll", "Ana 1\nvive 0\n"), tag_names=["O", "B-PER"]) == [[ANA]]
    reader = spacy.registry.readers.get("wordrep.Corpus.v1")(numbered, tag_names=["O", "B-PER"])
    assert [ents(example.reference) for example in reader(NLP)] == [[ANA]]
    with pytest.raises(ValueError, match="line 1: the tag 1 has no name"):
        read(numbered, tag_names="O")
    info = {"features": {"ner_tags": {"feature": {"names": ["O", "B-PER"]}}}}
    write("hf/dataset_info.json", json.dumps(info, indent=2))
    assert found(write("hf/train.jsonl", numbered.read_text()).parent) == [[ANA]]


def conllu(*rows):
    return "".join(f"{i}\t{word}\t_\tX\t_\t_\t_\t_\t_\t{misc}\n" for i, word, misc in rows)


@pytest.mark.parametrize("key", ["NE", "NER", "name"])
def test_conllu_keeps_the_written_text(write, key):
    content = conllu(
        (1, "Banco", f"{key}=B-ORG"),
        ("2-3", "del", "_"),
        (2, "de", f"{key}=I-ORG"),
        (3, "el", f"{key}=I-ORG"),
        ("3.1", "nada", "_"),
        (4, "Sur", f"SpaceAfter=No|{key}=I-ORG"),
        (5, ".", "_"),
    )
    expected = [("Banco del Sur.", [("Banco del Sur", "ORG")])]
    assert sentences(write("a.conllu", content)) == expected


WEBANNO = """#FORMAT=WebAnno TSV 3.3
#T_SP=de.tudarmstadt.ukp.dkpro.core.api.lexmorph.type.pos.POS|PosValue|coarseValue
#T_SP=de.tudarmstadt.ukp.dkpro.core.api.ner.type.NamedEntity|identifier|value
#T_RL=webanno.custom.Link|kind|BT_de.tudarmstadt.ukp.dkpro.core.api.ner.type.NamedEntity


#Text=😊 Banco
#Text=A\\_B vino
1-1 0-2 😊 X X _ _ _ _
1-2 3-8 Banco X X *[1] MY\\_ORG[1] _ _
1-3 9-12 A\\_B X X *[1]|*[2] MY\\_ORG[1]|LOC[2] _ _
1-4 13-17 vino X X * * _ _

#Text=exLima
2-1 18-24 exLima X X _ _ _ _
2-1.1 20-24 Lima _ _ Q1 LOC _ _
"""
WEBANNO = "".join(
    line if line[0] == "#" else line.replace(" ", "\t") for line in WEBANNO.splitlines(True)
)


@pytest.mark.parametrize("layer", ["de.tudarmstadt.ukp.dkpro.core.api.ner.type", "webanno.custom"])
def test_webanno(write, layer):
    content = WEBANNO.replace("de.tudarmstadt.ukp.dkpro.core.api.ner.type", layer)
    content = content.replace("custom.NamedEntity", "custom.Nombre")
    (doc,) = read(write("a.tsv", content))
    assert [sentence.text for sentence in doc.sents] == ["😊 Banco\nA_B vino", "exLima"]
    assert (ents(doc), unknown(doc)) == ([("Banco\nA_B", "MY_ORG"), LOC], ["vino"])


def test_an_inception_project_gives_its_curated_document(tmp_path):
    content = (CASES / "webanno.tsv").read_text()
    with zipfile.ZipFile(tmp_path / "project.zip", "w") as archive:
        archive.writestr("annotation/a.txt/ana.tsv", content)
        archive.writestr("annotation/a.txt/eva.tsv", content)
        archive.writestr("curation/a.txt/CURATION_USER.tsv", content.replace("LOC", "_"))
        archive.writestr("source/a.txt", TEXT)
        archive.writestr("exportedproject.json", '{"name": "a", "layers": []}')
    assert found(tmp_path / "project.zip") == [[PER]]


def test_a_folder_counts_the_files_that_hold_no_labels(write, tmp_path):
    write("a.text", "Ana B-PER\nvive O\n")
    write("README.txt", "Etiquetas O y B-PER\n")
    write("notas.txt", "O corpus foi anotado em 2020.\n\nVeja O manual.\nFim\n")
    write("stats.csv", "file,count\na,2\n")
    with pytest.warns(UserWarning, match="3 files that hold no labelled text.*README.txt"):
        assert found(tmp_path) == [[ANA]]
    write("b.conll", "Ana B-PER\nvive O\nen\n")
    with pytest.raises(ValueError, match=r"b\.conll, line 3"):
        read(tmp_path)


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.json", "[" * 2000 + "]" * 2000, "nested more than"),
        ("a.jsonl", '{"text": "a", "meta": ' + "[" * 300 + "]" * 300 + "}", "nested more than"),
        ("a.jsonl", jsonl({"text": None, "by": "periódico", "spans": [PER_SPAN]}), "no `text`"),
        ("a.conllu", conllu((1, "O", "_")), "no entity tags"),
        ("a.csv", "word,tag\nAna,B-PER\n,,O\n", "line 3: 3 cells under 2"),
        ("a.csv", 'word,tag\n",O\nAna,B-PER\n",O\n', "line 2: a quote"),
        ("a.csv", 'text,label\nAna,"[{""start"": 0"\nEva,"[[0, 3, ""PER""]]"\n', "not valid JSON"),
        ("a.json", json.dumps([task([], data={"a": "Ana", "b": "Eva"})]), "in `a` or in `b`"),
        (
            "a.jsonl",
            jsonl({"text": TEXT, "label": [[0, 2, "A"], [4, 7, "A"], [17, 20, "A"]]}),
            "'An'.* cut a word",
        ),
    ],
    ids=lambda value: value[:20],
)
def test_refusals_name_the_cause(write, name, content, message):
    with pytest.raises(ValueError, match=f"{name}.*{message}"):
        read(write(name, content))


def test_convert_keeps_fields_or_says_that_it_cannot(write, tmp_path):
    fields = {"id": 7, "meta": {"source": "a", "pages": [1, 2]}}
    source = write("a.jsonl", jsonl({"text": TEXT, "spans": [PER_SPAN]} | fields))
    for suffix in ("spacy", "json"):
        convert(source, source := tmp_path / f"out.{suffix}")
    ents = [PER_SPAN | {"text": "Ana Soto"}]
    assert json.loads(source.read_text()) == [fields | {"text": TEXT, "ents": ents}]
    with pytest.warns(UserWarning, match="no place for the records' id, meta"):
        convert(source, tmp_path / "out.iob")
    assert "Ana\tB-PER\n" in (tmp_path / "out.iob").read_text()


@pytest.mark.parametrize("suffix", ["htm", "csv", "parquet", "txt"])
def test_convert_refuses_a_suffix_that_it_cannot_write(tmp_path, suffix):
    with pytest.raises(ValueError, match=f"not {suffix}. .*--format"):
        convert(CASES / "webanno.tsv", tmp_path / f"out.{suffix}")
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize(("name", "expected"), [("a.htm", "html"), ("a.iob.gz", "conll")])
def test_other_suffixes_of_what_tag_writes(name, expected):
    assert format_for(Path(name), None, OutputFormat) == expected


def test_one_reading_gives_examples_many_times(write):
    path = write("a.conll", "Ana B-PER\nvive O\n\n" * 4)
    corpus = read_documents(path)
    path.unlink()
    counts = [len(list(make_examples(NLP, corpus, sentences_per_doc=n))) for n in (1, 2, 1)]
    assert counts == [4, 2, 4]


def test_plain_files_are_read_without_a_warning(write):
    with warnings.catch_warnings():
        warnings.simplefilter("error")
        assert found(write("a.csv", table(ROWS))) == [[ANA, LOC]]


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.csv", (CASES / "names_with_counts.csv").read_text()),
        ("a.csv", "Censo\n\nOrden;Nombre;Total\n1;JOSE;1.000\n2;MARIA ANGELES;900\n"),
        ("a.csv", 'n,persona\n1,JOSE\n2,"MARIA ANGELES"\n'),
        ("a.csv", 'name\n"JOSE"\nMARIA ANGELES\n'),
        ("a.txt", "JOSE\t1000\nMARIA ANGELES\t900\n"),
    ],
)
def test_names_in_a_table(write, name, content):
    assert read_names(write(name, content)).names == ["JOSE", "MARIA ANGELES"]


def test_a_plain_list_keeps_its_commas(write):
    assert read_names(write("a.txt", "Soto, Ana\nMora, Luis\n")).names == [
        "Soto, Ana",
        "Mora, Luis",
    ]


@pytest.mark.parametrize(
    ("name", "labels"),
    [
        ("gliner.json", ["person", "city"]),
        ("presidio-samples.json", ["PERSON", "GPE"]),
        ("standoff.xml", ["NOMBRE", "CIUDAD"]),
    ],
)
def test_the_formats_of_other_libraries(name, labels):
    assert found(CASES / name) == [list(zip(["Mireia Zabala", "Bilbao"], labels, strict=True))]


def test_several_tags_on_a_token_are_refused():
    with pytest.raises(ValueError, match=r"line 3: 'B-ORG,B-LOC' gives one token several tags"):
        read(CASES / "several-tags.conll")


def test_argillas_answers_without_a_status(write):
    def record(text, status, *values):
        answers = [{"value": value, "user_id": str(n)} for n, value in enumerate(values)]
        return {"fields": {"text": text}, "status": status, "responses": {"ner": answers}}

    both = RESPONSE["value"]
    records = [record(f"{TEXT} Ya.", "pending", both), record(TEXT, "completed", both, both[:1])]
    (doc,) = read(write("a.json", json.dumps(records)))
    assert (doc.text, ents(doc), unknown(doc)) == (TEXT, BOTH[:1], ["Lima"])
