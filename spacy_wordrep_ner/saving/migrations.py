"""What each format version changed, as steps that bring a saved thing up to the next."""

import hashlib
from collections.abc import Callable
from typing import Any

Content = dict[str, Any]
Unpack = Callable[[str, bytes], Content]

_TABLE_OF_COMPONENT = {
    "wordrep_brown": "brown",
    "wordrep_clusters": "clusters",
    "wordrep_binarized": "binarized",
    "wordrep_prototypes": "prototypes",
}


def _table(kind: str, data: bytes | None, digest: str | None = None) -> Content | None:
    digest = digest or (hashlib.sha256(data).hexdigest()[:16] if data else None)
    return {"__table__": kind, "digest": digest, "data": data} if digest else None


def _crf_model(saved: Content, unpack: Unpack) -> Content:
    inner, tables = unpack("CRF", saved["model"]), saved["tables"].items()
    return {
        "labels": saved["labels"],
        "features": inner["features"],
        "signature": inner["signature"],
        "weight_sets": inner["taggers"],
        "tables": {name: _table(t["kind"], t["data"], t["digest"]) for name, t in tables},
        "borrowed": {name: table["digest"] for name, table in tables if not table["data"]},
    }


def _from_format_1(kind: str, content: Content, unpack: Unpack) -> Content:
    """Bring a saved thing from format 1 to format 2.

    Format 1 knew nothing of layout, listed the names that it was trained on, and had each component
    store its tables in a way of its own.
    """
    if kind.startswith("wordrep_"):
        content["trained"] = True
    if kind in ("wordrep_crf_ner", "wordrep_codeswitch_ner", "wordrep_repair"):
        content["layout"] = {"aware": False}
    if "recogniser" in content:
        saved = content.pop("recogniser")
        content |= {"model": saved and _crf_model(saved, unpack), "setters": {}}
    if stacker := content.get("stacker"):
        stacker["settings"]["min_docs"] = 1
        stacker["tagger"] = _table("tagger", stacker["tagger"])
        stacker["tables"] = [_table("brown", data) for data in stacker["tables"]]
    if kind == "set of weights":
        content["weights"]["state_sizes"] = []
    if kind == "wordrep_language":
        content["tables"] = [_table("brown", data) for data in content["tables"]]
    if kind in _TABLE_OF_COMPONENT:
        content["table"] = _table(_TABLE_OF_COMPONENT[kind], content["table"])
    return content


def _from_format_2(kind: str, content: Content, unpack: Unpack) -> Content:
    """Bring a saved thing to format 3. Before, escapes were text and all encoders had one shape."""
    if "layout" in content:
        content["layout"]["reads_code"] = False
    if kind == "context table":
        content["later_layers"] = [[[-1, 0, 1], False], [[-2, 0, 2], True], [[-1, 0, 1], False]]
        content["shape_runs"] = [4, 1]
    return content


# The step at place n takes format n + 1 to the next.
STEPS: list[Callable[[str, Content, Unpack], Content]] = [_from_format_1, _from_format_2]
