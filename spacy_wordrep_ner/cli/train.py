"""`wordrep-ner train`: from a labelled file to a saved pipeline."""

import sys
import warnings
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from .options import Code, Encoding, JoinContractions

if TYPE_CHECKING:
    from spacy.training import Example
    from thinc.api import Config

_SENTENCES_PER_DOC = 10
_FEWEST_DOCS = 10
_TOLERATED_MISALIGNMENT = 0.005


def _misaligned(examples: list["Example"]) -> float:
    found = [
        example.predicted.char_span(ent.start_char, ent.end_char) is None
        for example in examples
        for ent in example.reference.ents
    ]
    return sum(found) / max(len(found), 1)


def _read(config: "Config", path: Path, **options: Any) -> list["Example"]:
    from ..corpus.examples import read_examples
    from ..pipeline.tokenizer import blank

    nlp = blank(
        config["nlp"]["lang"], config["nlp"].get("tokenizer", {"@tokenizers": "spacy.Tokenizer.v1"})
    )
    examples = list(read_examples(nlp, path, sentences_per_doc=_SENTENCES_PER_DOC, **options))
    if len(examples) < _FEWEST_DOCS:
        examples = list(read_examples(nlp, path, **options))
    if not examples:
        raise ValueError(f"{path} holds no labelled text.")
    return examples


def _choose_tokenizer(config: "Config", path: Path, **options: Any) -> list["Example"]:
    """Read the training set, with finer tokens if the config leaves that open and it helps."""
    from ..pipeline.tokenizer import TOKENIZER

    tokenizer = config["nlp"].get("tokenizer")
    with warnings.catch_warnings(record=True) as notes:
        examples = _read(config, path, **options)
    if (
        tokenizer == {"@tokenizers": TOKENIZER}
        and (lost := _misaligned(examples)) > _TOLERATED_MISALIGNMENT
    ):
        tokenizer["style"] = "fine"
        with warnings.catch_warnings(record=True) as fine_notes:
            finer = _read(config, path, **options)
        if (still_lost := _misaligned(finer)) < lost / 2:
            shares = f"{lost:.1%} of the entities end inside a token, and with it {still_lost:.1%}"
            print(f"Using the fine tokeniser: {shares}.", file=sys.stderr)
            examples, notes = finer, fine_notes
        else:
            del tokenizer["style"]
    for message in dict.fromkeys(str(note.message) for note in notes):
        warnings.warn(message, stacklevel=1)
    return examples


def _overrides(settings: list[str]) -> dict[str, Any]:
    import srsly

    overrides = {}
    for setting in settings:
        name, equals, value = setting.partition("=")
        if not equals or "." not in name:
            raise ValueError(f"--set takes SECTION.KEY=VALUE, not {setting!r}.")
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
    config: Annotated[str, typer.Option(help="A recipe's name, or a config file.")] = "default",
    settings: Annotated[
        list[str] | None,
        typer.Option("--set", help="Override the config, as in paths.brown=my.paths. Repeatable."),
    ] = None,
    terms: Annotated[str, typer.Option(help="The corpus's licence, for meta.json.")] = "not stated",
    credit: Annotated[str | None, typer.Option(help="The corpus's name, for meta.json.")] = None,
    join_contractions: JoinContractions = False,
    encoding: Encoding = None,
    code: Code = None,
) -> None:
    """Train on labelled text, and print scores by label."""
    from ..pipeline import evaluation, recipes
    from ..pipeline.loading import import_code
    from ..pipeline.terms import record_terms

    if any(str(path) == "-" or path.is_fifo() for path in (train, dev) if path):
        raise ValueError("Training reads its data more than once, so it needs files, not pipes.")
    import_code(code)
    recipes.check_replaceable(output)
    recipe = recipes.load_recipe(
        config, _overrides(settings or []) | ({"nlp.lang": lang} if lang else {})
    )
    options = {"encoding": encoding, "join_contractions": join_contractions, "keep_pos": True}
    examples = _choose_tokenizer(recipe, train, **options)
    if dev:
        dev_examples, dev_name = _read(recipe, dev, **options), str(dev)
    else:
        examples, dev_examples = recipes.hold_out(examples)
        dev_name = f"{len(dev_examples):,} docs held out of {train}"
    nlp = recipes.train_pipeline(recipe, examples, dev_examples)
    record_terms(nlp, credit or train.name, terms)
    scores = evaluation.score(evaluation.predict(nlp, evaluation.in_vocab_of(nlp, dev_examples)))
    if dev_examples:
        nlp.meta["performance"] = scores.to_dict()
    recipes.save_pipeline(nlp, output)
    print(f"Trained on {len(examples):,} docs of {train}, and saved to {output}.")
    print(
        f"Scores on {dev_name}:\n{scores.table()}"
        if dev_examples
        else "Too few docs to hold any out: no scores."
    )
