"""`wordrep_brown`: Brown clusters as `token._.brown`."""

from pathlib import Path

from spacy.language import Language

from ..representations.brown import BrownTable, read_lookups, read_paths
from ..saving.vocab import save_without_text
from ..tagging.bundled import bundled_table
from .bases.component import GetExamples
from .bases.representation import Representation

_BUNDLED = ("es", "en")
_LOOKUPS = "lookups:"


class Brown(Representation):
    """Sets `token._.brown` to the word's bit path, or None.

    >>> nlp.add_pipe("wordrep_brown").initialize(source="clusters.paths")
    """

    factory = "wordrep_brown"
    bundled_in = _BUNDLED

    def _default_table(self) -> BrownTable | None:
        return bundled_table(self._language, BrownTable) if self._language in _BUNDLED else None

    def initialize(
        self,
        get_examples: GetExamples | None = None,
        *,
        nlp: Language | None = None,
        source: str | Path | None = None,
    ) -> None:
        """Load the clusters.

        get_examples: Unused. spaCy passes it to every component.
        nlp: The pipeline that the component is in.
        source: A paths file, "es" or "en" for a bundled table, or "lookups:es" or "lookups:en" for
            the full one in spacy-lookups-data. Without it, a present table stays.
        """
        if source in _BUNDLED:
            self._table = bundled_table(str(source), BrownTable)
        elif str(source).startswith(_LOOKUPS):
            self._table = read_lookups(str(source).removeprefix(_LOOKUPS))
        elif source is not None:
            self._table = read_paths(Path(source))
        self._record_terms(nlp)
        save_without_text(nlp or self._nlp())
