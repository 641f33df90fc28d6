"""Our entities and confidences in Microsoft Presidio. Needs the `presidio` extra."""

from collections.abc import Callable, Mapping
from functools import partial
from pathlib import Path
from typing import Any

import spacy
from presidio_analyzer import (
    AnalysisExplanation,
    AnalyzerEngine,
    EntityRecognizer,
    RecognizerResult,
)
from presidio_analyzer.input_validation.yaml_recognizer_models import (
    CONFIG_MODEL_MAP,
    PredefinedRecognizerConfig,
)
from presidio_analyzer.nlp_engine import NlpArtifacts, SpacyNlpEngine
from presidio_analyzer.predefined_recognizers import (
    CreditCardRecognizer,
    EmailRecognizer,
    PhoneRecognizer,
)
from spacy.language import Language
from spacy.tokens import Doc
from tldextract import TLDExtract

from .bulk.finder import EntityFinder

ENTITY_TYPES = {
    "PER": "PERSON",
    "LOC": "LOCATION",
    "ORG": "ORGANIZATION",
    # It takes the place of the towns in it, so whoever asks for places must get it.
    "ADDRESS": "LOCATION",
    "DATE": "DATE_TIME",
    "TIME": "DATE_TIME",
    "PHONE": "PHONE_NUMBER",
    "EMAIL": "EMAIL_ADDRESS",
}
PHONE_REGIONS = (
    "ES",
    "PT",
    "MX",
    "AR",
    "CO",
    "CL",
    "PE",
    *PhoneRecognizer.DEFAULT_SUPPORTED_REGIONS,
)
# Near one of these, a pattern's score rises.
_PHONE_WORDS = [*PhoneRecognizer.CONTEXT, "teléfono", "telefono", "telefone", "celular", "móvil"]
_CARD_WORDS = [*CreditCardRecognizer.CONTEXT, "tarjeta", "cartão"]
_split_domain = TLDExtract(cache_dir=None, suffix_list_urls=())


class OfflineEmailRecognizer(EmailRecognizer):
    """Finds e-mail addresses with the list of domains that tldextract ships, and downloads none."""

    def validate_result(self, pattern_text: str) -> bool:
        return bool(_split_domain(pattern_text).fqdn)


class WordrepRecognizer(EntityRecognizer):
    """Gives Presidio our entities. A result's score is the confidence, or 1 for a rule's entity."""

    name: str

    def __init__(
        self,
        model: str | Path | Language | None = None,
        language: str = "es",
        entity_types: Mapping[str, str] = ENTITY_TYPES,
        *,
        details: bool = False,
        supported_language: str | None = None,
        supported_entities: list[str] | None = None,
        **settings: Any,
    ) -> None:
        """Open the model.

        model: A pipeline, or its folder or name. By default the bundled model.
        language: The language that Presidio will ask for.
        entity_types: Presidio's name for a label. Any other label keeps its own.
        details: Whether to find dates, amounts, addresses, identifiers and contacts too.
        supported_language: Presidio's own name for `language`.
        supported_entities: Those to report, by Presidio's names. By default all.
        settings: For Presidio's `EntityRecognizer`, such as `name` and `context`.
        """
        language = supported_language or language
        self._model, self._types, self._details = model, dict(entity_types), details
        self._finder = EntityFinder(model, language if model is None else None, details=details)
        labels = {label for own in self._finder.nlp.pipe_labels.values() for label in own}
        every = sorted({self._types.get(label, label) for label in labels})
        super().__init__(supported_entities or every, supported_language=language, **settings)

    def to_dict(self) -> dict[str, Any]:
        model = str(self._model) if isinstance(self._model, Path) else self._model
        own = {"model": model, "entity_types": self._types, "details": self._details}
        return super().to_dict() | own

    def load(self) -> None:
        """Do nothing: Presidio requires this method, but the model was opened already."""

    def analyze(
        self, text: str, entities: list[str] | None, nlp_artifacts: NlpArtifacts | None = None
    ) -> list[RecognizerResult]:
        """Return the entities of `text` whose types are among `entities`, or else all."""
        results = []
        for found in self._finder([text])[0]:
            kind = self._types.get(found.label, found.label)
            score = 1.0 if found.confidence is None else found.confidence
            if kind in self.supported_entities and (not entities or kind in entities):
                why = AnalysisExplanation(self.name, score, textual_explanation=f"A {found.label}.")
                results.append(RecognizerResult(kind, found.start, found.end, score, why))
        return results


class _YamlEntry(PredefinedRecognizerConfig):
    """Presidio drops the keys of a YAML entry, such as `model`, unless its class allows them."""

    model_config = {"extra": "allow"}  # noqa: RUF012


CONFIG_MODEL_MAP[WordrepRecognizer.__name__] = _YamlEntry


def _with_lemmas(tokenizer: Callable[[str], Doc], text: str) -> Doc:
    """Tokenise, with lower case for lemmas, where Presidio looks for words such as "teléfono"."""
    doc: Any = tokenizer(text)
    return doc.from_array(["LEMMA"], doc.to_array(["LOWER"]))


def _replace(analyzer: AnalyzerEngine, name: str, recogniser: EntityRecognizer) -> None:
    analyzer.registry.remove_recognizer(name, recogniser.supported_language)
    analyzer.registry.add_recognizer(recogniser)


def add_to_analyzer(analyzer: AnalyzerEngine, recognizer: WordrepRecognizer) -> None:
    """Let a recogniser find the names of its language in place of spaCy's.

    It also keeps the analyzer's search for e-mail addresses off the network, in every language.
    """
    _replace(analyzer, "SpacyRecognizer", recognizer)
    old: Any
    for old in list(analyzer.registry.recognizers):
        if old.__class__.__name__ == EmailRecognizer.__name__:
            new = OfflineEmailRecognizer(old.patterns, old.context, old.supported_language)
            _replace(analyzer, old.name, new)


def create_analyzer(
    model: str | Path | Language | None = None, language: str = "es", details: bool = True
) -> AnalyzerEngine:
    """Return an analyzer with our models and Presidio's patterns. It never goes online.

    model: A pipeline, or its folder or name. By default the bundled model.
    language: The language that it will be asked for.
    details: Whether to find dates, amounts, addresses, identifiers and contacts too.
    """
    nlp, engine = spacy.blank(language), SpacyNlpEngine()
    nlp.tokenizer = partial(_with_lemmas, nlp.tokenizer)
    engine.nlp = {language: nlp}  # type: ignore[assignment]
    analyzer = AnalyzerEngine(nlp_engine=engine, supported_languages=[language])
    add_to_analyzer(analyzer, WordrepRecognizer(model, language, details=details))
    # Presidio looks for cards in only a few languages, and for the phones of few of our countries.
    for pattern in (
        CreditCardRecognizer(supported_language=language, context=_CARD_WORDS),
        PhoneRecognizer(
            context=_PHONE_WORDS, supported_language=language, supported_regions=PHONE_REGIONS
        ),
    ):
        _replace(analyzer, type(pattern).__name__, pattern)
    if details:  # they include phones, and Presidio's search for those takes most of its time
        analyzer.registry.remove_recognizer(PhoneRecognizer.__name__, language)
    return analyzer
