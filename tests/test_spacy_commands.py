"""spaCy's own commands, the project's workflows, and the wheels."""

import json
import shutil
import zipfile

import pytest
import spacy
from helpers import ROOT, SAMPLE, ents, results, run
from spacy.cli.apply import apply
from spacy.cli.evaluate import evaluate
from spacy.cli.find_threshold import find_threshold
from spacy.cli.train import train
from spacy.tokens import DocBin

from spacy_wordrep_ner.pipelines.recipes import load_recipe

PATHS = {f"paths.{split}": str(SAMPLE / f"es/{split}.conll") for split in ("train", "dev")}


def quick_config(path, recipe="default"):
    config = load_recipe(recipe)
    config["components"]["wordrep_crf_ner"].update(bundled_tables=False, max_steps=20)
    config.to_disk(path)
    return config


def test_train_evaluate_apply_and_assemble(tmp_path, sample, texts):
    config = quick_config(tmp_path / "config.cfg")
    train(tmp_path / "config.cfg", tmp_path, overrides=PATHS)
    best = tmp_path / "model-best"
    DocBin(docs=(example.reference for example in sample[:5])).to_disk(tmp_path / "gold.spacy")
    assert evaluate(str(best), tmp_path / "gold.spacy")["ents_f"] > 0.8
    found = find_threshold(
        str(best), tmp_path / "gold.spacy", "wordrep_crf_ner", "threshold", "ents_f", n_trials=3
    )
    assert found[1] > 0.8 > found[2][1.0]
    apply(tmp_path / "gold.spacy", tmp_path / "out.spacy", str(best), "text", 10, 1)
    assert all(
        doc.ents
        for doc in DocBin().from_disk(tmp_path / "out.spacy").get_docs(spacy.blank("es").vocab)
    )

    config["components"]["wordrep_crf_ner"] = {"source": str(best)}
    config.to_disk(tmp_path / "sourced.cfg")
    run("-m", "spacy", "assemble", tmp_path / "sourced.cfg", tmp_path / "assembled")
    assert results(spacy.load(tmp_path / "assembled").pipe(texts)) == results(
        spacy.load(best).pipe(texts)
    )
    with pytest.raises(ValueError, match="frozen_components"):
        train(tmp_path / "sourced.cfg", overrides=PATHS)


def test_a_streamed_corpus_is_not_silently_cut_short(tmp_path, capsys):
    config = quick_config(tmp_path / "config.cfg")
    streamed = PATHS | {"training.max_epochs": -1}
    with pytest.raises(ValueError, match="only its first"):
        train(tmp_path / "config.cfg", overrides=streamed)
    config["initialize"]["components"]["wordrep_crf_ner"] = {"corpus": config["corpora"]["train"]}
    config.to_disk(tmp_path / "config.cfg")
    train(tmp_path / "config.cfg", overrides=streamed)
    assert "on 107 docs" in capsys.readouterr().err


def test_the_paper_recipe(tmp_path):
    quick_config(tmp_path / "config.cfg", "paper")
    train(
        tmp_path / "config.cfg",
        tmp_path,
        overrides=PATHS | {"components.wordrep_clusters.sizes": [200]},
    )
    assert spacy.load(tmp_path / "model-best").meta["performance"]["ents_f"] > 0.6


@pytest.fixture
def project(tmp_path):
    for name in ("project.yml", "pyproject.toml", "README.md", "LICENSE"):
        shutil.copy(ROOT / name, tmp_path)
    for name in ("scripts", "assets/sample", "spacy_wordrep_ner"):
        shutil.copytree(ROOT / name, tmp_path / name, ignore=shutil.ignore_patterns("__pycache__"))
    return lambda *arguments, **options: run(
        "-m", "spacy", "project", "run", arguments[0], tmp_path, *arguments[1:], **options
    )


def test_from_the_sample_to_wheels_that_load(project, tmp_path):
    output = project("all").stdout
    assert "model-labelled sample" in output
    assert "\nAll " in output
    model, library = sorted((tmp_path / "packages").glob("*.whl"))
    assert "spacy_wordrep_ner/data/model.bin" in zipfile.ZipFile(library).namelist()
    zipfile.ZipFile(model).extractall(tmp_path / "site")
    metadata = next((tmp_path / "site").glob("*.dist-info/METADATA")).read_text("utf-8")
    assert "Requires-Dist: spacy-wordrep-ner" in metadata.replace("_", "-")
    assert (
        "CC BY-SA"
        in json.loads((tmp_path / "site/es_wordrep_ner/meta.json").read_text())["license"]
    )
    code = "import spacy; print(spacy.load('es_wordrep_ner')('Vive en Quito.').ents)"
    assert run("-c", code, cwd=tmp_path / "site").stdout.strip() == "(Quito,)"


@pytest.mark.parametrize(
    ("workflow", "folder", "text", "entity"),
    [
        ("from-raw-text", "model", "Vive en Quito.", ("Quito", "LOC")),
        (
            "train-portuguese",
            "portuguese",
            "Ela trabalha no Banco do Brasil.",
            ("Banco do Brasil", "ORG"),
        ),
        ("train-tweets", "tweets", "vamos to Miami 😍", ("Miami", "LOC")),
    ],
)
def test_workflows_run_on_their_samples(project, tmp_path, workflow, folder, text, entity):
    project(workflow)
    assert ents(spacy.load(tmp_path / "training" / folder)(text)) == [entity]


def test_a_wrong_local_copy_stops_the_run(project, tmp_path):
    (tmp_path / "wrong.zip").write_text("not the corpus")
    done = project(
        "train", "--vars.corpus", "conll2002", "--vars.source", tmp_path / "wrong.zip", check=False
    )
    assert done.returncode != 0
    assert "SHA-256" in done.stdout + done.stderr
