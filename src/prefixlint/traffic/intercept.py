"""Stands between the SDKs and the network. They send through httpx2, and LiteLLM and google-genai through httpx."""

import time
from collections.abc import Callable
from contextlib import AbstractContextManager
from datetime import timedelta
from importlib import import_module
from importlib.util import find_spec
from types import ModuleType
from typing import Any, NamedTuple

import anyio.to_thread
import pytest

_LIBRARIES = ("httpx2", "httpx")
_NETWORK_TRANSPORTS = frozenset({"HTTPTransport", "AsyncHTTPTransport", "AiohttpTransport"})
_WRAPPERS = 3
"""How deeply a transport is searched for one that it wraps."""
_CANNED_WAIT = 0.02
"""Seconds. Requests that are started together must overlap, as they would on a network."""


class Outgoing(NamedTuple):
    url: str
    """Without the query and the user's name, either of which can hold a key."""
    body: bytes
    is_from_sdk: bool
    is_mocked: bool


class Canned(NamedTuple):
    status: int
    content_type: str
    body: bytes


class Call:
    """One request on its way. It is answered with `canned` if that is set, and else sent on."""

    def __init__(self, canned: Canned | None = None) -> None:
        self.canned = canned
        self.status: int | None = None
        self.reply = b""
        """Empty if it is streamed, since only the caller may read a stream."""


type Listener = Callable[[Outgoing], AbstractContextManager[Call]]
"""Its context is left when the answer has begun."""


def intercept(monkeypatch: pytest.MonkeyPatch, listener: Listener) -> None:
    """A patch on a transport would miss the user's own mocks, and the transports of aiohttp."""
    for name in filter(find_spec, _LIBRARIES):
        _patch(import_module(name), monkeypatch, listener)


def _patch(httpx: ModuleType, monkeypatch: pytest.MonkeyPatch, listener: Listener) -> None:
    real_send, real_async_send = httpx.Client.send, httpx.AsyncClient.send

    def send(client: Any, request: Any, **options: Any) -> Any:
        with listener(_outgoing(httpx, client, request)) as call:
            return _answer(httpx, call, request, None if call.canned else real_send(client, request, **options))

    async def async_send(client: Any, request: Any, **options: Any) -> Any:
        with listener(_outgoing(httpx, client, request)) as call:
            if not call.canned:
                return _answer(httpx, call, request, await real_async_send(client, request, **options))
            # In a thread, since a test may have frozen the event loop's clock.
            await anyio.to_thread.run_sync(time.sleep, _CANNED_WAIT)
            return _answer(httpx, call, request, None)

    monkeypatch.setattr(httpx.Client, "send", send)
    monkeypatch.setattr(httpx.AsyncClient, "send", async_send)


def _outgoing(httpx: ModuleType, client: Any, request: Any) -> Outgoing:
    url = str(request.url.copy_with(query=None, fragment=None, username="", password=""))
    body = request.content if isinstance(request.stream, httpx.ByteStream) else b""
    is_from_sdk = "x-stainless-lang" in request.headers or "x-goog-api-client" in request.headers
    return Outgoing(url, body, is_from_sdk, not _reaches_network(client._transport_for_url(request.url), _WRAPPERS))


def _reaches_network(transport: object, depth: int) -> bool:
    if any(cls.__name__ in _NETWORK_TRANSPORTS for cls in type(transport).__mro__):
        return True
    held = getattr(transport, "__dict__", {}).values() if depth else ()
    return any(_reaches_network(each, depth - 1) for each in held)


def _answer(httpx: ModuleType, call: Call, request: Any, response: Any) -> Any:
    if canned := call.canned:
        headers = {"content-type": canned.content_type}
        response = httpx.Response(canned.status, headers=headers, content=canned.body, request=request)
        response.elapsed = timedelta()
    call.status = response.status_code
    call.reply = response.content if response.is_stream_consumed else b""
    return response
