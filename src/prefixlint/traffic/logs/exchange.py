"""One recorded request, and the shapes that an entry of a log can have."""

import re
from datetime import UTC, datetime
from typing import Any, NamedTuple

import msgspec
from msgspec import Raw

from prefixlint.span import Span
from prefixlint.traffic.logs.usage import Failure, Usage, failure_in, usage_in

type Fields = dict[str, Raw]
"""A JSON object whose values are still bytes, so that what was seen before need not be decoded again."""

VERSION_KEY, VERSION = "prefixlint", 1
"""Of the entries that prefixlint writes. An entry without it is of version 1."""
BODY_KEYS = ("request", "params", "body", "modelInput")
"""Where a log keeps the body, and where the batch files of Gemini, Claude, OpenAI and Bedrock do."""
_LATEST_SECOND = 1e11
"""A larger time is in milliseconds."""
_EPOCH = re.compile(r"[0-9]{9,}(?:\.[0-9]+)?")
"""With fewer digits it may be a date."""

decode_fields = msgspec.json.Decoder(dict[str, Raw]).decode
decode_items = msgspec.json.Decoder(list[Raw]).decode


class BadEntryError(ValueError):
    """An entry holds no request. The message says why, and quotes none of it."""


class Exchange(NamedTuple):
    span: Span
    body: Fields
    url: str = ""
    time: float | None = None
    latency: float | None = None
    """Seconds until the answer began."""
    usage: Usage | None = None
    failure: Failure | None = None


def exchange_of(entry: Fields, span: Span) -> Exchange:
    if isinstance(version := field(entry, VERSION_KEY), int) and version > VERSION:
        raise BadEntryError("written by a newer prefixlint")
    if field(entry, "schemaType") == "ModelInvocationLog":
        return _bedrock_invocation(entry, span)
    key = next((key for key in BODY_KEYS if key in entry and starts_with(entry[key], b"{")), None)
    if key is None:
        return Exchange(span, entry)
    response, url, latency = (field(entry, name) for name in ("response", "url", "latency"))
    return Exchange(
        span,
        decode_fields(entry[key]),
        url if isinstance(url, str) else "",
        seconds(field(entry, "time")),
        latency if isinstance(latency, int | float) and 0 <= latency < _LATEST_SECOND else None,
        usage_in(response),
        failure_in(response, field(entry, "status")),
    )


def _bedrock_invocation(entry: Fields, span: Span) -> Exchange:
    """An entry of the log that Bedrock itself keeps."""
    body = decode_fields(entry.get("input", b"{}")).get("inputBodyJson")
    if body is None:
        raise BadEntryError("its body was not recorded")
    output = field(entry, "output")
    return Exchange(
        span,
        decode_fields(body),
        f"/model/{field(entry, 'modelId')}/invoke",
        seconds(field(entry, "timestamp")),
        usage=usage_in(output.get("outputBodyJson")) if isinstance(output, dict) else None,
        failure=Failure.OTHER if field(entry, "errorCode") else None,
    )


def field(fields: Fields, name: str) -> Any:
    return msgspec.json.decode(fields[name]) if name in fields else None


def starts_with(raw: Raw | None, opening: bytes) -> bool:
    return raw is not None and memoryview(raw)[:1] == opening


def seconds(time: object) -> float | None:
    """From epoch seconds or ISO 8601. A time with no zone is taken as UTC, since only the gaps matter."""
    if time is None:
        return None
    if isinstance(time, str) and _EPOCH.fullmatch(time := time.strip()):
        time = float(time)
    if isinstance(time, int | float) and abs(time) < _LATEST_SECOND * 1000:
        return time / 1000 if time > _LATEST_SECOND else time
    try:
        moment = datetime.fromisoformat(str(time))
    except ValueError:
        raise BadEntryError("its time is neither epoch seconds nor ISO 8601") from None
    return moment.replace(tzinfo=moment.tzinfo or UTC).timestamp()
