"""`wordrep-ner train`: from a labelled file to a saved pipeline."""

from functools import partial
from pathlib import Path
from typing import Annotated, Any

import typer

from ..base.errors import UserError
from .options import Code, Encoding, JoinContractions, TagNames

# With fewer, a score can easily be five points off.
_ENOUGH_DEV_ENTITIES = 300


def _overrides(settings: list[str]) -> dict[str, Any]:
    import srsly

    overrides = {}
    for setting in settings:
        name, equals, value = setting.partition("=")
        if not equals or "." not in name:
            raise UserError(
                "--set takes SECTION.KEY=VALUE, such as components.wordrep_crf_ner.l2=1, "
                f"not {setting!r}."
            )
        try:
            overrides[name] = srsly.json_loads(value)
        except ValueError:
            overrides[name] = value
    return overrides


def train(
    train: Annotated[Path, typer.Argument(help="A labelled file, folder or archive.")],
    output: Annotated[Path, typer.Option(help="The folder to save the pipeline in.")],
    dev: Annotated[
        Path | None, typer.Option(help="Labelled text to score on. By default a tenth of TRAIN.")
    ] = None,
    lang: Annotated[
        str | None, typer.Option(help="The language code, if not the recipe's.")
    ] = None,
    config: Annotated[
        str,
        typer.Option(
            help="A config file, or a recipe: default, accurate (takes more resources), "
            "induced, tweets, paper, stacked or claeser."
        ),
    ] = "default",
    settings: Annotated[
        list[str] | None,
        typer.Option("--set", help="Override the config, as in paths.brown=my.paths. Repeatable."),
    ] = None,
    terms: Annotated[str, typer.Option(help="The corpus's licence, for meta.json.")] = "not stated",
    credit: Annotated[str | None, typer.Option(help="The corpus's name, for meta.json.")] = None,
    join_contractions: JoinContractions = False,
    encoding: Encoding = None,
    tag_names: TagNames = None,
    code: Code = None,
) -> None:
    """Train on labelled text, and print scores by label."""
    from ..components.shared.terms import add_terms
    from ..corpus.documents import read_documents
    from ..pipelines import evaluation, recipes, saving, training_set
    from ..pipelines.loading import import_code

    import_code(code)
    saving.check_replaceable(output)
    overrides = _overrides(settings or []) | ({"nlp.lang": lang} if lang else {})
    recipe = recipes.load_recipe(config, overrides)
    read = partial(read_documents, encoding=encoding, tag_names=tag_names)
    corpus = read(train)
    examples, dev_examples = training_set.split_corpus(
        recipe, corpus, read(dev) if dev else None, join_contractions
    )
    if "nlp.lang" not in overrides and config in recipes.recipe_names():
        training_set.check_language(recipe, corpus, examples)
    del corpus
    dev_name = dev or f"{len(dev_examples):,} docs held out of {train}"
    nlp = recipes.train_pipeline(recipe, examples, dev_examples)
    add_terms(nlp, {"name": credit or train.name, "license": terms})
    scores = evaluation.score(evaluation.predict(nlp, evaluation.in_vocab_of(nlp, dev_examples)))
    if dev_examples:
        nlp.meta["performance"] = scores.to_dict()
    saving.save_pipeline(nlp, output)
    print(f"Trained on {len(examples):,} docs of {train}, as language {nlp.lang!r}.")
    print(f"Saved to {output}.")
    if not dev_examples:
        print("Too few docs to hold any out: no scores.")
        return
    print(f"Scores on {dev_name}:\n{scores.table()}")
    if (n_entities := scores.total[2]) < _ENOUGH_DEV_ENTITIES:
        print(f"With only {n_entities} entities to score on, these figures are rough.")
