"""Decoding files, finding them in folders, and replacing them."""

import io
import os
import random
import stat
import zipfile

import pytest
from helpers import ROOT, cli
from hypothesis import given
from hypothesis import strategies as st

from spacy_wordrep_ner.base import text_files
from spacy_wordrep_ner.base.files import replacing, replacing_folder
from spacy_wordrep_ner.base.text_files import read_text

CASES = ROOT / "tests/cases"
pytestmark = pytest.mark.filterwarnings("ignore:.*read as Windows-1252")


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16-le", "utf-16-be", "cp1252"])
@pytest.mark.parametrize(
    "text", ["JOSÉ NÚÑEZ", "¿Qué?", "10 €", "¡Sí! «Él» —dijo—.", "IRMÃ» MAÇÃ", "¡“JOSÉ” en «PERÚ»!"]
)
@pytest.mark.parametrize("times", [1, 2])
def test_short_and_odd_text(tmp_path, text, encoding, times):
    (tmp_path / "a").write_bytes(f"{text}\n".encode(encoding) * times)
    assert text_files.read_text(tmp_path / "a") == f"{text}\n" * times


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16", "cp1252"])
def test_lines_survive_any_block_boundary(tmp_path, monkeypatch, encoding):
    lines = ["Año más\r\n"] + ["plain\r\n"] * 9 + ["año – “Ñu”\r\n", "\n", "último"]
    (tmp_path / "a").write_bytes("".join(lines).encode(encoding))
    for size in range(24, 60):
        monkeypatch.setattr(text_files, "_BLOCK_BYTES", size)
        assert list(text_files.read_lines(tmp_path / "a")) == lines


@given(st.text(st.characters(min_codepoint=32, codec="utf-8", exclude_characters="\ufeff")))
def test_unicode_is_never_taken_for_something_else(tmp_path_factory, text):
    path = tmp_path_factory.getbasetemp() / "unicode"
    for encoding in ("utf-8", "utf-8-sig", "utf-16"):
        path.write_bytes(text.encode(encoding))
        assert text_files.read_text(path) == text


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16-le", "utf-16-be"])
def test_the_first_block_may_end_inside_a_character(tmp_path, monkeypatch, encoding):
    text = "ab ñ😍€" * 20
    (tmp_path / "a").write_bytes(f"\ufeff{text}".encode(encoding))
    for size in range(24, 60):
        monkeypatch.setattr(text_files, "_BLOCK_BYTES", size)
        assert text_files.read_text(tmp_path / "a") == text


def test_a_page_that_declares_the_wrong_encoding(tmp_path):
    text = '<meta charset="windows-1252"><p>José</p>'
    (tmp_path / "a").write_bytes(text.encode())
    assert text_files.read_text(tmp_path / "a") == text


@pytest.mark.parametrize(
    "text", ["“JOSÉ” en «PERÚ»", "«VIVA EL\nPERÚ» dijo él", "O “MARACANÃ” é lá"]
)
def test_windows_1252_that_looks_like_utf_8_in_places(tmp_path, text):
    (tmp_path / "a").write_bytes(text.encode("cp1252"))
    assert text_files.read_text(tmp_path / "a") == text


def test_a_late_change_of_encoding(tmp_path):
    (tmp_path / "a").write_bytes(b"plain\n" * 200_000 + "Núñez".encode("cp1252"))
    assert text_files.read_text(tmp_path / "a").endswith("plain\nNúñez")
    with pytest.raises(ValueError, match="line 200001: not utf-8"):
        text_files.read_text(tmp_path / "a", "utf-8")


def test_a_stray_byte_leaves_the_accents_whole():
    assert text_files.read_text(CASES / "stray_byte_own_line.txt").startswith(
        "José Martínez vive en Bogotá y trabaja en Telefónica con Ramón Muñoz.\n"
    )


@pytest.mark.parametrize("stray", [b"\x92", b"\xe9", b"\xc3", b"\xff", b"\xe2\x80"])
def test_stray_bytes_and_cut_characters(tmp_path, stray):
    text = "Òscar y Yūna ⚽ vieron «PERÚ» y el cafÃ©\nJosé Muñoz vive en Bogotá "
    (tmp_path / "a").write_bytes(text.encode() + stray)
    assert text_files.read_text(tmp_path / "a").startswith(text)


def test_windows_1252_is_named_unless_it_was_given(recwarn):
    assert text_files.read_text(CASES / "mac_roman.txt", "mac_roman").startswith("José Núñez")
    assert not recwarn
    with pytest.warns(UnicodeWarning, match="mac_roman.txt.*Windows-1252.*--encoding"):
        text_files.read_text(CASES / "mac_roman.txt")


