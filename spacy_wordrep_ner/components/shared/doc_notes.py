"""Notes in `doc.user_data`, under keys that spaCy moves when it cuts or joins docs."""

from typing import Any

from spacy.tokens import Doc


def note_key(name: str, start: int = 0, end: int | None = None) -> Any:
    """The key of an extension's value for the token at a character, or for a span."""
    return "._.", name, start, end


def notes_named(doc: Doc, name: str) -> list[tuple[Any, Any]]:
    """The keys and values of all the notes of one name."""
    items = doc.user_data.items()
    return [(k, value) for k, value in items if isinstance(k, tuple) and k[:2] == ("._.", name)]


def note_at(doc: Doc, name: str, character: int) -> tuple[int, Any]:
    """The start and value of the last note that starts at or before a character, or else None."""
    found = [(key[2], value) for key, value in notes_named(doc, name) if key[2] <= character]
    return max(found, key=lambda note: note[0], default=(0, None))
