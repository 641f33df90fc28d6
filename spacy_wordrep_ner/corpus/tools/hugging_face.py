"""Records with a list of tokens and a list of tags, as Hugging Face's datasets have."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from ...base.errors import UserError
from ...base.json_files import read_json
from ..offsets.marked import without
from ..records import Sentence, Tokenised
from ..tags import check_single, named_tag, spans_of
from .span_records import span_keys

_WORD_KEYS = ("tokens", "words")
_TAG_KEYS = ("ner_tags", "tags", "labels", "ner", "label")
_OTHER_LAYERS = ("chunk", "pos", "pred")


def _word_key(record: dict[str, Any]) -> str | None:
    return next((key for key in _WORD_KEYS if key in record), None)


def _has_prefixes(tags: list[Any]) -> bool:
    return any(isinstance(tag, str) and tag.startswith(("B-", "I-", "U-", "S-")) for tag in tags)


def _tag_key(record: dict[str, Any]) -> str | None:
    """Return the field with a usual name, or else the first with tags such as B-PER and O."""
    lists = {
        key: value
        for key, value in record.items()
        if isinstance(value, list) and value and isinstance(value[0], str | int)
    }
    usual = [key for key in _TAG_KEYS if key in lists]
    others = (
        key
        for key, tags in lists.items()
        if key not in _WORD_KEYS
        and not any(layer in key.lower() for layer in _OTHER_LAYERS)
        and (_has_prefixes(tags) or all(tag == "O" for tag in tags))
    )
    return usual[0] if usual else next(others, None)


def has_tokens(record: dict[str, Any]) -> bool:
    """Return whether the tokens are what is labelled, and not a text that the record also has."""
    if _word_key(record) is None or record.get("answer") in ("reject", "ignore"):
        return False
    tag_key = _tag_key(record)
    if keys := span_keys(record):
        # Beside an empty list of spans, only prefixed tags are surely entity tags.
        return not record[keys[0]] and tag_key is not None and _has_prefixes(record[tag_key])
    return tag_key is not None or not any(isinstance(value, str) for value in record.values())


def names_beside(path: Path) -> dict[str, Sequence[str]]:
    """Return the tags' names for each field, from the description that Hugging Face saves."""
    info = path.with_name("dataset_info.json")
    if not info.is_file():
        return {}
    try:
        features = next(read_json(info, None))[1]["features"]
        items = {key: found.get("feature", {}) for key, found in features.items()}
        return {key: item["names"] for key, item in items.items() if "names" in item}
    except (AttributeError, LookupError, StopIteration, TypeError):
        return {}


def token_document(
    record: dict[str, Any],
    origin: str,
    tag_names: Sequence[str] | None,
    saved_names: Mapping[str, Sequence[str]],
) -> Tokenised:
    word_key, tag_key = _word_key(record) or "", _tag_key(record) or ""
    words, tags = record[word_key], record.get(tag_key, [])
    names = tag_names or saved_names.get(tag_key)
    tags = [
        named_tag(int(tag), names, origin) if str(tag).removeprefix("-").isdecimal() else tag
        for tag in tags
    ]
    if not (
        isinstance(words, list)
        and len(words) == len(tags)
        and all(value and isinstance(value, str) for value in words + tags)
    ):
        raise UserError(f"{origin}: `{word_key}` needs `ner_tags` beside it, a tag for each.")
    check_single(tags, lambda _: origin)
    fields = without(record, [word_key, tag_key, *span_keys(record)])
    return Tokenised([Sentence(words, spans_of(tags))], fields)
