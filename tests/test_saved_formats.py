"""Pipelines saved in every released format must open, and give what they gave then."""

import json
import shutil
from pathlib import Path

import pytest
import spacy

RELEASED_FORMATS = [1, 2]
FIXTURES = Path(__file__).parent / "fixtures"
ATTRIBUTES = ("brown", "clusters", "binarized", "prototypes", "language")


def outputs(nlp, text):
    """The token attributes, and what each component that sets entities finds alone."""
    finders = [name for name in nlp.pipe_names if "doc.ents" in nlp.get_pipe_meta(name).assigns]
    doc = nlp(text, disable=finders)
    found = {name: [token._.get(name) for token in doc] for name in ATTRIBUTES}
    for name in finders:
        ents = nlp(text, disable=set(finders) - {name}).ents
        found[name] = [(e.start, e.end, e.label_, round(e._.confidence or 0, 3)) for e in ents]
    return json.loads(json.dumps(found))


@pytest.mark.parametrize("version", RELEASED_FORMATS)
def test_each_format_still_gives_its_output(version):
    nlp = spacy.load(FIXTURES / f"format-{version}/pipeline")
    expected = json.loads((FIXTURES / f"format-{version}/expected.json").read_text("utf-8"))
    assert {text: outputs(nlp, text) for text in expected} == expected
    assert all(next(iter(expected.values())).values())


def test_every_components_file_is_checked(tmp_path):
    copy = shutil.copytree(FIXTURES / f"format-{RELEASED_FORMATS[-1]}/pipeline", tmp_path / "copy")
    files = sorted(copy.glob("*/model.bin"))
    assert len(files) == 12
    for file in files:
        whole = file.read_bytes()
        file.write_bytes(whole[:-9])
        with pytest.raises(ValueError, match=f"{file.parent.name}.*damaged"):
            spacy.load(copy)
        file.write_bytes(whole)
