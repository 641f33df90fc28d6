"""F1 for people, organisations and places, on text that people wrote and people labelled.

Each set keeps its own conventions, so what is found inside a span of another of its labels is not
counted. Even records are for choosing settings, and odd ones for reporting.
"""

import argparse
import random
import time

from common import DATA, header, load_peer, row

import gold
import numpy as np

from spacy_wordrep_ner.base.json_files import read_json
from spacy_wordrep_ner.distill.teachers import load_teacher

SETS = {
    "es-news": "Spanish news (CoNLL-2002 testa)",
    "pt-news": "Brazilian news (TCU)",
    "pt-rulings": "Brazilian rulings (LeNER-Br)",
    "pt-comments": "Citizens' comments (UlyssesNER-Br)",
    "en-news": "English news (Shan et al. 2023)",
    "en-tweets": "English tweets (Tweebank-NER)",
}
PEERS = {"es": "es_core_news_md", "pt": "pt_core_news_md", "en": "en_core_web_md"}
LABEL_OF = {"PER": "PER", "PERSON": "PER", "ORG": "ORG", "LOC": "LOC", "GPE": "LOC", "FAC": "LOC"}


def finder(model, language, in_int8=False):
    """Return a function from texts to their (start, end, label, confidence) spans."""
    if model != "spacy":
        return load_teacher(model, language, in_int8).find
    nlp = load_peer(PEERS[language])
    return lambda texts: [
        [(ent.start_char, ent.end_char, ent.label_, np.nan) for ent in doc.ents]
        for doc in nlp.pipe(texts)
    ]


def records(name, test):
    return [r for _, r in read_json(DATA / f"real_dev/{name}.jsonl.xz", "utf-8")][int(test) :: 2]


def compared(labelled, found):
    """Yield each record's text, its found spans with their confidences, and its gold spans."""
    for record, own in zip(labelled, found, strict=True):
        marked = {(span["start"], span["end"], span["label"]) for span in record["spans"]}
        others = {span for span in marked if span[2] not in ("PER", "ORG", "LOC")}
        counted = {
            (start, end, LABEL_OF[label]): confidence
            for start, end, label, confidence in own
            if label in LABEL_OF and not any(a <= start and end <= b for a, b, _ in others)
        }
        yield record["text"], counted, marked - others


def f1(results):
    right = sum(len(found.keys() & marked) for _, found, marked in results)
    return 200 * right / sum(len(found) + len(marked) for _, found, marked in results)


def calibration_error(results):
    pairs = [(p, span in marked) for _, found, marked in results for span, p in found.items()]
    confidence, right = np.transpose(pairs)
    bins = np.minimum(np.nan_to_num(confidence) * 10, 9).astype(int)
    return np.abs(np.bincount(bins, confidence - right)).sum() / len(pairs)


def people_left_visible(find):
    """Return the share of people in MEDDOCAN's dev set who have a word outside every entity."""
    notes, visible = gold.clinical_notes(DATA, "dev"), []
    for note, found in zip(notes, find([note.text for note in notes]), strict=True):
        hidden = {place for start, end, _, _ in found for place in range(start, end)}
        for start, end, label, _ in note.found:
            # "de" and "la" name nobody.
            capitals = (place for place in range(start, end) if note.text[place].isupper())
            visible += [not hidden.issuperset(capitals)] if label == "PER" else []
    return np.mean(visible)


def errors(results):
    """Yield each group of overlapping spans on which the model and the labels differ."""
    for text, found, marked in results:
        groups = []
        for span in sorted(found.keys() ^ marked):
            if not groups or span[0] >= max(end for _, end, _ in groups[-1]):
                groups.append([])
            groups[-1].append(span)
        for group in groups:
            sides = [
                "; ".join(f"{text[a:b]} {label}" for a, b, label in group if (a, b, label) in side)
                for side in (marked, found)
            ]
            around = text[max(group[0][0] - 30, 0) : max(end for _, end, _ in group) + 25]
            yield (" ".join(cell.split()) for cell in (*sides, around))


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "models",
        nargs="*",
        default=["bundled", "spacy"],
        help="pipelines or Hugging Face token classifiers. `spacy` is its three `md` pipelines.",
    )
    parser.add_argument("--test", action="store_true", help="score the half for reporting")
    parser.add_argument("--int8", action="store_true", help="as for `distill`")
    parser.add_argument("--errors", type=int, default=0, help="show this many, for each set")
    arguments = parser.parse_args()
    header("F1", *SETS.values(), "Mean", "Calibration error", "Words a second")
    for model in arguments.models:
        results, seconds, n_words = {}, 0, 0
        for name in SETS:
            find, labelled = finder(model, name[:2], arguments.int8), records(name, arguments.test)
            texts = [record["text"] for record in labelled]
            find(texts[:3])
            start = time.perf_counter()
            results[name] = list(compared(labelled, find(texts)))
            seconds += time.perf_counter() - start
            n_words += sum(len(text.split()) for text in texts)
        scores = list(map(f1, results.values()))
        error = calibration_error([result for own in results.values() for result in own])
        shown = (f"{score:.1f}" for score in [*scores, np.mean(scores)])
        row(model, *shown, f"{error:.3f}", int(float(f"{n_words / seconds:.2g}")))
        for name, own in results.items() if arguments.errors else ():
            header(f"Gold in {name}", "Found", "Text")
            every = list(map(list, errors(own)))
            for cells in random.Random(0).sample(every, min(arguments.errors, len(every))):
                row(*cells)
    if "bundled" in arguments.models:
        share = people_left_visible(finder("bundled", "es"))
        print(f"\nPeople in MEDDOCAN dev with a word outside every bundled entity: {share:.1%}")


if __name__ == "__main__":
    main()
