"""`tag` to and from Parquet, to CSV and to a page, its options, and `suggest`."""

import csv
import datetime
import decimal
import json
import re

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
import spacy
from helpers import ROOT, cli

from spacy_wordrep_ner.bulk import batches
from spacy_wordrep_ner.corpus.examples import read_examples

CASES = ROOT / "tests/cases"
TEXT = "Ana Soto vive en Lima."


def write_jsonl(path, rows):
    path.write_text("".join(json.dumps(row) + "\n" for row in rows))
    return path


def records(output):
    return [json.loads(line) for line in output.splitlines()]


def names(ents):
    return [(ent["text"], ent["label"]) for ent in ents]


def test_parquet_keeps_its_columns_and_their_types(command, tmp_path):
    table = pa.table(
        {
            "id": pa.array([1, None, 3], pa.uint8()),
            "body": pa.array([TEXT, None, "😍 en Quito"]).dictionary_encode(),
            "at": pa.array([1_700_000_000_000_000] * 3, pa.timestamp("us", "UTC")),
            "price": [decimal.Decimal("1.50")] * 3,
            "tags": [["a"], [], None],
        }
    )
    pq.write_table(table, tmp_path / "in.parquet")
    given = "tag", tmp_path / "in.parquet", "--column", "body"
    assert command(*given, "--output", tmp_path / "out.parquet")[0] == 0
    tagged = pq.read_table(tmp_path / "out.parquet")
    assert tagged.drop_columns("ents").equals(pq.read_table(tmp_path / "in.parquet"))
    as_json = records(command(*given)[1])
    assert tagged["ents"].to_pylist() == [record["ents"] for record in as_json]
    assert [len(record["ents"]) for record in as_json] == [2, 0, 1]
    assert datetime.date.fromisoformat(as_json[0]["at"][:10]).year == 2023
    pq.write_table(table[:0], tmp_path / "none.parquet")
    command("tag", tmp_path / "none.parquet", *given[2:], "--output", tmp_path / "out.parquet")
    assert pq.read_schema(tmp_path / "out.parquet").names == tagged.column_names
    assert "Choose one with --column" in command("tag", tmp_path / "in.parquet")[0]
    (tmp_path / "in.parquet").write_bytes((tmp_path / "in.parquet").read_bytes()[:-20])
    assert "cannot be read as Parquet" in command(*given)[0]


def test_fields_that_vary_all_reach_parquet(command, tmp_path, monkeypatch):
    monkeypatch.setattr(batches, "BATCH_CHARACTERS", 1)
    rows = [
        {"text": TEXT, "id": 1, "n": 1, "late": None, "ents": 5, "wide": 2**60 + 1},
        {
            "text": "",
            "id": "b",
            "n": 2.5,
            "late": True,
            "meta": {"k": [1]},
            "big": 2**70,
            "wide": 0.5,
        },
    ]
    source = write_jsonl(tmp_path / "in.jsonl", rows)
    assert command("tag", source, "--output", tmp_path / "out.parquet", "--workers", 2)[0] == 0
    found = pq.read_table(tmp_path / "out.parquet").drop_columns(["text", "ents"]).to_pydict()
    assert found == {
        "id": ["1", "b"],
        "n": [1.0, 2.5],
        "late": [None, True],
        "wide": [str(2**60 + 1), "0.5"],
        "input_ents": [5, None],
        "meta": [None, '{"k":[1]}'],
        "big": [None, str(2**70)],
    }
    assert command("tag", write_jsonl(source, []), "--output", tmp_path / "none.parquet")[0] == 0
    assert not len(pq.read_table(tmp_path / "none.parquet"))


def test_csv_has_a_row_for_each_entity_and_no_formula(command, tmp_path):
    risky = ["=1+1", "+34 600", " @SUM(A1)", "-x", "\tx"]
    rows = [{"text": "nada"}, *({"text": TEXT, "id": cell, "label": -2} for cell in risky)]
    command("tag", write_jsonl(tmp_path / "in.jsonl", rows), "--output", tmp_path / "out.csv")
    with (tmp_path / "out.csv").open(encoding="utf-8-sig", newline="") as file:
        found = list(csv.DictReader(file))
    assert [row["id"] for row in found[::2]] == [f"'{cell}" for cell in risky]
    assert found[1] | {"confidence": ""} == {
        **{"record": "2", "id": "'=1+1", "input_label": "-2", "start": "17", "end": "21"},
        **{"label": "LOC", "entity": "Lima", "confidence": ""},
    }


