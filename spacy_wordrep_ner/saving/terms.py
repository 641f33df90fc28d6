"""The credits and terms that go into a pipeline's meta.json."""

from spacy.language import Language

Terms = dict[str, str]  # a `name` and its `license`


def _line(source: Terms) -> str:
    return f"{source['name']}: {source['license']}"


def add_terms(nlp: Language | None, source: Terms) -> bool:
    """Add a source to the pipeline's meta, and return whether it is new there."""
    if nlp is None or source in (known := nlp.meta.get("sources") or []):
        return False
    nlp.meta["sources"] = [*known, dict(source)]
    nlp.meta["license"] = "; ".join(filter(None, [nlp.meta["license"], _line(source)]))
    return True


def remove_terms(nlp: Language, source: Terms) -> None:
    nlp.meta["sources"] = [found for found in nlp.meta.get("sources") or [] if found != source]
    parts = nlp.meta["license"].split("; ")
    nlp.meta["license"] = "; ".join(part for part in parts if part != _line(source))
