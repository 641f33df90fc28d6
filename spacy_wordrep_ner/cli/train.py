"""`wordrep-ner train`: from a labelled file to a saved pipeline."""

import warnings
from pathlib import Path
from typing import Annotated, Any

import typer

from .options import Code, Encoding, JoinContractions, TagNames

# With fewer, a score can easily be five points off.
_ENOUGH_DEV_ENTITIES = 300


def _overrides(settings: list[str]) -> dict[str, Any]:
    import srsly

    overrides = {}
    for setting in settings:
        name, equals, value = setting.partition("=")
        if not equals or "." not in name:
            raise ValueError(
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
            help="A config file, or a recipe: default, accurate (best for other languages), "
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
    from ..pipeline import evaluation, recipes, saving, training_set
    from ..pipeline.loading import import_code
    from ..pipeline.terms import add_terms

    if any(str(path) == "-" or path.is_fifo() for path in (train, dev) if path):
        raise ValueError("Training reads its data more than once, so it needs files, not pipes.")
    if dev and dev.resolve() == train.resolve():
        warnings.warn(
            "--dev is the training set, so its scores will be far too high.", stacklevel=1
        )
    import_code(code)
    saving.check_replaceable(output)
    recipe = recipes.load_recipe(
        config, _overrides(settings or []) | ({"nlp.lang": lang} if lang else {})
    )
    options = {"encoding": encoding, "join_contractions": join_contractions, "keep_pos": True}
    options["tag_names"] = tag_names
    examples = training_set.read_training_set(recipe, train, **options)
    if dev:
        dev_examples, dev_name = training_set.read_labelled(recipe, dev, **options), str(dev)
    else:
        examples, dev_examples = training_set.hold_out(examples)
        dev_name = f"{len(dev_examples):,} docs held out of {train}"
    # The pipeline reads its own copies, so these are let go as soon as they are written for it.
    n_docs, once = len(examples), iter(examples)
    del examples
    nlp = recipes.train_pipeline(recipe, once, dev_examples)
    add_terms(nlp, {"name": credit or train.name, "license": terms})
    scores = evaluation.score(evaluation.predict(nlp, evaluation.in_vocab_of(nlp, dev_examples)))
    if dev_examples:
        nlp.meta["performance"] = scores.to_dict()
    saving.save_pipeline(nlp, output)
    print(f"Trained on {n_docs:,} docs of {train}, as language {nlp.lang!r}.")
    print(f"Saved to {output}.")
    if not dev_examples:
        print("Too few docs to hold any out: no scores.")
        return
    print(f"Scores on {dev_name}:\n{scores.table()}")
    if (n_entities := scores.total[2]) < _ENOUGH_DEV_ENTITIES:
        print(f"With only {n_entities} entities to score on, these figures are rough.")
