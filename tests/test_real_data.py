"""Readers and models on the real corpora under WORDREP_DATA."""

import hashlib
import re
import tarfile

import pytest
from helpers import ents

from spacy_wordrep_ner.corpus.datasets import fetch
from spacy_wordrep_ner.corpus.examples import read_examples, tokenised_example
from spacy_wordrep_ner.corpus.scoring import Scores
from spacy_wordrep_ner.corpus.tags import spans_of
from spacy_wordrep_ner.corpus.tools.xml_files import read_xml
from spacy_wordrep_ner.pipelines import evaluation, recipes
from spacy_wordrep_ner.text.tokenizer import blank

pytestmark = pytest.mark.filterwarnings("ignore:.*inside a token")


def test_the_scorer_reproduces_conlleval(data):
    blocks = (data / "conlleval/output.txt").read_text().strip().split("\n\n")
    sentences = [[line.split() for line in block.splitlines()] for block in blocks]
    scores = Scores(
        (spans_of(r[-1] for r in rows), spans_of(r[-2] for r in rows)) for rows in sentences
    )
    official = (data / "conlleval/result.txt").read_text()
    figures = re.findall(
        r"(\w+)(?::|%;) precision: +([\d.]+)%; recall: +([\d.]+)%; FB1: +([\d.]+)", official
    )
    assert [row[1:4] for row in scores.rows()[1:]] == [row[1:] for row in figures[1:] + figures[:1]]
    assert scores.total.tolist() == [371, 539, 459]


@pytest.mark.parametrize(
    ("name", "unit", "count"),
    [
        ("conll2002/esp.testa", "tokens", 52_923),
        ("ancora/test.conll", "entities", 2_801),
        ("wikineural/es-val.conllu", "tokens", 222_988),
        ("meddocan/meddocan-brat.tar.xz", "docs", 750),
        ("mac_morpho/mac_morpho.zip", "words", pytest.approx(1_170_000, rel=0.005)),
        ("uner_bosque/pt_bosque-ud-test.iob2", "tokens", 27_604),
        ("harem/MiniHAREM-selective.json", "entities", 3_018),
        ("tweets/dev.conll", "docs", 3_383),
        ("tweets/dev.conll", "entities", 807),
        ("langid/test.conll", "tokens", 19_864),
    ],
)
def test_published_counts(data, name, unit, count):
    measure = {
        "docs": lambda doc: 1,
        "tokens": len,
        "words": lambda doc: sum(token.text != "." for token in doc),
        "entities": lambda doc: len(doc.ents),
    }[unit]
    examples = read_examples(
        blank("es"), data / name, sentences_per_doc=1 if unit == "docs" else 50
    )
    assert sum(measure(example.reference) for example in examples) == count


def is_dev(file):
    return int(hashlib.md5(f"{file.parent.name}/{file.name}".encode()).hexdigest(), 16) % 10 == 0


def test_ancoras_xml_gives_the_published_split(data, tmp_path):
    with tarfile.open(data / "ancora/ancora-2.0.tar.xz") as archive:
        archive.extractall(tmp_path, filter="data")
    nlp = blank("es")
    files = [file for file in tmp_path.rglob("*.xml") if is_dev(file)]
    ours = [ents(tokenised_example(nlp.vocab, read_xml(file)).reference) for file in files]
    theirs = [ents(example.reference) for example in read_examples(nlp, data / "ancora/dev.conll")]
    assert sorted(ours) == sorted(theirs)


def f1(nlp, path, **options):
    return evaluation.score(evaluation.predict(nlp, read_examples(nlp, path, **options))).f1


def test_the_bundled_model_on_its_dev_sets(data, bundled):
    assert f1(bundled, data / "ancora/dev.conll") > 0.84
    assert f1(bundled, data / "conll2002/esp.testa", sentences_per_doc=10) > 0.785


def test_the_default_recipe_on_conll(data, tmp_path):
    splits = fetch("conll2002", tmp_path, str(data / "conll2002"))
    examples = list(read_examples(blank("es"), splits["train"], sentences_per_doc=10))
    nlp = recipes.train_pipeline(recipes.load_recipe("default"), examples, [])
    assert f1(nlp, splits["dev"], sentences_per_doc=10) > 0.835
