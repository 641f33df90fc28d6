"""Entity F1 of the bundled model and of the recipes trained on CoNLL-2002, with calibration."""

import argparse
import re
from pathlib import Path

from common import (
    CONLL,
    DATA,
    examples,
    f1,
    header,
    load_peer,
    predictions,
    rewritten,
    row,
    train,
)

import numpy as np
from spacy.training import Example

from spacy_wordrep_ner.corpus.examples import annotated_example
from spacy_wordrep_ner.corpus.notes import Notes
from spacy_wordrep_ner.corpus.records import Annotated
from spacy_wordrep_ner.features.defaults import DEFAULT_FEATURES
from spacy_wordrep_ner.pipelines.evaluation import character_spans
from spacy_wordrep_ner.pipelines.loading import load_pipeline

SCORED_CASES = {
    "Calidad y rapidez. Renault abrió una planta. Renault contratará más.": "Renault ORG twice",
    "ayer vi a pedro sánchez en madrid": "pedro sánchez PER, madrid LOC",
    "DETIENEN A JOSÉ NÚÑEZ EN BOGOTÁ": "JOSÉ NÚÑEZ PER, BOGOTÁ LOC",
    "@lupe_88 vamos to Miami con Shakira 😍 https://t.co/x1": "Miami LOC, Shakira PER",
}


def running_text(nlp, example, typographic=False):
    """The doc as people would type it: punctuation attached, no tokens and no sentences given."""
    text, offsets, attach, opened = "", [], True, set()
    for token in example.reference:
        word = token.text
        opened = set() if token.is_sent_start else opened
        paired = word == '"' or (
            word == "-"
            and (word in opened or "-" in token.doc[token.i + 1 : token.sent.end].text.split())
        )
        closing = word in opened if paired else bool(re.fullmatch(r"[.,;:!?)\]%]+", word))
        opened ^= {word} if paired else set()
        text += "" if attach or closing else " "
        attach = (paired and not closing) or word in "([¿¡"
        if typographic:
            word = {'"': "»" if closing else "«", "-": "—"}.get(word, word)
        offsets.append((len(text), len(text) + len(word)))
        text += word
    spans = [(offsets[e.start][0], offsets[e.end - 1][1], e.label_) for e in example.reference.ents]
    return annotated_example(nlp, Annotated(text, spans, ""), Notes())


def reliability(nlp, labelled):
    """The mean confidence, share right and size of each of ten bins, and the calibration error."""
    found = [
        (ent._.confidence, (ent.start_char, ent.end_char, ent.label_) in gold)
        for example in predictions(nlp, labelled)
        for gold in [set(character_spans(example.reference))]
        for ent in example.predicted.ents
    ]
    confidence, right = np.transpose(found)
    bins = np.minimum(confidence * 10, 9).astype(int)
    sizes = np.bincount(bins)
    means = [
        np.bincount(bins, values)[sizes > 0] / sizes[sizes > 0] for values in (confidence, right)
    ]
    return (
        *means,
        sizes[sizes > 0],
        np.abs(np.bincount(bins, confidence - right)).sum() / len(found),
    )


def plot(curves, path):
    import matplotlib.pyplot as plt

    figure, axes = plt.subplots(figsize=(4.6, 4.2), layout="constrained")
    axes.plot([0, 1], [0, 1], color="0.7", linewidth=1)
    for name, (confidence, right, sizes, error) in curves.items():
        shown = sizes >= 10
        axes.plot(confidence[shown], right[shown], "o-", label=f"{name} (error {error:.3f})")
    axes.set(
        xlabel="Confidence", ylabel="Share of entities that are right", title="CoNLL-2002 testb"
    )
    axes.legend(loc="upper left")
    figure.savefig(path, dpi=110)


def accurate_overrides():
    names = DATA / "gazetteers"
    return {
        "paths.first_names": str(names / "first_names.txt"),
        "paths.surnames": str(names / "surnames.txt"),
        "paths.corpus_a": str(DATA / "ancora/train.conll"),
        "paths.corpus_b": str(DATA / "wikineural/es-val.conllu"),
    }


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--plot", type=Path, help="where to draw the reliability plot")
    arguments = parser.parse_args()
    sentences, documents = examples(CONLL["testb"], 1), examples(CONLL["testb"])
    bundled, peer = load_pipeline(), load_peer()

    header("Not trained on CoNLL", "Sentences", "Documents", "`es_core_news_md`, the same two")
    for name, path in [
        ("CoNLL testb", CONLL["testb"]),
        ("AnCora test", DATA / "ancora/test.conll"),
        ("WikiNEuRal val", DATA / "wikineural/es-val.conllu"),
    ]:
        grouped = examples(path)
        single = [
            Example(example.predicted[s.start : s.end].as_doc(), s.as_doc())
            for example in grouped
            for s in example.reference.sents
        ]
        row(
            name,
            f1(bundled, single),
            f1(bundled, grouped),
            f"{f1(peer, single)} and {f1(peer, grouped)}" if "CoNLL" in name else "trained on it",
        )

    training = examples(CONLL["train"])
    models = {"bundled": bundled, "default": train("default", training)}
    no_vectors = [spec for spec in DEFAULT_FEATURES if "vectors" not in str(spec)]
    models["no vectors"] = train(
        "default", training, {"components.wordrep_crf_ner.features": no_vectors}
    )
    models["accurate"] = train("accurate", training, accurate_overrides())
    header("testb", *models)
    for name, labelled in [
        ("Sentences", sentences),
        ("Documents of ten sentences", documents),
        ("Running text", [running_text(bundled, example) for example in documents]),
        ("Running text with « » and —", [running_text(bundled, e, True) for e in documents]),
        ("Lower case, sentences", rewritten(sentences, str.lower)),
        ("Lower case, documents", rewritten(documents, str.lower)),
        ("Upper case, sentences", rewritten(sentences, str.upper)),
        ("Upper case, documents", rewritten(documents, str.upper)),
    ]:
        row(name, *(f1(nlp, labelled) for nlp in models.values()))
    for name, labelled in [("sentences", sentences), ("documents", documents)]:
        curves = {model: reliability(nlp, labelled) for model, nlp in models.items()}
        row(f"Calibration error, {name}", *(f"{curve[-1]:.3f}" for curve in curves.values()))
    if arguments.plot:
        plot({name: curves[name] for name in ("bundled", "default")}, arguments.plot)

    header("Text", "Wanted", "Bundled model")
    for text, wanted in SCORED_CASES.items():
        row(text, wanted, ", ".join(f"{ent.text} {ent.label_}" for ent in bundled(text).ents))


if __name__ == "__main__":
    main()
