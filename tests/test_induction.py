"""`wordrep-ner induce`."""

import gzip
import math
import random
from collections import Counter
from itertools import combinations, pairwise

import pytest
from gensim.models import KeyedVectors
from helpers import cli

from spacy_wordrep_ner.representations.induce_brown import induce_brown
from spacy_wordrep_ner.representations.raw_text import NumberedText
from spacy_wordrep_ner.text.tokenizer import split_at_spaces

CLASSES = [["el", "un", "ese"], ["gato", "perro", "ratón", "pez"], ["come", "mira", "oye"], ["."]]


@pytest.fixture
def raw(tmp_path):
    choose = random.Random(0).choice
    lines = ("{} {} {}{}\n".format(*map(choose, CLASSES)) for _ in range(1500))
    (tmp_path / "raw.txt.gz").write_bytes(gzip.compress("".join(lines).encode("cp1252")))
    return tmp_path / "raw.txt.gz"


def test_brown_finds_the_classes_of_a_toy_grammar(raw, tmp_path):
    cli("induce", "brown", raw, "--output", tmp_path / "out.paths", "--classes", 4)
    rows = [line.split("\t") for line in (tmp_path / "out.paths").read_text("utf-8").splitlines()]
    paths = {path for path, _, _ in rows}
    found = [sorted(word for path, word, _ in rows if path == wanted) for wanted in paths]
    assert sorted(found) == sorted(map(sorted, CLASSES))
    assert sum(2.0 ** -len(path) for path in paths) == 1
    assert sum(int(count) for _, _, count in rows) == 6000


def mutual_information(words, class_of):
    pairs = Counter(pairwise(map(class_of.get, words)))
    sizes = Counter(map(class_of.get, words))
    return sum(n * math.log(n / (sizes[a] * sizes[b])) for (a, b), n in pairs.items())


def test_the_tree_is_greedy_merging_and_no_word_wants_to_move():
    generator = random.Random(1)
    favourites = {word: generator.choices(range(14), k=5) for word in range(14)}
    numbers = [0]
    while len(numbers) < 3000 or numbers[-1]:
        numbers.append(generator.choice([*favourites[numbers[-1]], generator.randrange(14)]))
    words = [f"w{number}" for number in numbers]
    clustering = induce_brown(NumberedText([" ".join(words)], split_at_spaces()), 6, 1)
    path_of = dict(zip(clustering.words, clustering.paths, strict=True))

    sizes, best = Counter(path_of.values()), mutual_information(words, path_of)
    for word in (word for word in path_of if sizes[path_of[word]] > 1):
        assert max(mutual_information(words, path_of | {word: path}) for path in sizes) < best + 3

    def merged(a, b, name):
        return {word: name if path in (a, b) else path for word, path in path_of.items()}

    while len(paths := sorted(set(path_of.values()))) > 1:
        a, b = max(
            combinations(paths, 2), key=lambda p: mutual_information(words, merged(*p, "new"))
        )
        assert a[:-1] == b[:-1]
        path_of = merged(a, b, a[:-1])


def test_vectors_group_words_by_role(raw, tmp_path):
    cli("induce", "vectors", raw, "--output", tmp_path / "v.bin", "--workers", 1, "--epochs", 30)
    vectors = KeyedVectors.load_word2vec_format(str(tmp_path / "v.bin"), binary=True)
    assert len(vectors) == 11
    assert vectors.most_similar("ratón")[0][0] in CLASSES[1]


def test_too_little_text_keeps_the_earlier_output(tmp_path):
    (tmp_path / "out").write_text("earlier")
    done = cli("induce", "brown", "-", "--output", tmp_path / "out", input="hola", check=False)
    assert (done.returncode, done.stderr.count("\n")) == (1, 1)
    assert "Give more text" in done.stderr
    assert (tmp_path / "out").read_text() == "earlier"