def test_many_such_files_get_few_warnings(tmp_path):
    for number in range(20):
        (tmp_path / f"{number}.txt").write_bytes("Peña".encode("cp1252"))
    done = cli("tag", tmp_path)
    assert (done.stdout.count('"text":"Peña","ents"'), done.stderr.count("Warning")) == (20, 3)


def docx():
    with zipfile.ZipFile(data := io.BytesIO(), "w") as archive:
        archive.writestr("word/document.xml", "<w:t>Vive en Lima.</w:t>")
    return data.getvalue()


@pytest.mark.parametrize("encoding", [None, "latin-1"])
@pytest.mark.parametrize(
    "data",
    [docx(), random.Random(0).randbytes(9000), b"%PDF-1.4\n(Lima) Tj"],
    ids=["docx", "random", "pdf"],
)
def test_binary_files_are_refused(tmp_path, data, encoding):
    (tmp_path / "a").write_bytes(data)
    with pytest.raises(ValueError, match="not a text file"):
        text_files.read_text(tmp_path / "a", encoding)


def test_a_stray_control_character_is_still_text(tmp_path):
    (tmp_path / "a").write_text("Lima\0\f\n\x1a")
    assert text_files.read_text(tmp_path / "a") == "Lima\0\f\n\x1a"


def test_links_are_followed_once_and_other_files_are_counted(tmp_path):
    for name in ["in/a.txt", "in/b.docx", "in/.DS_Store", "in/.git/c.txt", "far/d.TXT", "e.txt"]:
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).touch()
    folder = tmp_path / "in"
    links = {"link": "../far", "twice": "../far", "loop": ".", "up": "..", "broken.txt": "gone"}
    for name, target in links.items():
        (folder / name).symlink_to(target)
    with pytest.warns(UserWarning, match="Skipped 2 of the 4 files in .*such as b.docx") as found:
        assert text_files.files_under(folder, (".txt",)) == [
            folder / "a.txt",
            folder / "link/d.TXT",
        ]
    assert len(found) == 1


def mode(path):
    return stat.S_IMODE(path.stat().st_mode)


@pytest.mark.parametrize("earlier", [0o600, 0o640, 0o666])
def test_a_replaced_file_keeps_its_mode(tmp_path, earlier):
    (path := tmp_path / "out").touch()
    path.chmod(earlier)
    with replacing(path) as scratch:
        scratch.write_text("new")
        assert mode(scratch) == 0o600
    assert (mode(path), path.read_text()) == (earlier, "new")


@pytest.mark.parametrize("earlier", [0o700, 0o775])
def test_a_replaced_folder_keeps_its_modes(tmp_path, earlier):
    (folder := tmp_path / "model").mkdir()
    folder.chmod(earlier)
    (folder / "private").touch(0o600)
    with replacing_folder(folder) as scratch:
        (scratch / "private").write_text("new")
        assert mode(scratch) == 0o700
    assert (mode(folder), mode(folder / "private")) == (earlier, 0o600)


@pytest.mark.skipif(os.geteuid() != 0, reason="only root can give a file to any user")
def test_a_replaced_file_keeps_its_owner_and_group(tmp_path):
    (path := tmp_path / "out").touch(0o640)
    os.chown(path, 1234, 5678)
    with replacing(path) as scratch:
        scratch.write_text("new")
    assert (path.stat().st_uid, path.stat().st_gid) == (1234, 5678)


@pytest.mark.parametrize(
    ("data", "text"),
    [
        ("José Núñez ".encode() + b"\x96 en Lima.\r\n", "José Núñez – en Lima.\r\n"),
        ("José lives.\n".encode() + b"He said \x93hi\x94.", "José lives.\nHe said “hi”."),
    ],
)
def test_stray_bytes_leave_the_rest_as_it_is(tmp_path, data, text):
    (tmp_path / "a.txt").write_bytes(data)
    assert read_text(tmp_path / "a.txt") == text


@pytest.mark.parametrize(
    "table",
    [
        "id,mensaje,tipos\n1,Ana,image\n2,Luis,image|text\n3,Eva,video\n",
        ",mensaje\n0,text\n1,Ana\n",
        'id,mensaje\n1,"Ana dijo:\n\ntext\nfin"\n2,Luis\n',
    ],
)
def test_a_cell_is_not_taken_for_the_header(command, tmp_path, table):
    (tmp_path / "a.csv").write_text(table)
    assert "--column" in command("tag", tmp_path / "a.csv")[0]
