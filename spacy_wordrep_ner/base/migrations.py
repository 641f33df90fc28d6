"""What each format version changed, as steps that bring a saved thing up to the next."""

from collections.abc import Callable
from typing import Any

Content = dict[str, Any]


def _from_format_1(kind: str, content: Content) -> Content:
    """Format 1 knew nothing of layout, and listed the names that it was trained on."""
    if kind in ("wordrep_crf_ner", "wordrep_codeswitch_ner", "wordrep_repair"):
        content["layout"] = {"aware": False}
        content["setters"] = {}
    if stacker := content.get("stacker"):
        stacker["settings"]["min_docs"] = 1
    content.pop("seen_names", None)
    (content.get("recogniser") or {}).pop("seen_names", None)
    return content


# The step at place n takes format n + 1 to the next.
STEPS: list[Callable[[str, Content], Content]] = [_from_format_1]
