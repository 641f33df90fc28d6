"""What is known of each word before the encoder is trained: counts, vectors, clusters and lists.

Training folds all of it into one short vector a word, so the model needs none of these to run.
"""

import itertools
import re
from collections import Counter

import numpy as np
from fine_tuning import BASE
from transformers import AutoModel, AutoTokenizer

from spacy_wordrep_ner.base.text_files import read_blocks
from spacy_wordrep_ner.distill.training import Prior
from spacy_wordrep_ner.representations.brown import BrownTable
from spacy_wordrep_ner.representations.context.lexicon import find_rows, short_keys
from spacy_wordrep_ner.representations.embeddings import unit_length
from spacy_wordrep_ner.representations.vector_sources import read_vectors
from spacy_wordrep_ner.tagging.bundled import bundled_table
from spacy_wordrep_ner.text.words import Words

RAW = {
    "es": ("more_raw/es-*", "raw/*", "real_raw/es-*"),
    "pt": ("more_raw/pt-*", "real_raw/pt-*"),
    "en": ("more_raw/en-*",),
}
# Each pipeline's vectors are cut to these widths, for a word with a capital and for one without.
VECTORS = {"es_core_news_md": (64, 40), "pt_core_news_md": (48, 24), "en_core_web_lg": (72, 32)}
_PIECE_WIDTH, _PIECE_WIDTHS = 160, (96, 48)
_BROWN_WIDTH, _BROWN_PREFIXES = 24, (4, 6, 8, 10, 20)
_FROM_EACH_TABLE = 160_000
_MOST_WORDS = 520_000
_KNOWN_NAMES = 6000
_SENTENCE_START = re.compile(r"[.!?\n] ?\S+")
_EDGES = "\"'()[]«»“”‘’¿?¡!.,;:—–"


def _keys(words):
    return short_keys(Words(words).folded_keys)


def _count_words(data, patterns):
    """A sentence's first word is left out, since its capital says nothing."""
    chunks, words = Counter(), Counter()
    for path in (path for pattern in patterns for path in sorted(data.glob(pattern))):
        for block in read_blocks(path, "utf-8"):
            chunks.update(_SENTENCE_START.sub(" ", block).split())
    for chunk, count in chunks.items():
        words[chunk.strip(_EDGES) or chunk] += count
    return words


def _cases(words):
    """0 for lower case, 1 for a capital, 2 for all capitals."""
    return np.array([word[0].isupper() + (word.isupper() and len(word) > 1) for word in words])


def _choose_keys(counts, tables, lists):
    """Return the keys and spellings of the words most likely to be met again, names above all."""
    worth = Counter()
    for found in counts.values():
        scale = 1 + 30e6 / found.total() / 2
        worth.update(
            {w: min(n * scale, 50) * (1.5 if w[0].isupper() else 0.5) for w, n in found.items()}
        )
    for words in tables:
        worth.update({word: 3 + 3 * word[0].isupper() for word in words[:_FROM_EACH_TABLE]})
    for (source, _), names in lists.items():
        bonus = {"written": 50, "near": 6, "brands": 6, "geonames": 1}.get(source, 3)
        worth.update(dict.fromkeys((word for name in names for word in name.split()), bonus))
    words = [word for word, value in worth.items() if value > 40 or word.replace("-", "").isalpha()]
    keys, numbers = np.unique(_keys(words), return_inverse=True)
    totals = np.bincount(numbers, [worth[word] for word in words])
    keys = np.sort(keys[np.argsort(-totals, kind="stable")[:_MOST_WORDS]])
    kept = itertools.compress(words, find_rows(keys, _keys(words)) >= 0)
    return keys, sorted(kept, key=lambda word: -worth[word])


def _count_facts(keys, counts):
    words, totals = list(counts), np.zeros((len(keys) + 1, 3))
    np.add.at(totals, (find_rows(keys, _keys(words)), _cases(words)), list(counts.values()))
    totals = totals[:-1]
    shares = totals / (totals.sum(axis=1, keepdims=True) + 0.5)
    return np.hstack([np.log1p(totals) / 2, 2 * shares])


