"""`wordrep-ner tag`, `train`, `evaluate` and `convert`."""

import gzip
import json
import os
import re
import subprocess
import sys

import pytest
import spacy
from helpers import SAMPLE, cli, ents, unmark
from spacy.tokens import DocBin

from spacy_wordrep_ner.bulk import inputs, pieces
from spacy_wordrep_ner.bulk.workers import in_order
from spacy_wordrep_ner.cli import app
from spacy_wordrep_ner.corpus.examples import read_examples

TEXT = "Habló José Núñez; luego fue a Quito."
FOUND = [("José Núñez", "PER"), ("Quito", "LOC")]
DEV = SAMPLE / "es/dev.conll"
QUICK = ["--set", "components.wordrep_crf_ner.bundled_tables=false"]


def records(output, column="text"):
    parsed = [json.loads(line) for line in output.split("\n") if line]
    for record in parsed:
        assert all(record[column][e["start"] : e["end"]] == e["text"] for e in record["ents"])
        record["ents"] = [(ent["text"], ent["label"]) for ent in record["ents"]]
    return parsed


@pytest.mark.parametrize(
    "name",
    ["", "induce", "induce brown", "induce vectors"]
    + [command.callback.__name__ for command in app.registered_commands],
)
def test_help(command, name):
    code, output = command(*name.split(), "--help")
    assert code == 0
    assert output.startswith(f"Usage: wordrep-ner {name}")


def test_text_and_stdin(command):
    assert records(command("tag", "--text", TEXT)[1]) == [{"text": TEXT, "ents": FOUND}]
    piped = cli("tag", "--input-format", "lines", input=f"{TEXT}\n\nNada.\n")
    assert [(r["line"], r["ents"]) for r in records(piped.stdout)] == [(1, FOUND), (3, [])]
    assert piped.stderr == ""


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "latin-1"])
@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.txt", f"\r\n{TEXT}\r\n"),
        ("a.jsonl.gz", f'\r\n{{"id": "7", "text": "{TEXT}"}}\r\n\r\n'),
        ("a.csv", f"id,text\n7,{TEXT}\n"),
        ("a.csv", f'Informe;\r\n\r\nid;Text \r\n;\r\n7;"{TEXT}"\r\n\r\n'),
        ("a.csv", f"text\n{TEXT.replace(';', ',')}\n"),
        ("a.tsv", f"text\tid\n{TEXT}\t7"),
    ],
)
def test_files_as_people_save_them(command, tmp_path, name, content, encoding):
    data = content.encode(encoding)
    (tmp_path / name).write_bytes(gzip.compress(data) if name.endswith(".gz") else data)
    (record,) = records(command("tag", tmp_path)[1], "Text" if "Text" in content else "text")
    assert record["ents"] == FOUND
    assert record.get("id", "7") == "7"
    assert ("read as Windows-1252" in command.stderr) == (encoding == "latin-1")


def test_null_empty_and_broken_texts_keep_their_records(command, tmp_path):
    rows = [{"body": None}, {"body": ""}, {"body": f"\ud83d {TEXT}", "n": 2**70}]
    (tmp_path / "a.jsonl").write_text("".join(json.dumps(row) + "\n" for row in rows))
    found = records(command("tag", tmp_path / "a.jsonl", "--column", "body")[1], "body")
    assert found == [row | {"ents": ents} for row, ents in zip(rows, [[], [], FOUND], strict=True)]


def test_tabs_with_and_without_quoting(command, tmp_path):
    (tmp_path / "a.tsv").write_text('id\ttext\n1\t"Ya\n\t""voy"""\n')
    assert [r["text"] for r in records(command("tag", tmp_path)[1])] == ['Ya\n\t"voy"']
    (tmp_path / "a.tsv").write_text('id\ttext\n1\t"Ya", dijo\n2\tde 12"\n')
    found = records(command("tag", tmp_path, "--input-format", "unquoted")[1])
    assert [record["text"] for record in found] == ['"Ya", dijo', 'de 12"']


