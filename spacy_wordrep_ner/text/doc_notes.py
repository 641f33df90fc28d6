"""Extensions, and their notes in `doc.user_data`, which spaCy moves when it cuts or joins docs."""

import warnings
from collections.abc import Callable
from typing import Any

from spacy.tokens import Doc, Span, Token


def note_key(name: str, start: int = 0, end: int | None = None) -> Any:
    """Return the key of an extension's value for the token at a character, or for a span."""
    return "._.", name, start, end


def notes_named(doc: Doc, name: str) -> list[tuple[Any, Any]]:
    """Return the keys and values of all the notes of one name."""
    items = doc.user_data.items()
    return [(k, value) for k, value in items if isinstance(k, tuple) and k[:2] == ("._.", name)]


def note_at(doc: Doc, name: str, character: int) -> tuple[int, Any]:
    """Return the start and value of the last note that starts up to a character, or None."""
    found = [(key[2], value) for key, value in notes_named(doc, name) if key[2] <= character]
    return max(found, key=lambda note: note[0], default=(0, None))


def set_extension(
    kind: type[Doc | Span | Token], name: str, getter: Callable, setter: Callable | None = None
) -> None:
    """Register an attribute of docs, spans or tokens, and say so if it takes another's place."""
    existing = kind.get_extension(name)
    if existing is not None and existing[2] is not getter:
        warnings.warn(
            f"{kind.__name__}._.{name} was registered by other code, and is now ours.", stacklevel=2
        )
    kind.set_extension(name, getter=getter, setter=setter, force=True)
