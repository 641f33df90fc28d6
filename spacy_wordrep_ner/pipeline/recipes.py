"""Training a pipeline from a config, through spaCy's own initialisation and training loop."""

import sys
import tempfile
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from spacy import util
from spacy.language import Language
from spacy.pipeline import TrainablePipe
from spacy.tokens import DocBin
from spacy.training import Example, loop
from spacy.training.initialize import init_nlp
from thinc.api import Config

_RECIPES = Path(__file__).parent.parent / "configs"


def recipe_names() -> list[str]:
    return sorted(path.stem for path in _RECIPES.glob("*.cfg"))


def load_recipe(recipe: str | Path, overrides: dict[str, Any] | None = None) -> Config:
    """A recipe by name, or any config file. `overrides` have dotted keys, as in `spacy train`."""
    path = _RECIPES / f"{recipe}.cfg" if recipe in recipe_names() else Path(recipe)
    if not path.is_file():
        raise ValueError(
            f"{recipe} is neither a config file nor a recipe ({', '.join(recipe_names())})."
        )
    config = util.load_config(path, interpolate=False)
    for dotted, value in (overrides or {}).items():
        *sections, key = dotted.split(".")
        section: Any = config
        for name in sections:
            section = section.get(name) if isinstance(section, dict) else None
        if not isinstance(section, dict):
            raise ValueError(f"The config {recipe} has no {dotted} to set.")
        if sections == ["paths"] and key not in section:
            others = [name for name in recipe_names() if key in load_recipe(name)["paths"]]
            advice = f" These recipes have it: {', '.join(others)}." if others else ""
            raise ValueError(f"The config {recipe} has no {dotted} to set.{advice}")
        section[key] = value
    return config


def train_pipeline(config: Config, train: Iterable[Example], dev: Iterable[Example]) -> Language:
    """The examples go through DocBins, which any config's reader can open."""
    config = config.copy()
    with tempfile.TemporaryDirectory() as scratch:
        for split, examples in (("train", train), ("dev", dev)):
            config["paths"][split] = str(Path(scratch) / f"{split}.spacy")
            DocBin(docs=(example.reference for example in examples)).to_disk(config["paths"][split])
        nlp = init_nlp(config)
        frozen = nlp.config["training"]["frozen_components"]
        if any(
            isinstance(pipe, TrainablePipe) and name not in frozen for name, pipe in nlp.pipeline
        ):
            loop.train(nlp, Path(scratch), stdout=sys.stderr)
            nlp = util.load_model(Path(scratch) / loop.DIR_MODEL_BEST)
    nlp.config["paths"].update(train=None, dev=None)
    return nlp