def test_long_texts_are_cut_between_sentences(command, tmp_path, monkeypatch):
    monkeypatch.setattr(pieces, "PIECE_CHARACTERS", 200)
    text = f"{TEXT} " * 50
    (tmp_path / "a.txt").write_text(text, encoding="utf-8")
    (whole,) = records(command("tag", "--text", text)[1])
    parts = records(command("tag", tmp_path / "a.txt")[1])
    assert whole["ents"] == [ent for part in parts for ent in part["ents"]] == FOUND * 50
    assert "".join(part["text"] for part in parts) == text
    assert all(text.startswith(part["text"], part["offset"]) for part in parts)


def test_other_output_formats(command, tmp_path):
    for suffix in ("conll", "spacy", "html"):
        command("tag", "--text", f"{TEXT} <script>", "--output", tmp_path / f"out.{suffix}")
    assert "José\tB-PER\nNúñez\tI-PER\n;\tO\n" in (tmp_path / "out.conll").read_text("utf-8")
    (doc,) = DocBin().from_disk(tmp_path / "out.spacy").get_docs(spacy.blank("es").vocab)
    assert ents(doc)[:2] == FOUND
    page = (tmp_path / "out.html").read_text("utf-8")
    assert 'data-label="PER 0.' in page or 'data-label="PER 1.' in page
    assert "<script>" not in page


def test_workers_give_the_same_in_the_same_order(tmp_path, texts):
    (tmp_path / "a.txt").write_text("\n".join(texts * 100), encoding="utf-8")
    one, two = (
        cli("tag", tmp_path, "--input-format", "lines", "--workers", n).stdout for n in (1, 2)
    )
    assert one == two
    assert len(records(one)) == 3000


def test_a_dead_worker_ends_the_run():
    with pytest.raises(OSError, match="worker process died"):
        list(in_order(os._exit, [1, 1], workers=2))


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.jsonl", '{"text": "Lima"}\n{"txt": "a"}\n', "line 2: no field 'text'"),
        ("a.jsonl", '{"text": 5}\n', "line 1: 'text' holds 5"),
        (
            "a.csv",
            (SAMPLE.parents[1] / "tests/cases/text_in_a_cell.csv").read_text(),
            "column named",
        ),
        ("a.csv", "mensaje\nhola\ntext\nAna\n", "one column named 'text'"),
        ("a.csv", "id,body\n1,a\n", "one column named 'text'"),
        ("a.csv", "id,text\n1,a\n2,uno, dos\n", "line 3: 3 cells under 2 names"),
        ("a.tsv", 'id\ttext\n1\t"Ya\n2\tb\n3\tde 12"\n', "line 2: a quote that opens here"),
        ("a.csv", 'id,text\n1,"open\n2,b\n', "line 2: unexpected end"),
    ],
)
def test_a_bad_input_leaves_the_earlier_output(command, tmp_path, name, content, message):
    (tmp_path / name).write_text(content)
    (tmp_path / "out").write_text("earlier")
    error, _ = command("tag", tmp_path / name, "--output", tmp_path / "out")
    assert message in error
    # Skipping cannot help where the column is missing from the whole input.
    assert ("--skip-bad" in error) == ("column named" not in message)
    assert (tmp_path / "out").read_text() == "earlier"
    assert len(list(tmp_path.iterdir())) == 2


@pytest.mark.parametrize(
    ("name", "header", "good", "bad"),
    [
        (
            "a.jsonl",
            b"",
            b'{"text": "Lima"}\n',
            [b'{"text": "Li', b"[1]", b'{"text": 5}', b'"\xff"'],
        ),
        ("a.csv", b"id,text\n", b"1,Lima\n", [b"2,a,b", b'3,"a"b', b"4,\xff", b'5,"open']),
        ("a.tsv", b"id\ttext\n", b"1\tLima\n", [b'2\t"Ya', b'3\tb\t12"']),
    ],
)
def test_bad_records_are_skipped_and_counted(command, tmp_path, name, header, good, bad):
    (tmp_path / name).write_bytes(header + good + b"".join(line + b"\n" + good for line in bad))
    code, output = command("tag", tmp_path, "--skip-bad", "--encoding", "utf-8")
    assert re.search(f"records skipped: {len(bad)}. .*{name}, line ", command.stderr)
    assert (code, [record["text"] for record in records(output)]) == (0, ["Lima"] * (len(bad) + 1))


