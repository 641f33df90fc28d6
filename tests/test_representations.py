"""The four representation components, on examples worked by hand."""

import gzip

import numpy as np
import pytest
import spacy
from gensim.models import FastText, KeyedVectors
from gensim.models.fasttext import save_facebook_model
from helpers import SMALL, ents, examples_of, train_crf
from hypothesis import given
from hypothesis import strategies as st
from spacy.tokens import Token
from spacy.vectors import Vectors

from spacy_wordrep_ner.representations.bits import top_by_npmi
from spacy_wordrep_ner.representations.brown import read_paths

VECTORS = {
    "Lima": [4.0, -1.0],
    "Quito": [3.0, -2.0],
    "Talca": [2.0, -3.0],
    "Ana": [-1.0, 5.0],
    "Eva": [-3.0, 3.0],
    "en": [-2.0, 0.0],
}
# Positive means are 3 and 4, and negative means are -2 and -2.
BINARIZED = [(1, 0), (1, -1), (0, -1), (0, 1), (-1, 0), (-1, 0)]


def keyed_vectors():
    vectors = KeyedVectors(2)
    vectors.add_vectors(list(VECTORS), list(VECTORS.values()))
    return vectors


@pytest.fixture
def vectors_file(tmp_path):
    keyed_vectors().save_word2vec_format(str(tmp_path / "vectors.txt"))
    return tmp_path / "vectors.txt"


def values(factory, source, words, examples=(), **config):
    nlp = spacy.blank("es")
    component = nlp.add_pipe(factory, config=config)
    component.initialize(lambda: examples_of(nlp, *examples), source=source)
    restored = spacy.util.load_model_from_config(nlp.config).from_bytes(nlp.to_bytes())
    return [token._.get(component.attribute) for token in restored(" ".join(words))]


def test_brown_paths_fall_back_on_other_cases(paths_file):
    words = ["Madrid", "MADRID", "elena", "En", "nada"]
    assert values("wordrep_brown", paths_file, words) == ["000", "000", "001", "01", None]


def test_words_of_every_utf8_length(paths_file):
    paths_file.write_text("00\taño\t1\n01\t北京\t1\n1\t😍\t1\n", encoding="utf-8")
    assert values("wordrep_brown", paths_file, ["año", "北京", "😍"]) == ["00", "01", "1"]


def test_lookups_paths_are_the_low_bits_of_spacys_numbers():
    data = pytest.importorskip("spacy_lookups_data")
    numbers = spacy.util.load_language_data(data.es["lexeme_cluster"])
    words = ["Madrid", "de", "el", "gobierno", "Aznar"]
    for word, path in zip(words, values("wordrep_brown", "lookups:es", words), strict=True):
        assert int(path[::-1], 2) == numbers[word]
    assert values("wordrep_brown", "es", words) == values("wordrep_brown", "lookups:es", words)


def test_two_attributes_and_two_pipelines(paths_file):
    first, second = spacy.blank("es"), spacy.blank("es")
    first.add_pipe("wordrep_brown").initialize(source=paths_file)
    first.add_pipe("wordrep_brown", "english", config={"attribute": "brown_en"}).initialize(
        source="en"
    )
    second.add_pipe("wordrep_brown")
    ours, theirs = first("Madrid")[0], second("Madrid")[0]
    assert ours._.brown == "000"
    assert len({ours._.brown, ours._.brown_en, theirs._.brown} - {None}) == 3
    assert theirs._.brown_en is None


def test_the_attribute_is_read_only_and_never_takes_anothers_name():
    nlp = spacy.blank("es")
    nlp.add_pipe("wordrep_brown")
    with pytest.raises(ValueError, match='"template": "extension"'):
        nlp("Lima")[0]._.brown = "1"
    Token.set_extension("mine", default=1, force=True)
    with pytest.raises(ValueError, match="another name"):
        nlp.add_pipe("wordrep_brown", "other", config={"attribute": "mine"})


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
def test_paths_files_as_people_save_them(tmp_path, encoding):
    path = tmp_path / "c.paths.gz"
    path.write_bytes(
        gzip.compress("01\tCoruña\t3\r\n\r\n10 él 2\r\n11\t\xa0él\t9\r\n".encode(encoding))
    )
    assert values("wordrep_brown", path, ["Coruña", "él"]) == ["01", "10"]


@given(st.text("01\t \nañ9#\r", max_size=30))
def test_any_paths_file_is_read_or_refused_by_name(tmp_path_factory, content):
    path = tmp_path_factory.getbasetemp() / "fuzzed.paths"
    path.write_text(content, encoding="utf-8")
    try:
        assert set("".join(read_paths(path).paths)) <= {"0", "1"}
    except ValueError as error:
        assert "fuzzed.paths" in str(error)


def test_binarized(vectors_file):
    assert values("wordrep_binarized", vectors_file, [*VECTORS, "nada"]) == [*BINARIZED, None]


def test_clusters(vectors_file):
    *found, unknown = values("wordrep_clusters", vectors_file, [*VECTORS, "nada"], sizes=[2, 50])
    coarse, fine = zip(*found, strict=True)
    assert coarse in [(0, 0, 0, 1, 1, 1), (1, 1, 1, 0, 0, 0)]
    assert len(set(fine)) == 6
    assert unknown is None


