"""Short texts of many kinds that come with the package."""

from pathlib import Path

from ..base.json_files import json_value


def everyday_texts(for_rehearsal: bool) -> list[str]:
    """Return the half that is rehearsed in teaching, or the half that shows what it has changed."""
    texts = json_value((Path(__file__).parents[1] / "data/everyday.json").read_text("utf-8"))
    return texts[int(not for_rehearsal) :: 2]
