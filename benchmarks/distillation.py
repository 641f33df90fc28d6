"""`wordrep-ner distill` from XLM-R that was fine-tuned on CoNLL-2002, beside that teacher."""

import argparse

from common import CONLL, DATA, WORK, examples, f1, header, row

import numpy as np
import spacy
from fine_tuning import fine_tune, merge
from model_labelled import FOUR_LABELS, TaggedWords

from spacy_wordrep_ner.base.iob import bio_names, bio_numbers
from spacy_wordrep_ner.bulk.inputs import Inputs
from spacy_wordrep_ner.cli.distill import distill
from spacy_wordrep_ner.cli.text_options import InputFormat
from spacy_wordrep_ner.corpus.scoring import Scores
from spacy_wordrep_ner.distill.distillation import words_a_second
from spacy_wordrep_ner.distill.teachers import load_teacher
from spacy_wordrep_ner.pipelines.evaluation import character_spans

TEACHER, TEXT, STUDENT = (WORK / name for name in ("conll-teacher", "conll-text.txt", "student"))
TAGS = bio_names(FOUR_LABELS)


def tagged_words(labelled):
    for doc in (example.reference for example in labelled):
        spans = ((ent.start, ent.end, FOUR_LABELS.index(ent.label_)) for ent in doc.ents)
        allowed = np.eye(len(TAGS), dtype=bool)[bio_numbers(spans, len(doc))]
        yield TaggedWords(doc.text, [token.idx for token in doc], allowed)


def write_text(n_words):
    """The teacher's own training text, and then other news. None of it is in testb."""
    texts = [example.text for example in examples(CONLL["train"], 4)]
    texts += [example.text for example in examples(DATA / "ancora/train.conll")]
    news = Inputs([DATA / "silver/es-news.jsonl.xz"], None, "text", "utf-8", skip_bad=False)
    texts += news.lines()
    sizes = np.cumsum([text.count(" ") for text in texts])
    TEXT.write_text("\n".join(texts[: sizes.searchsorted(n_words)]), "utf-8")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--words", type=int, default=1_200_000, help="how much text to label")
    arguments = parser.parse_args()
    if not TEACHER.exists():
        epochs = [list(tagged_words(examples(CONLL["train"], size))) for size in (2, 3)]
        fine_tune(epochs, TAGS, WORK / "conll-adapter")
        merge(WORK / "conll-adapter", TEACHER)
    if not STUDENT.exists():
        write_text(arguments.words)
        distill([TEXT], STUDENT, str(TEACHER), int8=True, input_format=InputFormat.lines)

    testb = examples(CONLL["testb"])
    texts = [example.text for example in testb]
    teacher, student = load_teacher(str(TEACHER), "es").find, spacy.load(STUDENT)
    found = ([span[:3] for span in spans] for spans in teacher(texts))
    scores = Scores(zip(found, (character_spans(e.reference) for e in testb), strict=True))
    slow = words_a_second(teacher, texts[:40])
    header("testb", "F1", "Words a second, from raw text")
    row("Teacher", round(100 * scores.f1, 2), round(slow))
    fast = words_a_second(lambda some: list(student.pipe(some)), texts)
    row("Student", f1(student, testb), f"{fast:,.0f} ({fast / slow:.0f}×)")


if __name__ == "__main__":
    main()