def test_a_bad_file_is_skipped_but_some_record_must_be_read(command, tmp_path):
    (tmp_path / "a.txt.gz").write_bytes(gzip.compress(b"Lima")[:-5])
    assert "No record could be read" in command("tag", tmp_path, "--skip-bad")[0]
    (tmp_path / "b.txt").write_text(TEXT, encoding="utf-8")
    assert [r["ents"] for r in records(command("tag", tmp_path, "--skip-bad")[1])] == [FOUND]
    assert re.search(r"not read to their end: 1. .*a\.txt\.gz", command.stderr)


def test_a_folders_files_are_read_or_counted(command, tmp_path):
    for name in ("a.text", "b.html", "c.HTM", "d.odt"):
        (tmp_path / name).write_text(TEXT, encoding="utf-8")
    assert [r["ents"] for r in records(command("tag", tmp_path)[1])] == [FOUND] * 3
    assert re.search(r"Skipped 1 of the 4 files .* d\.odt", command.stderr)


def test_the_inputs_own_ents_are_kept_and_tagging_again_adds_nothing(command, tmp_path):
    rows = [{"text": TEXT, "ents": ["mine"]}, {"text": TEXT, "ents": 2, "input_ents": 1}]
    (tmp_path / "a.jsonl").write_text("".join(json.dumps(row) + "\n" for row in rows))
    command("tag", tmp_path / "a.jsonl", "--output", tmp_path / "b.jsonl")
    assert "input_ents" in command.stderr
    again = command("tag", tmp_path / "b.jsonl")[1]
    assert again == (tmp_path / "b.jsonl").read_text("utf-8")
    assert records(again) == [
        {"text": TEXT, "ents": FOUND, "input_ents": ["mine"]},
        {"text": TEXT, "ents": FOUND, "input_ents": 1, "input_ents_2": 2},
    ]


def in_a_shell(line, folder):
    line = f'"$0" -m spacy_wordrep_ner {line}'
    return subprocess.run(
        ["bash", "-c", line, sys.executable], cwd=folder, capture_output=True, text=True
    )


@pytest.mark.parametrize("name", ["tag", "convert"])
def test_output_sent_into_the_folder_is_not_read(tmp_path, name):
    for file in ("a.jsonl", "out.jsonl"):
        (tmp_path / file).write_text(json.dumps({"text": "Lima", "ents": []}) + "\n")
    assert "such as out.jsonl" in in_a_shell(f"{name} . >> out.jsonl", tmp_path).stderr
    assert (tmp_path / "out.jsonl").read_text().count("\n") == 2


def test_a_file_that_a_pipe_fills_later_is_not_read(tmp_path):
    (tmp_path / "out.jsonl").touch()
    given = inputs.Inputs([tmp_path], None, "text", None, skip_bad=False)
    (tmp_path / "out.jsonl").write_text('{"text": "Lima"}\n')
    assert list(given.records()) == []


@pytest.mark.parametrize(
    "line",
    ["tag --output x < x", "tag x >> x", "tag < x >> x", "induce brown - --output x < x"],
)
def test_an_input_is_never_the_output(tmp_path, line):
    (tmp_path / "x").write_text("Lima")
    assert " is also " in in_a_shell(line, tmp_path).stderr
    assert (tmp_path / "x").read_text() == "Lima"


