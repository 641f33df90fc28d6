"""Spans from per-token tags in any of the usual schemes, and back."""

import re
from collections.abc import Callable, Iterable, Sequence

from ..base.errors import UserError
from ..base.iob import bio_names, bio_numbers

# First token, the token after the last, label.
TokenSpan = tuple[int, int, str]

UNTYPED = "ENT"
# The label of a stretch that may or may not hold entities, and spaCy's tag for its tokens.
UNKNOWN = ""
UNKNOWN_TAG = "-"
BARE_TYPE = re.compile(r"[^\W\d_][\w:./-]*")
PREFIXED_TAG = re.compile(r"([BILUESM]|[bi](?=-))(?:[-_](.+))?")
_FURTHER_TAG = re.compile(r"[,;|+/ ]([BILUES]-\w|O$)")


def check_single(tags: Iterable[str], origin_of: Callable[[str], str]) -> None:
    """Refuse a cell such as `B-ORG,B-LOC`, which would else be read as one odd label."""
    if tag := min(filter(_FURTHER_TAG.search, tags), default=None):
        raise UserError(
            f"{origin_of(tag)}: {tag!r} gives one token several tags, and entities cannot overlap. "
            "Keep one tag for each token."
        )


def is_tag(cell: str) -> bool:
    return cell == "O" or bool(PREFIXED_TAG.fullmatch(cell))


def named_tag(number: int, names: Sequence[str] | None, origin: str) -> str:
    """Return the name of a numbered tag. Hugging Face gives -100 or -1 to a token that has none."""
    if names is None:
        raise UserError(
            f"{origin}: the tags are numbers. Give their names in order, as in "
            "--tag-names O,B-PER,I-PER."
        )
    if number >= len(names):
        raise UserError(
            f"{origin}: the tag {number} has no name, as the {len(names)} names count from 0."
        )
    return names[number] if number >= 0 else UNKNOWN_TAG


def spans_of(tags: Iterable[str]) -> list[TokenSpan]:
    """Read IOB1, IOB2, BILOU, BIOES or bare types. As in conlleval, a stray I opens a span."""
    spans: list[TokenSpan] = []
    open_label = None
    for token, tag in enumerate(tags):
        if tag == "O":
            open_label = None
            continue
        if tag == UNKNOWN_TAG:
            spans.append((token, token + 1, UNKNOWN))
            open_label = None
            continue
        match = PREFIXED_TAG.fullmatch(tag)
        role, label = (match[1].upper(), match[2] or UNTYPED) if match else ("I", tag)
        if label == open_label and role in "ILEM":
            spans[-1] = (spans[-1][0], token + 1, label)
        else:
            spans.append((token, token + 1, label))
        open_label = label if role in "BIM" else None
    return spans


def iob2_tags(spans: Sequence[TokenSpan], length: int) -> list[str]:
    labels = [label for _, _, label in spans]
    names = [UNKNOWN_TAG if name[1:] == f"-{UNKNOWN}" else name for name in bio_names(labels)]
    numbered = ((start, end, number) for number, (start, end, _) in enumerate(spans))
    return [names[tag] for tag in bio_numbers(numbered, length)]
