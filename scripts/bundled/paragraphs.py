"""Choosing the raw text that is most worth a teacher's time, and the order to label it in."""

import random
import re
from collections import Counter, defaultdict

import model_labelled

from spacy_wordrep_ner.base.json_files import json_value
from spacy_wordrep_ner.base.text_files import read_lines

# Each source's language, its files or corpus, and the words wanted from it. Real text comes first.
_ROUNDS = [
    [
        ("es", "silver/es-news*", 300_000),
        ("es", "ancora", 250_000),
        ("es", "xlime", 40_000),
        ("es", "real_raw/es-ar-*", 120_000),
        ("es", "real_raw/es-pe-*", 120_000),
        ("es", "real_raw/es-uy-*", 30_000),
        ("es", "real_raw/es-essays*", 60_000),
        ("es", "raw/parlamint*", 80_000),
        ("pt", "silver/pt-news*", 120_000),
        ("pt", "real_raw/pt-gsd*", 170_000),
        ("pt", "bosque", 130_000),
        ("pt", "nerde", 120_000),
        ("pt", "real_raw/pt-gazettes*", 150_000),
        ("pt", "real_raw/pt-senate*", 220_000),
        ("pt", "real_raw/pt-tweets*", 100_000),
        ("en", "silver/en-news*", 220_000),
        ("en", "btc", 60_000),
        ("en", "wnut", 50_000),
    ],
    [
        ("en", "more_raw/en-*", 2_000_000),
        ("pt", "more_raw/pt-*", 1_500_000),
        ("es", "more_raw/es-*americas*", 1_000_000),
        ("es", "more_raw/es-*2023*", 700_000),
        ("es", "real_raw/es-*", 400_000),
        ("pt", "real_raw/pt-*", 600_000),
    ],
]
_NAME = re.compile(r"(?<=[^.!?] )[A-ZÀ-Ý][^\W\d_]+")
_SEEN_ENOUGH = 4
_SHORTEST, _LONGEST = 5, 260


def lines(data, pattern):
    """Yield the text of each line of some files, whether they are plain or JSONL."""
    for path in sorted(data.glob(pattern)):
        for line in read_lines(path, "utf-8"):
            yield json_value(line)["text"] if ".jsonl" in path.name else line.strip()


def _chosen(paragraphs, wanted, seen):
    """Yield, in ever less choosy passes, the paragraphs with enough names that were seldom seen."""
    measured = ((text, text.count(" ") + 1) for text in paragraphs)
    waiting = [(t, size, _NAME.findall(t)) for t, size in measured if _SHORTEST <= size <= _LONGEST]
    random.Random(0).shuffle(waiting)
    for least in (0.1, 0.07, 0.05, 0.035, 0.025, 0.015, 0.005, 0):
        left = []
        for text, size, names in waiting:
            # A list of names says little about any of them.
            new = sum(seen[name] < _SEEN_ENOUGH for name in set(names)) * (len(names) < 0.6 * size)
            if wanted > 0 and new >= least * size:
                seen.update(set(names))
                wanted -= size
                yield text
            else:
                left.append((text, size, names))
        waiting = left


def choose(data, corpora):
    """Yield the texts to label. `corpora` has the passages of the human-labelled ones."""
    seen, taken = defaultdict(Counter), set()
    for name, record in model_labelled.records(data):
        seen[name[:2]].update(set(_NAME.findall(record["text"])))
        taken.add(record["text"])
    is_held_out = model_labelled.held_out_test(data)
    for sources in _ROUNDS:
        texts = []
        for language, source, wanted in sources:
            own = [p.text for p in corpora[source]] if source in corpora else lines(data, source)
            new = (text for text in dict.fromkeys(own) if text not in taken)
            texts += _chosen(new, wanted, seen[language])
        random.Random(0).shuffle(texts)
        taken.update(texts)
        yield from (text for text in texts if not is_held_out(text))
