"""`redact` and `restore` on files of every format."""

import datetime
import gzip
import json
import re
import stat
from base64 import b64encode
from hashlib import sha256

import docx
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from helpers import cli
from made_documents import pdf, unpacked, word_document

GIVEN = re.findall(
    r"\w+", "Eusebio Marta Rodrigo Beatriz Anselmo Lorena Fabián Inés Ramiro Celia Matías Noelia"
)
SURNAMES = re.findall(
    r"\w+",
    "Quiroga Zabaleta Urrutia Benavides Arriaga Cifuentes Olmedo Maldonado Echeverría Villalobos "
    "Santamaría Bermúdez Carvajal Escudero Figueroa Galindo Hinojosa Izquierdo Jaramillo Lizárraga "
    "Montalvo Narváez Orellana Pizarro",
)
NAMES = [f"{GIVEN[n % len(GIVEN)]} {surname}" for n, surname in enumerate(SURNAMES)]
PRIVATE = [*GIVEN, *SURNAMES, "zqx", "4471902"]

PAGE = f"""<!doctype html><html lang="es"><head><title>Ficha de {NAMES[0]}</title>
<meta name="author" content="{NAMES[1]}"><meta name="viewport" content="width=device-width">
<style>p {{ font-family: Georgia; color: #123456 }}</style>
<script>var cliente = "{NAMES[2]}"; var n = 1;</script></head><body class="main">
<!-- revisado por {NAMES[3]} --><p data-owner='{NAMES[4]}' data-dni=4471902>
Vino <b>Fabi&aacute;n</b> Olm<i>edo</i>.</p>
<a href="mailto:zqx@correo.es" title="Escribir a {NAMES[5]}">correo</a>
<a href="fichas/Ramiro_Echeverr%C3%ADa.html">ficha</a><input value="{NAMES[11]}">
<img alt="Foto de {NAMES[10]}" src="data:image/png;base64,RXVzZWJpbw=="></body></html>
"""


def visible(data):
    text = data.decode(errors="replace").lower()
    return [word for word in PRIVATE if word.lower()[:6] in text]


@pytest.fixture
def folder(tmp_path):
    """A folder with a name in every part of every format."""
    root = tmp_path / "in"
    (root / NAMES[0]).mkdir(parents=True)
    (root / NAMES[0] / "carta_a_marta_zabaleta.txt").write_text(
        f"Firma {NAMES[2]}.\r\n", newline=""
    )
    (root / "notas.md").write_text(f"# {NAMES[3]}\n\nVer [ficha](docs/Anselmo-Arriaga.md).\n")
    (root / "page.html").write_text(PAGE)
    (root / "tabla.csv").write_bytes(
        f'n;nombre;dni;nota;importe\r\n1;"{NAMES[0]}";4471902;- llamó {NAMES[1]};12,50\r\n\r\n'
        '"2";;;"sin ""novedad""";7\r\n'.encode("cp1252")
    )
    record = {
        "n": 1,
        "dni": 4471902,
        "por": {NAMES[4]: [{"nota": f"Lo vio {NAMES[6]}"}]},
        "x": 1.50,
    }
    (root / "datos.jsonl").write_text(json.dumps(record) + '\n{ "n" :2,"ok":true }\n')
    (root / "lista.json").write_text(json.dumps([record, {"autor": NAMES[5]}], indent=2))
    columns = {
        "n": [1, 2],
        "dni": [4471902, None],
        "cliente": pa.array([NAMES[7], None]).dictionary_encode(),
        "alta": [datetime.date(2020, 5, 6), None],
        "notas": [[{"texto": f"Vino {NAMES[8]}", "peso": 1.5}], None],
        "otros": pa.array([[("firma", NAMES[9])], []], pa.map_(pa.string(), pa.string())),
        "foto": [NAMES[10].encode(), None],
        NAMES[11]: [True, False],
    }
    table = pa.table(columns).replace_schema_metadata({"autor": NAMES[12]})
    pq.write_table(table, root / "filas.parquet")
    word_document(root / "contrato.docx", NAMES)
    (root / "fallo.pdf").write_bytes(pdf([f"Comparece {NAMES[13]}, que vive en Lima."], None))
    (root / "foto.png").write_text(NAMES[14])
    return root


