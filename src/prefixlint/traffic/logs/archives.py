"""HAR files and vcrpy cassettes, which hold whole HTTP exchanges with any host."""

import base64
import gzip
import io
import zlib
from typing import Any

from prefixlint.span import Span
from prefixlint.traffic.logs.aws_events import events_in
from prefixlint.traffic.logs.exchange import BadEntryError, Exchange, decode_fields, seconds
from prefixlint.traffic.logs.usage import failure_in, usage_in
from prefixlint.traffic.logs.wires import is_model_url

GZIP_MAGIC = b"\x1f\x8b"
_LONGEST_REPLY = 50_000_000
"""Bytes that are unpacked."""


def from_har(entry: Any, span: Span) -> Exchange | None:
    """None for what was not sent to a model."""
    match entry:
        case {"request": {"method": "POST", "url": str(url)} as request} if is_model_url(url):
            reply, wait = _at(entry, "response", "content", "text"), _at(entry, "timings", "wait")
            if isinstance(reply, str) and _at(entry, "response", "content", "encoding") == "base64":
                reply = base64.b64decode(reply)
            exchange = _exchange(span, url, _at(request, "postData", "text"), _at(entry, "response", "status"), reply)
            latency = wait / 1000 if isinstance(wait, int | float) and wait >= 0 else None
            return exchange._replace(time=seconds(entry.get("startedDateTime")), latency=latency)
    return None


def from_cassette(entry: Any, span: Span) -> Exchange | None:
    """None for what was not sent to a model. A cassette holds no times."""
    match entry:
        case {"request": {"method": "POST", "uri": str(url)} as request} if is_model_url(url):
            response = entry.get("response")
            status = _at(response, "status", "code") or _at(response, "status_code")
            reply = _at(response, "body", "string") or _at(response, "content")
            return _exchange(span, url, request.get("body"), status, reply)
    return None


def _exchange(span: Span, url: str, body: Any, status: Any, reply: Any) -> Exchange:
    if not isinstance(body, str | bytes):
        raise BadEntryError("its body was not recorded")
    reply = _opened(reply)
    return Exchange(span, decode_fields(body), url, usage=usage_in(reply), failure=failure_in(reply, status))


def _opened(reply: Any) -> str | list[Any] | None:
    if not isinstance(reply, bytes):
        return reply if isinstance(reply, str) else None
    try:
        data = gzip.GzipFile(fileobj=io.BytesIO(reply)).read(_LONGEST_REPLY) if reply.startswith(GZIP_MAGIC) else reply
    except OSError, EOFError, zlib.error:
        return None
    return list(events_in(data)) or data.decode(errors="replace")


def _at(data: Any, *keys: str) -> Any:
    for key in keys:
        data = data.get(key) if isinstance(data, dict) else None
    return data
