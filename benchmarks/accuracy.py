"""Entity F1 of the bundled model and of the recipes trained on CoNLL-2002, with calibration."""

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
    run_parts,
    train,
)

import gold
import model_labelled
import numpy as np
from written import WRITTEN, read_marked

from spacy_wordrep_ner.corpus.examples import annotated_example, tokenised_example
from spacy_wordrep_ner.corpus.notes import Notes
from spacy_wordrep_ner.corpus.records import Annotated, Sentence, Tokenised
from spacy_wordrep_ner.corpus.scoring import Scores
from spacy_wordrep_ner.pipelines.evaluation import character_spans
from spacy_wordrep_ner.pipelines.loading import load_pipeline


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


def marked(nlp, pattern):
    docs = read_marked((Path(__file__).parent / "today").glob(pattern))
    return [annotated_example(nlp, Annotated(text, spans, ""), Notes()) for text, spans in docs]


def tweets(nlp):
    """The test quarter, with xLiMe's masks for mentions and links turned into ours."""
    sentences = (Sentence(*sentence) for (sentence,) in gold.tweet_splits(DATA)["test"])
    return [tokenised_example(nlp.vocab, Tokenised([sentence])) for sentence in sentences]


def f1_on_new_names(nlp, labelled):
    """Return F1 on the names that neither the written nor the model-labelled training text has."""
    docs = [*read_marked(WRITTEN.glob("*.txt"))]
    docs += (model_labelled.as_passage(own)[:2] for _, own in model_labelled.records(DATA))
    seen = {text[span[0] : span[1]].casefold() for text, spans in docs for span in spans}

    def new(doc):
        return [
            (e.start_char, e.end_char, e.label_) for e in doc.ents if e.text.casefold() not in seen
        ]

    pairs = ((new(own.predicted), new(own.reference)) for own in predictions(nlp, labelled))
    return round(100 * Scores(pairs).f1, 2)


def bundled(_):
    es, pt, en = (load_pipeline(language=language) for language in ("es", "pt", "en"))
    testb = examples(CONLL["testb"])
    header("Bundled model", "F1", "Calibration error")
    for name, nlp, labelled in [
        ("Model-written text, Spanish", es, marked(es, "test-es.txt")),
        ("Portuguese", pt, marked(pt, "test-pt.txt")),
        ("English", en, marked(en, "test-en.txt")),
        ("Spanish and English mixed", es, marked(es, "test-mixed.txt")),
        ("All four", es, marked(es, "test-*.txt")),
        ("CoNLL testb", es, testb),
        ("A sentence at a time", es, examples(CONLL["testb"], 1)),
        ("As running text", es, [running_text(es, example) for example in testb]),
        ("In lower case", es, rewritten(testb, str.lower)),
        ("In upper case", es, rewritten(testb, str.upper)),
        ("AnCora test", es, examples(DATA / "ancora/test.conll")),
        ("WikiNEuRal val, Spanish", es, examples(DATA / "wikineural/es-val.conllu", 1)),
        ("Portuguese", pt, examples(DATA / "wikineural/pt-val.conllu.xz", 1)),
        ("English", en, examples(DATA / "wikineural/en-val.conllu.xz", 1)),
        ("Spanish tweets", es, tweets(es)),
    ]:
        row(name, f1(nlp, labelled), f"{reliability(nlp, labelled)[-1]:.3f}")
    row("Model-written text, on new names", f1_on_new_names(es, marked(es, "test-*.txt")), "")
    header("Cases that it gets wrong", "Found")
    for example in predictions(es, marked(es, "cases.txt")):
        if character_spans(example.predicted) != character_spans(example.reference):
            row(example.text, ", ".join(f"{ent} {ent.label_}" for ent in example.predicted.ents))


def trained(_):
    training, testb = examples(CONLL["train"]), examples(CONLL["testb"])
    models = {
        "`default`": train("default", training),
        "From the first 400 sentences": train("default", training[:40]),
        "`accurate`": train("accurate", training, accurate_overrides()),
    }
    header("testb", *models)
    for name, labelled in [
        ("Documents of ten sentences", testb),
        ("A sentence at a time", examples(CONLL["testb"], 1)),
        ("As running text", [running_text(models["`default`"], example) for example in testb]),
        ("In lower case", rewritten(testb, str.lower)),
        ("In upper case", rewritten(testb, str.upper)),
    ]:
        row(name, *(f1(nlp, labelled) for nlp in models.values()))
    curves = {name: reliability(nlp, testb) for name, nlp in models.items()}
    row("Calibration error", *(f"{curve[-1]:.3f}" for curve in curves.values()))
    shown = {"bundled": reliability(load_pipeline(), testb), "default": curves["`default`"]}
    plot(shown, Path(__file__).parent.parent / "docs/reliability.png")


def peer(_):
    nlp = load_peer()
    header("`es_core_news_md`", "F1")
    row("Model-written text, Spanish", f1(nlp, marked(nlp, "test-es.txt")))
    row("CoNLL testb, a sentence at a time", f1(nlp, examples(CONLL["testb"], 1)))


if __name__ == "__main__":
    run_parts(__doc__, bundled, trained, peer)