def test_no_planted_name_is_anywhere_in_the_copies(command, folder, tmp_path):
    command("redact", folder, "--output", out := tmp_path / "out")
    files = [path for path in out.rglob("*") if path.is_file()]
    assert len(files) == 9
    for path in files:
        data = unpacked(path) if path.suffix == ".docx" else path.read_bytes()
        if path.suffix == ".parquet":
            table = pq.read_table(path)
            data += repr([table.to_pylist(), table.schema.metadata]).encode()
        assert visible(data + str(path.relative_to(out)).encode()) == [], path
    for counted in (
        "2 images",
        "1 scanned pages",
        "1 binary values",
        "1 encoded files",
        "Skipped 1",
    ):
        assert counted in command.stderr


def test_all_else_is_unchanged(command, folder, tmp_path):
    command("redact", folder, "--output", out := tmp_path / "out")
    assert (out / "PER/carta_a_PER.txt").read_bytes() == b"Firma [PER_1].\r\n"
    assert (out / "tabla.csv").read_bytes().decode("cp1252") == (
        'n;nombre;dni;nota;importe\r\n1;"[PER_1]";[ID_1];"\'- llamó [PER_2]";12,50\r\n\r\n'
        '"2";;;"sin ""novedad""";7\r\n'
    )
    assert (out / "datos.jsonl").read_text() == (
        '{"n": 1, "dni": "[ID_1]", "por": {"[PER_1]": [{"nota": "Lo vio [PER_2]"}]}, "x": 1.5}\n'
        '{ "n" :2,"ok":true }\n'
    )
    assert json.loads((out / "lista.json").read_text())[1] == {"autor": "[PER_1]"}
    assert (out / "fallo.txt").read_text().startswith("Comparece [PER_1], que vive en [LOC_1].")
    page = (out / "page.html").read_text()
    assert re.findall(r"</?\w+", page) == re.findall(r"</?\w+", PAGE)
    for kept in (
        'lang="es"',
        "width=device-width",
        "Georgia; color: #123456",
        "var n = 1;",
        "main",
    ):
        assert kept in page

    before, after = pq.read_table(folder / "filas.parquet"), pq.read_table(out / "filas.parquet")
    changed = [new.name for old, new in zip(before.schema, after.schema, strict=True) if old != new]
    assert changed == ["dni", "alta", "[PER_1]"]
    assert after["notas"].to_pylist() == [[{"texto": "Vino [PER_2]", "peso": 1.5}], None]
    assert after["dni"].to_pylist() == ["[ID_1]", None]

    document = docx.Document(out / "contrato.docx")
    runs = [(run.text, run.bold) for run in document.paragraphs[0].runs if run.text]
    assert runs == [("Comparece don ", None), ("[PER_1]", True), (", que firma el contrato.", None)]
    cells = [cell.text for row in document.tables[0].rows for cell in row.cells]
    assert cells == ["Nombre", "DNI", "Unidades", "[PER_2]", "[ID_1]", "12"]
    assert len(document.inline_shapes) == 0


def test_the_key_restores_every_text_exactly(command, folder, tmp_path):
    key, out, back = tmp_path / "key.jsonl", tmp_path / "out", tmp_path / "back"
    key.touch(0o644)
    command("redact", folder, "--output", out, "--key", key)
    assert stat.S_IMODE(key.stat().st_mode) == 0o600
    assert command("restore", out, "--key", key, "--output", back) == (0, "")
    for name in ("notas.md", "page.html", "datos.jsonl", "lista.json", "tabla.csv"):
        assert (back / name).read_bytes() == (folder / name).read_bytes()
    texts = (
        [p.text for p in docx.Document(own / "contrato.docx").paragraphs] for own in (folder, back)
    )
    assert len(set(map(tuple, texts))) == 1
    assert pq.read_table(back / "filas.parquet")["cliente"].to_pylist() == [NAMES[7], None]

    (answer := tmp_path / "answer.html").write_text("Hola, [PER_1].")
    assert "each has its own [PER_1]" in command("restore", answer, "--key", key)[0]
    about = command("restore", answer, "--key", key, "--document", "notas.md")
    assert about == (0, f"Hola, {NAMES[3]}.")


def test_records_are_restored_with_new_fields_and_never_as_someone_else(command, tmp_path):
    source, out, key = (tmp_path / name for name in ("a.csv", "b.csv", "key"))
    source.write_text(f"nombre,plan\n{NAMES[0]},anual\n{NAMES[1]},anual\n{NAMES[2]},mensual\n")
    command("redact", source, "--output", out, "--key", key)
    out.write_text("nombre,plan,saludo\n[PER_1],mensual,Hola [PER_1]\n")
    assert command("restore", out, "--key", key)[1].endswith(
        f"{NAMES[2]},mensual,Hola {NAMES[2]}\n"
    )
    out.write_text("nombre,plan\n[PER_1],mensual\n[PER_1],anual\n")
    assert "no telling whose it is" in command("restore", out, "--key", key)[0]


