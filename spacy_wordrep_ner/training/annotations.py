"""What earlier components give the training docs, and noticing when one of them did not run."""

from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np
from spacy.language import Language
from spacy.tokens import Doc, Token
from spacy.training import Example
from spacy.vocab import Vocab

from ..base.errors import UserError
from ..features.annotations import POS_ATTRIBUTES, Extension
from ..features.feature_set import FeatureSet
from ..text.batch import Batch
from ..text.doc_notes import note_key
from ..text.layout import Layout
from .examples import TrainingExamples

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


def components_before(nlp: Language | None, component: object) -> list[tuple[str, Any]]:
    """Return the components before this one.

    Frozen ones count, though training switches them off.
    """
    components = list(nlp.components) if nlp else []
    places = [place for place, (_, other) in enumerate(components) if other is component]
    return components[: places[0]] if places else []


def copy_doc(doc: Doc, vocab: Vocab | None) -> Doc:
    """Return a copy that a pipeline with this vocab can annotate."""
    return (
        doc.copy() if vocab is None or vocab is doc.vocab else Doc(vocab).from_dict(doc.to_dict())
    )


def annotated_copies(
    examples: Sequence[Example], nlp: Language | None, component: object, extensions: Sequence[str]
) -> tuple[list[Doc], Setters]:
    """Return the examples' docs as earlier components leave them, and who set each extension."""
    docs = [copy_doc(example.predicted, nlp.vocab if nlp else None) for example in examples]
    return run_and_watch(components_before(nlp, component), docs, extensions)


def _varies(docs: Sequence[Doc], attribute: str) -> bool:
    """Return whether the tokens differ in an attribute. An untrained tagger gives all one tag."""
    values = np.concatenate([doc.to_array(attribute) for doc in docs])
    return len(np.unique(values[values > 0])) > 1


def with_parts_of_speech(
    specs: list[dict[str, Any]], docs: Sequence[Doc], examples: Sequence[Example]
) -> list[dict[str, Any]]:
    """Point `pos` templates at what a tagger or else the corpus gives, or drop them."""
    references = [example.reference for example in examples]
    settled = []
    for spec in specs:
        if spec["template"] != "pos":
            settled.append(spec)
            continue
        attributes = dict.fromkeys([spec["attribute"], *POS_ATTRIBUTES])
        found = [name for name in attributes if _varies(docs, name)]
        if not found and (found := [name for name in attributes if _varies(references, name)]):
            for doc, example in zip(docs, examples, strict=True):
                values = example.get_aligned(found[0], as_string=True)
                ids: Any = np.array([doc.vocab.strings.add(v or "") for v in values], np.uint64)
                doc.from_array(found[0], ids)
        if found:
            settled.append(spec | {"attribute": found[0]})
    return settled


def training_batch(
    features: FeatureSet, examples: TrainingExamples, nlp: Language | None, component: object
) -> tuple[Batch, Setters, list[dict[str, Any]]]:
    """Return the annotated batch, each extension's setter, and the templates that can be used."""
    if not features.reads_annotations:
        return examples.batch(with_docs=features.needs_docs), {}, features.specs
    read = [found.name for found in features.token if isinstance(found, Extension)]
    docs, setters = annotated_copies(examples, nlp, component, read)
    specs = with_parts_of_speech(features.specs, docs, examples)
    return Batch.of_docs(docs, Layout()), setters, specs
