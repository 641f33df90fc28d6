"""`Redactor`: hiding what is private in texts, and putting it back."""

import copy
from collections.abc import Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

from spacy.language import Language
from spacy.util import minibatch

from ..base.errors import UserError
from ..bulk.finder import EntityFinder
from ..corpus.name_lists import NameList, read_names
from ..pipelines.loading import PipelineSpec, with_details
from ..tagging.crf_model import same_label
from ..tagging.name_hints import ANY_LABEL
from ..text.folded import folded
from .cover import NameIndex
from .hiding import Hider
from .key import Key, key_of, restoring
from .parts import Part, Unit, edited
from .pseudonyms import STYLES
from .scanner import Scanner

# Every other label is hidden by default, so that one which a user has taught is too.
PUBLIC = ("ORG", "MISC", "MONEY", "PERCENT", "TIME")
_SPANS_KEY = "redact"
_TEXTS_AT_ONCE = 1000

Lists = Mapping[str, NameList]


class Redacted(NamedTuple):
    text: str
    key: Key


def _hidden_labels(wanted: Iterable[str] | None, known: Sequence[str]) -> set[str]:
    wanted = [wanted] if isinstance(wanted, str) else list(wanted or ())
    hidden = set(known) - set(PUBLIC) if all(own[:1] in "+-" for own in wanted) else set()
    for own in wanted:
        if (label := same_label(own.lstrip("+-"), known)) not in known:
            raise UserError(f"The model has no label {label!r}, only {', '.join(known)}.")
        hidden = hidden - {label} if own.startswith("-") else hidden | {label}
    return hidden


def _listed(
    lists: Lists, known: Sequence[str], never: bool
) -> Iterator[tuple[str, tuple[str, ...]]]:
    for label, source in lists.items():
        names = read_names(source, common_words=never).names
        yield from ((same_label(label, known), words) for words in folded(names))


class Redactor:
    """Hides people, places, addresses, dates, identifiers and contacts.

    >>> redactor = Redactor()
    >>> text, key = redactor.redact("Eusebio Quiroga vive en Lima.")
    >>> text
    '[PER_1] vive en [LOC_1].'
    >>> redactor.restore("Estimado [PER_1]:", key)
    'Estimado Eusebio Quiroga:'
    """

    def __init__(
        self,
        model: str | Path | Language | None = None,
        lang: str | None = None,
        *,
        style: str = "number",
        labels: Iterable[str] | None = None,
        names: Lists | None = None,
        never: Mapping[str, NameList] | NameList | None = None,
    ) -> None:
        """Open the model.

        model: A pipeline, or its folder or name. By default the bundled model.
        lang: The bundled model's tokeniser: "es" (the default), "pt", "en" or "xx".
        style: "number" writes [PER_1], "label" writes [PER], and "mask" a * for each character.
        labels: Those to hide. With "+ORG" or "-DATE", the usual ones are added to or taken from.
        names: A file or a list of names for each label. They are hidden wherever they stand.
        never: Names to leave, by label. One list alone is left under every label.
        """
        if style not in STYLES:
            raise UserError(f"`style` must be one of {', '.join(STYLES)}, not {style!r}.")
        spec = PipelineSpec(None, lang, spans_key=_SPANS_KEY, details=True)
        if isinstance(model, Language):
            spec.adjust(model := with_details(copy.deepcopy(model)))
        finder = EntityFinder(model if isinstance(model, Language) else spec._replace(model=model))
        known = sorted({label for own in finder.nlp.pipe_labels.values() for label in own})
        listed, spared = NameIndex(), dict[str | None, NameIndex]()
        for label, words in _listed(names or {}, known, never=False):
            listed.add(words, label)
        never = never if isinstance(never, Mapping | None) else {ANY_LABEL: never}
        for label, words in _listed(never or {}, known, never=True):
            spared.setdefault(None if label == ANY_LABEL else label, NameIndex()).add(words, label)
        self.labels = _hidden_labels(labels, known)
        self.hider = Hider(Scanner(finder, self.labels, listed, spared), style, lists=True)

    def _redacted(self, units: Sequence[Unit]) -> Iterator[tuple[list[str], Key]]:
        for unit, outcome in zip(units, self.hider(self.hider.scanner(units)), strict=True):
            changes = outcome.changes
            texts = [edited(part.text, changes.get(n, ())) for n, part in enumerate(unit)]
            if self.hider.style != "number":
                outcome.mentions.clear()
            yield texts, key_of(unit, outcome)

    def redact(self, text: str) -> Redacted:
        """Return a `text` with what is private hidden, and the key that puts it back."""
        return next(self.pipe([text]))

    def pipe(self, texts: Iterable[str]) -> Iterator[Redacted]:
        """Redact many `texts`, each with numbers and a key of its own."""
        if isinstance(texts, str):
            raise UserError("Give a list of texts, and not one text.")
        for batch in minibatch(texts, _TEXTS_AT_ONCE):
            for (text,), key in self._redacted([[Part(text)] for text in batch]):
                yield Redacted(text, key)

    def redact_together(self, texts: Sequence[str]) -> tuple[list[str], Key]:
        """Redact `texts` that share their pseudonyms and one key, such as a chat's messages."""
        return next(self._redacted([list(map(Part, texts))]))

    @staticmethod
    def restore(text: str, key: Key) -> str:
        """Put the originals of a `key` back, into the redacted `text` or into a new one."""
        return edited(text, restoring([Part(text)], [key]).get(0, ()))
