"""Noticing that the component which sets an extension, one that a model reads, did not run."""

from collections.abc import Iterable, Sequence
from typing import Any

from spacy.language import Language
from spacy.tokens import Doc, Token

from ...base.errors import UserError
from .doc_notes import note_key

# By extension: the `component` that set it in training, and whether it did so in `every_doc`.
Setters = dict[str, dict[str, Any]]


def _values(docs: Iterable[Doc], name: str) -> list[Any]:
    return [token._.get(name) for doc in docs for token in doc] if Token.has_extension(name) else []


def _is_stored(doc: Doc, name: str) -> bool:
    return not len(doc) or note_key(name) in doc.user_data


def run_and_watch(
    components: Iterable[tuple[str, Any]], docs: list[Doc], extensions: Sequence[str]
) -> tuple[list[Doc], Setters]:
    """Run the components over the docs, and note which of them sets each extension."""
    setters: Setters = {}
    for component_name, component in components:
        before = {name: _values(docs, name) for name in extensions}
        docs = list(component.pipe(docs) if hasattr(component, "pipe") else map(component, docs))
        for name in extensions:
            if repr(_values(docs, name)) != repr(before[name]):
                every_doc = all(_is_stored(doc, name) for doc in docs)
                setters[name] = {"component": component_name, "every_doc": every_doc}
    return docs, setters


def check_setters(setters: Setters, docs: Sequence[Doc], nlp: Language | None) -> None:
    for name, setter in setters.items():
        if setter["every_doc"]:
            missing = not all(_is_stored(doc, name) for doc in docs)
        else:
            removed = nlp is not None and setter["component"] not in nlp.pipe_names
            missing = removed and not any(_values(docs, name))
        if missing:
            raise UserError(
                f"This model reads token._.{name}, which {setter['component']!r} set in training, "
                "and this doc lacks it. Put that component before the recogniser, enabled."
            )