@pytest.mark.parametrize(
    ("name", "content", "options"),
    [
        ("a.jsonl", '{"id": 1, "text": "el caf\\u00e9\\nel"}\n', []),
        ("a.csv", 'id;cuerpo\n1;"el café\nel"\n', ["--column", "cuerpo"]),
        ("a.txt", '{"text": "el café el"}\n', ["--input-format", "jsonl"]),
    ],
)
def test_induce_reads_the_text_of_records(command, tmp_path, name, content, options):
    (tmp_path / name).write_text(content, encoding="utf-8")
    small = ["--min-count", 1, "--classes", 2, "--output", tmp_path / "paths"]
    assert command("induce", "brown", tmp_path, *small, *options)[0] == 0
    rows = [line.split("\t")[1:] for line in (tmp_path / "paths").read_text("utf-8").splitlines()]
    assert sorted(rows) == [["café", "1"], ["el", "2"]]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["tag", "missing.txt"], "missing.txt does not exist"),
        (["tag", "--text", "a", "--model", "missing"], "neither a pipeline"),
        (["tag", DEV, "--output", DEV], "is also an input"),
        (["tag", DEV, "--encoding", "klingon"], "unknown encoding"),
        (["train", DEV, "--output", SAMPLE], "not part of a pipeline"),
        (["train", DEV, "--output", "new", "--config", "best"], "accurate, claeser, default"),
        (["train", DEV, "--output", "new", "--lang", "zz"], "'zz'"),
        (["train", DEV, "--output", "new", "--set", "paths.vectors=v"], "have it: accurate"),
        (["tag", "--text", "a", "--lang", "fr"], "reads es, pt and en"),
        (["tag", "Vive en Quito."], "put --text before it"),
        (["tag", "--text", "a", "--output", "new.xlsx"], "not xlsx"),
        (["induce", "brown", DEV, "--output", "new", "--classes", "9000"], "from 2 to 5000"),
        (["fetch", "conll2003"], "Choose from conll2002"),
    ],
)
def test_mistakes_get_one_line(command, arguments, message):
    error, output = command(*arguments)
    assert (error.startswith("Error: "), "\n" in error, output) == (True, False, "")
    assert message in error


def test_train_then_evaluate(command, tmp_path):
    model = tmp_path / "model"
    code, output = command("train", SAMPLE / "es/train.conll", "--output", model, *QUICK)
    assert code == 0
    assert "10 docs held out" in output
    nlp = spacy.load(model)
    assert "MIT" not in nlp.meta["license"]
    scores = json.loads(command("evaluate", model, DEV, "--json")[1])
    examples = list(read_examples(nlp, DEV))
    assert scores["ents_f"] == pytest.approx(nlp.evaluate(examples)["ents_f"])
    assert 0.5 < scores["ents_f_interval"][0] < scores["ents_f"] < scores["ents_f_interval"][1]


@pytest.mark.parametrize("failure", [OSError(28, "No space left on device"), KeyboardInterrupt()])
def test_a_failed_save_leaves_the_earlier_model(command, small, tmp_path, monkeypatch, failure):
    def fail(path, data):
        raise failure

    small.to_disk(tmp_path / "model")
    before = {path: path.read_bytes() for path in tmp_path.rglob("*") if path.is_file()}
    monkeypatch.setattr("spacy_wordrep_ner.components.bases.component.write_bytes", fail)
    assert command("train", DEV, "--output", tmp_path / "model", *QUICK)[0] != 0
    assert {path: path.read_bytes() for path in tmp_path.rglob("*") if path.is_file()} == before


def test_train_takes_finer_tokens_when_the_labels_need_them(command, tmp_path):
    rows = [{"text": f"CP-{41000 + n} de la calle", "label": [[3, 8, "ZIP"]]} for n in range(20)]
    (tmp_path / "a.jsonl").write_text("".join(json.dumps(row) + "\n" for row in rows))
    command("train", tmp_path / "a.jsonl", "--output", tmp_path / "model", *QUICK)
    assert ents(spacy.load(tmp_path / "model")("CP-28029 de la calle")) == [("28029", "ZIP")]


def test_a_language_with_a_tokeniser_of_its_own(command, tmp_path):
    rows = [{"text": f"{who}住在北京。", "label": [[3, 5, "LOC"]]} for who in "我你他她"]
    (tmp_path / "a.jsonl").write_text("".join(json.dumps(row) + "\n" for row in rows))
    command("train", tmp_path / "a.jsonl", "--lang", "zh", "--output", tmp_path / "model", *QUICK)
    assert ents(spacy.load(tmp_path / "model")("谁住在北京。")) == [("北京", "LOC")]


def test_split_contractions_get_a_warning_until_they_are_joined(tmp_path):
    (tmp_path / "a.txt").write_text("o_O Banco_B-ORG de_I-ORG o_I-ORG Brasil_I-ORG abriu_O\n")
    train = ["train", tmp_path / "a.txt", "--lang", "pt", "--output", tmp_path / "model", *QUICK]
    assert "splits contractions" in cli(*train).stderr
    assert "splits contractions" not in cli(*train, "--join-contractions").stderr


