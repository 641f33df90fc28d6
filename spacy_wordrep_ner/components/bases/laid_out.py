"""The base of the components that set entities, which depend on how text is laid out."""

from collections.abc import Callable
from dataclasses import asdict, replace
from typing import Any

from spacy.language import Language

from ...text.layout import Layout
from .component import Component

Scorer = Callable[..., dict[str, Any]]


class LaidOut(Component):
    # How it reads until it is trained or loaded.
    _first_layout = Layout()

    def __init__(
        self, nlp: Language, name: str, line_breaks: str | None, scorer: Scorer | None
    ) -> None:
        super().__init__(nlp, name)
        self._line_breaks, self.scorer = line_breaks, scorer
        self._saved_layout = replace(self._first_layout, line_breaks=line_breaks or "auto")

    @property
    def layout(self) -> Layout:
        """The model's own, unless the `line_breaks` setting says otherwise."""
        saved, wanted = self._saved_layout, self._line_breaks
        if wanted is None:
            return saved
        return replace(saved, line_breaks=wanted, aware=saved.aware or wanted == "auto")

    def _content(self) -> dict[str, Any]:
        return {"layout": asdict(self._saved_layout)}

    def _restore(self, content: dict[str, Any]) -> None:
        saved = Layout(**content["layout"])
        self._saved_layout = replace(saved, crossed=(*saved.crossed,), unmasked=(*saved.unmasked,))
