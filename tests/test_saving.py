"""Saving, loading, sourcing, processes and threads."""

import gc
import json
import os
import pickle
import re
import shutil
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
import spacy
from helpers import ROOT, SMALL, results, run, train_crf
from spacy.tokens import DocBin

from spacy_wordrep_ner.pipelines.loading import load_pipeline
from spacy_wordrep_ner.saving import archive

FEATURES = ["lower", "shape", "character_types", {"template": "brown", "prefixes": [1, 3]}]


@pytest.fixture
def with_brown(sample, paths_file):
    nlp = spacy.blank("es")
    nlp.add_pipe("wordrep_brown").initialize(source=paths_file)
    train_crf(sample[:30], nlp, features=FEATURES, **SMALL)
    paths_file.unlink()
    return nlp


def test_disk_bytes_and_pickle_need_no_source_files(with_brown, texts, tmp_path):
    expected = results(with_brown.pipe(texts))
    with_brown.to_disk(tmp_path / "model")
    from_bytes = spacy.util.load_model_from_config(with_brown.config).from_bytes(
        with_brown.to_bytes()
    )
    for nlp in (spacy.load(tmp_path / "model"), from_bytes, pickle.loads(pickle.dumps(with_brown))):
        assert results(nlp.pipe(texts)) == expected
        assert nlp("Lima")[0]._.brown == "000"
    assert any(expected)


def test_sourcing_into_another_pipeline(with_brown, texts, tmp_path):
    with_brown.to_disk(tmp_path / "model")
    source, nlp = spacy.load(tmp_path / "model"), spacy.blank("es")
    nlp.add_pipe("wordrep_crf_ner", source=source)
    with pytest.raises(ValueError, match=r"brown table behind token._.brown"):
        nlp(texts[0])
    nlp.add_pipe("wordrep_brown", source=source, first=True)
    del source
    gc.collect()
    assert results(nlp.pipe(texts)) == results(with_brown.pipe(texts))


def test_it_never_tags_with_another_table(with_brown, paths_file):
    paths_file.write_text("1\tLima\t3\n")
    with_brown.get_pipe("wordrep_brown").initialize(source=paths_file)
    with pytest.raises(ValueError, match="has another or none"):
        with_brown("Vive en Lima.")


def test_a_table_is_stored_once(sample):
    def size(*earlier):
        nlp = spacy.blank("es")
        for name in earlier:
            nlp.add_pipe(name)
        return len(train_crf(sample[:3], nlp, features=["brown"]).to_bytes())

    assert size("wordrep_brown") == pytest.approx(size(), rel=0.02)


PROCESSES = """
import json, multiprocessing, sys, spacy
if __name__ == "__main__":
    multiprocessing.set_start_method(sys.argv[1])
    nlp = spacy.load(sys.argv[2])
    docs = list(nlp.pipe(json.load(sys.stdin), n_process=2, batch_size=4))
    print(json.dumps([[(e.start, e.end, e.label_, e._.confidence) for e in d.ents] for d in docs]))
    assert {token._.brown for doc in docs for token in doc if token.text == "en"} == {"01"}
"""


@pytest.mark.parametrize("method", ["fork", "spawn"])
def test_processes(with_brown, texts, tmp_path, method):
    with_brown.to_disk(tmp_path / "model")
    (tmp_path / "main.py").write_text(PROCESSES)
    output = run(tmp_path / "main.py", method, tmp_path / "model", input=json.dumps(texts)).stdout
    assert output.strip() == json.dumps(results(with_brown.pipe(texts)))


def test_a_docbin_with_user_data(with_brown, texts):
    docs = list(with_brown.pipe(texts))
    stored = DocBin().from_bytes(DocBin(store_user_data=True, docs=docs).to_bytes())
    stored.store_user_data = True
    assert results(stored.get_docs(spacy.blank("es").vocab)) == results(docs)


def test_eight_threads_on_one_pipeline(bundled, sample):
    nlp = spacy.blank("es")
    nlp.add_pipe("wordrep_crf_ner")
    texts = [change(example.text) for example in sample for change in (str, str.lower)]
    with ThreadPoolExecutor(8) as pool:
        assert results(pool.map(nlp, texts)) == results(bundled.pipe(texts))


def test_loading_leaves_no_temporary_files(small, tmp_path, monkeypatch):
    small.to_disk(tmp_path / "model")
    (scratch := tmp_path / "scratch").mkdir()
    monkeypatch.setattr(tempfile, "tempdir", str(scratch))
    for _ in range(20):
        assert spacy.load(tmp_path / "model")("Vive en Lima.").ents
    assert not list(scratch.iterdir())


