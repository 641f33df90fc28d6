"""The key to a redacted text: what was hidden where, and the name behind each pseudonym."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from hashlib import sha256
from itertools import accumulate

import msgspec

from ..base.errors import UserError
from .hiding import Outcome
from .parts import Changes, Edit, Unit, edited
from .pseudonyms import PSEUDONYM


class Key(msgspec.Struct, frozen=True):
    """It holds private text. Places count in the redacted parts of a unit, laid end to end."""

    length: int
    digest: str
    originals: list[Edit]
    names: dict[str, str]  # each pseudonym's fullest variant

    def fits(self, text: str, start: int = 0) -> bool:
        return _digest(text[start : start + self.length]) == self.digest


def _digest(text: str) -> str:
    return sha256(text.encode(errors="surrogatepass")).hexdigest()[:16]


def fullest(pairs: Iterable[tuple[str, str]]) -> dict[str, str]:
    """Return each pseudonym's longest variant, and of several the one that is not in one case."""

    def fullness(pair: tuple[str, str]) -> tuple[int, bool]:
        return len(pair[1]), not (pair[1].isupper() or pair[1].islower())

    return dict(sorted(pairs, key=fullness))


def key_of(unit: Unit, outcome: Outcome) -> Key:
    texts, originals, offset = [], [], 0
    for number, part in enumerate(unit):
        shift, edits = offset, outcome.changes.get(number, ())
        for start, end, new, _ in edits:
            at = start + shift
            originals.append(Edit(at, at + len(new), part.text[start:end], part.form))
            shift += len(new) - (end - start)
        texts.append(edited(part.text, edits))
        offset += len(texts[-1])
    hidden = (own for own in outcome.mentions if own.pseudonym)
    names = fullest((own.pseudonym, " ".join(own.text.split())) for own in hidden)
    return Key(offset, _digest("".join(texts)), originals, names)


def restoring(unit: Unit, keys: Sequence[Key], escape: Callable[[str], str] = str) -> Changes:
    """Return the edits that put the originals back.

    As far as the unit is the text that the keys were made for, it comes back exactly. After that,
    each pseudonym gets its fullest variant, passed through `escape`.
    """
    text, done, originals = "".join(part.text for part in unit), 0, []
    for key in keys:
        if not key.fits(text, done):
            break
        originals += [Edit(start + done, end + done, *rest) for start, end, *rest in key.originals]
        done += key.length
    names = fullest(pair for key in keys for pair in key.names.items())
    known = (found for found in PSEUDONYM.finditer(text, done) if found[0] in names)
    originals += [Edit(*found.span(), escape(names[found[0]])) for found in known]
    changes: Changes = defaultdict(list)
    starts, number = list(accumulate((len(part.text) for part in unit), initial=0)), 0
    for start, end, new, form in originals:
        while starts[number + 1] < end:
            number += 1
        if start >= starts[number]:
            changes[number].append(Edit(start - starts[number], end - starts[number], new, form))
    return changes


class RecordKeys:
    """The keys of a file's records, which may since have been sorted, filtered or given columns."""

    def __init__(self, file: str, keys: Sequence[Key]) -> None:
        self._file, self._keys, self._number = file, keys, 0
        self._by_digest: Mapping[str, list[Key]] = defaultdict(list)
        for key in keys:
            self._by_digest[key.digest].append(key)
        self._in_order = True

    def of_next(self, unit: Unit) -> list[Key]:
        """Return the key of the next record, unless it needs none."""
        self._number += 1
        text = "".join(part.text for part in unit)
        own = self._keys[self._number - 1 : self._number]
        if self._in_order and own and own[0].fits(text):
            return list(own)
        if not PSEUDONYM.search(text):
            return []
        self._in_order = False
        ends = accumulate(len(part.text) for part in unit)
        found = [key for end in set(ends) for key in self._by_digest.get(_digest(text[:end]), ())]
        if not found or any(key != found[0] for key in found):
            raise UserError(
                f"{self._file}, record {self._number}: it was changed or moved, so there is no "
                "telling whose it is. Keep the records in order, and add new fields after the old."
            )
        return found[:1]
