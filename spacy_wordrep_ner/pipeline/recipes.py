"""Training a pipeline from a config, through spaCy's own initialisation and training loop."""

import random
import sys
import tempfile
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from spacy import util
from spacy.language import Language
from spacy.pipeline import TrainablePipe
from spacy.tokens import DocBin
from spacy.training import Example, loop
from spacy.training.initialize import init_nlp
from thinc.api import Config

from ..base.files import replacing_folder

_RECIPES = Path(__file__).parent.parent / "configs"
_PIPELINE_FILES = {"config.cfg", "meta.json", "tokenizer", "vocab"}
_DEV_SHARE = 10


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
        if not isinstance(section, dict) or (sections == ["paths"] and key not in section):
            raise ValueError(f"The config {recipe} has no {dotted} to set.")
        section[key] = value
    return config


def hold_out(examples: Sequence[Example]) -> tuple[list[Example], list[Example]]:
    """Split off a tenth of the docs, the same ones each time."""
    chosen = set(random.Random(0).sample(range(len(examples)), len(examples) // _DEV_SHARE))
    train = [example for i, example in enumerate(examples) if i not in chosen]
    return train, [examples[i] for i in sorted(chosen)]


def train_pipeline(config: Config, train: Sequence[Example], dev: Sequence[Example]) -> Language:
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


def check_replaceable(folder: Path) -> None:
    """Saving replaces the whole folder, so it may hold nothing but an earlier pipeline."""
    if not folder.exists():
        return
    if not folder.is_dir():
        raise ValueError(f"{folder} is a file. Give a folder to save the pipeline in.")
    ours: set[str] = set()
    if (folder / "config.cfg").is_file() and (folder / "meta.json").is_file():
        ours = _PIPELINE_FILES | set(util.load_config(folder / "config.cfg")["nlp"]["pipeline"])
    if others := sorted({path.name for path in folder.iterdir()} - ours - {".DS_Store"}):
        raise ValueError(
            f"{folder} holds files that are not part of a pipeline, such as {others[0]}. "
            "Choose a new or empty folder."
        )


def save_pipeline(nlp: Language, folder: Path) -> None:
    check_replaceable(folder)
    with replacing_folder(folder) as scratch:
        nlp.to_disk(scratch)
