"""`wordrep-ner train`: from a labelled file to a saved pipeline."""

from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, NamedTuple

import typer

from ..base.errors import UserError
from .options import Code, Encoding, JoinContractions, TagNames, split_labels

if TYPE_CHECKING:
    from spacy.language import Language

    from ..corpus.documents import Corpus


def _overrides(settings: list[str]) -> dict[str, Any]:
    from ..base.json_files import json_value

    overrides = {}
    for setting in settings:
        name, equals, value = setting.partition("=")
        if not equals or "." not in name:
            raise UserError(
                "--set takes SECTION.KEY=VALUE, such as components.wordrep_crf_ner.l2=1, "
                f"not {setting!r}."
            )
        try:
            overrides[name] = json_value(value)
        except ValueError:
            overrides[name] = value
    return overrides


class _Files(NamedTuple):
    train: Path
    dev: Path | None
    read: Callable[[Path], "Corpus"]
    joined: bool  # whether to rejoin Portuguese contractions


def _train(config: str, overrides: dict[str, Any], files: _Files) -> tuple["Language", list[str]]:
    from ..pipelines import evaluation, recipes, training_set

    recipe, corpus = recipes.load_recipe(config, overrides), files.read(files.train)
    dev_corpus = files.read(files.dev) if files.dev else None
    examples, dev = training_set.split_corpus(recipe, corpus, dev_corpus, files.joined)
    if "nlp.lang" not in overrides and config in recipes.recipe_names():
        training_set.check_language(recipe, corpus, examples)
    del corpus, dev_corpus
    nlp = recipes.train_pipeline(recipe, examples, dev)
    report = [f"Trained on {len(examples):,} docs of {files.train}, as language {nlp.lang!r}."]
    if not dev:
        return nlp, [*report, "Too few docs to hold any out: no scores."]
    scores = evaluation.score_pipeline(nlp, dev)
    nlp.meta["performance"] = scores.to_dict()
    dev_name = files.dev or f"{len(dev):,} docs held out of {files.train}"
    return nlp, [*report, f"Scores on {dev_name}:\n{scores.table_with_doubt()}"]


def _teach(
    model: str, overrides: dict[str, Any], files: _Files, labels: list[str] | None, details: bool
) -> tuple["Language", list[str]]:
    from ..pipelines import teaching

    corpus, dev_corpus = files.read(files.train), files.read(files.dev) if files.dev else None
    base = teaching.BaseSpec(model, overrides.pop("nlp.lang", None), overrides, details)
    examples, dev = map(list, base.examples(corpus, dev_corpus, files.joined))
    nlp = base.taught(examples, labels)
    report = teaching.what_changed(base, nlp, examples, dev, labels)
    first = (
        f"Taught {model} from {len(examples):,} docs of {files.train}, as language {nlp.lang!r}."
    )
    return nlp, [first, *(f"\n{paragraph}" for paragraph in report)]


def train(
    train: Annotated[Path, typer.Argument(help="A labelled file, folder or archive.")],
    output: Annotated[Path, typer.Option(help="The folder to save the pipeline in.")],
    dev: Annotated[
        Path | None, typer.Option(help="Labelled text to score on. By default a tenth of TRAIN.")
    ] = None,
    base: Annotated[
        str | None,
        typer.Option(
            metavar="bundled|DIR",
            help="Teach this model, which keeps what it knows, in place of starting afresh.",
        ),
    ] = None,
    labels: Annotated[
        str | None,
        typer.Option(help="With --base: the labels whose every entity is marked, as in PER,ORG."),
    ] = None,
    details: Annotated[
        bool, typer.Option("--details", help="With --base: teach details, and not names.")
    ] = False,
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
    """Train on labelled text, or teach a model more, and print scores by label."""
    from ..corpus.documents import read_documents
    from ..pipelines.loading import import_code
    from ..saving.folders import check_replaceable, save_pipeline
    from ..saving.terms import add_terms

    import_code(code)
    check_replaceable(output)
    if base and config != "default":
        raise UserError("--base keeps the settings of its model, so it takes no --config.")
    if (labels or details) and not base:
        raise UserError("--labels and --details are for teaching, and need --base.")
    overrides = _overrides(settings or []) | ({"nlp.lang": lang} if lang else {})
    read = partial(read_documents, encoding=encoding, tag_names=tag_names)
    files = _Files(train, dev, read, join_contractions)
    if base:
        nlp, report = _teach(base, overrides, files, split_labels(labels), details)
    else:
        nlp, report = _train(config, overrides, files)
    add_terms(nlp, {"name": credit or train.name, "license": terms})
    save_pipeline(nlp, output)
    print(report[0], f"Saved to {output}.", *report[1:], sep="\n")
