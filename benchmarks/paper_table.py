"""The nine rows of Table 6 in Copara et al. 2016, and the prototypes of its Table 5."""

import argparse
from pathlib import Path

from common import (
    CONLL,
    DATA,
    consume,
    examples,
    f1,
    header,
    induced,
    model_path,
    raw_paragraphs,
    row,
    timed,
)

from spacy_wordrep_ner.pipelines.recipes import load_recipe
from spacy_wordrep_ner.text.tokenizer import blank

ROWS = {
    "Baseline": ([], 80.02),
    "+ Binarisation": (["binarized"], 79.48),
    "+ Brown": (["brown"], 80.99),
    "+ Prototypes": (["prototypes"], 79.82),
    "+ Clustering": (["clusters"], 80.24),
    "+ Clustering + Prototypes": (["clusters", "prototypes"], 80.55),
    "+ Brown + Clustering": (["brown", "clusters"], 82.30),
    "+ Brown + Clustering + Prototypes": (["brown", "clusters", "prototypes"], 81.19),
    "+ English Brown + Clustering + Prototypes": (["english", "clusters", "prototypes"], 82.44),
}
TABLE_5 = {
    "B-ORG": "EFE, Gobierno, PP, Ayuntamiento",
    "I-ORG": "Nacional, Europea, Unidos, Civil",
    "B-MISC": "Liga, Copa, Juegos, Internet",
    "I-MISC": "Campeones, Ambiente, Ciudadana, Profesional",
    "B-LOC": "Madrid, Barcelona, Badajoz, Santander",
    "I-LOC": "Janeiro, York, Denis, Aires",
    "B-PER": "Francisco, Juan, Fernando, Manuel",
    "I-PER": "Alvarez, Lozano, Bosque, Ibarra",
    "O": "que, el, en, y",
}


def representations(training):
    """One pipeline that holds every table, for the rows to take theirs from."""
    nlp, vectors = blank("es"), model_path("es_core_news_md")
    english = str(DATA / "brown/en-c1000.paths.xz")
    for name, factory, source in [
        ("brown", "wordrep_brown", induced("brown")),
        ("english", "wordrep_brown", english),
        *((name, f"wordrep_{name}", vectors) for name in ("clusters", "binarized", "prototypes")),
    ]:
        component = nlp.add_pipe(factory, name, config={"attribute": name})
        component.initialize(lambda: training, source=source)
    return nlp


def trained(tables, names, training, recipe, changes, without=()):
    nlp = blank("es")
    for name in names:
        nlp.add_pipe(name, source=tables)
    settings = dict(load_recipe(recipe)["components"]["wordrep_crf_ner"], min_docs=1, **changes)
    if "features" in settings:
        settings["features"] = [spec for spec in settings["features"] if spec not in without]
    nlp.add_pipe(settings.pop("factory"), config=settings).initialize(lambda: training, nlp=nlp)
    return nlp


def plot(scores, path):
    import matplotlib.pyplot as plt

    figure, axes = plt.subplots(figsize=(7.5, 3.6), layout="constrained")
    axes.plot(
        [published for _, published in ROWS.values()],
        list(ROWS),
        "s",
        color="0.55",
        label="Published",
    )
    axes.plot(scores, list(ROWS), "o", label="Ours")
    axes.invert_yaxis()
    axes.grid(axis="y", color="0.9")
    axes.set(xlabel="F1 on CoNLL-2002 testb")
    axes.legend()
    figure.savefig(path, dpi=110)


def speed(tables, training):
    """The paper's features pair the clusters, which takes 15 more look-ups a token."""
    texts = list(raw_paragraphs(880_000))
    header("Tokens a second", "Brown alone", "All four", "Ratio")
    for recipe in ("paper", "default"):
        speeds = []
        for names in (["brown"], ["brown", "clusters", "binarized", "prototypes"]):
            changes = {"trainer": "lbfgs", "bundled_tables": False, "caseless": False}
            nlp = trained(tables, names, training, recipe, changes, without=["pos"])
            nlp("Ana vive en Lima.")
            seconds, n_tokens = timed(consume, nlp.pipe([nlp.make_doc(text) for text in texts]))
            speeds.append(round(n_tokens / seconds))
        row(f"`{recipe}` features", *speeds, f"{speeds[1] / speeds[0]:.0%}")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--trainer", default="crfsuite", help="lbfgs is many times quicker")
    parser.add_argument("--rows", type=int, nargs="*", default=range(1, len(ROWS) + 1))
    parser.add_argument("--plot", type=Path, help="where to draw the chart")
    parser.add_argument("--speed", action="store_true", help="time tagging instead")
    arguments = parser.parse_args()
    training, test = (examples(CONLL[split], 1, keep_pos=True) for split in ("train", "testb"))
    tables = representations(training)
    if arguments.speed:
        return speed(tables, training)

    header("Tag", "Published prototypes", "Ours")
    for tag, published in TABLE_5.items():
        row(tag, published, ", ".join(tables.get_pipe("prototypes").table.by_tag[tag][:4]))
    header("Model", "Published", f"Ours ({arguments.trainer})")
    scores = []
    for title, (names, published) in (list(ROWS.items())[number - 1] for number in arguments.rows):
        scores.append(
            f1(trained(tables, names, training, "paper", {"trainer": arguments.trainer}), test)
        )
        row(title, f"{published:.2f}", f"{scores[-1]:.2f}")
    if arguments.plot:
        plot(scores, arguments.plot)


if __name__ == "__main__":
    main()
