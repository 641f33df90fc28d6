"""What models of format 2 need in order to find the same entities. No new model has any of it.

Their corrections and rare names are fingerprints, which cannot be turned back into names, and
their taught labels share one set of weights with the original ones.
"""

from collections.abc import Sequence
from functools import cached_property
from typing import Any

import numpy as np

from ..base.jit import kernel
from ..base.keys import SEED, KeyIndex, mix, number_of
from ..crf.chain import Chain
from ..crf.decoding import constrain, decode
from ..crf.hints import HINT, OUTRANKED, apply_bans
from ..crf.scheme import TagScheme
from ..features.template import Tables, WordTemplate, templates
from ..representations.table import Table
from ..text.layout import SENTENCE
from ..text.tokens import Tokens
from ..text.words import Words
from .name_hints import CORRECTED, LISTED, LISTED_ORDINARY, NEVER, ROW, NameHints

FINGERPRINT = "fingerprint"
_SURE_OF_LATER = 0.25


class _Fingerprint(WordTemplate):
    def __init__(self, bits: int, lesson: int) -> None:
        super().__init__([f"{FINGERPRINT}{lesson or ''}"], window=0)
        self._shift = np.uint64(64 - bits)

    def keys(self, words: Words) -> np.ndarray:
        return (words.folded_keys[:, None] >> self._shift) + np.uint64(1)


@templates.register(FINGERPRINT)
def _fingerprint(tables: Tables, bits: int, lesson: int = 0) -> list[WordTemplate]:
    return [_Fingerprint(bits, lesson)]


@kernel
def _matches(
    keys: np.ndarray,
    breaks: np.ndarray,
    edges: np.ndarray,
    buckets: np.ndarray,
    longest: int,
    bits: int,
    salt: int,
) -> np.ndarray:
    """Return (words, longest): the number of the name of each start and length, or -1."""
    numbers = np.full((len(keys), longest), -1, np.int32)
    for start in range(len(keys)):
        key = SEED
        for last in range(start, min(start + longest, len(keys)) if edges[start] else 0):
            if last > start and breaks[last] >= SENTENCE:
                break
            key = mix(key, keys[last])
            short = mix(key, np.uint64(salt)) >> np.uint64(64 - bits)
            if edges[last]:
                fingerprint = mix(mix(SEED, np.uint64(last + 1 - start)), short)
                numbers[start, last - start] = number_of(buckets, fingerprint)
    return numbers


class FingerprintedNames(Table):
    """A bonus for each label, for names that are known only by a few bits of their hash."""

    kind = "corrections"

    @cached_property
    def _index(self) -> KeyIndex:
        return KeyIndex.of(self.content["fingerprints"])

    def hints(self, tokens: Tokens, name_like: np.ndarray) -> np.ndarray:
        saved = self.content
        edges = name_like | saved["anywhere"]
        sizes = saved["longest"], saved["bits"], saved["salt"]
        numbers = _matches(tokens.folded_keys, tokens.breaks, edges, self._index.buckets, *sizes)
        starts, further = np.nonzero(numbers >= 0)
        bonuses = saved["bonuses"][numbers[starts, further]]
        rows, labels = np.nonzero(bonuses)
        hints = np.empty(len(rows), HINT)
        hints["start"], hints["end"] = starts[rows], (starts + further + 1)[rows]
        hints["label"], hints["kind"], hints["bonus"] = labels, CORRECTED, bonuses[rows, labels]
        hints["inside"] = np.minimum(hints["bonus"], 1)
        return hints


def let_later_choose(
    emissions: np.ndarray,
    bounds: np.ndarray,
    hints: np.ndarray,
    chain: Chain,
    scheme: TagScheme,
    first_later: int,
) -> None:
    """Make the earlier labels give way where those from `first_later` on would find an entity."""
    earlier = (scheme.label_of >= 0) & (scheme.label_of < first_later)
    alone = emissions - earlier * np.float32(1000)
    apply_bans(alone, bounds, hints, chain, scheme)
    _, spans, probabilities = decode(constrain(alone, None), bounds, chain, scheme)
    favoured = hints[(hints["bonus"] > 0) & (hints["label"] < first_later)]
    contested = set(favoured[["start", "end"]].tolist())
    for start, end, _ in spans[probabilities >= _SURE_OF_LATER].tolist():
        if (start, end) not in contested:
            emissions[start:end] -= earlier * np.float32(OUTRANKED)


def _hints_of(lists: Table, kind: int, ordinary: Sequence[int] = ()) -> NameHints:
    labels, keys, bits = (lists.content[part] for part in ("names", "keys", "lists"))
    names, numbers = np.nonzero(bits[:, None] >> np.arange(len(labels)) & 1)
    rows = np.zeros(len(names), ROW)
    rows["key"], rows["label"] = keys[names], numbers
    rows["kind"] = np.where(np.isin(keys[names], ordinary), LISTED_ORDINARY, kind)
    return NameHints(labels, rows, keys)


def in_layers(saved: dict[str, Any]) -> dict[str, Any]:
    """Return a CRF of format 1 or 2, whose tables are open, in today's saved form."""
    names, hints = saved.get("names", {}), []
    if listed := names.get("listed"):
        hints.append(_hints_of(listed, LISTED, names["ordinary"].content["keys"]))
    if never := names.get("never"):
        hints.append(_hints_of(never, NEVER))
    layer = {part: saved[part] for part in ("labels", "signature", "tables")}
    layer |= {"specs": saved["features"], "learned": saved["weight_sets"]}
    layer["fingerprinted"] = names.get("corrections", [])
    if saved.get("n_original", len(saved["labels"])) < len(saved["labels"]):
        layer["n_original"] = saved["n_original"]
    hints_saved = NameHints.joined(hints).to_dict()
    return {"layers": [layer], "hints": hints_saved, "borrowed": saved["borrowed"]}
