"""Word documents and PDFs as input, and the table of mentions."""

import csv
import io
import json
import re
import zipfile

import pytest
from made_documents import pdf, word_document
from test_redact_files import NAMES

from spacy_wordrep_ner.documents.limits import MOST_BYTES


def test_a_word_document_is_read_with_its_headers_notes_and_comments(command, tmp_path):
    word_document(path := tmp_path / "a.docx", NAMES)
    record = json.loads(command("tag", path)[1])
    assert record["text"].startswith(f"Comparece don {NAMES[0]}, que firma el contrato.\n\n")
    assert "Nombre\tDNI\tUnidades\n\n" in record["text"]
    found = {ent["text"] for ent in record["ents"]}
    assert found >= {NAMES[n] for n in (0, 1, 3, 4, 5, 11, 15, 16)}
    assert NAMES[10] not in record["text"]  # it was deleted


def test_a_pdf_is_read_and_its_scanned_pages_are_counted(command, tmp_path):
    pages = ["La demanda de Inés Maldonado llegó a Colom-", "bia en un sobre."], None
    (path := tmp_path / "a.pdf").write_bytes(pdf(*pages))
    found = [ent["text"] for ent in json.loads(command("tag", tmp_path)[1])["ents"]]
    assert found == ["Inés Maldonado", "Colom-\nbia"]
    assert f"{path}: scanned pages, which were not read: 1" in command.stderr


@pytest.mark.parametrize("verb", ["tag", "redact", "suggest"])
@pytest.mark.parametrize(
    ("name", "data", "cause"),
    [
        ("a.pdf", pdf(None, None), "scanned"),
        ("a.pdf", pdf(["Hola"], encrypted=True), "encrypted"),
        ("a.pdf", b"%PDF-1.4 and no more", "cannot be read as a PDF"),
        ("a.docx", b"\xd0\xcf\x11\xe0" + bytes(600), "encrypted, or an old .doc"),
        ("a.docx", b"PK\3\4", "cannot be read as a Word document"),
    ],
    ids=range(5),
)
def test_what_cannot_be_read_is_refused_with_its_cause(command, tmp_path, verb, name, data, cause):
    (path := tmp_path / name).write_bytes(data)
    output = tmp_path / ("out" if verb == "redact" else "out.jsonl")
    message, _ = command(verb, path, "--output", output)
    assert cause in message
    assert name in message


def test_a_document_past_the_limit_is_refused_packed_or_unpacked(command, tmp_path):
    with (large := tmp_path / "a.pdf").open("wb") as file:
        file.truncate(MOST_BYTES + 1)
    assert "more than 100 MB" in command("tag", large)[0]
    with zipfile.ZipFile(packed := tmp_path / "a.docx", "w", zipfile.ZIP_DEFLATED, 1) as package:
        package.writestr("word/document.xml", bytes(MOST_BYTES + 1))
    assert "unpacked, its XML is more than 100 MB" in command("tag", packed)[0]


@pytest.fixture
def news(tmp_path):
    texts = {
        "a.txt": "Eusebio Quiroga viajó a México. Quiroga volvió de MÉXICO con Ana Vera.",
        "b.html": "<p>El ministro <b>Eusebio</b> Quiroga vive en M&eacute;xico.</p><!-- x -->",
        "c.jsonl": '{"text": "Nada."}\n{"text": "Habló Marta Quiroga. Luego Quiroga se fue."}\n',
    }
    for name, text in texts.items():
        (tmp_path / name).write_text(text)
    return tmp_path


def test_mentions_group_variants_but_not_people_who_share_a_surname(command, news, monkeypatch):
    monkeypatch.chdir(news)
    _, table = command("tag", ".", "--format", "mentions")
    assert list(csv.reader(io.StringIO(table.removeprefix("\ufeff")))) == [
        ["name", "label", "count", "variants", "records", "where"],
        ["Eusebio Quiroga", "PER", "3", "Eusebio Quiroga | Quiroga", "2", "a.txt | b.html"],
        ["México", "LOC", "3", "México | MÉXICO", "2", "a.txt | b.html"],
        ["Marta Quiroga", "PER", "2", "Marta Quiroga | Quiroga", "1", "c.jsonl:2"],
        ["Ana Vera", "PER", "1", "Ana Vera", "1", "a.txt"],
    ]


def test_the_page_shows_the_text_of_html_and_links_every_mention(command, news):
    _, page = command("tag", news, "--format", "html")
    assert "eacute" not in page
    assert "&lt;p" not in page
    marks = dict(re.findall(r'<mark id="(\S+)"[^>]*>([^<]*)', page))
    assert len(marks) == 9
    assert set(re.findall(r'href="#(\S+)"', page)) == set(marks)
    links = re.search(r"<b>México</b>.*?</p>", page, re.DOTALL)[0]
    assert [marks[own] for own in re.findall(r'#(\S+)"', links)] == ["México", "MÉXICO", "México"]
