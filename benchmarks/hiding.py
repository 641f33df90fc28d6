"""How many private items are hidden whole, and how many other words go with them.

An item is a person, address, place, identifier, contact, date or age that people marked. It is
hidden if no word of it stays visible but articles, prepositions and titles. Each set keeps its own
conventions. Even records are for choosing settings, and odd ones for reporting.
"""

import argparse
import logging
import random
import re
import time

from common import DATA, header, model_path, row

import gold
import model_labelled
import numpy as np

from spacy_wordrep_ner import EntityFinder, Redactor
from spacy_wordrep_ner.base.json_files import read_json
from spacy_wordrep_ner.corpus.scoring import Scores
from spacy_wordrep_ner.redacting.redactor import PUBLIC

# Each set's title, language, and the labels of its private items.
SETS = {
    "meddocan": (
        "Clinical notes (MEDDOCAN dev)",
        "es",
        "NOMBRE_.*|CALLE|TERRITORIO|PAIS|ID_.*|NUMERO_.*|CORREO_.*|FECHAS|EDAD_.*",
    ),
    "es-rulings": ("Spanish rulings (ECHR)", "es", "PER|LOC|ID|DATE"),
    "pt-rulings": ("Portuguese rulings (NERDE dev)", "pt", "PER|LOC|ID|DATE"),
    "en-forms": ("English forms (Presidio)", "en", "(?!ORGANIZATION|TITLE|NRP).*"),
}
_WORD = re.compile(r"[^\W_]+")
_NEED_NOT_HIDE = re.compile(
    r"(?i)el|l[ao]s?|del?|al?|en|y|e|[oa]s?|d[ao]s?|em|n[ao]s?|the|of|on|in|at|and"
    r"|s[rñ]a?s?|sres|d[rñ]a?|d|don|doña|mrs?|ms|miss|prof"
)
_FILTER = "openai/privacy-filter"
_FILTER_WORDS = 3000
_PEERS = {"es": "es_core_news_md", "pt": "pt_core_news_md", "en": "en_core_web_md"}


def records(name, test):
    """Return the text and the (start, end, label) spans of each record in a half."""
    if name == "meddocan":
        found = [(note.text, note.spans) for note in gold.clinical_records(DATA, "dev")]
    else:
        found = [
            (record["text"], [(s["start"], s["end"], s["label"]) for s in record["spans"]])
            for _, record in read_json(DATA / f"private_dev/{name}.jsonl.xz", "utf-8")
        ]
    return found[int(test) :: 2]


def _private_words(name, text, start, end, label):
    words = [w for w in _WORD.finditer(text, start, end) if not _NEED_NOT_HIDE.fullmatch(w[0])]
    if (name, label) == ("pt-rulings", "ID"):
        # It marks every document, such as "Diário Oficial", with the words that introduce it.
        return [word for word in words if sum(map(str.isdigit, word[0])) > 3]
    return words


def judged(name, labelled, found):
    """Return each item's (label, text, visible words), and the share of other words hidden."""
    items, others = [], []
    for (text, spans), own in zip(labelled, found, strict=True):
        hidden, marked = np.zeros((2, len(text)), bool)
        for start, end in own:
            hidden[start:end] = True
        for start, end, label in spans:
            marked[start:end] = True
            words = _private_words(name, text, start, end, label)
            if words and re.fullmatch(SETS[name][2], label):
                visible = [word[0] for word in words if not hidden[slice(*word.span())].all()]
                items.append((label, text[start:end], visible))
        others += [hidden[w.start()] for w in _WORD.finditer(text) if not marked[w.start()]]
    return items, np.mean(others)


def redact(language):
    redactor = Redactor(lang=language, style="mask")
    return lambda texts: [[own[:2] for own in key.originals] for _, key in redactor.pipe(texts)]


