"""Choosing the raw paragraphs that are most worth a teacher's time: those with new names."""

import json
import random
import re
from collections import Counter, defaultdict

from spacy_wordrep_ner.base.text_files import read_lines

# Each source's language and files, and the words wanted from it.
_SOURCES = [
    ("en", "more_raw/en-*", 3_400_000),
    ("pt", "more_raw/pt-*", 2_300_000),
    ("es", "more_raw/es-wikipedia-?.*", 3_600_000),
    ("es", "more_raw/es-*americas*", 3_200_000),
    ("es", "more_raw/es-*2023*", 1_300_000),
    ("es", "raw/parlamint*", 600_000),
    ("es", "raw/muchocine*", 400_000),
]
_NAME = re.compile(r"(?<=[^.!?] )[A-ZÀ-Ý][^\W\d_]+")
_SEEN_ENOUGH = 8
_SHORTEST, _LONGEST = 12, 220


def lines(data, pattern):
    return (
        line.strip() for path in sorted(data.glob(pattern)) for line in read_lines(path, "utf-8")
    )


def _texts(data, pattern):
    return (json.loads(line)["text"] for line in lines(data, pattern))


def _chosen(paragraphs, wanted, seen):
    """Ever less choosy passes, each taking what has enough names that were seldom seen."""
    measured = ((text, text.count(" ") + 1, set(_NAME.findall(text))) for text in paragraphs)
    waiting = [
        (text, size, names)
        for text, size, names in measured
        if _SHORTEST <= size <= _LONGEST and len(names) < 0.4 * size
    ]
    random.Random(0).shuffle(waiting)
    for least in (0.07, 0.05, 0.035, 0.025, 0.015, 0.005, 0):
        left = []
        for text, size, names in waiting:
            if wanted > 0 and sum(seen[name] < _SEEN_ENOUGH for name in names) >= least * size:
                seen.update(names)
                wanted -= size
                yield text
            else:
                left.append((text, size, names))
        waiting = left


def choose(data):
    """English news is labelled again, as its earlier labels leave nationalities out."""
    seen, texts = defaultdict(Counter), []
    for language in ("es", "pt"):
        for text in _texts(data, f"silver/{language}-names*"):
            seen[language].update(set(_NAME.findall(text)))
    for language, pattern, wanted in _SOURCES:
        texts += _chosen(lines(data, pattern), wanted, seen[language])
    random.Random(0).shuffle(texts)
    return [text.replace("\n", " ") for text in _texts(data, "silver/en-news*")] + texts
