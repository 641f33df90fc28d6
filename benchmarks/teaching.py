"""Teaching the bundled model: new labels, corrections, lists, `suggest`, and finding more.

With WORDREP_SPLIT=dev it scores on the sets that settings are chosen on.
"""

import logging
import os
import random
import re
import warnings
from collections import Counter
from itertools import cycle, product
from pathlib import Path

from common import (
    CONLL,
    DATA,
    examples,
    f1,
    header,
    predictions,
    raw_paragraphs,
    rewritten,
    row,
    run_parts,
    timed,
    train,
)

import names
import numpy as np
from accuracy import marked
from spacy.tokens import Doc
from spacy.training import Example

from spacy_wordrep_ner.base.messages import logger
from spacy_wordrep_ner.bulk.batches import Record, in_batches
from spacy_wordrep_ner.bulk.finder import EntityFinder
from spacy_wordrep_ner.bulk.suggesting import suggest
from spacy_wordrep_ner.corpus.documents import unpacked
from spacy_wordrep_ner.corpus.examples import annotated_example
from spacy_wordrep_ner.corpus.notes import Notes
from spacy_wordrep_ner.corpus.records import Annotated
from spacy_wordrep_ner.corpus.scoring import Scores
from spacy_wordrep_ner.pipelines.evaluation import character_spans
from spacy_wordrep_ner.pipelines.loading import load_pipeline
from spacy_wordrep_ner.text.tokenizer import blank

ON_DEV = os.environ.get("WORDREP_SPLIT") == "dev"
NEWS = CONLL["testa" if ON_DEV else "testb"]
OLD = ["PER", "LOC", "ORG"]
SENTENCE_END = re.compile(r"(?<=[a-zà-ú)]{2}[.!?])\s+|\n+|$")


def relabelled(labelled, label_of):
    """Each entity gets `label_of(entity)`, or goes if that is None."""
    result = []
    for example in labelled:
        reference = example.reference.copy()
        found = ((label_of(ent), ent.start, ent.end) for ent in example.reference.ents)
        reference.ents = [span for span in found if span[0]]
        result.append(Example(example.predicted, reference))
    return result


def only(labelled, label):
    return relabelled(labelled, lambda ent: label if ent.label_ == label else None)


def sentences(language, labelled):
    nlp, result = blank(language), []
    for example in labelled:
        text, spans, start = example.text, character_spans(example.reference), 0
        for end in (match.end() for match in SENTENCE_END.finditer(text)):
            if text[start:end].strip() and not any(a < end < b for a, b, _ in spans):
                own = [(a - start, b - start, label) for a, b, label in spans if start <= a < end]
                result.append(annotated_example(nlp, Annotated(text[start:end], own, ""), Notes()))
                start = end
    return result


def shuffled(items, seed=0):
    return random.Random(seed).sample(items, len(items))


def f1_of(nlp, labelled, labels):
    def kept(doc):
        return [span for span in character_spans(doc) if span[2] in labels]

    pairs = ((kept(e.predicted), kept(e.reference)) for e in predictions(nlp, labelled))
    return 100 * Scores(pairs).f1


def taught(labelled, language="es"):
    nlp = blank(language)
    nlp.add_pipe("wordrep_crf_ner").initialize(lambda: labelled, nlp=nlp, base="bundled")
    return nlp


