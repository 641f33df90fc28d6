"""The decoder and the trainers, against brute force, finite differences and CRFsuite."""

from itertools import islice, pairwise, product

import numpy as np
import pycrfsuite
import pytest

from spacy_wordrep_ner.corpus.tags import spans_of
from spacy_wordrep_ner.crf import crfsuite
from spacy_wordrep_ner.crf.chain import Chain
from spacy_wordrep_ner.crf.decoding import constrain, decode
from spacy_wordrep_ner.crf.lbfgs import minimise, new_history
from spacy_wordrep_ner.crf.objective import Block, Objective, TrainingSet
from spacy_wordrep_ner.crf.scheme import TagScheme
from spacy_wordrep_ner.crf.sums import LINK
from spacy_wordrep_ner.crf.weights import TokenInputs, WeightLayout, Weights, WordInputs


def well_formed(tags, scheme_name):
    """Whether writing the tags' spans again gives the same tags."""
    rewritten = ["O"] * len(tags)
    for start, end, label in spans_of(tags):
        roles = "B" + "I" * (end - start - 1)
        if scheme_name == "BILOU":
            roles = roles[:-1] + ("L" if end - start > 1 else "U")
        rewritten[start:end] = [f"{role}-{label}" for role in roles]
    return rewritten == tags


def every_reading(emissions, transitions, scheme):
    for path in product(range(len(scheme)), repeat=len(emissions)):
        tags = [scheme.tags[tag] for tag in path]
        if well_formed(tags, scheme.name):
            score = emissions[range(len(path)), path].sum(dtype=float)
            yield score + transitions[(0, *path), (*path, 0)].sum(), spans_of(tags)


@pytest.mark.parametrize("scheme_name", ["BILOU", "BIO"])
@pytest.mark.parametrize("seed", range(12))
def test_spans_and_probabilities_match_brute_force(scheme_name, seed):
    random = np.random.default_rng(seed)
    scheme = TagScheme(["A", "B"], scheme_name)
    bounds = np.array([0, 4, 5, 8])
    emissions = (random.normal(size=(8, len(scheme))) * (1 + seed)).astype(np.float32)
    transitions = random.normal(size=(len(scheme),) * 2) * 2
    permitted = np.ones(emissions.shape, bool)
    if seed % 2:
        scheme.pin(permitted, 1, 3, None)
    chain = Chain(transitions, scheme.allowed)
    found = decode(constrain(emissions.copy(), permitted), bounds, chain, scheme)

    expected = {}
    for start, end in pairwise(bounds):
        readings = list(every_reading(emissions[start:end], transitions, scheme))
        if seed % 2 and start == 0:
            readings = [r for r in readings if (1, 3) in [span[:2] for span in r[1]]]
        total = np.logaddexp.reduce([score for score, _ in readings])
        for a, b, label in max(readings)[1]:
            mass = sum(np.exp(score - total) for score, spans in readings if (a, b, label) in spans)
            expected[start + a, start + b, scheme.labels.index(label)] = mass
    spans = map(tuple, found.spans.tolist())
    assert dict(zip(spans, found.probabilities, strict=True)) == pytest.approx(expected, abs=1e-5)


@pytest.mark.parametrize("scheme_name", ["BILOU", "BIO"])
@pytest.mark.parametrize("n_labels", [1, 4, 7, 40])
def test_any_number_of_tags_matches_the_plain_recursions(scheme_name, n_labels):
    random = np.random.default_rng(n_labels)
    scheme = TagScheme(list(map(str, range(n_labels))), scheme_name)
    chain = Chain(random.normal(size=scheme.allowed.shape) * 2, scheme.allowed)
    emissions = constrain(random.normal(size=(300, len(scheme))).astype(np.float32) * 9, None)
    steps = chain.transitions
    best = total = steps[0] + emissions[0]
    for row in emissions[1:]:
        best = (best[:, None] + steps).max(axis=0) + row
        total = np.logaddexp.reduce(total[:, None] + steps) + row

    path = chain.best_path(emissions, np.array([0, 300]))
    score = emissions[range(300), path].sum(dtype=float) + steps[(0, *path), (*path, 0)].sum()
    assert score == pytest.approx((best + steps[:, 0]).max())
    posterior = chain.posterior(emissions, np.array([[0, 300]]))
    assert posterior.log_partition() == pytest.approx(np.logaddexp.reduce(total + steps[:, 0]))
    np.testing.assert_allclose(posterior.marginals.sum(axis=1), 1, atol=1e-5)


def random_problem(shared, scheme_name="BIO", n_sequences=30):
    random = np.random.default_rng(0)
    scheme = TagScheme(["A", "B"], scheme_name)
    n_types, n_tokens = 12, 4 * n_sequences
    reaches = np.array([1, 3, 5, 6, 6, 5, 1, 1, 1], np.uint8)
    columns = scheme.shared_columns() if shared else scheme.own_columns()
    layout = WeightLayout(scheme, columns, 6, reaches, [(2, 5), (1, 6)])

    def numbers(low, high, *shape):
        return random.integers(low, high, shape, np.int32)

    dense = [random.normal(size=(n_types, size)).astype(np.float32) for size in (2, 1)]
    token_features = np.where(numbers(0, 2, n_tokens, 2), numbers(6, 9, n_tokens, 2), np.int32(-1))
    weights = random.random(20, np.float32)
    fields = numbers(0, n_tokens, 20), numbers(5, 6, 20), numbers(0, n_types, 20), weights
    links = np.array(list(zip(*fields, strict=True)), LINK)
    gold = np.zeros(n_tokens, np.int32)
    for first in range(0, n_tokens, 4):
        start, end = first + np.sort(random.choice(5, 2, replace=False))
        gold[start:end] = scheme.span_tags(random.integers(2), end - start)
    tokens = TokenInputs(numbers(0, n_types, n_tokens, 5), [links], token_features)
    batch = Block(tokens, np.arange(0, n_tokens + 1, 4), gold)
    return TrainingSet(layout, WordInputs(numbers(-1, 6, n_types, 3), dense), [batch])


