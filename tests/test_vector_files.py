"""Vector files as their tools write them."""

import gzip

import numpy as np
import pytest
from helpers import ROOT

from spacy_wordrep_ner.representations.vector_sources import read_vectors

CASES = ROOT / "tests/cases"
FASTTEXT = CASES / "fasttext_small.bin.gz"


def test_a_compressed_fasttext_model(tmp_path):
    (tmp_path / "plain.bin").write_bytes(gzip.decompress(FASTTEXT.read_bytes()))
    packed, plain = read_vectors(FASTTEXT), read_vectors(tmp_path / "plain.bin")
    assert len(packed.words) == 3
    assert list(packed.words) == list(plain.words)
    assert np.array_equal(packed.sample(3), plain.sample(3))


@pytest.mark.parametrize("name", ["cut.bin", "cut.bin.gz"])
def test_half_a_fasttext_model_is_refused_by_name(tmp_path, name):
    data = FASTTEXT.read_bytes() if name.endswith("gz") else gzip.decompress(FASTTEXT.read_bytes())
    (tmp_path / name).write_bytes(data[: len(data) // 2])
    with pytest.raises(ValueError, match=name):
        read_vectors(tmp_path / name)


def test_a_word_cut_inside_a_character_spoils_no_other():
    assert list(read_vectors(CASES / "w2v_cut_word.txt").words)[:4] == [
        "de",
        "canción",
        "más",
        "sí",
    ]


@pytest.mark.filterwarnings("ignore:.*read as Windows-1252")
@pytest.mark.parametrize("encoding", ["utf-16", "cp1252"])
@pytest.mark.parametrize("words", [["José", "Perú"], ["José", "canción"]])
def test_other_encodings(tmp_path, words, encoding):
    (tmp_path / "v.txt").write_text("".join(f"{word} 1 2\n" for word in words), encoding)
    assert list(read_vectors(tmp_path / "v.txt").words) == words


def test_a_floret_table_is_named():
    with pytest.raises(ValueError, match=r"floret table.*--mode floret"):
        read_vectors(CASES / "small.floret")


def test_binary_vectors_under_another_suffix(tmp_path):
    (tmp_path / "v.vec").write_bytes(b"1 20\nLima " + np.ones(20, "<f4").tobytes())
    with pytest.raises(ValueError, match=r"must end in \.bin"):
        read_vectors(tmp_path / "v.vec")
