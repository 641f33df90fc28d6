"""Opening the pipeline that a command or a worker was asked for."""

from pathlib import Path

import spacy
from spacy.language import Language

from ..base.errors import UserError
from ..components.crf_ner import CrfNer
from ..components.shared.resources import BUNDLED
from ..model.bundled import BUNDLED_LANGUAGES
from ..text.tokenizer import blank


def import_code(path: Path | None) -> None:
    """Run a user's file that registers templates or components."""
    if path is not None:
        spacy.util.import_file("user_code", path)


def load_pipeline(model: str | Path | None = None, language: str | None = None) -> Language:
    """A folder or an installed package, or by default the bundled model in that language."""
    if model is None or (model == BUNDLED and not Path(BUNDLED).exists()):
        if language not in (None, *BUNDLED_LANGUAGES):
            raise UserError(
                f"The bundled model reads es, pt and en, or xx for a mix, and not {language!r}. "
                "For another language, train a model and give it with --model."
            )
        nlp = blank(language or BUNDLED_LANGUAGES[0])
        nlp.add_pipe("wordrep_crf_ner")
        return nlp
    if not (Path(model) / "config.cfg").is_file() and not spacy.util.is_package(str(model)):
        raise FileNotFoundError(
            f"{model} is neither a pipeline's folder (it has no config.cfg) nor an installed one."
        )
    try:
        nlp = spacy.load(model)
    except ValueError as error:
        raise UserError(f"The pipeline {model} cannot be loaded: {error}") from error
    if language not in (None, nlp.lang):
        raise UserError(f"The pipeline {model} is for {nlp.lang!r}. Leave out --lang {language}.")
    return nlp


def find_explainer(nlp: Language) -> CrfNer | None:
    return next((pipe for _, pipe in nlp.pipeline[::-1] if isinstance(pipe, CrfNer)), None)