def test_without_a_key_only_the_copies_are_written(command, folder, tmp_path):
    command("redact", folder / "notas.md", "--output", tmp_path / "copy.md")
    assert sorted(path.name for path in tmp_path.iterdir()) == ["copy.md", "in"]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["--output", "in"], "is in the input"),
        (["--output", "in/safe"], "is in the input"),
        (["--output", "out", "--key", "out/key"], "will hold private text"),
        (["--output", "out", "--report", "in/page.html"], "also an input"),
        (["--output", "out", "--key", "key", "--style", "mask"], "numbered style"),
        ([], "Give --output"),
    ],
)
def test_what_would_lose_or_leak_data_is_refused(command, folder, monkeypatch, options, message):
    monkeypatch.chdir(folder.parent)
    assert message in command("redact", "in", *options)[0]
    assert [path.name for path in folder.parent.iterdir()] == ["in"]


def test_a_copy_never_replaces_its_input_or_poses_as_a_pdf(command, folder):
    before = (folder / "page.html").read_bytes()
    for output in (folder, folder / "page.html"):
        assert "also an input" in command("redact", folder / "page.html", "--output", output)[0]
    assert (folder / "page.html").read_bytes() == before
    assert (
        "is a .txt file" in command("redact", folder / "fallo.pdf", "--output", folder / "b.pdf")[0]
    )


def test_a_failed_run_changes_nothing_and_skip_bad_goes_on(command, folder, tmp_path):
    (folder / "z.jsonl").write_text(f'{{"a": "{NAMES[0]}"}}\n{{"a": "{NAMES[1]}\n')
    (folder / "z.pdf").write_bytes(pdf(None))
    (out := tmp_path / "out").mkdir()
    (out / "notas.md").write_text("earlier")
    assert "z.jsonl, line 2" in command("redact", folder, "--output", out)[0]
    assert [(path.name, path.read_text()) for path in out.iterdir()] == [("notas.md", "earlier")]
    assert command("redact", folder, "--output", out, "--skip-bad")[0] == 0
    assert (out / "z.jsonl").read_text() == '{"a": "[PER_1]"}\n'
    assert "1 bad records, 1 files that could not be read" in command.stderr


def test_files_that_get_one_name_are_numbered(command, tmp_path):
    (root := tmp_path / "in").mkdir()
    for name in NAMES[:2]:
        (root / f"{name}.txt.gz").write_bytes(gzip.compress(f"Hola, {name}.".encode("utf-16")))
    command("redact", root, "--output", out := tmp_path / "out")
    found = {
        path.name: gzip.decompress(path.read_bytes()).decode("utf-16") for path in out.iterdir()
    }
    assert found == dict.fromkeys(["PER.txt.gz", "PER-2.txt.gz"], "Hola, [PER_1].")


def test_a_table_without_a_header_and_a_kept_column(command, tmp_path):
    (table := tmp_path / "a.csv").write_text(f"{NAMES[0]},44719021\n{NAMES[1]},44719022\n")
    assert command("redact", table)[1].replace("ACCOUNT", "ID") == "[PER_1],[ID_1]\n" * 2
    table.write_text(f"id,texto\n44719021,Vino {NAMES[0]}\n")
    assert command("redact", table, "--keep", "id")[1] == "id,texto\n44719021,Vino [PER_1]\n"


def test_a_long_text_is_one_document_with_any_number_of_workers(tmp_path):
    filler = "El informe no dice nada nuevo sobre el asunto.\n" * 12_000
    text = f"Vino {NAMES[0]}. clave=zabaleta\n{filler}Vino {NAMES[0]}.\n{filler}"
    text += f"Firma {NAMES[1]}, con {NAMES[0]}.\n"
    (source := tmp_path / "a.txt").write_text(text)
    wanted = (
        f"Vino [PER_1]. clave=[PER_2]\n{filler}Vino [PER_1].\n{filler}Firma [PER_2], con [PER_1].\n"
    )
    out, key = tmp_path / "b.txt", tmp_path / "key"
    cli("redact", source, "--workers", 2, "--output", out, "--key", key)
    assert out.read_text() == wanted
    assert cli("restore", out, "--key", key).stdout == text


def test_the_report_is_private_and_its_text_stays_text(command, tmp_path):
    (source := tmp_path / "a.txt").write_text(f"Dijo {NAMES[0]} que 1 <script 2. QUIROGA se fue.")
    command("redact", source, "--report", report := tmp_path / "report.html")
    page = report.read_text()
    assert stat.S_IMODE(report.stat().st_mode) == 0o600
    assert "holds private text" in page
    assert f"{NAMES[0]} · QUIROGA" in page
    assert "&lt;script" in page
    assert "<script" not in page


