"""Every component and command on one sentence, many short docs and one long doc, in seconds.

Training is on 40,000 tokens of CoNLL-2002. For 40 labels, each of its 4 is split by the
entity's first letter.
"""

import sys
from functools import partial
from itertools import pairwise, takewhile

from common import (
    CONLL,
    consume,
    examples,
    first_tokens,
    header,
    load_peer,
    measured,
    row,
    run_parts,
    timed,
    train,
)

import pycrfsuite
import spacy
from spacy.tokens import DocBin
from spacy.training import Example

from spacy_wordrep_ner.components.crf_ner import last_crf
from spacy_wordrep_ner.text.tokenizer import blank

SENTENCE = "El presidente del Banco de Chile, Andrés Soto, viajó ayer a Talca."
PEER = "spaCy `ner`, one pass"
COMMAND = [sys.executable, "-m", "spacy_wordrep_ner"]


def seconds(function, *arguments):
    return f"{timed(function, *arguments)[0]:.2g}"


def labelled(n_labels):
    found = first_tokens(examples(CONLL["train"]), 40_000)
    for doc in (example.reference for example in found if n_labels > 4):
        doc.ents = [(f"{e.label_}{ord(e.text[0]) % 10}", e.start, e.end) for e in doc.ents]
    return found


def short_texts():
    return [example.text for example in examples(CONLL["testa"], 1)]


def tagging_times(nlp, tag=None):
    """Already tokenised. The long doc is the short ones joined, so its words are known by then."""
    tag, texts = tag or nlp.pipe, short_texts()
    consume(tag([nlp.make_doc(f"{SENTENCE} {SENTENCE.lower()}")]))
    inputs = [texts[:1], texts, [" ".join(texts)]]
    return [seconds(consume, tag([nlp.make_doc(text) for text in found])) for found in inputs]


def crfsuite_tagger(training, path):
    """CRFsuite as people use it, with Python building each token's feature strings."""

    def features(words):
        padded = ["", "", *words, "", ""]
        own = [(w, w.lower(), w[:3], w[-3:], str(w.istitle())) for w in padded]
        return [
            [f"{o}{k}={v}" for o in range(5) for k, v in enumerate(own[i + o])]
            for i in range(len(words))
        ]

    def tag(docs):
        for doc in docs:
            tagger.tag(features([token.text for token in doc]))
            yield doc

    trainer, tagger = (
        pycrfsuite.Trainer(params={"max_iterations": 66}, verbose=False),
        pycrfsuite.Tagger(),
    )
    for sentence in (s for example in training for s in example.reference.sents):
        trainer.append(
            features([t.text for t in sentence]), [t.ent_iob_ + t.ent_type_ for t in sentence]
        )
    trainer.train(str(path))
    tagger.open(str(path))
    return tag


def spacy_ner(training):
    """One pass, where real training takes dozens."""
    nlp = spacy.blank("es")
    nlp.add_pipe("ner")
    own = [Example(nlp.make_doc(example.text), example.reference) for example in training]
    nlp.initialize(lambda: own)
    for batch in spacy.util.minibatch(own, 4):
        nlp.update(batch)
    return nlp


def recognisers(folder):
    header(
        "Recogniser",
        "Labels",
        "Train",
        "Save",
        "Load and tag",
        "One sentence",
        "1,915 docs",
        "One long doc",
        "Explain, long doc",
    )
    train("default", labelled(4)[:2])  # opens the tables
    for n_labels in (4, 40):
        training = labelled(n_labels)
        recipes = ("default", "tweets", "stacked", "claeser")
        trainers = {f"`{recipe}`": partial(train, recipe) for recipe in recipes}
        for number, (name, trainer) in enumerate((trainers | {PEER: spacy_ner}).items()):
            taken, nlp = timed(trainer, training)
            saving = seconds(nlp.to_disk, folder / str(number))
            loading = seconds(lambda path: spacy.load(path)(SENTENCE), folder / str(number))
            times, explainer = tagging_times(nlp), last_crf(nlp)
            why = explainer and seconds(explainer.explain, nlp(" ".join(short_texts())).ents[99])
            row(name, n_labels, f"{taken:.2g}", saving, loading, *times, why or "")
        taken, tag = timed(crfsuite_tagger, training, folder / "crfsuite")
        row(
            "CRFsuite, spelling only",
            n_labels,
            f"{taken:.2g}",
            "",
            "",
            *tagging_times(blank("es"), tag),
            "",
        )
    loading, peer = timed(load_peer)
    row(
        "The `ner` of `es_core_news_md`",
        4,
        "",
        seconds(peer.to_disk, folder / "peer"),
        f"{loading:.2g}",
        *tagging_times(peer),
        "",
    )


def components(folder):
    training = labelled(4)
    words = [token.text for example in examples(CONLL["train"]) for token in example.reference]
    names = list(
        dict.fromkeys(f"{a} {b} {c}" for (a, b), c in zip(pairwise(words), words[9:], strict=False))
    )
    settings = {"wordrep_repair": {"gazetteers": {"X": names[:200_000]}}}
    header("Component", "Build", "One sentence", "1,915 docs", "One long doc")
    for name in ("brown", "clusters", "binarized", "prototypes", "language", "repair"):
        nlp = blank("es")
        component = nlp.add_pipe(f"wordrep_{name}")
        build = partial(
            component.initialize, lambda: training, nlp=nlp, **settings.get(component.name, {})
        )
        row(f"`wordrep_{name}`", seconds(build), *tagging_times(nlp))
    texts, nlp = short_texts(), blank("es")
    inputs = [texts[:1], texts, [" ".join(texts)]]
    row("The tokeniser", "", *(seconds(consume, map(nlp.make_doc, found)) for found in inputs))


def commands(folder):
    texts = short_texts()
    header("Command, from a new process", "One sentence", "1,915 docs", "One long doc")
    for name, content in (("one", SENTENCE), ("many", "\n".join(texts)), ("long", " ".join(texts))):
        (folder / f"{name}.txt").write_text(content, "utf-8")
    for name, size in (("one", 1), ("many", 1), ("long", 10_000)):
        docs = [example.reference for example in examples(CONLL["testa"], size)]
        DocBin(docs=docs[: 1 if name == "one" else None]).to_disk(folder / f"{name}.spacy")
    for line in [
        "tag {}.txt --input-format lines",
        "convert {}.spacy",
        "train {}.spacy --output {}.model",
        "train {}.spacy --base bundled --output {}.taught",
        "suggest {}.txt",
        "tag {}.txt --input-format lines --output {}.parquet",
        "evaluate bundled {}.spacy",
        "evaluate bundled {}.spacy --report {}.html",
        "induce brown {}.txt --min-count 1 --classes 100 --output {}.paths",
        "induce vectors {}.txt --min-count 1 --output {}.bin",
    ]:
        runs = (
            [word.format(folder / name) for word in line.split()]
            for name in ("one", "many", "long")
        )
        words = [word for word in line.split() if "{}" not in word and not word.isdigit()]
        title = " ".join(takewhile(lambda word: word not in ("--output", "--min-count"), words))
        row(
            f"`{title}`" + ", to Parquet" * line.endswith("parquet"),
            *(measured([*COMMAND, *run])[0] for run in runs),
        )
    long = " ".join(texts)[:100_000]  # as much as a command line takes
    row(
        "`explain`",
        *(text and measured([*COMMAND, "explain", text])[0] for text in (SENTENCE, "", long)),
    )


if __name__ == "__main__":
    run_parts(__doc__, recognisers, components, commands)
