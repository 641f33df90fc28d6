"""The tables and annotations that a recogniser gathers before it trains."""

from collections.abc import Mapping, Sequence
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import spacy
from spacy.language import Language
from spacy.tokens import Doc
from spacy.training import Example
from spacy.vocab import Vocab

from ...base.errors import UserError
from ...features.annotations import POS_ATTRIBUTES, Extension
from ...features.feature_set import FeatureSet
from ...model.stacking import InnerModel
from ...representations.brown import read_paths
from ...representations.context.encoder import Encoder
from ...representations.table import Table
from ...representations.vectors import VectorTable
from ...text.batch import Batch
from ...text.layout import Layout
from .component import components_before, given
from .from_vectors import find_embeddings
from .name_lists import NameList, corpus_names, read_gazetteers
from .representation import Representation
from .saving import to_disk_without_text
from .setters import Setters, run_and_watch
from .training_data import TrainingData

BUNDLED = "bundled"
_OWN_VECTORS = "vocab"


def earlier_tables(
    examples: Sequence[Example], nlp: Language | None, component: object
) -> dict[str, Table]:
    tables: dict[str, Table] = {}
    for name, other in components_before(nlp, component):
        if nlp and isinstance(other, Representation):
            if other.attribute in tables:
                raise UserError(
                    f"Two components set token._.{other.attribute}. Give {name!r} another name "
                    'for it, with config={"attribute": "..."}.'
                )
            other.prepare(examples, nlp)
            tables[other.attribute] = other.table
    return tables


def brown_tables(paths: Mapping[str, str | Path | None] | None) -> dict[str, Table]:
    return {name: read_paths(Path(path)) for name, path in given("brown", paths).items()}


def vector_tables(
    sources: Mapping[str, str | Path | None] | None,
    dimensions: int,
    nlp: Language | None,
    examples: Sequence[Example],
) -> dict[str, Table]:
    if dimensions < 1:
        raise UserError(f"`vector_dimensions` must be 1 or more, not {dimensions}.")
    return {
        name: VectorTable.build(
            find_embeddings(nlp.vocab if nlp and source == _OWN_VECTORS else source, nlp, examples),
            dimensions,
        )
        for name, source in given("vectors", sources).items()
    }


def gazetteer_tables(
    lists: Mapping[str, NameList | None] | None,
    corpora: Mapping[str, str | Path | None] | None,
    nlp: Language | None,
) -> dict[str, Table]:
    names = given("gazetteers", lists)
    for name, path in given("corpus_gazetteers", corpora).items():
        names |= corpus_names(name, path, nlp) if nlp else {}
    return {"gazetteers": read_gazetteers(names, nlp)} if names else {}


def inner_model(tagger: str | Path | Language) -> InnerModel:
    if tagger == BUNDLED:
        return InnerModel.of_bundled()
    nlp = tagger if isinstance(tagger, Language) else spacy.load(tagger)
    return InnerModel.of_pipeline(nlp, partial(to_disk_without_text, nlp))


def join_tables(*groups: Mapping[str, Table]) -> dict[str, Table]:
    """A table that is given twice counts once, under its later name. A later encoder wins."""
    tables: dict[str, Table] = {}
    for group in groups:
        for name, table in group.items():
            tables = {known: other for known, other in tables.items() if other is not table}
            if name in tables and not isinstance(table, Encoder):
                raise UserError(f"Two tables are named {name!r}. Give yours another name.")
            tables[name] = table
    return tables


def copy_doc(doc: Doc, vocab: Vocab | None) -> Doc:
    """A copy that a pipeline with this vocab can annotate."""
    return (
        doc.copy() if vocab is None or vocab is doc.vocab else Doc(vocab).from_dict(doc.to_dict())
    )


def annotated_copies(
    examples: Sequence[Example], nlp: Language | None, component: object, extensions: Sequence[str]
) -> tuple[list[Doc], Setters]:
    """The docs as the earlier components leave them. Examples come without their annotations."""
    docs = [copy_doc(example.predicted, nlp.vocab if nlp else None) for example in examples]
    return run_and_watch(components_before(nlp, component), docs, extensions)


def _varies(docs: Sequence[Doc], attribute: str) -> bool:
    """A tagger that is not trained yet gives every token the same tag."""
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
    features: FeatureSet, examples: TrainingData, nlp: Language | None, component: object
) -> tuple[Batch, Setters, list[dict[str, Any]]]:
    """Return a batch with all that the features read, who set that, and the usable templates."""
    if not features.reads_annotations:
        return examples.batch(with_docs=features.needs_docs), {}, features.specs
    read = [found.name for found in features.token if isinstance(found, Extension)]
    docs, setters = annotated_copies(examples, nlp, component, read)
    specs = with_parts_of_speech(features.specs, docs, examples)
    return Batch.of_docs(docs, Layout()), setters, specs
