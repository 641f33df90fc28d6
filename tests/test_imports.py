"""Imports point one way: each package uses only those in earlier rows."""

import ast
import re
import subprocess
import sys
from collections import Counter
from importlib.util import resolve_name

import pytest
from helpers import ROOT

PACKAGE = "spacy_wordrep_ner"
ROWS = [
    ["base", "pages"],
    ["crf", "corpus", "documents", "saving"],
    ["text"],
    ["representations"],
    ["features"],
    ["tagging"],
    ["training", "explaining", "details"],
    ["codeswitch", "teaching"],
    ["components"],
    ["pipelines"],
    ["bulk"],
    ["distill", "redacting"],
    ["cli", "presidio", "spark"],
    ["__init__", "__main__"],
]
ROW_OF = {name: number for number, row in enumerate(ROWS) for name in row}


def imports():
    """Each file's own package, with each module that it imports."""
    for path in (ROOT / PACKAGE).rglob("*.py"):
        parts = path.relative_to(ROOT).with_suffix("").parts
        for node in ast.walk(ast.parse(path.read_text("utf-8"))):
            if isinstance(node, ast.ImportFrom):
                module = resolve_name("." * node.level + (node.module or ""), ".".join(parts[:-1]))
                yield from ((parts[1], f"{module}.{alias.name}") for alias in node.names)
            elif isinstance(node, ast.Import):
                yield from ((parts[1], alias.name) for alias in node.names)


def test_imports_point_one_way():
    pairs = {(own, name.split(".")[1]) for own, name in imports() if name.startswith(PACKAGE)}
    assert len(pairs) > 30
    assert {
        (own, used) for own, used in pairs if own != used and ROW_OF[used] >= ROW_OF[own]
    } == set()


def test_only_distill_imports_torch():
    assert {own for own, name in imports() if name.split(".")[0] == "torch"} == {"distill"}


def test_no_two_public_classes_share_a_name():
    trees = (ast.parse(path.read_text("utf-8")) for path in (ROOT / PACKAGE).rglob("*.py"))
    classes = (node for tree in trees for node in tree.body if isinstance(node, ast.ClassDef))
    counts = Counter(node.name for node in classes if not node.name.startswith("_"))
    assert [name for name, count in counts.items() if count > 1] == []


@pytest.mark.parametrize("command", ["tag", "redact"])
def test_a_command_for_the_bundled_model_imports_no_other_model_library(command):
    run = [sys.executable, "-X", "importtime", "-m", PACKAGE, command]
    done = subprocess.run(run, input="Ana vive en Lima.", capture_output=True, text=True)
    assert "LOC" in done.stdout
    assert not re.search(r" (torch|transformers|presidio_analyzer|sklearn|gensim)\.", done.stderr)