def test_the_page_counts_names_and_shows_no_reprs(command, tmp_path):
    rows = [{"text": TEXT, "tags": ["a", "<b>"], "meta": {"ok": True}, "none": None}] * 3
    page = command("tag", write_jsonl(tmp_path / "in.jsonl", rows), "--format", "html")[1]
    shown = " ".join(re.sub("<[^>]*>|&nbsp;", " ", page.split("</style>")[1]).split())
    assert "6 found in 3 records" in shown
    assert "PER people 3 found, 1 different. Commonest: Ana Soto (3)" in shown
    assert "tags: a, &lt;b&gt;" in shown
    assert not re.search(r"True|None|&#39;", shown)


def test_options_that_change_what_is_found(command, tmp_path):
    text = "Le debo dinero a Valeria Sur en Lima."
    for name, content in {"clients": "Valeria Sur", "others": "Tesla", "no": "lima"}.items():
        (tmp_path / name).write_text(content)

    def found(*options, field="ents"):
        return names(records(command("tag", "--text", text, *options)[1])[0][field])

    assert found() == [("Valeria Sur", "PER"), ("Lima", "LOC")]
    lists = [f"--names=ORG={tmp_path / name}" for name in ("clients", "others")]
    assert found(*lists, "--never", tmp_path / "no", "--workers", 2) == [("Valeria Sur", "ORG")]
    assert found("--threshold", 1) == []
    assert found("--find-more", "ORG=0.001")[0][1] == "ORG"
    assert set(found()) < set(found("--spans-key", "all", field="all"))
    for wrong in (
        ["--names", "clients"],
        ["--find-more", "x"],
        ["--find-more", "0"],
        ["--find-more", "PERSON=0.1"],
    ):
        assert command("tag", "--text", text, *wrong)[0].startswith("Error")


DOUBTFUL = ["😍👩‍💻 ayer vino santiago con la sol", "Habló con Victoria Regia de Palma Alta."]


@pytest.fixture
def pool(tmp_path):
    plain = [f"hace buen tiempo y son las {hour}" for hour in range(40)]
    repeats = [f"{DOUBTFUL[1]} Ticket {number}" for number in range(300)]
    texts = [*plain, *repeats, TEXT, "", *DOUBTFUL]
    rows = [{"id": n, "body": text, "label": "spam", "ents": []} for n, text in enumerate(texts)]
    return write_jsonl(tmp_path / "pool.jsonl", rows)


def test_suggest_chooses_doubtful_records_that_differ(command, pool):
    chosen = records(command("suggest", pool, "--column", "body", "--top", 2)[1])
    assert sorted(record["text"][:20] for record in chosen) == sorted(t[:20] for t in DOUBTFUL)
    assert all(record["meta"] == {"label": "spam", "ents": []} for record in chosen)
    _, output = command("suggest", pool, "--column", "body", "--top", 50)
    assert len(records(output)) == 4
    assert "only 4 records" in command.stderr


@pytest.mark.parametrize("tool", ["prodigy", "doccano", "label-studio"])
def test_suggestions_come_back_as_labels(command, pool, tmp_path, bundled, tool):
    path = tmp_path / "tasks.json"
    command("suggest", pool, "--column", "body", "--top", 3, "--format", tool, "--output", path)
    if tool == "label-studio":
        tasks = json.loads(path.read_bytes())
        # What it exports when someone has accepted the predictions.
        path.write_text(json.dumps([task | {"annotations": task["predictions"]} for task in tasks]))
    docs = [example.reference for example in read_examples(spacy.blank("es"), path)]
    assert len(docs) == 3
    for doc in docs:
        wanted = [(ent.start_char, ent.end_char, ent.label_) for ent in bundled(doc.text).ents]
        assert wanted == [(ent.start_char, ent.end_char, ent.label_) for ent in doc.ents]


