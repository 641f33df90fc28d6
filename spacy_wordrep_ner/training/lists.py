"""Users' lists of names, tokenised as their pipeline tokenises."""

import re
import warnings
from collections.abc import Mapping
from pathlib import Path

import numpy as np
from spacy.language import Language

from ..base.errors import UserError
from ..base.keys import KeyIndex
from ..base.messages import logger
from ..base.text_files import storable
from ..corpus.examples import read_examples
from ..corpus.name_lists import NameList, read_names
from ..representations.gazetteer import GazetteerTable
from ..tagging.bundled import are_common_words
from ..tagging.name_hints import ANY_LABEL, LISTED, LISTED_ORDINARY, NEVER, NameHints
from ..text.chunks import batch_maker
from ..text.layout import Layout
from ..text.words import MASKED, Words

_NAMES_AT_ONCE = 50_000
_MAY_BE_MASKED = re.compile(r"[@/]|www|\d-", re.IGNORECASE).search


def _tokenised(names: list[str], nlp: Language) -> tuple[np.ndarray, np.ndarray, list[str]]:
    """Return the folded keys of the names' words, each name's bounds in those, and the names."""
    names = [" ".join(storable(name).split()) for name in names]
    masked = {
        name for name in names if _MAY_BE_MASKED(name) and any(map(MASKED.fullmatch, name.split()))
    }
    if masked:
        warnings.warn(
            f"{len(masked):,} listed names, such as {min(masked)!r}, are left out: all @mentions, "
            "links and phone numbers look alike to a model. Match them with an `entity_ruler`.",
            stacklevel=1,
        )
        names = [name for name in names if name not in masked]
    # "S.A." may be one token, and "s.a." two.
    names += [name.lower() for name in names if "." in name]
    make_batch, types, folded = batch_maker(nlp), KeyIndex(), np.empty(0, np.uint64)
    keys, sizes = [folded], [np.zeros(1, np.int64)]
    for start in range(0, len(names), _NAMES_AT_ONCE):
        batch = make_batch(names[start : start + _NAMES_AT_ONCE], Layout(aware=False))
        own, new_words = batch.number_types(types)
        folded = np.append(folded, Words(new_words).folded_keys)
        keys.append(folded[own])
        sizes.append(np.diff(batch.bounds))
    return np.concatenate(keys), np.cumsum(np.concatenate(sizes)), names


def _read(source: NameList, purpose: str, common_words: bool = False) -> list[str]:
    """Read a list, and for a file say what was read, since a table can be misread."""
    names, place = read_names(source, common_words)
    if isinstance(source, str | Path):
        logger.info(
            f"Read {len(names):,} names {purpose} from {place}, starting with {names[0]!r}."
        )
    return names


def read_gazetteers(lists: Mapping[str, NameList], nlp: Language | None) -> GazetteerTable:
    if nlp is None:
        raise UserError("Gazetteers need the pipeline's tokeniser: pass nlp=nlp.")
    parts = [_tokenised(_read(source, f"for {name}"), nlp) for name, source in lists.items()]
    keys, sizes = (
        np.concatenate(own) for own in zip(*((k, np.diff(b)) for k, b, _ in parts), strict=True)
    )
    numbers = np.repeat(np.arange(len(parts)), [len(names) for _, _, names in parts])
    return GazetteerTable.of_arrays(list(lists), keys, np.append(0, sizes.cumsum()), numbers)


def read_hints(label: str, source: NameList, never: bool, nlp: Language) -> NameHints:
    """Return the hints of one list: names that are likely to have the label, or that never do."""
    purpose = (
        f"that are never {'found' if label == ANY_LABEL else label}" if never else f"for {label}"
    )
    keys, bounds, names = _tokenised(_read(source, purpose, common_words=never), nlp)
    kinds = np.full(len(names), NEVER if never else LISTED)
    if not never:
        single = [number for number, name in enumerate(names) if name.isalpha()]
        common = are_common_words([names[number] for number in single])
        kinds[single] = np.where(common, LISTED_ORDINARY, LISTED)
    return NameHints.of(keys, bounds, label, kinds)


def corpus_names(name: str, path: str | Path, nlp: Language) -> dict[str, NameList]:
    """Return the entities of a labelled corpus, as one list for each label."""
    names: dict[str, dict[str, None]] = {}
    for example in read_examples(nlp, path, sentences_per_doc=100):
        for ent in example.reference.ents:
            names.setdefault(f"{name} {ent.label_}", {})[ent.text] = None
    return {label: list(names[label]) for label in sorted(names)}
