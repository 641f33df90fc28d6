"""Entity F1 on Bosque, with its contractions rejoined, and on MiniHAREM."""

from common import DATA, examples, f1, first_tokens, header, model_path, row, train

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
    header(
        "Recipe",
        "Bosque, first 10,000 tokens",
        "First 20,000",
        "All",
        "As running text",
        "MiniHAREM",
    )
    for name, (recipe, overrides) in MODELS.items():
        few, small, full, on_harem = (
            train(recipe, labelled, overrides | {"nlp.lang": "pt"})
            for labelled in (
                first_tokens(training, 10_000),
                first_tokens(training, 20_000),
                training,
                harem,
            )
        )
        running = [running_text(full, example) for example in test]
        row(
            name,
            f1(few, test),
            f1(small, test),
            f1(full, test),
            f1(full, running),
            f1(on_harem, mini),
        )


if __name__ == "__main__":
    main()
