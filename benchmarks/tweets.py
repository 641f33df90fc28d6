"""Tables 2 to 4 of Claeser et al. 2018, the `tweets` recipe, repair rules and language ID."""

import argparse

from common import (
    DATA,
    consume,
    examples,
    f1,
    first_tokens,
    header,
    load_peer,
    model_path,
    predictions,
    row,
    timed,
    train,
)

import numpy as np
from sklearn.metrics import f1_score

from spacy_wordrep_ner.pipelines import evaluation
from spacy_wordrep_ner.text.tokenizer import blank

FILES = {
    "first_names": "first_names",
    "surnames": "surnames",
    "places": "us_places",
    "groups": "bands",
    "games": "games",
}
LISTS = {
    name: str(DATA / f"gazetteers/{file}.txt")
    for name, file in (FILES | {"films": "films"}).items()
}
CLAESER = {f"paths.{name}": LISTS[name] for name in ("first_names", "surnames", "places")}
TWEETS = {f"paths.{name}": path for name, path in LISTS.items()} | {
    "paths.brown": str(DATA / "brown/en-twitter-c800.paths.xz"),
    "paths.vectors": model_path("en_core_web_lg"),
}
# Entity F1 on the shared task's test set, and token macro F1 from 30, 80, 120 and 200 thousand.
PUBLISHED = {
    "svm": (48, [25, 38, 43, 40]),
    "tree": (43, [33, 39, 45, 48]),
    "knn": (44, [34, 39, 44, 45]),
    "forest": (45, [40, 43, 48, 48]),
    "adaboost": (39, [23, 27, 28, 28]),
}
TABLE_4 = {
    "EVENT": 16.39,
    "GROUP": 30.53,
    "LOC": 58.51,
    "ORG": 21.40,
    "OTHER": 6.67,
    "PER": 66.11,
    "PROD": 54.11,
    "TIME": 5.06,
    "TITLE": 17.93,
    "All": 53.65,
}
RULES = {
    "gazetteers": {"gazetteer_rule": True},
    "capitalised gazetteers": {"gazetteer_rule": True, "capitalised_only": True},
    "`de`": {"de_rule": True},
    "`the`": {"the_rule": True},
    "all, as in the paper": {"gazetteer_rule": True, "de_rule": True, "the_rule": True},
}


def claeser(training, classifier, repair=False):
    nlp = train(
        "claeser",
        training,
        CLAESER
        | {
            "components.wordrep_codeswitch_ner.classifier": classifier,
            "components.wordrep_codeswitch_ner.min_docs": 1,
        },
    )
    if not repair:
        nlp.remove_pipe("wordrep_repair")
    return nlp


def token_macro_f1(nlp, labelled):
    pairs = ((e.reference, e.predicted) for e in predictions(nlp, labelled))
    gold, found = (
        [token.ent_type_ for doc in docs for token in doc] for docs in zip(*pairs, strict=True)
    )
    return round(100 * f1_score(gold, found, average="macro"))


def classifiers(training, dev):
    sizes = (30_000, 80_000, 120_000, 200_000)
    header(
        "Classifier",
        "Entity F1 (published)",
        "Seconds",
        *(f"Macro F1 from {n:,} tokens" for n in sizes),
    )
    for name, (published, curve) in PUBLISHED.items():
        seconds, nlp = timed(claeser, training, name)
        ours = [token_macro_f1(claeser(first_tokens(training, n), name), dev) for n in sizes]
        row(
            name,
            f"{f1(nlp, dev)} ({published})",
            round(seconds),
            *(f"{a} ({b})" for a, b in zip(ours, curve, strict=True)),
        )


def rules(training, dev):
    """Scored on a third of the training set, since the recipes' rules are chosen here."""
    rest, third = [e for i, e in enumerate(training) if i % 3], training[::3]
    pipelines = {"SVM": claeser(rest, "svm"), "`tweets`": train("tweets", rest, TWEETS)}
    tagged = [predictions(nlp, third) for nlp in pipelines.values()]
    header("Repair rule", *pipelines)
    for name, switches in ({"none": {}} | RULES).items():
        nlp = blank("es")
        off = dict.fromkeys(["gazetteer_rule", "de_rule", "the_rule"], False)
        nlp.add_pipe("wordrep_repair", config=off | switches).initialize(
            gazetteers={"GROUP": LISTS["groups"], "TITLE": LISTS["games"]}
        )
        row(name, *(f1(nlp, found) for found in tagged))


def recipes(training, dev):
    svm = claeser(training, "svm", repair=True)
    pipelines = {"`claeser`": svm, "With all three rules": svm}
    pipelines |= {
        "`tweets`": train("tweets", training, TWEETS),
        "No files": train("tweets", training),
    }
    columns = []
    for name, nlp in pipelines.items():
        if name == "With all three rules":
            lists = {"GROUP": LISTS["groups"], "TITLE": LISTS["games"]}
            nlp.replace_pipe("wordrep_repair", "wordrep_repair").initialize(gazetteers=lists)
        columns.append({r[0]: r[3] for r in evaluation.score(predictions(nlp, dev)).rows()})
    header("F1 on dev", "Published SVM", *pipelines)
    for label, published in TABLE_4.items():
        row(label, published, *(column[label] for column in columns))

    texts = [example.reference.text for example in training]
    header("Tweets already tokenised", "Tokens a second")
    timed_ones = {
        "`tweets`": pipelines["`tweets`"],
        "`stacked`": train("stacked", training),
        "spaCy `ner`": load_peer(),
    }
    for name, nlp in timed_ones.items():
        nlp = type(nlp).from_config(nlp.config).from_bytes(nlp.to_bytes())  # empties the caches
        nlp("Ana vive en Lima. ana vive en lima.")
        seconds, n_tokens = timed(consume, nlp.pipe([nlp.make_doc(text) for text in texts]))
        row(name, round(n_tokens / seconds))


def language(training, dev):
    nlp = blank("es")
    nlp.add_pipe("wordrep_language")
    header("Language ID", "Macro F1 of SPA and ENG")
    for split in ("dev", "test"):
        pairs = [
            ({"SPA": "es", "ENG": "en"}[gold.ent_type_], str(token._.language))
            for example in predictions(nlp, examples(DATA / f"langid/{split}.conll", 1))
            for gold, token in zip(example.reference, example.predicted, strict=True)
            if gold.ent_type_ in ("SPA", "ENG")
        ]
        row(
            split,
            f"{100 * f1_score(*np.transpose(pairs), labels=['es', 'en'], average='macro'):.2f}",
        )


def main():
    parts = {part.__name__: part for part in (language, rules, recipes, classifiers)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", help=f"any of {', '.join(parts)}; by default all")
    training, dev = (examples(DATA / f"tweets/{split}.conll", 1) for split in ("train", "dev"))
    for name in parser.parse_args().parts or parts:
        parts[name](training, dev)


if __name__ == "__main__":
    main()
