"""The credits and terms that go into a trained pipeline's meta.json."""

from spacy.language import Language

from ..recogniser.bundled import BUNDLED_LICENCE, BUNDLED_SOURCE, bundled_model
from .component import Component


def record_terms(nlp: Language, corpus: str, terms: str) -> None:
    """A model carries the terms of its corpus and of all that it wraps, and never our code's."""
    sources = [{"name": corpus, "license": terms}]
    bundled = {saved["digest"] for saved in bundled_model().tables.values()}
    components = [pipe for _, pipe in nlp.components if isinstance(pipe, Component)]
    if any(bundled.intersection(component.table_digests()) for component in components):
        sources.append({"name": BUNDLED_SOURCE, "license": BUNDLED_LICENCE})
    sources += [source for component in components for source in component.wrapped_sources()]
    sources = list({source["name"]: source for source in sources}.values())
    nlp.meta["sources"] = sources
    nlp.meta["license"] = "; ".join(f"{source['name']}: {source['license']}" for source in sources)
