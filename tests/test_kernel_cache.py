"""Our use of numba survives a damaged cache, and leaves other people's kernels alone."""

import numba
import pytest

from spacy_wordrep_ner.base.jit import kernel


def double(number):
    return 2 * number


def test_a_function_with_no_module_compiles():
    namespace = {}
    exec("def triple(number): return 3 * number", namespace)
    assert namespace["triple"].__module__ is None
    assert numba.njit(namespace["triple"])(2) == 6


def flip_a_bit(data):
    middle = len(data) // 2
    return data[:middle] + bytes([data[middle] ^ 1]) + data[middle + 1 :]


@pytest.mark.parametrize(
    ("suffix", "damage"),
    [
        ("nbi", lambda data: b""),
        ("nbi", lambda data: data[:40]),
        ("nbc", lambda data: b""),
        ("nbc", lambda data: bytes(len(data))),
        ("nbc", flip_a_bit),
    ],
)
def test_a_damaged_cache_is_compiled_again_and_mended(tmp_path, monkeypatch, suffix, damage):
    monkeypatch.setattr(numba.config, "CACHE_DIR", str(tmp_path))
    kernel(double)(1)
    (file,) = tmp_path.rglob(f"*.{suffix}")
    file.write_bytes(damage(file.read_bytes()))
    for hits in (0, 1):
        compiled = kernel(double)
        assert (compiled(21), compiled.stats.cache_hits.total()) == (42, hits)
