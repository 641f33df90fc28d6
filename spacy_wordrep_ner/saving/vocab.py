"""Keeping the training text out of a saved pipeline.

spaCy saves every string that a vocab has met, and has no hook to change that. So its `to_disk` and
`to_bytes` are wrapped. They do as before unless the pipeline, or a component of ours, was trained.
`add_pipe` is wrapped too, to note the strings that another package's component brings.
"""

from collections.abc import Iterable
from functools import wraps
from pathlib import Path
from typing import Any

import srsly
from spacy.language import Language, PipeCallable
from spacy.pipeline import EditTreeLemmatizer
from spacy.strings import StringStore

_KNOWN_PACKAGES = ("spacy", __name__.partition(".")[0])
_STRINGS = Path("vocab/strings.json")
_NOTED = "_wordrep_others_strings"
_spacy_to_disk, _spacy_to_bytes = Language.to_disk, Language.to_bytes
_spacy_add_pipe = Language.add_pipe


def _may_save_hashes(nlp: Language) -> bool:
    """Return whether another package's component saves anything, and so may need any string."""
    return any(
        type(component).__module__.partition(".")[0] not in _KNOWN_PACKAGES
        and (hasattr(component, "to_disk") or hasattr(component, "to_bytes"))
        for _, component in nlp.components
    )


def _not_from_text(nlp: Language) -> set[str]:
    """Return the vocab's strings that are neither a word of some text nor one of its forms."""
    forms = ((w.orth_, w.lower_, w.norm_, w.prefix_, w.suffix_, w.shape_) for w in nlp.vocab)
    return set(nlp.vocab.strings).difference(*forms)


def note_others_strings(nlp: Language) -> None:
    """Remember the strings that another component may need, before text brings in the same ones."""
    noted = vars(nlp).setdefault(_NOTED, set())
    if _may_save_hashes(nlp):
        noted |= _not_from_text(nlp)
        if nlp.path and (nlp.path / _STRINGS).is_file():
            noted |= set(StringStore().from_disk(nlp.path / _STRINGS))


def _needed_strings(nlp: Language) -> StringStore:
    """Return the strings that the components need. Others come back with the text that has them."""
    strings: Any = nlp.vocab.strings
    keys, needed = list(getattr(nlp.vocab.vectors, "key2row", ())), set[str]()
    for _, component in nlp.components:
        needed.update(map(str, getattr(component, "labels", ())))
        if isinstance(component, EditTreeLemmatizer):  # the one of spaCy's that saves hashes
            trees = (component.trees[number] for number in range(len(component.trees)))
            keys += [tree[part] for tree in trees for part in ("orig", "subst") if part in tree]
    needed.update(strings[key] for key in keys if key in strings)
    if _may_save_hashes(nlp):
        needed |= _not_from_text(nlp) | vars(nlp).get(_NOTED, set())
    return StringStore(sorted(needed))


def save_without_text(holder: object) -> None:
    """Make this pipeline, or any with this component, save only the strings that it needs."""
    vars(holder)["_wordrep_trained"] = True


def is_trained(holder: object) -> bool:
    return getattr(holder, "_wordrep_trained", False)


def _leaves_text_out(nlp: Language, exclude: list[str]) -> bool:
    holders = [nlp, *(component for _, component in nlp.components)]
    return any(map(is_trained, holders)) and {"vocab", "strings"}.isdisjoint(exclude)


def to_disk_without_text(nlp: Language, path: str | Path, exclude: Iterable[str] = ()) -> None:
    _spacy_to_disk(nlp, path, exclude=[*exclude, "strings"])
    _needed_strings(nlp).to_disk(Path(path) / _STRINGS)
    for name, component in nlp.components:
        # An entity linker's knowledge base saves the whole vocab once more.
        if (file := Path(path) / name / "kb" / _STRINGS.name).is_file():
            known = {*component.kb.get_entity_strings(), *component.kb.get_alias_strings()}  # type: ignore[attr-defined]
            StringStore(sorted(known)).to_disk(file)


@wraps(_spacy_to_disk)
def _to_disk(nlp: Language, path: str | Path, *, exclude: Iterable[str] = ()) -> None:
    if _leaves_text_out(nlp, left_out := list(exclude)):
        to_disk_without_text(nlp, path, left_out)
    else:
        _spacy_to_disk(nlp, path, exclude=left_out)


@wraps(_spacy_to_bytes)
def _to_bytes(nlp: Language, *, exclude: Iterable[str] = ()) -> bytes:
    data = _spacy_to_bytes(nlp, exclude=(left_out := list(exclude)))
    if not _leaves_text_out(nlp, left_out):
        return data
    parts: Any = srsly.msgpack_loads(data)
    vocab: Any = srsly.msgpack_loads(parts["vocab"])
    parts["vocab"] = srsly.msgpack_dumps(vocab | {"strings": _needed_strings(nlp).to_bytes()})
    return srsly.msgpack_dumps(parts)


@wraps(_spacy_add_pipe)
def _add_pipe(nlp: Language, *arguments: Any, **options: Any) -> PipeCallable:
    component = _spacy_add_pipe(nlp, *arguments, **options)
    if _NOTED in vars(nlp):
        note_others_strings(nlp)
    return component


Language.add_pipe = _add_pipe  # type: ignore[method-assign,assignment]
Language.to_disk, Language.to_bytes = _to_disk, _to_bytes  # type: ignore[method-assign,assignment]
