"""The human-labelled corpora behind the bundled model, brought to one set of conventions."""

import random
import re
from collections import Counter
from typing import NamedTuple

import numpy as np

from spacy_wordrep_ner.corpus.examples import read_examples
from spacy_wordrep_ner.distill.labelled import Passage
from spacy_wordrep_ner.text.tokenizer import blank

LABELS = ("LOC", "MISC", "ORG", "PER")
TAGS = ("O", *(f"{role}-{label}" for label in LABELS for role in "BI"))
UNKNOWN = "?"

_SAME_AS = {
    "PER": "person politician scientist writer researcher musicalartist",
    "ORG": "organisation politicalparty university band corporation group magazine",
    "LOC": "location country astronomicalobject",
    "MISC": "misc album song book poem award election event conference creative-work product "
    "programlang academicjournal",
}
_LABEL_OF = {kind: label for label, kinds in _SAME_AS.items() for kind in [label, *kinds.split()]}
_MASKS = {"@lmrei": "@user", "TURLURL": "http://t.co/x"}
_NO_SPACE_BEFORE = re.compile(r"[,.;:!?)\]»”%]+|'s|’s|n't|'re|'m|'ll|'ve|'d")
_NO_SPACE_AFTER = re.compile(r"[(\[¿¡«“$]")
_ARTICLES = ("el", "del", "al")


class Sentence(NamedTuple):
    words: list[str]
    spans: list[tuple[int, int, str]]


class Corpus(NamedTuple):
    """Without `all_misc`, a capitalised word outside every span may still be MISC."""

    documents: list[list[Sentence]]
    all_misc: bool


def _sentence(sent):
    """Terms such as chemicals and genres are no names. With a capital, they may be."""
    spans = []
    for ent in sent.ents:
        label = _LABEL_OF.get(ent.label_, None if ent.text.islower() else UNKNOWN)
        if label and not (label == "MISC" and ent.label_ == "misc" and ent.text.islower()):
            spans.append((ent.start - sent.start, ent.end - sent.start, label))
    return Sentence([_MASKS.get(token.text, token.text) for token in sent], spans)


def read(path, **options):
    examples = read_examples(blank("xx"), path, **options)
    return [[_sentence(sent) for sent in example.reference.sents] for example in examples]


def places_as_loc(documents):
    """AnCora calls a country that acts ORG. A club has an article, as in "el Barcelona"."""

    def key(words, start, end):
        return start > 0 and words[start - 1].lower() in _ARTICLES, *words[start:end]

    sentences = [sentence for document in documents for sentence in document]
    counts = Counter((key(s.words, a, b), label) for s in sentences for a, b, label in s.spans)
    for words, spans in sentences:
        for number, (start, end, label) in enumerate(spans):
            place, body = (counts[key(words, start, end), found] for found in ("LOC", "ORG"))
            if label == "ORG" and place > body / 2:
                spans[number] = (start, end, "LOC")
    return documents


def tweet_splits(data):
    """Of every eight tweets, two are for testing and one is for choosing settings."""
    tweets = read(data / "open_gold/es-xlime.conll.xz")
    splits = {"train": [], "dev": [], "test": []}
    for number, tweet in enumerate(tweets):
        splits[{0: "test", 4: "test", 1: "dev"}.get(number % 8, "train")].append(tweet)
    return splits


def corpora(data):
    english = data / "open_gold"
    return {
        "ancora": Corpus(places_as_loc(read(data / "ancora/train.conll")), True),
        "bosque": Corpus(
            read(data / "uner_bosque/pt_bosque-ud-train.iob2", join_contractions=True), False
        ),
        "xlime": Corpus(tweet_splits(data)["train"], True),
        "ewt": Corpus(
            [d for part in ("dev", "test") for d in read(english / f"en-uner_ewt-{part}.conll.xz")],
            False,
        ),
        "wnut": Corpus(
            [d for part in ("train", "dev") for d in read(english / f"en-wnut17-{part}.conll.xz")],
            False,
        ),
        "wikigold": Corpus(read(english / "en-wikigold-all.conll.xz"), True),
        "crossner": Corpus(read(english / "en-crossner.conll.xz"), True),
    }


def as_text(sentences):
    """The text as people write it, and where each word starts."""
    text, starts, glued, in_quote = "", [], True, False
    for word in (word for sentence in sentences for word in sentence.words):
        in_quote ^= word == '"'
        closes = _NO_SPACE_BEFORE.fullmatch(word) or (word == '"' and not in_quote)
        text += "" if glued or closes else " "
        starts.append(len(text))
        text += word
        glued = _NO_SPACE_AFTER.fullmatch(word) or (word == '"' and in_quote)
    return text, starts


def allowed_tags(sentence, all_misc):
    """(words, tags): what the corpus leaves possible."""
    allowed = np.zeros((len(sentence.words), len(TAGS)), bool)
    allowed[:, 0] = True
    if not all_misc:
        capitals = np.array([word[0].isupper() for word in sentence.words])
        between = np.convolve(capitals, [1, 1, 0, 0, 0])[2:-2] > 0
        between &= np.convolve(capitals, [0, 0, 0, 1, 1])[2:-2] > 0
        allowed[:, TAGS.index("B-MISC")] = capitals
        allowed[:, TAGS.index("I-MISC")] = capitals | between
    for start, end, label in sentence.spans:
        allowed[start:end] = label == UNKNOWN
        if label != UNKNOWN:
            allowed[start, TAGS.index(f"B-{label}")] = True
            allowed[start + 1 : end, TAGS.index(f"I-{label}")] = True
    return allowed


def passages(documents, shuffler: random.Random, most_words=120):
    """Runs of sentences of any length, so that a model learns with context and without."""
    for document in documents:
        passage, room = [], 0
        for sentence in document:
            if passage and len(sentence.words) > room:
                yield passage
                passage = []
            if not passage:
                room = shuffler.randrange(most_words)
            passage.append(sentence)
            room -= len(sentence.words)
        yield passage


def records(corpus, shuffler, teacher=None):
    """Each passage's text and spans. Where the corpus leaves MISC out, the teacher finds it."""
    texts, gold = [], []
    for passage in passages(corpus.documents, shuffler, most_words=250):
        (text, starts), spans, offset = as_text(passage), [], 0
        for sentence in passage:
            for start, end, label in sentence.spans:
                stop = starts[offset + end - 1] + len(sentence.words[end - 1])
                known = label != UNKNOWN
                spans.append(
                    (starts[offset + start], stop, label if known else "MISC", float(known))
                )
            offset += len(sentence.words)
        texts.append(text)
        gold.append(spans)
    for spans, found in zip(gold, () if corpus.all_misc else teacher(texts), strict=False):
        spans += [
            (start, end, label, confidence)
            for start, end, label, confidence in found
            if label == "MISC" and not any(a < end and start < b for a, b, _, _ in spans)
        ]
    return list(map(Passage, texts, gold))
