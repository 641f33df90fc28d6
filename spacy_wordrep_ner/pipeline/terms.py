"""The credits and terms that go into a trained pipeline's meta.json."""

from spacy.language import Language

from ..recogniser.bundled import BUNDLED_TERMS, bundled_model
from .component import Component


def add_terms(nlp: Language | None, source: dict[str, str]) -> None:
    """Add a `name` and its `license` to those that the pipeline has already."""
    if nlp is not None and source not in (known := nlp.meta.get("sources") or []):
        nlp.meta["sources"] = [*known, dict(source)]
        terms = [nlp.meta["license"], f"{source['name']}: {source['license']}"]
        nlp.meta["license"] = "; ".join(filter(None, terms))


def record_terms(nlp: Language | None) -> None:
    """A model carries the terms of its tables and of all that it wraps, and never our code's."""
    bundled = {saved["digest"] for saved in bundled_model().tables.values()}
    for _, component in nlp.components if nlp else ():
        if isinstance(component, Component):
            if bundled.intersection(component.table_digests()):
                add_terms(nlp, BUNDLED_TERMS)
            for source in component.wrapped_sources():
                add_terms(nlp, source)
