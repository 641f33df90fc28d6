"""Training a pipeline from a config, through spaCy's own initialisation and training loop."""

import sys
import tempfile
from collections.abc import Callable, Iterable, Iterator, Mapping
from pathlib import Path
from typing import Any

from spacy import util
from spacy.language import Language
from spacy.pipeline import TrainablePipe
from spacy.training import Example, loop
from spacy.training.initialize import init_nlp
from spacy.util import registry
from thinc.api import Config

from ..base.errors import UserError
from ..saving.vocab import save_without_text
from ..training.annotations import copy_doc

_RECIPES = Path(__file__).parent.parent / "configs"
_GIVEN = "wordrep.GivenExamples"


def recipe_names() -> list[str]:
    return sorted(path.stem for path in _RECIPES.glob("*.cfg"))


def load_recipe(recipe: str | Path, overrides: dict[str, Any] | None = None) -> Config:
    """Open a recipe by name, or any config file.

    `overrides` have dotted keys, as in `spacy train`.
    """
    path = _RECIPES / f"{recipe}.cfg" if recipe in recipe_names() else Path(recipe)
    if not path.is_file():
        raise UserError(
            f"{recipe} is neither a config file nor a recipe ({', '.join(recipe_names())})."
        )
    config = util.load_config(path, interpolate=False)
    for dotted, value in (overrides or {}).items():
        *sections, key = dotted.split(".")
        section: Any = config
        for name in sections:
            section = section.get(name) if isinstance(section, dict) else None
        if not isinstance(section, dict):
            raise UserError(f"The config {recipe} has no {dotted} to set.")
        if sections == ["paths"] and key not in section:
            others = [name for name in recipe_names() if key in load_recipe(name)["paths"]]
            advice = f" These recipes have it: {', '.join(others)}." if others else ""
            raise UserError(f"The config {recipe} has no {dotted} to set.{advice}")
        section[key] = value
    return config


def _has_trainable(nlp: Language) -> bool:
    frozen = nlp.config["training"]["frozen_components"]
    return any(
        isinstance(pipe, TrainablePipe) and name not in frozen for name, pipe in nlp.pipeline
    )


def _reader_of(examples: Mapping[str, Iterable[Example]]) -> Callable[..., Any]:
    def make_reader(split: str, augmenter: Any = None) -> Callable[[Language], Iterator[Example]]:
        def read(nlp: Language) -> Iterator[Example]:
            # Our components read docs of any vocab. spaCy's own need the pipeline's.
            vocab = nlp.vocab if _has_trainable(nlp) else None
            for example in examples[split]:
                if vocab is not None:
                    example = Example(*(copy_doc(d, vocab) for d in (example.x, example.y)))
                yield from augmenter(nlp, example) if augmenter else [example]

        return read

    return make_reader


def train_pipeline(config: Config, train: Iterable[Example], dev: Iterable[Example]) -> Language:
    """Train as `spacy train` would, on these examples in place of the config's corpora."""
    examples, filled = {"train": train, "dev": dev}, config.copy()
    registry.readers.register(_GIVEN, func=_reader_of(examples))
    for split in examples:
        augmenter = config["corpora"][split].get("augmenter")
        filled["corpora"][split] = {"@readers": _GIVEN, "split": split, "augmenter": augmenter}
    for resources in filled.get("initialize", {}).get("components", {}).values():
        if "corpus" in resources:
            resources["corpus"] = filled["corpora"]["train"]
    try:
        nlp = init_nlp(filled)
        if _has_trainable(nlp):
            with tempfile.TemporaryDirectory() as scratch:
                loop.train(nlp, Path(scratch), stdout=sys.stderr)
                nlp = util.load_model(Path(scratch) / loop.DIR_MODEL_BEST)
    finally:
        examples.clear()  # the registry never lets go of the reader
    nlp.config["corpora"] = config["corpora"]
    nlp.config["initialize"]["components"] = config.get("initialize", {}).get("components", {})
    save_without_text(nlp)
    return nlp
