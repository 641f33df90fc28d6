"""Short texts of many kinds that come with the package."""

import json
from pathlib import Path


def everyday_texts(for_rehearsal: bool) -> list[str]:
    """Return the half that is rehearsed in teaching, or the half that shows what it has changed."""
    texts = json.loads((Path(__file__).parents[1] / "data/everyday.json").read_bytes())
    return texts[int(not for_rehearsal) :: 2]
