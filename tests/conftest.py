import os
import sys
from pathlib import Path

import pytest
import spacy
from helpers import SAMPLE, SMALL, train_crf
from hypothesis import settings

from spacy_wordrep_ner.cli import main
from spacy_wordrep_ner.corpus.examples import read_examples

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=60, database=None)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def data():
    if "WORDREP_DATA" not in os.environ:
        pytest.skip("WORDREP_DATA is not set, so tests on real corpora are skipped")
    return Path(os.environ["WORDREP_DATA"])


@pytest.fixture(scope="session")
def sample():
    return list(read_examples(spacy.blank("es"), SAMPLE / "es/train.conll"))


@pytest.fixture(scope="session")
def texts(sample):
    return [example.reference.text for example in sample[:30]]


@pytest.fixture(scope="session")
def bundled():
    """Shared, so tests must not change it."""
    nlp = spacy.blank("es")
    nlp.add_pipe("wordrep_crf_ner")
    return nlp


@pytest.fixture(scope="session")
def small(sample):
    """A quick model with no tables. Shared, so tests must not change it."""
    return train_crf(sample, **SMALL)


@pytest.fixture
def paths_file(tmp_path):
    path = tmp_path / "clusters.paths"
    rows = ["000\tMadrid\t50", "000\tLima\t30", "001\tElena\t20", "01\ten\t900", "1\tde\t1000"]
    path.write_text("\n".join(rows) + "\n", encoding="utf-8")
    return path


@pytest.fixture
def command(monkeypatch, capsys):
    """Runs the command in this process, and gives its exit code or message, and its output.

    `stderr` then holds the warnings.
    """

    def call(*arguments):
        monkeypatch.setattr(sys, "argv", ["wordrep-ner", *map(str, arguments)])
        monkeypatch.setattr("signal.signal", lambda *_: None)
        with pytest.raises(SystemExit) as stop:
            main()
        output, call.stderr = capsys.readouterr()
        return stop.value.code, output

    return call
