"""Tables 2 to 5 of Solorio and López López 2005, with Weka's J48 on the same folds."""

from common import CONLL, DATA, examples, first_tokens, header, model_path, row, timed

import numpy as np
import weka

from spacy_wordrep_ner.codeswitch.stacker import Stacker, StackerSettings
from spacy_wordrep_ner.corpus.documents import unpacked
from spacy_wordrep_ner.text.batch import Batch
from spacy_wordrep_ner.text.layout import Layout
from spacy_wordrep_ner.training.gold import read_gold
from spacy_wordrep_ner.training.tables import inner_model
from spacy_wordrep_ner.training.train import fitted_batch

WORDS, FOLDS = 20_000, 10
PUBLISHED = {
    "Spanish": [
        "91.1 / 84.8 / 98.8",
        "78.4 / 51.3 / 97.9",
        "91.1 / 84.8 / 98.8",
        "92.8 / 89.0 / 99.2",
    ],
    "Portuguese": [
        "71.5 / 80.5 / 98.0",
        "87.5 / 90.8 / 99.4",
        "82.7 / 86.4 / 99.3",
        "90.8 / 93.3 / 99.4",
    ],
}


def by_class(gold, found):
    """Per-token F1 of B, I and O."""
    pairs = ((gold == tag, found == tag) for tag in (1, 2, 0))
    return " / ".join(f"{200 * (a & b).sum() / (a.sum() + b.sum()):.1f}" for a, b in pairs)


def cross_validate(labelled, features, tagger, with_weka):
    settings = StackerSettings(features, False, False, "c45", {}, min_docs=1)
    stacker = Stacker.untrained(settings, tagger if "external" in features else None, {})
    gold = read_gold(labelled)
    batch = fitted_batch(Batch.of_docs([e.predicted for e in labelled], Layout()), gold, Layout())
    instances, classes = (array[:WORDS] for array in stacker.prepare(batch, gold))
    attributes, tree = stacker.schema.attributes, stacker.classifier
    tree.fit(instances[:500], classes[:500], attributes)  # compiles
    folds = np.random.default_rng(0).permutation(WORDS) % FOLDS
    found, seconds = np.zeros((2, WORDS), int), np.zeros(2)
    for held_out in (folds == fold for fold in range(FOLDS)):
        seconds[0] += timed(tree.fit, instances[~held_out], classes[~held_out], attributes)[0]
        found[0, held_out] = tree.probabilities(instances[held_out]).argmax(axis=1)
        if with_weka:
            found[1, held_out], taken = weka.j48(instances, classes, attributes, held_out, True)
            seconds[1] += taken
    tags = tagger.tag(batch).tags[:WORDS]
    alone = np.where(tags > 0, 2 - tags % 2, 0)
    return [by_class(classes, guess) for guess in (*found, alone)], seconds / FOLDS


def main():
    with unpacked(DATA / "mac_morpho/mac_morpho.zip") as folder:
        files = sorted(folder.rglob("*.txt"))[:5]
        portuguese = [example for file in files for example in examples(file, language="pt")]
    corpora = {"Spanish": examples(CONLL["testb"]), "Portuguese": portuguese}
    taggers = {"bundled": inner_model("bundled"), "md": inner_model(model_path("es_core_news_md"))}
    header("B / I / O F1", "Features", "Published", "On `es_core_news_md`", "On the bundled model")
    for language, corpus in corpora.items():
        labelled, published = first_tokens(corpus, WORDS), PUBLISHED[language]
        for number, features in enumerate(
            [["internal"], ["external"], ["internal", "external"]], 1
        ):
            (ours, j48, alone), seconds = cross_validate(
                labelled, features, taggers["bundled"], number == 3
            )
            (on_md, _, md_alone), _ = cross_validate(labelled, features, taggers["md"], False)
            if number == 1:
                row(language, "the tagger alone", published[0], md_alone, alone)
            row(language, " and ".join(features), published[number], on_md, ours)
        row(language, "the same, by J48", "", "", j48)
        row(
            language,
            "seconds a fold, ours and J48's",
            "",
            "",
            f"{seconds[0]:.2f} and {seconds[1]:.2f}",
        )


if __name__ == "__main__":
    main()
