"""The human-labelled corpora behind the bundled model, as text, in their own conventions."""

import random
import re
from typing import NamedTuple

from model_labelled import DETAILS

from spacy_wordrep_ner.corpus.documents import read_documents, unpacked
from spacy_wordrep_ner.corpus.examples import read_examples
from spacy_wordrep_ner.distill.labelled import Passage
from spacy_wordrep_ner.text.tokenizer import blank

UNKNOWN = "?"

_SAME_AS = {
    "PER": "person politician scientist writer researcher musicalartist",
    "ORG": "organisation politicalparty university band corporation group magazine",
    "LOC": "location country astronomicalobject",
    "MISC": "misc LEG album song book poem award election event conference creative-work product "
    "programlang academicjournal",
}
_LABEL_OF = {kind: label for label, kinds in _SAME_AS.items() for kind in [label, *kinds.split()]}
_MASKS = {"@lmrei": "@user", "TURLURL": "http://t.co/x"}
_NO_SPACE_BEFORE = re.compile(r"[,.;:!?)\]»”%]+|'s|’s|n't|'re|'m|'ll|'ve|'d")
_NO_SPACE_AFTER = re.compile(r"[(\[¿¡«“$]")
_MEDDOCAN = {
    "PER": "NOMBRE_SUJETO_ASISTENCIA NOMBRE_PERSONAL_SANITARIO",
    "ORG": "HOSPITAL INSTITUCION CENTRO_SALUD",
    "LOC": "TERRITORIO PAIS",
    "ADDRESS": "CALLE",
    "DATE": "FECHAS",
    "AGE": "EDAD_SUJETO_ASISTENCIA",
    "ID": "ID_SUJETO_ASISTENCIA ID_CONTACTO_ASISTENCIAL ID_ASEGURAMIENTO "
    "ID_TITULACION_PERSONAL_SANITARIO ID_EMPLEO_PERSONAL_SANITARIO",
    "PHONE": "NUMERO_TELEFONO NUMERO_FAX",
    "EMAIL": "CORREO_ELECTRONICO",
}
_BETWEEN_PARTS = re.compile(r"[ ,.()-]*(?:(?:CP|C\.P\.?):? ?)?")


class Sentence(NamedTuple):
    words: list[str]
    spans: list[tuple[int, int, str]]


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


def tweet_splits(data):
    """Of every eight tweets, two are for testing and one is for choosing settings."""
    tweets = read(data / "open_gold/es-xlime.conll.xz")
    splits = {"train": [], "dev": [], "test": []}
    for number, tweet in enumerate(tweets):
        splits[{0: "test", 4: "test", 1: "dev"}.get(number % 8, "train")].append(tweet)
    return splits


def _corpora(data):
    def open_gold(*names):
        return [doc for name in names for doc in read(data / f"open_gold/{name}.conll.xz")]

    bosque = data / "uner_bosque/pt_bosque-ud-train.iob2"
    return {
        "ancora": read(data / "ancora/train.conll"),
        "bosque": read(bosque, join_contractions=True),
        "nerde": open_gold("pt-nerde-train"),
        "xlime": tweet_splits(data)["train"],
        "ewt": open_gold("en-uner_ewt-dev", "en-uner_ewt-test"),
        "btc": open_gold("en-btc-train"),
        "wnut": open_gold("en-wnut17-train", "en-wnut17-dev"),
        "wikigold": open_gold("en-wikigold-all"),
        "crossner": open_gold("en-crossner"),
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


def _runs_of_sentences(documents, shuffler, most_words=250):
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


def _passage(sentences):
    (text, starts), spans, offset = as_text(sentences), [], 0
    for sentence in sentences:
        for start, end, label in sentence.spans:
            stop = starts[offset + end - 1] + len(sentence.words[end - 1])
            # We never mark @mentions, which all look alike to the model.
            if text[starts[offset + start]] != "@":
                known = label != UNKNOWN
                spans.append(
                    (starts[offset + start], stop, label if known else "ORG", float(known))
                )
        offset += len(sentence.words)
    return Passage(text, spans)


def passages(data):
    """Return the training passages of each corpus."""
    return {
        name: list(map(_passage, _runs_of_sentences(documents, random.Random(0))))
        for name, documents in _corpora(data).items()
    }


def clinical_records(data, split):
    with unpacked(data / "meddocan/meddocan-brat.tar.xz") as folder:
        return read_documents(folder / split).documents


def _in_our_convention(note):
    """An address runs on over its postcode and town, which MEDDOCAN marks apart."""
    label_of = {kind: label for label, kinds in _MEDDOCAN.items() for kind in kinds.split()}
    text, names, details = note.text, [], []
    for start, end, kind in sorted(note.spans):
        label, has_digit = label_of.get(kind), re.search(r"\d", text[start:end])
        is_postcode = label == "LOC" and has_digit
        if label in ("PER", "ORG", "LOC") and not is_postcode:
            names.append((start, end, label, 1.0))
        after_address = details and details[-1][2] == "ADDRESS"
        if (
            label == "LOC"
            and after_address
            and _BETWEEN_PARTS.fullmatch(text, details[-1][1], start)
        ):
            end += text[end : end + 1] == ")" and "(" in text[details[-1][1] : start]
            details[-1] = details[-1][0], end, "ADDRESS", 1.0
        elif is_postcode or (label in DETAILS and (label != "ID" or has_digit)):
            details.append((start, end, "ADDRESS" if is_postcode else label, 1.0))
    return Passage(text, names + details)


def clinical_notes(data, split="train"):
    """Return MEDDOCAN's notes, with their names and details."""
    return list(map(_in_our_convention, clinical_records(data, split)))


def mended_by(found, human):
    """Return the teacher's passage, with the human labels in place of those that they overlap."""

    def clash(a, b):
        return a[0] < b[1] and b[0] < a[1] and (a[2] in DETAILS) == (b[2] in DETAILS)

    kept = [span for span in found.found if not any(clash(span, own) for own in human.found)]
    return found._replace(found=sorted(kept + human.found))