def corpora():
    """For each: its language, sentences to learn from, and sentences to score on."""
    harem, mini = (
        shuffled(sentences("pt", examples(DATA / f"harem/{name}.json", language="pt")))
        for name in ("FirstHAREM-selective-train", "MiniHAREM-selective")
    )
    with unpacked(DATA / "meddocan/meddocan-brat.tar.xz") as folder:
        cases, other_cases = (
            shuffled(sentences("es", examples(folder / name)[:250])) for name in ("train", "dev")
        )
    tweets, other_tweets = (examples(DATA / f"tweets/{name}.conll", 1) for name in ("train", "dev"))
    found = {
        "HAREM": ("pt", harem, mini),
        "MEDDOCAN": ("es", cases, other_cases),
        "Tweets": ("es", shuffled(tweets), other_tweets),
    }
    return {
        name: (language, own[: len(own) // 2], own[len(own) // 2 :] if ON_DEV else other)
        for name, (language, own, other) in found.items()
    }


def labels(_):
    """Up to half of the sentences have the label, as when someone looks for examples."""
    sets, bundled = corpora(), load_pipeline()
    news, today = examples(NEWS), marked(bundled, "dev-*.txt" if ON_DEV else "test-*.txt")
    before = [f1_of(bundled, labelled, OLD) for labelled in (news, today)]
    misc = f1_of(bundled, today, ["MISC"])
    header(
        "New label",
        "Sentences",
        "Afresh",
        "Taught",
        "Seconds",
        "Old, news",
        "Old, today",
        "MISC, today",
    )
    for corpus, label, size in [
        ("HAREM", "TEMPO", 200),
        ("HAREM", "VALOR", 100),
        ("MEDDOCAN", "HOSPITAL", 150),
        ("MEDDOCAN", "FECHAS", 100),
        ("MEDDOCAN", "CALLE", 200),
        ("Tweets", "PROD", 300),
        ("Tweets", "TITLE", 300),
        ("Tweets", "GROUP", 300),
    ]:
        language, pool, test = sets[corpus]
        has = [any(ent.label_ == label for ent in example.reference.ents) for example in pool]
        chosen = [example for example, own in zip(pool, has, strict=True) if own][: size // 2]
        chosen += [example for example, own in zip(pool, has, strict=True) if not own]
        lesson = only(chosen[:size], label)
        afresh = train("default", lesson, {"nlp.lang": language})
        seconds, nlp = timed(taught, lesson, language)
        changes = [f1_of(nlp, s, OLD) - old for s, old in zip((news, today), before, strict=True)]
        changes.append(f1_of(nlp, today, ["MISC"]) - misc)
        scores = (f"{f1_of(model, test, [label]):.1f}" for model in (afresh, nlp))
        row(f"{corpus} {label}", size, *scores, f"{seconds:.1f}", *(f"{c:+.1f}" for c in changes))


def mentions(tagged):
    """Each gold entity as its text and label, whether it was found, and its example's number."""
    return [
        ((ent.text, ent.label_), (ent.start_char, ent.end_char, ent.label_) in found, number)
        for number, example in enumerate(tagged)
        for found in [set(character_spans(example.predicted))]
        for ent in example.reference.ents
    ]


def corrections(_):
    """Names that the model gets wrong, that recur, and that the corpus always labels alike."""
    bundled = load_pipeline()
    sets = {
        "CoNLL": examples(NEWS, 1) + examples(CONLL["train"], 1)[ON_DEV::2],
        "AnCora": examples(DATA / f"ancora/{'dev' if ON_DEV else 'test'}.conll", 1),
        "WikiNEuRal": examples(DATA / "wikineural/es-val.conllu", 1)[ON_DEV::2],
    }
    sets["AnCora"] = [
        Example(Doc(s.doc.vocab, [token.text for token in s]), s.as_doc())
        for example in sets["AnCora"]
        for s in example.reference.sents
    ]
    header("Corpus", "Corrections", "Marked", "New mentions", "Right before", "After", "The rest")
    for corpus, labelled in sets.items():
        every = mentions(predictions(bundled, labelled))
        n_labels = Counter(text for text, _ in {name for name, _, _ in every})
        n_sentences = Counter(name for name, _ in {(name, n) for name, _, n in every})
        wrong = {
            name: number
            for name, right, number in shuffled(every)
            if not right and n_labels[name[0]] == 1 and n_sentences[name] > 1
        }
        for size in (12, 30):
            chosen = dict(list(wrong.items())[:size])
            lesson = [labelled[number] for number in set(chosen.values())]
            numbers = {n for name, _, n in every if name in chosen} - set(chosen.values())
            again = [labelled[number] for number in sorted(numbers)]
            rest = [e for n, e in enumerate(labelled) if n not in {*numbers, *chosen.values()}]

            def share_right(nlp, again=again, chosen=chosen):
                return [ok for name, ok, _ in mentions(predictions(nlp, again)) if name in chosen]

            def if_chosen(ent, chosen=chosen):
                return ent.label_ if (ent.text, ent.label_) in chosen else None

            before, old = share_right(bundled), f1(bundled, rest)
            for how, given in (
                ("All names", lesson),
                ("The mistakes", relabelled(lesson, if_chosen)),
            ):
                nlp = taught(given)
                shares = (f"{np.mean(found):.0%}" for found in (before, share_right(nlp)))
                row(corpus, size, how, len(before), *shares, f"{f1(nlp, rest) - old:+.2f}")


def lists(_):
    """A user's list has half of the names in the text, and here many that are not in it."""
    labelled = examples(NEWS)
    tests = {"As written": labelled, "In lower case": rewritten(labelled, str.lower)}
    own = sorted({(ent.text, ent.label_) for e in labelled for ent in e.reference.ents})
    counts = Counter(text for text, _ in own)
    own = shuffled([name for name in own if counts[name[0]] == 1])[: len(own) // 2]
    every = names.read_lists(DATA).items()
    others = shuffled(
        [(name, label) for (_, label), found in every for name in found if label in {*OLD, "MISC"}]
    )
    people = [name.split() for name, label in others if label == "PER"]
    for first, last in zip(cycle(people), shuffled(people * 9)[: 1_000_000 - len(others)]):
        others.append((f"{first[0]} {last[-1]}", "PER"))
    paragraphs = list(raw_paragraphs(1_000_000))
    header("Names listed", "Seconds to load", *tests, "Words a second")
    for listed in ([], own, own + others[:10_000], own + others, others):
        nlp, by_label = load_pipeline(), {}
        for text, label in listed:
            by_label.setdefault(label, []).append(text)
        seconds, _ = timed(nlp.get_pipe("wordrep_crf_ner").add_names, by_label)
        speed = 1_000_000 / timed(EntityFinder(nlp), paragraphs)[0]
        title = f"{len(listed):,}{', from elsewhere only' * (listed is others)}"
        row(
            title,
            f"{seconds:.1f}",
            *(f1(nlp, test) for test in tests.values()),
            int(round(speed, -4)),
        )


def suggested(nlp, pool, most):
    nlp.get_pipe("wordrep_crf_ner").spans_key = "alternatives"
    records = (Record({"number": n}, example.text) for n, example in enumerate(pool))
    return [
        found.fields["number"] for found in suggest(EntityFinder(nlp), in_batches(records), most)
    ]


def plot(sizes, curves):
    import matplotlib.pyplot as plt

    figure, panels = plt.subplots(1, len(curves), figsize=(9.6, 3), layout="constrained")
    for axes, (corpus, own) in zip(panels, curves.items(), strict=True):
        for how, scores in own.items():
            axes.plot(sizes, scores, "o-", label=how.replace("`", ""))
        axes.set(title=corpus, xlabel="Sentences labelled")
        axes.spines[["top", "right"]].set_visible(False)
    panels[0].set_ylabel("F1")
    panels[0].legend(loc="lower right")
    figure.savefig(Path(__file__).parent.parent / "docs/suggest.png", dpi=100)


def suggestions(_):
    """Both start from the same 50 random sentences. Each round adds more, and trains afresh."""
    sizes, seeds, curves = (50, 100, 150, 200, 300, 400), range(1 if ON_DEV else 2), {}
    header("Corpus", "Chosen", *(f"{size} sentences" for size in sizes))
    for corpus, (language, own, test) in corpora().items():
        for how in ("At random", "By `suggest`"):
            scores = np.zeros((len(seeds), len(sizes)))
            for seed in seeds:
                pool, chosen, nlp = shuffled(own, seed), [], None
                for column, size in enumerate(sizes):
                    wanted = size - len(chosen)
                    by_doubt = nlp and how != "At random"
                    numbers = set(suggested(nlp, pool, wanted) if by_doubt else range(wanted))
                    chosen += [pool[number] for number in sorted(numbers)]
                    pool = [example for n, example in enumerate(pool) if n not in numbers]
                    nlp = train("default", chosen, {"nlp.lang": language})
                    scores[seed, column] = f1(nlp, test[:4000])
            row(corpus, how, *(f"{score:.1f}" for score in scores.mean(axis=0)))
            curves.setdefault(corpus, {})[how] = scores.mean(axis=0)
    plot(sizes, curves)


def recall(_):
    models = {"Bundled": load_pipeline(), "Trained": train("default", examples(CONLL["train"]))}
    labelled = examples(NEWS)
    header("Model", "`find_more` for PER", "Precision", "Recall", "Words of names in any entity")
    for (name, nlp), least in product(models.items(), (None, 0.2, 0.05, 0.02)):
        nlp.get_pipe("wordrep_crf_ner").find_more = least and {"PER": least}
        tagged = predictions(nlp, labelled)
        pairs = [(character_spans(e.predicted), character_spans(e.reference)) for e in tagged]
        right, found, gold = Scores(pairs).by_label["PER"]
        covered = [
            bool(token.ent_type)
            for example in tagged
            for token, own in zip(example.predicted, example.reference, strict=True)
            if own.ent_type_ == "PER"
        ]
        shares = right / found, right / gold, np.mean(covered)
        row(name, least or "Unset", *(f"{share:.1%}" for share in shares))


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    logger.setLevel(logging.WARNING)
    run_parts(__doc__, labels, corrections, lists, suggestions, recall)
