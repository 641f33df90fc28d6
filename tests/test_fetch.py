"""Fetching corpora, from a server on loopback."""

import hashlib
import http.server
import threading
from functools import partial

import pytest

from spacy_wordrep_ner.corpus import datasets

CORPUS = "José B-PER\nvio O\nCoruña B-LOC\n".encode()


@pytest.fixture
def mirror(tmp_path, monkeypatch):
    """A corpus named toy, served on loopback."""
    (served := tmp_path / "served").mkdir()
    (served / "toy.conll").write_bytes(CORPUS)
    checksum = hashlib.sha256(CORPUS).hexdigest()
    handler = partial(http.server.SimpleHTTPRequestHandler, directory=served)
    with http.server.HTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=partial(server.serve_forever, 0.01), daemon=True).start()
        address = f"http://127.0.0.1:{server.server_port}"
        toy = datasets.Dataset(
            "es", "", "", address, {"toy.conll": checksum}, {"train": "toy.conll"}
        )
        monkeypatch.setitem(datasets.DATASETS, "toy", toy)
        monkeypatch.setenv("no_proxy", "127.0.0.1")
        yield served
        server.shutdown()


def test_fetch_downloads_or_copies_and_then_keeps(mirror, tmp_path):
    for folder, source in [(tmp_path / "a", None), (tmp_path / "b", str(mirror))]:
        assert datasets.fetch("toy", folder, source)["train"].read_bytes() == CORPUS
    (mirror / "toy.conll").unlink()
    assert datasets.fetch("toy", tmp_path / "a")["train"].exists()


def test_a_failed_fetch_says_why_and_leaves_nothing(mirror, tmp_path):
    (mirror / "toy.conll").write_text("changed")
    with pytest.raises(ValueError, match="SHA-256"):
        datasets.fetch("toy", tmp_path / "a")
    (mirror / "toy.conll").unlink()
    with pytest.raises(OSError, match=r"Could not download.*404"):
        datasets.fetch("toy", tmp_path / "a")
    assert not list((tmp_path / "a").iterdir())