@pytest.mark.parametrize("component", ["wordrep_brown", "wordrep_crf_ner"])
def test_a_damaged_file_is_named(with_brown, tmp_path, component):
    with_brown.to_disk(tmp_path / "model")
    file = tmp_path / "model" / component / "model.bin"
    whole = file.read_bytes()
    middle = len(whole) // 2
    for damaged in (
        b"",
        whole[:middle],
        whole[:middle] + bytes([whole[middle] ^ 1]) + whole[middle + 1 :],
    ):
        file.write_bytes(damaged)
        with pytest.raises(ValueError, match=f"{component}.model.bin.*damaged.*again"):
            spacy.load(tmp_path / "model")


def test_an_unknown_format_version(small, monkeypatch):
    with monkeypatch.context() as later:
        later.setattr(archive, "FORMAT_VERSION", 99)
        data = small.pipeline[0][1].to_bytes()
    with pytest.raises(ValueError, match=r"format version 99.*Upgrade"):
        spacy.blank("es").add_pipe("wordrep_crf_ner").from_bytes(data)


def test_a_read_only_install(tmp_path):
    """Root may write anywhere, so a file stands where each cache folder would go."""
    package = tmp_path / "spacy_wordrep_ner"
    shutil.copytree(ROOT / package.name, package, ignore=shutil.ignore_patterns("__pycache__"))
    for folder in [package, *filter(Path.is_dir, list(package.iterdir()))]:
        (folder / "__pycache__").touch()
    (tmp_path / "clusters").write_text("01\tLima\t3\n")
    code = (
        "import spacy, spacy_wordrep_ner as p; nlp = spacy.blank('es');"
        "nlp.add_pipe('wordrep_brown').initialize(source='clusters');"
        "print(nlp('Lima')[0]._.brown, p.__file__)"
    )
    unwritable = dict.fromkeys(["HOME", "XDG_CACHE_HOME", "NUMBA_CACHE_DIR"], os.devnull)
    output = run("-c", code, cwd=tmp_path, env=os.environ | unwritable).stdout
    assert output.split() == ["01", str(package / "__init__.py")]


def test_a_pipeline_carries_the_terms_of_what_it_holds(sample):
    assert train_crf(sample[:3], bundled_tables=False).meta["license"] == ""
    nlp = spacy.blank("es", meta={"license": "GPL"})
    assert re.fullmatch(
        "GPL; The bundled .*: CC BY-SA 4.0", train_crf(sample[:3], nlp).meta["license"]
    )
    assert "CC BY-SA" in load_pipeline().meta["license"]
    derived = spacy.blank("es")
    derived.add_pipe("wordrep_binarized").initialize()
    assert "CC BY-SA" in derived.meta["license"]


@pytest.mark.parametrize("other", ["wordrep_language", "wordrep_codeswitch_ner"])
def test_a_component_loads_without_another_that_has_its_table(sample, texts, tmp_path, other):
    nlp = spacy.blank("es")
    if other == "wordrep_language":
        nlp.add_pipe(other)
    else:
        config = {"features": ["claeser"], "classifier": "tree"}
        nlp.add_pipe(other, config=config).initialize(lambda: sample[:3])
    ner = train_crf(sample[:3], nlp, features=["brown"], overwrite=True).pipeline[-1][1]
    assert set(ner.tables()) <= set(nlp.pipeline[0][1].tables())
    nlp.to_disk(tmp_path)
    code = (
        "import spacy, sys; print(spacy.load(sys.argv[1], exclude=sys.argv[2])(sys.argv[3]).ents)"
    )
    alone = run("-c", code, tmp_path, other, texts[0]).stdout
    assert alone.strip() == str(nlp(texts[0]).ents) != "()"


FORK = """
import os, threading
from spacy_wordrep_ner import EntityFinder
from spacy_wordrep_ner.text.type_cache import TypeCache

find, is_locked, store = EntityFinder(), threading.Event(), TypeCache._store

def slowly(*arguments):
    is_locked.set()
    threading.Event().wait(0.3)
    store(*arguments)

TypeCache._store = slowly
threading.Thread(target=find, args=[["Luis vive en Quito."]]).start()
is_locked.wait()
if not (child := os.fork()):
    print(find(["Ana vive en Lima."])[0][1].text, flush=True)
    os._exit(0)
os.waitpid(child, 0)
"""


def test_a_child_that_is_forked_while_a_thread_tags():
    assert run("-c", FORK, timeout=200).stdout == "Lima\n"
