"""Our entities and confidences in Microsoft Presidio. Needs the `presidio` extra."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

import spacy
from presidio_analyzer import (
    AnalysisExplanation,
    AnalyzerEngine,
    EntityRecognizer,
    RecognizerResult,
)
from presidio_analyzer.nlp_engine import SpacyNlpEngine
from presidio_analyzer.predefined_recognizers import CreditCardRecognizer, PhoneRecognizer
from spacy.language import Language
from spacy.tokens import Doc

from .bulk.finder import EntityFinder

ENTITY_TYPES = {"PER": "PERSON", "LOC": "LOCATION", "ORG": "ORGANIZATION"}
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


class WordrepRecognizer(EntityRecognizer):
    """A result's score is the entity's confidence, or 1 for an entity that a rule made."""

    name: str

    def __init__(
        self,
        model: str | Path | Language | None = None,
        language: str = "es",
        entity_types: Mapping[str, str] = ENTITY_TYPES,
    ) -> None:
        """`entity_types` gives Presidio's name for a label. Any other label keeps its own."""
        self._finder = EntityFinder(model, language if model is None else None)
        self._types = dict(entity_types)
        labels = {label for own in self._finder.nlp.pipe_labels.values() for label in own}
        supported = sorted({self._types.get(label, label) for label in labels})
        super().__init__(supported, supported_language=language)

    def load(self) -> None:
        """Presidio requires it, but the model was opened already."""

    def analyze(
        self, text: str, entities: list[str] | None, nlp_artifacts: Any = None
    ) -> list[RecognizerResult]:
        results = []
        for found in self._finder([text])[0]:
            kind = self._types.get(found.label, found.label)
            score = 1.0 if found.confidence is None else found.confidence
            if not entities or kind in entities:
                why = AnalysisExplanation(self.name, score, textual_explanation=f"A {found.label}.")
                results.append(RecognizerResult(kind, found.start, found.end, score, why))
        return results


def _tokens_only(language: str) -> Language:
    """Presidio's patterns look for words such as "teléfono" among the lemmas."""
    nlp = spacy.blank(language)
    tokenizer = nlp.tokenizer

    def with_lemmas(text: str) -> Doc:
        doc: Any = tokenizer(text)
        return doc.from_array(["LEMMA"], doc.to_array(["LOWER"]))

    nlp.tokenizer = with_lemmas
    return nlp


def create_analyzer(
    model: str | Path | Language | None = None, language: str = "es"
) -> AnalyzerEngine:
    """Presidio's own patterns, as for cards, with our model for names. It downloads no model."""
    engine: Any = SpacyNlpEngine()
    engine.nlp = {language: _tokens_only(language)}
    analyzer = AnalyzerEngine(nlp_engine=engine, supported_languages=[language])
    # Presidio looks for cards in only a few languages, and for the phones of few of our countries.
    ours = [
        WordrepRecognizer(model, language),
        CreditCardRecognizer(supported_language=language, context=_CARD_WORDS),
        PhoneRecognizer(
            context=_PHONE_WORDS, supported_language=language, supported_regions=PHONE_REGIONS
        ),
    ]
    for name in ("SpacyRecognizer", "CreditCardRecognizer", "PhoneRecognizer"):
        analyzer.registry.remove_recognizer(name)
    for recogniser in ours:
        analyzer.registry.add_recognizer(recogniser)
    return analyzer