@pytest.mark.parametrize(("shared", "scheme_name"), [(True, "BILOU"), (False, "BIO")])
def test_gradient_matches_finite_differences(shared, scheme_name):
    data = random_problem(shared, scheme_name, n_sequences=4)
    objective = Objective(data, l2=0.5, margin=1.0, miss_margin=0.5, shrinkage=0.2)
    point = np.random.default_rng(1).normal(size=data.layout.size).astype(np.float32) / 5
    steps = np.eye(len(point), dtype=np.float32) / 100
    numeric = [(objective(point + step)[0] - objective(point - step)[0]) * 50 for step in steps]
    np.testing.assert_allclose(objective(point)[1], numeric, atol=5e-3)


def test_loss_is_the_negative_log_probability_of_the_gold_tags():
    data = random_problem(True, "BILOU", n_sequences=1)
    layout, batch = data.layout, data.batches[0]
    weights = Weights(layout, np.random.default_rng(2).normal(size=layout.size).astype("f") / 3)
    emissions = weights.emissions(weights.word_rows(data.words), batch.tokens)
    readings = list(every_reading(emissions, weights.transitions, layout.scheme))
    gold = spans_of(layout.scheme.tags[tag] for tag in batch.gold)
    gold_score = next(score for score, spans in readings if spans == gold)
    expected = np.logaddexp.reduce([score for score, _ in readings]) - gold_score
    assert Objective(data, l2=0.0)(weights.vector)[0] == pytest.approx(expected, rel=1e-4)


# CRFsuite allows every transition, and only has weights for the pairs that it has seen.
EVERY_WEIGHT = {
    "c2": 1.0,
    "feature.minfreq": -1e30,
    "feature.possible_states": True,
    "epsilon": 1e-7,
    "delta": 1e-9,
}


def test_both_trainers_reach_the_same_optimum():
    data = random_problem(shared=False)
    objective = Objective(data, l2=1.0, allowed=np.ones((5, 5), bool))
    start = np.zeros(data.layout.size, np.float32)
    steps = minimise(objective, objective.inverse_curvature, start, new_history(len(start)), 0.0)
    loss, ours = list(islice(steps, 500))[-1]
    theirs = crfsuite.train(data, EVERY_WEIGHT, lambda loss: None).vector
    assert objective(theirs)[0] == pytest.approx(loss, rel=1e-3)
    np.testing.assert_allclose(ours, theirs, atol=0.05)


def test_paths_and_marginals_match_crfsuite(tmp_path):
    data = random_problem(shared=False)
    trainer = pycrfsuite.Trainer(
        "lbfgs", {"feature.possible_transitions": 1, **EVERY_WEIGHT}, False
    )
    sequences = list(crfsuite.sequences(data))
    for items, tags in sequences:
        trainer.append(items, tags)
    trainer.train(str(tmp_path / "model"))
    tagger = pycrfsuite.Tagger()
    tagger.open(str(tmp_path / "model"))

    weights, batch = crfsuite.train(data, EVERY_WEIGHT, lambda loss: None), data.batches[0]
    emissions = constrain(weights.emissions(weights.word_rows(data.words), batch.tokens), None)
    chain = Chain(weights.transitions, np.ones((5, 5), bool))
    edges = np.column_stack([batch.bounds[:-1], batch.bounds[1:]])
    posterior, path = (
        chain.posterior(emissions, edges),
        chain.best_path(emissions, batch.bounds),
    )
    for (items, _), (start, end) in zip(sequences, edges, strict=True):
        assert tagger.tag(items)[1:-1] == [str(tag) for tag in path[start:end]]
        theirs = [[tagger.marginal(str(tag), i) for tag in range(5)] for i in range(1, 5)]
        ours = posterior.marginals[start:end, :5]
        np.testing.assert_allclose(ours, theirs, atol=2e-3)


def test_l1_leaves_fewer_weights():
    data = random_problem(shared=False)
    dense, sparse = (crfsuite.train(data, {"c1": c1, "c2": 0.1}, lambda _: None) for c1 in (0, 2))
    assert np.count_nonzero(sparse.vector) < np.count_nonzero(dense.vector) / 2


def test_rounded_weights_are_saved_exactly():
    layout = random_problem(shared=True).layout
    vector = np.random.default_rng(3).normal(size=layout.size).astype(np.float32)
    vector[: layout.offsets[1]] = 1e-5
    rounded, kept = Weights(layout, vector).compacted()
    assert kept.tolist() == [False] + [True] * 8
    assert np.array_equal(Weights.from_dict(rounded.to_dict()).vector, rounded.vector)