def test_a_data_frame_comes_back_as_it_was(command, tmp_path):
    pandas = pytest.importorskip("pandas")
    ids = pandas.array([2**60 + 1, None], "Int64")
    frame = pandas.DataFrame({"text": [TEXT, "nada"], "id": ids}, pandas.Index([10, 35], name="n"))
    frame.to_parquet(tmp_path / "in.parquet")
    command("tag", tmp_path / "in.parquet", "--output", tmp_path / "out.parquet")
    tagged = pandas.read_parquet(tmp_path / "out.parquet")
    pandas.testing.assert_frame_equal(tagged.drop(columns="ents"), frame)


def table_rows(path):
    with path.open(encoding="utf-8-sig", newline="") as file:
        return list(csv.DictReader(file))


def test_csv_has_every_field_and_each_rows_file(command, tmp_path, monkeypatch):
    monkeypatch.setattr(batches, "BATCH_CHARACTERS", 1)
    (tmp_path / "a.txt").write_text(TEXT)
    late = write_jsonl(tmp_path / "b.jsonl", [{"text": TEXT}, {"text": TEXT, "source": "EFE"}])
    sources = [tmp_path / "a.txt", late, CASES / "same_columns.csv"]
    command("tag", *sources, "--output", tmp_path / "out.csv")
    rows = table_rows(tmp_path / "out.csv")[::2]
    assert [row["source"] for row in rows] == list(map(str, [*sources[:2], *sources[1:]]))
    assert (rows[2]["input_source"], rows[3]["id"], rows[3]["title"]) == (
        "EFE",
        "1",
        "Ana vive en Lima.",
    )


def test_a_table_that_spark_wrote(command, tmp_path):
    command("tag", CASES / "spark-table", "--output", tmp_path / "out.parquet")
    table = pq.read_table(tmp_path / "out.parquet")
    (row,) = table.to_pylist()
    assert (str(row["valid_to"].date()), row["pais"], len(row["ents"])) == ("9999-12-31", "es", 2)
    assert not any(b"spark" in key for key in pq.read_metadata(tmp_path / "out.parquet").metadata)


def test_times_that_python_cannot_hold(tmp_path):
    (tmp_path / "pandas.py").write_text("raise ImportError")
    first, *_ = records(cli("tag", CASES / "nanoseconds.parquet", cwd=tmp_path).stdout)
    assert (first["ts"], len(first["ents"])) == ("2023-11-14 22:13:20.123456789Z", 2)


def test_columns_of_two_types_lose_nothing(command, tmp_path):
    command("tag", CASES / "two_time_units", "--output", tmp_path / "out.parquet")
    found = pq.read_table(tmp_path / "out.parquet").to_pydict()
    assert found["ts"] == ["9999-12-31T00:00:00", "1970-01-01 00:00:00.000000001"]
    assert found["x"] == [16777217, pytest.approx(0.1)]


def test_doccano_gets_offsets_in_utf_16(command, tmp_path):
    text = "😍 " + json.loads((CASES / "doccano.jsonl").read_text())["text"]
    source = write_jsonl(tmp_path / "in.jsonl", [{"text": text}])
    (task,) = records(command("suggest", source, "--format", "doccano")[1])
    units = text.encode("utf-16-le")
    marked = [units[2 * start : 2 * end].decode("utf-16-le") for start, end, _ in task["label"]]
    assert marked == ["Mireia Zabala", "Bilbao"]


def test_prodigy_gets_the_tokens_that_the_spans_are_on(command):
    (task,) = records(command("suggest", CASES / "prodigy.jsonl")[1])
    (span,), tokens = task["spans"], task["tokens"]
    assert "".join(token["text"] + " " * token["ws"] for token in tokens) == task["text"]
    under = tokens[span["token_start"] : span["token_end"] + 1]
    assert [token["text"] for token in under] == ["Mireia", "Zabala"]
    assert (under[0]["start"], under[-1]["end"]) == (span["start"], span["end"])
