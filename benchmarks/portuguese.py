"""Entity F1 on Bosque, with its contractions rejoined, and on MiniHAREM."""

from common import DATA, examples, f1, header, model_path, row, train

from accuracy import running_text

MODELS = {
    "`default`": ("default", {}),
    "`stacked`": ("stacked", {}),
    "`accurate` with `pt_core_news_md` vectors": (
        "accurate",
        {"paths.vectors": model_path("pt_core_news_md")},
    ),
}


def main():
    training, test = (
        examples(
            DATA / f"uner_bosque/pt_bosque-ud-{split}.iob2", language="pt", join_contractions=True
        )
        for split in ("train", "test")
    )
    harem, mini = (
        examples(DATA / f"harem/{name}.json", language="pt")
        for name in ("FirstHAREM-selective-train", "MiniHAREM-selective")
    )
    # The bundled encoder learned from all of Bosque's training set, so a part of it shows nothing.
    header("Recipe", "Bosque", "Bosque as running text", "MiniHAREM")
    for name, (recipe, overrides) in MODELS.items():
        on_bosque, on_harem = (
            train(recipe, labelled, overrides | {"nlp.lang": "pt"})
            for labelled in (training, harem)
        )
        running = [running_text(on_bosque, example) for example in test]
        row(name, f1(on_bosque, test), f1(on_bosque, running), f1(on_harem, mini))


if __name__ == "__main__":
    main()
