"""Short texts of many kinds that come with the package."""

import json
from pathlib import Path


def everyday_texts(for_rehearsal: bool | None = None) -> list[str]:
    """One half is rehearsed in teaching, and the other shows what teaching has changed."""
    texts = json.loads((Path(__file__).parents[1] / "data/everyday.json").read_bytes())
    return texts if for_rehearsal is None else texts[int(not for_rehearsal) :: 2]
