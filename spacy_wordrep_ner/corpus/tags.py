"""Spans from per-token tags in any of the usual schemes, and back."""

import re
from collections.abc import Iterable, Sequence

# First token, the token after the last, label.
TokenSpan = tuple[int, int, str]

UNTYPED = "ENT"
PREFIXED_TAG = re.compile(r"([BILUESM]|[bi](?=-))(?:[-_](.+))?")


def spans_of(tags: Iterable[str]) -> list[TokenSpan]:
    """Read IOB1, IOB2, BILOU, BIOES or bare types. As in conlleval, a stray I opens a span."""
    spans: list[TokenSpan] = []
    open_label = None
    for token, tag in enumerate(tags):
        if tag == "O":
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
    tags = ["O"] * length
    for start, end, label in spans:
        tags[start:end] = [f"B-{label}"] + [f"I-{label}"] * (end - start - 1)
    return tags