def details(language):
    finder = EntityFinder(lang=language, details=True)
    return lambda texts: [
        [(ent.start, ent.end) for ent in own if ent.label not in PUBLIC] for own in finder(texts)
    ]


def presidio(language):
    from presidio_analyzer import AnalyzerEngine
    from presidio_analyzer.nlp_engine import SpacyNlpEngine

    from spacy_wordrep_ner.presidio import OfflineEmailRecognizer

    logging.getLogger("presidio-analyzer").setLevel(logging.ERROR)
    engine = SpacyNlpEngine([{"lang_code": language, "model_name": model_path(_PEERS[language])}])
    engine.load()
    analyzer = AnalyzerEngine(nlp_engine=engine, supported_languages=[language])
    analyzer.registry.remove_recognizer("EmailRecognizer")
    analyzer.registry.add_recognizer(OfflineEmailRecognizer(supported_language=language))
    return lambda texts: [
        [
            (found.start, found.end)
            for found in analyzer.analyze(text, language)
            if found.entity_type not in ("ORGANIZATION", "NRP", "MISC")
        ]
        for text in texts
    ]


def privacy_filter(_):
    from transformers import pipeline

    find = pipeline("token-classification", _FILTER, dtype="float32")
    return lambda texts: [[(own["start"], own["end"]) for own in find(text)] for text in texts]


TOOLS = {tool.__name__: tool for tool in (redact, details, presidio, privacy_filter)}


def _sample(labelled):
    shuffled = random.Random(0).sample(labelled, len(labelled))
    sizes = np.cumsum([len(text.split()) for text, _ in shuffled])
    return shuffled[: sizes.searchsorted(_FILTER_WORDS) + 1]


def hiding(tools, test, sample, n_errors):
    header("Hidden (other words)", *(own[0] for own in SETS.values()), "Words a second")
    for tool in tools:
        cells, missed, seconds, n_words = [], [], 0, 0
        for name, (_, language, _) in SETS.items():
            labelled, find = records(name, test), TOOLS[tool](language)
            labelled = _sample(labelled) if sample or tool == "privacy_filter" else labelled
            texts = [text for text, _ in labelled]
            find(["Ana Luz vive en Lima, con luz. DNI 12345678Z, tel. +34 612 345 678"])
            start = time.perf_counter()
            found = find(texts)
            seconds += time.perf_counter() - start
            n_words += sum(len(text.split()) for text in texts)
            items, others = judged(name, labelled, found)
            visible = [(name, *item) for item in items if item[2]]
            missed += random.Random(0).sample(visible, min(n_errors, len(visible)))
            cells.append(f"{1 - len(visible) / len(items):.1%} of {len(items):,} ({others:.1%})")
        row(tool, *cells, int(float(f"{n_words / seconds:.2g}")))
        for error in missed:
            print(*map(repr, error))


def held_out_f1():
    """Score the details of the model-labelled records that no training has seen."""
    finder, pairs = {own: EntityFinder(lang=own, details=True) for own in _PEERS}, []
    for name, record in model_labelled.records(DATA, held_out=True):
        found = finder[name[:2]]([record["text"]])[0]
        pairs.append(
            (
                [(e.start, e.end, e.label) for e in found if e.label in model_labelled.DETAILS],
                [(span["start"], span["end"], span["label"]) for span in record["details"]],
            )
        )
    return Scores(pairs)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("tools", nargs="*", default=list(TOOLS), help=", ".join(TOOLS))
    parser.add_argument("--test", action="store_true", help="score the half for reporting")
    parser.add_argument("--sample", action="store_true", help="only what the filter is given")
    parser.add_argument("--errors", type=int, default=0, help="show this many, for each set")
    arguments = parser.parse_args()
    hiding(arguments.tools, arguments.test, arguments.sample, arguments.errors)
    if "details" in arguments.tools:
        print(f"\nF1 on the held-out model-labelled details: {100 * held_out_f1().f1:.1f}")


if __name__ == "__main__":
    main()
