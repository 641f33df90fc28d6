"""Opening the pipeline that a command or a worker was asked for."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import spacy
from spacy.language import Language

from ..base.errors import UserError
from ..components.bases.recogniser import NerComponent
from ..components.crf_ner import DETAILS, crf_for, crfs_of, last_crf
from ..tagging.bundled import BUNDLED, BUNDLED_LANGUAGES
from ..tagging.name_hints import ANY_LABEL
from ..tagging.recall import FindMore, floors_of
from ..text.tokenizer import TOKENIZER, blank


def import_code(path: Path | None) -> None:
    """Run a user's file that registers templates or components."""
    if path is not None:
        spacy.util.import_file("user_code", path)


def is_bundled(model: str | Path | None) -> bool:
    return model is None or (model == BUNDLED and not Path(BUNDLED, "config.cfg").exists())


def load_pipeline(
    model: str | Path | None = None,
    language: str | None = None,
    overrides: dict[str, Any] | None = None,
    details: bool = False,
) -> Language:
    """Open a folder or an installed package, or by default the bundled model in that language.

    `overrides` have dotted keys, as in `spacy train`. `details` adds `wordrep_details`.
    """
    nlp = _opened(model, language, overrides)
    if details and not last_crf(nlp, DETAILS):
        nlp.add_pipe(DETAILS)
    return nlp


def load(lang: str = "es", *, details: bool = False) -> Language:
    """Return a spaCy pipeline with the bundled model and our tokeniser.

    lang: Whose rules split the words: "es", "pt", "en" or "xx". The model reads all three.
    details: Whether to find dates, amounts, addresses, identifiers and contacts too.
    """
    return load_pipeline(None, lang, details=details)


def with_details(nlp: Language) -> Language:
    """Return a pipeline that also finds details. The one that is given stays as it is."""
    if last_crf(nlp, DETAILS):
        return nlp
    longer = type(nlp)(nlp.vocab, max_length=nlp.max_length)
    longer.tokenizer = nlp.tokenizer
    for name in nlp.pipe_names:
        longer.add_pipe(name, source=nlp)
    longer.add_pipe(DETAILS)
    return longer


def _opened(
    model: str | Path | None, language: str | None, overrides: dict[str, Any] | None
) -> Language:
    if model is None or is_bundled(model):
        if language not in (None, *BUNDLED_LANGUAGES):
            raise UserError(
                f"The bundled model reads es, pt and en, or xx for a mix, and not {language!r}. "
                "For another language, train a model and give it with --model."
            )
        given = spacy.util.dot_to_dict(overrides or {})
        tokenizer = {"@tokenizers": TOKENIZER} | given.get("nlp", {}).get("tokenizer", {})
        nlp = blank(language or BUNDLED_LANGUAGES[0], tokenizer)
        nlp.add_pipe(
            "wordrep_crf_ner", config=given.get("components", {}).get("wordrep_crf_ner", {})
        )
        return nlp
    if not (Path(model) / "config.cfg").is_file() and not spacy.util.is_package(str(model)):
        raise FileNotFoundError(
            f"{model} is neither a pipeline's folder (it has no config.cfg) nor an installed one."
        )
    try:
        nlp = spacy.load(model, config=overrides or {})
    except ValueError as error:
        raise UserError(f"The pipeline {model} cannot be loaded: {error}") from error
    if language not in (None, nlp.lang):
        raise UserError(f"The pipeline {model} is for {nlp.lang!r}. Leave out --lang {language}.")
    return nlp


class PipelineSpec(NamedTuple):
    """All that a process needs to open a pipeline as a command's options ask."""

    model: str | Path | None = None
    language: str | None = None
    code: Path | None = None
    threshold: float | None = None
    find_more: FindMore = None
    spans_key: str | None = None
    # Each list's label and file.
    names: Sequence[tuple[str, Path]] = ()
    never: Sequence[tuple[str, Path]] = ()
    details: bool = False

    def load(self) -> Language:
        import_code(self.code)
        nlp = load_pipeline(self.model, self.language, details=self.details)
        recognisers = [pipe for _, pipe in nlp.pipeline if isinstance(pipe, NerComponent)]
        if self.threshold is not None:
            if not recognisers:
                raise UserError(f"{self.model} gives no confidences, so it takes no threshold.")
            for recogniser in recognisers:
                recogniser.threshold = self.threshold
        if self.find_more or self.spans_key or self.names or self.never:
            self.adjust(nlp)
        return nlp

    def adjust(self, nlp: Language) -> None:
        """Give a pipeline the lists, and the settings for finding more."""
        if not (crfs := crfs_of(nlp)):
            raise UserError(f"This needs a wordrep_crf_ner component, and {self.model} has none.")
        for label, file in self.names:
            crf_for(crfs, label).add_names({label: file})
        for label, file in self.never:
            for crf in crfs if label == ANY_LABEL else [crf_for(crfs, label)]:
                crf.add_names(never={label: file})
        floors_of(self.find_more, [label for crf in crfs for label in crf.labels])
        for crf in crfs:
            own = self.find_more
            if isinstance(own, Mapping):
                own = {label: least for label, least in own.items() if crf_for(crfs, label) is crf}
            crf.find_more = own or crf.find_more
            if self.spans_key:
                crf.spans_key = self.spans_key + ("" if crf is crfs[0] else "_details")