def _by_case(keys, words, entries, rows, widths):
    """For each key, the row of its commonest spelling with a capital, and of that without."""
    places, capitalised = find_rows(keys, _keys(words)), _cases(words) > 0
    for wanted, width in zip((capitalised, ~capitalised), widths, strict=True):
        chosen = np.flatnonzero(wanted & (places >= 0) & (entries >= 0))
        sample = rows[entries[chosen[:100_000]]]
        mean = sample.mean(axis=0)
        variances, axes = np.linalg.eigh(np.cov(sample.T))
        projected = (rows - mean) @ (axes * np.maximum(variances, 1e-9) ** -0.25)[:, -width:]
        facts = np.zeros((len(keys), width + 1), np.float16)
        facts[places[chosen[::-1]], :-1] = (0.6 * projected / projected.std())[
            entries[chosen[::-1]]
        ]
        facts[places[chosen], -1] = 1
        yield facts


def _brown_rows(table):
    """Random vectors, alike for clusters that share the start of their path."""
    random = np.random.default_rng(0)
    prefixes = sorted({path[:n] for path in table.paths for n in _BROWN_PREFIXES})
    vector_of = dict(zip(prefixes, random.normal(size=(len(prefixes), _BROWN_WIDTH)), strict=True))
    return np.array([sum(vector_of[path[:n]] for n in _BROWN_PREFIXES) for path in table.paths])


def _from_pieces(words):
    """Return the mean of the teacher's vectors for each word's pieces, the first counted twice."""
    pieces = AutoModel.from_pretrained(BASE).get_input_embeddings().weight.detach().numpy()
    pieces = pieces - pieces.mean(axis=0)
    pieces = pieces @ np.linalg.eigh(pieces.T @ pieces)[1][:, -_PIECE_WIDTH:]
    tokenizer = AutoTokenizer.from_pretrained(BASE).backend_tokenizer
    rows = np.empty((len(words), _PIECE_WIDTH), np.float32)
    for start in range(0, len(words), 50_000):
        found = tokenizer.encode_batch_fast(words[start : start + 50_000], add_special_tokens=False)
        numbers = [own.ids[:1] + own.ids or [0] for own in found]
        firsts = np.cumsum([0, *map(len, numbers[:-1])])
        rows[start : start + 50_000] = np.add.reduceat(pieces[np.concatenate(numbers)], firsts)
    return unit_length(rows)


def _list_facts(keys, lists):
    """How often a word is a whole name, the first word of one, or a later word, in each list."""
    for names in lists.values():
        split = [name.split() for name in names]
        roles = [min(n, 1) + (len(words) > 1) for words in split for n in range(len(words))]
        totals = np.zeros((len(keys) + 1, 3), np.float32)
        np.add.at(totals, (find_rows(keys, _keys([w for words in split for w in words])), roles), 1)
        yield np.minimum(np.log1p(totals[:-1]) * 2, 4).astype(np.float16)


def _known_names(counts, lists):
    together = sum(counts.values(), Counter())
    common = [
        w for w, n in together.most_common(60_000) if w.isalpha() and n > 10 * together[w.lower()]
    ]
    written = [
        name for (source, _), names in lists.items() if source == "written" for name in names
    ]
    return sorted({*common[:_KNOWN_NAMES], *filter(str.isalpha, written)})


def build_prior(data, find_pipeline, lists, induced):
    counts = {language: _count_words(data, patterns) for language, patterns in RAW.items()}
    tables = []
    for name, widths in VECTORS.items():
        vectors = read_vectors(find_pipeline(name))
        rows = unit_length(vectors.take(np.arange(vectors.n_rows)))
        kept = [i for i, word in enumerate(vectors.words) if word.strip()]
        tables.append(([vectors.words[i] for i in kept], vectors.entries[kept], rows, widths))
    for table in (bundled_table("es", BrownTable), induced, bundled_table("en", BrownTable)):
        order, words = np.argsort(table.content["rarities"], kind="stable"), table.words()
        rows = _brown_rows(table)
        tables.append(([words.text(i) for i in order], table.entries[order], rows, (20, 12)))
    keys, words = _choose_keys(counts, [table[0] for table in tables], lists)
    tables.append((words, np.arange(len(words)), _from_pieces(words), _PIECE_WIDTHS))
    facts = [_count_facts(keys, found).astype(np.float16) for found in counts.values()]
    facts += [block for table in tables for block in _by_case(keys, *table)]
    return Prior(keys, np.hstack([*facts, *_list_facts(keys, lists)]), _known_names(counts, lists))