def copy_of(command, path, *options):
    command("redact", path, "--output", copy := path.with_stem("copy"), *options)
    return copy


@pytest.mark.parametrize(
    ("above", "header"),
    [("", "nombre,,dni"), ("Informe,,\n,,\n", "nombre,n,dni"), ("# Exportado\n", "nombre,n,dni")],
)
def test_a_header_with_gaps_or_under_a_title(command, tmp_path, above, header):
    (source := tmp_path / "a.csv").write_text(f"{above}{header}\n" + "Luz Vera,1,281112\n" * 3)
    assert copy_of(command, source).read_text().endswith(header + "\n[PER_1],1,[ID_1]" * 3 + "\n")


def test_a_table_without_a_header(command, tmp_path):
    (source := tmp_path / "a.csv").write_text(f"{NAMES[0]},Calle Mitre 123,45 años\n" * 2)
    first, second = copy_of(command, source).read_text().splitlines()
    assert first == second
    assert not re.search("Quiroga|Mitre|123", first)


def test_contacts_in_scripts_and_links(command, tmp_path):
    data = {"@type": "Person", "telephone": "+34 612 345 678", "birthDate": "1980-05-03"}
    page = f'<script>{json.dumps(data)}</script><script>var a="zqx@example.com";</script>'
    (source := tmp_path / "a.html").write_text(page + '<a href="mailto:zqy%40example.com">x</a>')
    copy = copy_of(command, source).read_text()
    assert not re.search("zq|345|1980", copy)
    assert json.loads(re.search("<script>(.*?)</script>", copy)[1]).keys() == data.keys()


def test_encoded_files_and_the_encoding_come_back_and_checksums_stay(command, tmp_path):
    sums = "\n".join(sha256(bytes([n])).hexdigest() for n in range(4)) + "\nFin del informe."
    record = {"nombre": "José Muñoz", "foto": b64encode(bytes(range(256))).decode()}
    source, key, back = (tmp_path / name for name in ("a.jsonl", "key", "back.jsonl"))
    source.write_text(json.dumps(record, ensure_ascii=False) + "\n", "cp1252")
    copy = copy_of(command, source, "--key", key)
    assert json.loads(copy.read_text()) == {"nombre": "[PER_1]", "foto": "[FILE]"}
    command("restore", copy, "--key", key, "--output", back)
    assert back.read_bytes() == source.read_bytes()
    (source := tmp_path / "b.txt").write_text(sums)
    assert copy_of(command, source, "--labels", "PER").read_text().endswith("\nFin del informe.")


def test_a_word_documents_deletions_bookmarks_styles_and_hyphens(command, tmp_path):
    document = docx.Document()
    style = document.styles.add_style(f"Carta {NAMES[0]}", 1)
    document.add_paragraph(f"Ayer declaró el testigo {NAMES[0]}.", style)
    deleted = "<w:del><w:r><w:delText>{}</w:delText></w:r></w:del>".format
    for inside in [
        f"{deleted('Quiroga')}<w:r><w:t> firmó con </w:t></w:r>{deleted('el banco')}",
        '<w:bookmarkStart w:id="1" w:name="_Toc158203417"/><w:permStart w:ed="zqx@example.com"/>',
        "<w:r><w:t>Tel. 011 4555</w:t><w:noBreakHyphen/><w:t>1234, de QUIROGA.</w:t></w:r>",
    ]:
        paragraph = docx.oxml.parse_xml(f"<w:p {docx.oxml.ns.nsdecls('w')}>{inside}</w:p>")
        document.element.body.insert(-1, paragraph)
    source, key, back = (tmp_path / name for name in ("a.docx", "key", "back.docx"))
    document.save(source)
    copy = copy_of(command, source, "--key", key)
    assert visible(unpacked(copy)) == []
    assert b'w:name="_Toc158203417"' in unpacked(copy)
    command("restore", copy, "--key", key, "--output", back)
    assert docx.Document(back).paragraphs[-1].text == "Tel. 011 4555-1234, de QUIROGA."


def test_parquets_nested_names_are_hidden_and_its_numbers_stay(command, tmp_path):
    columns = {"votos": [{NAMES[0]: 1}, {NAMES[0]: 2}], "peso": [1.5, float("nan")]}
    pq.write_table(pa.table(columns), source := tmp_path / "a.parquet")
    schema = pq.read_schema(copy_of(command, source))
    assert schema.types == [pa.struct({"[PER_1]": pa.int64()}), pa.float64()]
