"""Opening the pipeline that a command or a worker was asked for."""

from pathlib import Path

import spacy
from spacy.language import Language

from ..base.errors import UserError
from ..components.crf_ner import CrfNer
from ..components.shared.resources import BUNDLED
from ..model.bundled import BUNDLED_LANGUAGE
from ..text.tokenizer import blank


def import_code(path: Path | None) -> None:
    """Run a user's file that registers templates or components."""
    if path is not None:
        spacy.util.import_file("user_code", path)


def load_pipeline(model: str | Path | None = None) -> Language:
    """A folder or an installed package, or by default the bundled Spanish model."""
    if model is None or (model == BUNDLED and not Path(BUNDLED).exists()):
        nlp = blank(BUNDLED_LANGUAGE)
        nlp.add_pipe("wordrep_crf_ner")
        return nlp
    if not (Path(model) / "config.cfg").is_file() and not spacy.util.is_package(str(model)):
        raise FileNotFoundError(
            f"{model} is neither a pipeline's folder (it has no config.cfg) nor an installed one."
        )
    try:
        return spacy.load(model)
    except ValueError as error:
        raise UserError(f"The pipeline {model} cannot be loaded: {error}") from error


def find_explainer(nlp: Language) -> CrfNer | None:
    return next((pipe for _, pipe in nlp.pipeline[::-1] if isinstance(pipe, CrfNer)), None)
