"""Accuracy and speed of our models, spaCy's and a transformer, on the same text. Draws the chart.

Run `distillation.py` and `training_speed.py spacy` first: they leave their models.
"""

from pathlib import Path

from common import CONLL, WORK, examples, header, load_peer, rewritten, row, timed, train

import matplotlib.pyplot as plt
import spacy
from accuracy import marked, running_text

from spacy_wordrep_ner import EntityFinder
from spacy_wordrep_ner.corpus.scoring import Scores
from spacy_wordrep_ner.distill.teachers import load_teacher
from spacy_wordrep_ner.pipelines.evaluation import character_spans
from spacy_wordrep_ner.text.tokenizer import blank


def ours(model):
    find = EntityFinder(model)
    return lambda texts: [[(e.start, e.end, e.label) for e in own] for own in find(texts)]


def theirs(nlp):
    return lambda texts: list(map(character_spans, nlp.pipe(texts)))


def transformer():
    teacher = load_teacher(str(WORK / "conll-teacher"), "es").find
    return lambda texts: [[span[:3] for span in spans] for spans in teacher(texts)]


def plot(points):
    figure, panels = plt.subplots(1, 2, figsize=(9.6, 3.6), layout="constrained")
    for column, title in enumerate(["Present-day Spanish", "News from 2000 (CoNLL testb)"]):
        axes = panels[column]
        for marker, (name, (speed, *scores)) in zip("osDos^", points.items(), strict=True):
            colour = {"Ours,": "tab:blue", "spaCy": "0.45"}.get(name.split()[0], "tab:orange")
            axes.plot(speed, scores[column], marker, color=colour, label=name.replace("`", ""))
        axes.set(xscale="log", xlabel="Words a second, one core", title=title)
        axes.margins(0.06, 0.1)
        axes.spines[["top", "right"]].set_visible(False)
    panels[0].set_ylabel("F1")
    panels[1].legend(loc="center left", bbox_to_anchor=(1, 0.5), frameon=False)
    figure.savefig(Path(__file__).parent.parent / "docs/headline.png", dpi=100)


def main():
    nlp, testb = blank("es"), examples(CONLL["testb"])
    sets = {
        "Present-day Spanish": marked(nlp, "test-es.txt"),
        "News": [running_text(nlp, example) for example in testb],
        "News in lower case": [running_text(nlp, e) for e in rewritten(testb, str.lower)],
    }
    models = {
        "Ours, bundled": lambda: ours(None),
        "Ours, trained": lambda: ours(train("default", examples(CONLL["train"]))),
        "Ours, distilled": lambda: ours(WORK / "student"),
        "spaCy `es_core_news_md`": lambda: theirs(load_peer()),
        "spaCy `ner`, fine-tuned": lambda: theirs(spacy.load(WORK / "spacy-ner")),
        "XLM-R, fine-tuned": transformer,
    }
    header("F1", *sets, "Words a second")
    points = {}
    for name, load in models.items():
        tag, scores, seconds, n_words = load(), [], 0, 0
        tag(["Ana vive en Lima. ana vive en lima."])
        for labelled in sets.values():
            texts = [example.text for example in labelled]
            taken, found = timed(tag, texts)
            gold = (character_spans(example.reference) for example in labelled)
            scores.append(100 * Scores(zip(found, gold, strict=True)).f1)
            seconds, n_words = seconds + taken, n_words + sum(len(text.split()) for text in texts)
        points[name] = n_words / seconds, *scores
        row(name, *(f"{score:.1f}" for score in scores), int(float(f"{n_words / seconds:.2g}")))
    plot(points)


if __name__ == "__main__":
    main()
