"""The saved form of tables and models: versioned, checksummed MessagePack. Never a pickle."""

import zlib
from typing import Any

import numpy as np
import srsly

from ..base.errors import ModelFileError
from .migrations import STEPS

FORMAT_VERSION = len(STEPS) + 1
_CHECKSUM_BYTES = 4
_ARRAY = "__array__"


def pack(kind: str, content: dict[str, Any]) -> bytes:
    """Serialise nested dicts of plain values and arrays."""
    body = srsly.msgpack_dumps({"kind": kind, "format": FORMAT_VERSION, "content": _flat(content)})
    return body + _checksum(body)


def unpack(kind: str | None, data: bytes) -> dict[str, Any]:
    """Check and read what `pack` wrote, in today's format. With no `kind`, any is accepted."""
    body = memoryview(data)[:-_CHECKSUM_BYTES]
    if not body or data[-_CHECKSUM_BYTES:] != _checksum(body):
        raise ModelFileError(
            f"The saved {kind or 'component'} is damaged: it was cut short or changed after it was "
            "written. Copy or install the model again, or train it again."
        )
    saved = srsly.msgpack_loads(body)
    kind = kind or saved["kind"]
    if saved["kind"] != kind:
        raise ModelFileError(f"Expected a saved {kind}, but the data holds a {saved['kind']}.")
    if saved["format"] > FORMAT_VERSION:
        raise ModelFileError(
            f"The saved {kind} has format version {saved['format']}, and this release reads "
            f"up to {FORMAT_VERSION}. Upgrade spacy-wordrep-ner."
        )
    content = _restored(saved["content"])
    for step in STEPS[saved["format"] - 1 :]:
        content = step(kind, content, unpack)
    return content


def pack_texts(texts: list[str]) -> dict[str, np.ndarray]:
    lengths = np.fromiter(map(len, texts), np.int32, len(texts))
    return {"utf8": np.frombuffer(bytearray("".join(texts), "utf-8"), np.uint8), "lengths": lengths}


def unpack_texts(saved: dict[str, np.ndarray]) -> list[str]:
    joined = saved["utf8"].tobytes().decode()
    ends = np.cumsum(saved["lengths"]).tolist()
    return [joined[start:end] for start, end in zip([0, *ends], ends, strict=False)]


def _checksum(body: bytes | memoryview) -> bytes:
    return zlib.crc32(body).to_bytes(_CHECKSUM_BYTES, "little")


def _flat(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: _flat(item) for key, item in value.items()}
    if not isinstance(value, np.ndarray):
        return value
    # Numbers compress far better with all their first bytes together, then their second bytes.
    planes = value.ravel().view(np.uint8).reshape(-1, value.itemsize).T
    compressed = zlib.compress(planes.tobytes(), 4)
    return {_ARRAY: compressed, "dtype": value.dtype.str, "shape": value.shape}


def _restored(value: Any) -> Any:
    if not isinstance(value, dict):
        return value
    if _ARRAY not in value:
        return {key: _restored(item) for key, item in value.items()}
    dtype = np.dtype(value["dtype"])
    planes = np.frombuffer(zlib.decompress(value[_ARRAY]), np.uint8).reshape(dtype.itemsize, -1)
    return np.stack(list(planes), axis=1).ravel().view(dtype).reshape(value["shape"])