@pytest.mark.parametrize(("source", "output"), [(".", "a.txt"), ("a.ann", "a.txt"), (".", "a.ann")])
def test_convert_never_replaces_a_file_that_it_reads(command, tmp_path, source, output):
    (tmp_path / "a.txt").write_text("Lima")
    (tmp_path / "a.ann").write_text("T1\tLOC 0 4\tLima")
    assert (
        "also an input" in command("convert", tmp_path / source, "--output", tmp_path / output)[0]
    )


def test_conversions_keep_the_entities(command, tmp_path):
    def entities(path):
        return [record["ents"] for record in records(command("convert", path)[1])]

    source = DEV
    for suffix in ("spacy.gz", "conll", "jsonl"):
        command("convert", source, "--output", source := tmp_path / f"out.{suffix}")
        assert entities(source) == entities(DEV)


def test_the_report(command, tmp_path):
    rows = [
        {"text": "Vive en Quito <script>x</script>", "label": [[8, 13, "<b>"]]},
        {"text": "El presidente Pedro Sánchez habló.", "label": []},
        {"text": "Llegó a Madrid ayer.", "label": [[8, 14, "LOC"]]},
    ]
    (tmp_path / "a.jsonl").write_text("".join(json.dumps(row) + "\n" for row in rows))
    options = ["--report", tmp_path / "r.html", "--labels", "PER,LOC,<b>"]
    assert command("evaluate", "bundled", tmp_path / "a.jsonl", *options)[0] == 0
    page = (tmp_path / "r.html").read_text("utf-8")
    assert "<script>" not in page
    assert "&lt;b&gt;" in page
    assert "Give --train" in page
    assert page.index("<b>Not in the gold labels") < page.index("<b>Other label")
    assert "“Pedro Sánchez” is PER" in page


def write_rows(path, marked):
    rows = (dict(zip(("text", "label"), unmark(text), strict=True)) for text in marked)
    path.write_text("".join(json.dumps(row) + "\n" for row in rows))
    return path


@pytest.mark.parametrize(
    ("text", "language"),
    [
        ("Il est allé dans le nord de [Milan|LOC] avec {} amis et leur chien.", "fr"),
        ("Он живёт в городе [Москва|LOC] уже {} лет.", "xx"),
    ],
)
def test_a_forgotten_language_stops_the_run(command, tmp_path, text, language):
    labels = write_rows(tmp_path / "a.jsonl", map(text.format, range(12)))
    train = ["train", labels, "--output", tmp_path / "model", *QUICK]
    assert f"such as --lang {language}" in command(*train)[0]
    assert command(*train, "--lang", "es")[0] == 0


def test_a_dev_set_inside_the_training_folder_is_not_trained_on(command, tmp_path):
    (folder := tmp_path / "all").mkdir()
    write_rows(folder / "train.jsonl", (f"Vive en [Lima|LOC] hace {n} años." for n in range(12)))
    dev = write_rows(folder / "dev.jsonl", ["Toma [ibuprofeno|DRUG] de noche."])
    output = command("train", folder, "--dev", dev, "--output", tmp_path / "model", *QUICK)[1]
    assert "Trained on 12 docs" in output
    assert spacy.load(tmp_path / "model").pipe_labels == {"wordrep_crf_ner": ["LOC"]}


def test_no_label_is_lost_to_the_held_out_docs(command, tmp_path):
    labels = write_rows(tmp_path / "a.jsonl", (f"Vive en [Lima|L{n}] el {n}." for n in range(10)))
    command("train", labels, "--output", tmp_path / "model", *QUICK)
    assert len(spacy.load(tmp_path / "model").pipe_labels["wordrep_crf_ner"]) == 10


def test_a_bug_is_not_shown_as_a_mistake(command, monkeypatch):
    monkeypatch.setattr("spacy_wordrep_ner.bulk.finder._runs", lambda texts: int("a bug"))
    with pytest.raises(ValueError, match="invalid literal"):
        command("tag", "--text", "Lima")


def test_explain_on_a_console_that_lacks_its_characters():
    done = cli("explain", "Vive en Łódź 😍", env=os.environ | {"PYTHONIOENCODING": "ascii"})
    assert " is LOC" in done.stdout
