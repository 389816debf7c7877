"""The binary frames in which Bedrock streams a reply."""

import base64
import json
import struct
import zlib
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

CONTENT_TYPE = "application/vnd.amazon.eventstream"
_LENGTHS = struct.Struct(">II")
"""Of the whole frame, and of its headers."""
_CHECKSUM = 4
_PRELUDE = _LENGTHS.size + _CHECKSUM
_STRING = 7


def frame(kind: str, payload: object) -> bytes:
    fields = {":message-type": "event", ":event-type": kind, ":content-type": "application/json"}
    headers = b"".join(
        struct.pack(f">{len(name) + 1}pBH", name.encode(), _STRING, len(value)) + value.encode()
        for name, value in fields.items()
    )
    content = headers + json.dumps(payload).encode()
    return _summed(_summed(_LENGTHS.pack(_PRELUDE + len(content) + _CHECKSUM, len(headers))) + content)


def chunk(event: object) -> bytes:
    """`invoke_model` wraps the model's own events."""
    return frame("chunk", {"bytes": base64.b64encode(json.dumps(event).encode()).decode()})


def events_in(data: bytes) -> Iterator[Any]:
    """Nothing for data of another kind."""
    start = 0
    while _summed(data[start : start + _LENGTHS.size]) == data[start : start + _PRELUDE]:
        total, headers = _LENGTHS.unpack_from(data, start)
        with suppress(ValueError, RecursionError):
            match event := json.loads(data[start + _PRELUDE + headers : start + total - _CHECKSUM]):
                case {"bytes": str(wrapped)}:
                    event = json.loads(base64.b64decode(wrapped))
            yield event
        start += max(total, _PRELUDE)


def _summed(data: bytes) -> bytes:
    return data + zlib.crc32(data).to_bytes(_CHECKSUM)
