"""Tagging speed beside the `ner` of es_core_news_md, on one core, from empty caches."""

import argparse
import re
import subprocess
import sys
import time

from common import consume, header, load_peer, model_path, raw_paragraphs, row, timed

import spacy

from spacy_wordrep_ner import EntityFinder
from spacy_wordrep_ner.pipelines.loading import load_pipeline
from spacy_wordrep_ner.text.tokenizer import blank

FIRST_ENTITY = "import spacy, time; nlp = {}; nlp('Vive en Sevilla.').ents[0]; print(time.time())"
OURS = "spacy.blank('es'); nlp.add_pipe('wordrep_crf_ner')"


def tokenised(nlp, texts):
    docs = [nlp.make_doc(text) for text in texts]
    return timed(consume, nlp.pipe(docs))


def raw(nlp, texts):
    return timed(consume, nlp.pipe(texts))


def without_docs(nlp, texts):
    """spaCy's own pipeline takes the ordinary path."""
    find = EntityFinder(nlp)
    find(["Ana vive en Lima. ana vive en lima."])
    seconds, _ = timed(find, texts)
    return seconds, consume(map(nlp.make_doc, texts))


def one_at_a_time(nlp, texts):
    return timed(consume, map(nlp, texts))


def speed(load, measure, texts):
    nlp = load()
    nlp("Ana vive en Lima. ana vive en lima.")  # compiles the kernels and opens the tables
    seconds, n_tokens = measure(nlp, texts)
    return round(n_tokens / seconds)


def with_spacys_tokeniser():
    nlp = spacy.blank("es")
    nlp.add_pipe("wordrep_crf_ner")
    return nlp


def start_up(load):
    command = [sys.executable, "-c", FIRST_ENTITY.format(load)]
    times = ((time.time(), float(subprocess.check_output(command))) for _ in range(5))
    return min(end - start for start, end in times)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--model", help="by default the bundled one")
    parser.add_argument("--words", type=int, default=880_000, help="about a million tokens")
    parser.add_argument("--peer-part", type=int, default=1, help="give the peer every nth text")
    arguments = parser.parse_args()
    paragraphs = list(raw_paragraphs(arguments.words))
    sentences = [s for text in paragraphs for s in re.split(r"(?<=[.!?]) ", text)]

    header("Tokens a second", "Ours", "spaCy `ner`", "Ratio")
    rows = [
        ("Already tokenised, `nlp.pipe`", tokenised, paragraphs),
        ("Raw text, `nlp.pipe`", raw, paragraphs),
        ("Raw text, `EntityFinder`", without_docs, paragraphs),
        ("A sentence at a time, `nlp(text)`", one_at_a_time, sentences),
        ("The same, on every tenth sentence", one_at_a_time, sentences[::10]),
    ]
    for name, measure, texts in rows:
        peer = speed(load_peer, measure, texts[:: arguments.peer_part])
        ours = speed(lambda: load_pipeline(arguments.model), measure, texts)
        row(name, ours, peer, f"{ours / peer:.1f}×")
        if not arguments.model and measure in (raw, one_at_a_time):
            ours = speed(with_spacys_tokeniser, measure, texts)
            row('With the tokeniser of `spacy.blank("es")`', ours, peer, f"{ours / peer:.1f}×")
    alone = speed(lambda: blank("es"), raw, paragraphs)
    stock = speed(lambda: spacy.blank("es"), raw, paragraphs)
    row("The tokeniser alone", alone, stock, f"{alone / stock:.1f}×")
    if not arguments.model:
        peer_load = f"spacy.load({model_path('es_core_news_md')!r})"
        ours, peer = start_up(OURS), start_up(peer_load)
        row(
            "Seconds from a new process to an entity",
            f"{ours:.2f}",
            f"{peer:.2f}",
            f"{peer / ours:.1f}×",
        )


if __name__ == "__main__":
    main()
