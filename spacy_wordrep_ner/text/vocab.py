"""Keeping the words of the training text out of a saved pipeline's vocab.

spaCy saves every string that a vocab has met, and has no setting or hook to stop that.
"""

from collections import Counter
from collections.abc import Iterable
from functools import partial
from pathlib import Path
from typing import Any

import srsly
from spacy.language import Language
from spacy.strings import StringStore
from spacy.tokens import Doc

MIN_DOCS = 3


def common_words(docs: Iterable[Doc], min_docs: int = MIN_DOCS) -> list[str]:
    """The words that enough docs have for a model to hold them."""
    counts = Counter(word for doc in docs for word in {token.text for token in doc})
    return sorted(word for word, count in counts.items() if count >= min_docs)


def _needed_strings(nlp: Language) -> StringStore:
    """The labels, and the words that have vectors. Any other string comes back with the text."""
    labels = [label for _, pipe in nlp.components for label in getattr(pipe, "labels", ())]
    strings = nlp.vocab.strings
    with_vectors = (
        strings[key] for key in getattr(nlp.vocab.vectors, "key2row", ()) if key in strings
    )
    return StringStore(sorted({*map(str, labels), *with_vectors}))


def to_disk(nlp: Language, path: str | Path, *, exclude: Iterable[str] = ()) -> None:
    exclude = list(exclude)
    type(nlp).to_disk(nlp, path, exclude=[*exclude, "strings"])
    if {"vocab", "strings"}.isdisjoint(exclude):
        _needed_strings(nlp).to_disk(Path(path) / "vocab" / "strings.json")


def to_bytes(nlp: Language, *, exclude: Iterable[str] = ()) -> bytes:
    exclude = list(exclude)
    parts: Any = srsly.msgpack_loads(type(nlp).to_bytes(nlp, exclude=[*exclude, "strings"]))
    if {"vocab", "strings"}.isdisjoint(exclude):
        vocab: Any = srsly.msgpack_loads(parts["vocab"])
        parts["vocab"] = srsly.msgpack_dumps(vocab | {"strings": _needed_strings(nlp).to_bytes()})
    return srsly.msgpack_dumps(parts)


def save_without_text(nlp: Language | None) -> None:
    """From now on, this pipeline saves only the strings that it needs."""
    if nlp is not None:
        vars(nlp).update(to_disk=partial(to_disk, nlp), to_bytes=partial(to_bytes, nlp))