def test_npmi_ranks_by_association_not_by_count():
    # Of 10 tokens: "a" with X has ln(.3 / (.6 * .5)) / -ln(.3) = 0, and "b" ln(2) / -ln(.2) = 0.43.
    pairs = [("a", "X")] * 3 + [("a", "O")] * 3 + [("b", "X")] * 2 + [("c", "O")] * 2
    assert top_by_npmi(pairs, 2, "abc") == {"O": ["c", "a"], "X": ["b", "a"]}


def test_prototypes(vectors_file):
    # Cosines with Lima: Quito 0.94, Talca 0.74. With Ana: Eva 0.83. With en: Eva 0.71, Ana 0.20.
    marked = ["[Ana|PER] en [Lima|LOC]"] * 3 + ["[Eva|PER]"] * 2
    words = ["Quito", "Talca", "Eva", "Ana", "nada"]
    found = values("wordrep_prototypes", vectors_file, words, marked)
    assert found == [("Lima",), ("Lima",), ("Ana", "en"), ("Ana",), ()]
    strict = values("wordrep_prototypes", vectors_file, words, marked, threshold=0.8)
    assert strict == [("Lima",), (), ("Ana",), ("Ana",), ()]


def test_prototypes_follow_new_labels(vectors_file):
    nlp = spacy.blank("es")
    component = nlp.add_pipe("wordrep_prototypes", config={"min_docs": 1})
    component.initialize(lambda: examples_of(nlp, "en [Lima|LOC]"), source=vectors_file)
    nlp.initialize(lambda: examples_of(nlp, "en [Ana|PER]"))
    assert component.table.by_tag == {"B-PER": ["Ana"], "O": ["en"]}


def save_pipeline(path):
    nlp = spacy.blank("es")
    for word, vector in VECTORS.items():
        nlp.vocab.set_vector(word, np.array(vector, "f"))
    nlp.to_disk(path)


@pytest.mark.parametrize(
    ("name", "save"),
    [
        ("v.bin", lambda path: keyed_vectors().save_word2vec_format(path, binary=True)),
        ("v.bin.gz", lambda path: keyed_vectors().save_word2vec_format(path, binary=True)),
        ("v.vec.xz", lambda path: keyed_vectors().save_word2vec_format(path)),
        ("glove.txt", lambda path: keyed_vectors().save_word2vec_format(path, write_header=False)),
        ("v.kv", lambda path: keyed_vectors().save(path)),
        ("pipeline", save_pipeline),
    ],
)
def test_every_source_gives_the_same(tmp_path, name, save):
    save(str(tmp_path / name))
    assert values("wordrep_binarized", tmp_path / name, VECTORS) == BINARIZED


def test_a_fasttext_model(tmp_path):
    model = FastText([list(VECTORS)] * 3, vector_size=4, min_count=1, bucket=50, workers=1)
    save_facebook_model(model, str(tmp_path / "model.bin"))
    model.wv.save_word2vec_format(str(tmp_path / "model.vec"))
    found = [
        values("wordrep_binarized", tmp_path / f"model.{end}", VECTORS) for end in ("bin", "vec")
    ]
    assert found[0] == found[1] != [None] * 6


def test_the_pipelines_own_pruned_or_floret_vectors(tmp_path):
    save_pipeline(tmp_path)
    pruned, floret = spacy.load(tmp_path), spacy.blank("es")
    pruned.vocab.vectors.add(
        pruned.vocab.strings.add("Cuzco"), row=pruned.vocab.vectors.find(key="Lima")
    )
    table = np.random.default_rng(0).normal(size=(40, 8)).astype("f")
    floret.vocab.vectors = Vectors(data=table, mode="floret", minn=2, maxn=3, hash_count=1)
    for nlp in (pruned, floret):
        nlp.add_pipe("wordrep_binarized")
        nlp.initialize(lambda nlp=nlp: examples_of(nlp, *["[Lima|LOC] y Cuzco"] * 3))
    assert pruned("Cuzco")[0]._.binarized == pruned("Lima")[0]._.binarized is not None
    token = floret("Cuzco")[0]
    assert np.any(token._.binarized)
    assert (np.array(token._.binarized) * token.vector >= 0).all()


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("2 2\na 1 2\nb 1\n", "line 3"),
        ("2 2\na 1.0 2.0 3.0\nb 1 2\n", "line 2"),
        ("3 2\na 1 2\n", "cut short"),
        ("a 1 nan\n", "not finite"),
        ("", "no vectors"),
    ],
)
def test_bad_vectors_are_refused(tmp_path, content, message):
    (tmp_path / "v.txt").write_text(content)
    with pytest.raises(ValueError, match=message):
        values("wordrep_binarized", tmp_path / "v.txt", ["a"])


@pytest.mark.parametrize("kind", ["clusters", "binarized", "prototypes", "vectors"])
def test_each_lets_the_crf_label_unseen_words(vectors_file, kind):
    nlp = spacy.blank("es")
    examples = examples_of(nlp, *["[Ana|PER]", "[Lima|LOC]", "[Talca|LOC]", "nada"] * 4)
    resources = {"vectors": {"own": vectors_file}} if kind == "vectors" else {}
    if not resources:
        component = nlp.add_pipe(
            f"wordrep_{kind}", config={"sizes": [2]} if kind == "clusters" else {}
        )
        component.initialize(lambda: examples, source=vectors_file)
    train_crf(examples, nlp, resources, features=[kind], caseless=False, **SMALL)
    assert ents(nlp("Quito")) == [("Quito", "LOC")]
    assert ents(nlp("Ana")) == [("Ana", "PER")]
