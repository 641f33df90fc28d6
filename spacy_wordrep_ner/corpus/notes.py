"""What a reading left out: counted, with the first few places, and given as warnings."""

import warnings
from collections import Counter, defaultdict
from pathlib import Path

from ..base.errors import UserError

_PLACES_NAMED = 5


class NotLabelledError(UserError):
    """A file is in no labelled format at all. In a folder it is skipped, unlike a broken one."""


class Notes:
    def __init__(self) -> None:
        self.counts: Counter[str] = Counter()
        self.places: dict[str, list[str]] = defaultdict(list)

    def add(self, note: str, place: str, text: str | None = None) -> None:
        """Count one case. `note` reads on from a number, as in "spans were dropped"."""
        self.counts[note] += 1
        if self.counts[note] <= _PLACES_NAMED:
            self.places[note].append(place if text is None else f"{text[:60]!r} in {place}")

    def warn(self, path: Path) -> None:
        for note, count in self.counts.items():
            places = "; ".join(self.places[note]) + ("; ..." if count > _PLACES_NAMED else ".")
            warnings.warn(f"{path}: {count:,} {note}: {places}", stacklevel=3)
