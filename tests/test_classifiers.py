"""C4.5 against Quinlan's example and Weka, and the saved arrays against scikit-learn."""

import shutil
import sys

import numpy as np
import pytest
from helpers import ROOT
from sklearn.ensemble import AdaBoostClassifier, RandomForestClassifier
from sklearn.neighbors import KNeighborsClassifier
from sklearn.svm import SVC
from sklearn.tree import DecisionTreeClassifier

from spacy_wordrep_ner.codeswitch import stacker  # noqa: F401  (registers the classifiers)
from spacy_wordrep_ner.codeswitch.c45_rules import rules
from spacy_wordrep_ner.codeswitch.classifier import make_classifier
from spacy_wordrep_ner.codeswitch.instances import Attribute

sys.path.append(str(ROOT / "benchmarks"))
import weka

# Outlook, temperature, humidity, windy, and whether to play.
WEATHER = np.array(
    [
        [0, 85, 85, 0, 0], [0, 80, 90, 1, 0], [1, 83, 86, 0, 1], [2, 70, 96, 0, 1],
        [2, 68, 80, 0, 1], [2, 65, 70, 1, 0], [1, 64, 65, 1, 1], [0, 72, 95, 0, 0],
        [0, 69, 70, 0, 1], [2, 75, 80, 0, 1], [0, 75, 70, 1, 1], [1, 72, 90, 1, 1],
        [1, 81, 75, 0, 1], [2, 71, 91, 1, 0],
    ]
)  # fmt: skip
ATTRIBUTES = [
    Attribute("outlook", ["sunny", "overcast", "rainy"]),
    Attribute("temperature", None),
    Attribute("humidity", None),
    Attribute("windy", ["no", "yes"]),
]


def fitted(name, instances, classes, attributes):
    """Always after saving and loading."""
    trained, loaded = make_classifier(name, {}), make_classifier(name, {})
    trained.fit(instances.astype(np.float32), classes, attributes)
    loaded.from_dict(trained.to_dict())
    return loaded


def test_the_weather_tree():
    tree = fitted("c45", WEATHER[:, :4], WEATHER[:, 4], ATTRIBUTES)
    assert [
        rule for rule in rules(tree.root, ATTRIBUTES, ["stay", "play"]) if "else" not in rule
    ] == [
        "if outlook is “overcast” then play (4 of 4)",
        "if outlook is “sunny” and humidity <= 75 then play (2 of 2)",
        "if outlook is “sunny” and humidity > 75 then stay (3 of 3)",
        "if outlook is “rainy” and windy is “yes” then stay (2 of 2)",
        "if outlook is “rainy” and windy is “no” then play (3 of 3)",
    ]
    unseen = tree.probabilities(np.array([[-1, 70, 99, 1]], np.float32))
    assert unseen[0] == pytest.approx([5.5 / 15, 9.5 / 15])


def test_noise_is_pruned_to_one_leaf():
    random = np.random.default_rng(0)
    instances, classes = random.integers(0, 2, (300, 1)), (random.random(300) < 0.2).astype(int)
    tree = fitted("c45", instances, classes, ATTRIBUTES[3:])
    assert list(rules(tree.root, ATTRIBUTES[3:], "ab")) == [
        f"always a ({(classes == 0).sum()} of 300)"
    ]


@pytest.mark.skipif(
    not weka.JAR.exists() or not shutil.which("java"), reason="Weka is not installed"
)
@pytest.mark.parametrize("seed", range(4))
def test_c45_predicts_as_j48_does(seed):
    random = np.random.default_rng(seed)
    instances = np.column_stack([random.integers(0, size, 3000) for size in (3, 6, 40, 2, 25)])
    a, b, c, d, e = instances.T
    classes = np.where(random.random(3000) < 0.2, a, (a + (c > 15) * d + (b > 3) + (e < 4)) % 3)
    sizes = [3, 6, 0, 2, 25]
    attributes = [Attribute(f"a{i}", list(map(str, range(n))) or None) for i, n in enumerate(sizes)]
    ours = fitted("c45", instances[:2000], classes[:2000], attributes).probabilities(
        instances[2000:]
    )
    theirs, _ = weka.j48(instances, classes, attributes, np.arange(3000) >= 2000)
    assert (ours.argmax(axis=1) == theirs).mean() > 0.99


@pytest.mark.parametrize("n_classes", [2, 4])
@pytest.mark.parametrize(
    ("name", "estimator"),
    [
        ("svm", SVC()),
        ("tree", DecisionTreeClassifier(random_state=0)),
        ("knn", KNeighborsClassifier()),
        ("adaboost", AdaBoostClassifier(random_state=0)),
        ("forest", RandomForestClassifier(random_state=0)),
    ],
)
def test_saved_arrays_predict_as_scikit_learn_does(name, estimator, n_classes):
    random = np.random.default_rng(0)
    points = random.random((600, 3), np.float32)
    points[0] = 1  # so that scaling changes nothing
    points[100:200] = points[1:101]
    classes = ((points[:, 0] + points[:, 1] + random.random(600) / 2) * 2).astype(int) % n_classes
    ours = fitted(name, points[:400], classes[:400], [Attribute(axis, None) for axis in "xyz"])
    theirs = estimator.fit(points[:400], classes[:400]).predict(points[400:])
    assert (ours.probabilities(points[400:]).argmax(axis=1) == theirs).mean() >= 0.99
