"""What the `prompt_cache` fixture gives a test."""

import io
import json
import os
import time
import warnings
from collections import deque
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager, suppress
from http import HTTPStatus
from itertools import count
from pathlib import Path
from typing import Any

import pytest
from click import unstyle

from prefixlint.cache.tokens import TokenCounter
from prefixlint.check import Options
from prefixlint.span import Span
from prefixlint.traffic.canned import ANSWERS, Reply
from prefixlint.traffic.exchange import VERSION, VERSION_KEY, Exchange, decode_fields
from prefixlint.traffic.intercept import Call, Canned, Outgoing, intercept
from prefixlint.traffic.logs import UNREADABLE, read_stream
from prefixlint.traffic.output import render_review
from prefixlint.traffic.review import Wishes, review
from prefixlint.traffic.wires import is_model_url, model_of, wire_of

_KEYS = ("ANTHROPIC_API_KEY", "OPENAI_API_KEY", "GEMINI_API_KEY")
_JSON = "application/json"
_UNSAVED = "request"
"""Stands for the log's name, so that a report speaks of `request:2`."""


class PromptCache:
    def __init__(self, monkeypatch: pytest.MonkeyPatch) -> None:
        self._entries: list[dict[str, Any]] = []
        self._replies: deque[Reply] = deque()
        self._serials = count(1)
        self._passes_through = False
        intercept(monkeypatch, self._listen)
        # An SDK with no key raises before it sends.
        for name in _KEYS:
            if not os.environ.get(name):
                monkeypatch.setenv(name, "offline")

    @property
    def requests(self) -> list[dict[str, Any]]:
        """The bodies that were sent, in order."""
        return [entry["request"] for entry in self._entries]

    def reply(self, text: str) -> None:
        """Queue an answer. With none queued, the answers are `Reply 1.`, `Reply 2.` and so on."""
        self._replies.append(Reply(text))

    def reply_with_tool(self, name: str, arguments: Mapping[str, object] = frozendict()) -> None:
        """Queue an answer that calls a tool."""
        self._replies.append(Reply(tool=name, arguments=arguments))

    def pass_through(self) -> None:
        """Record without answering, for respx, vcrpy or a server of your own. What they miss reaches the network."""
        self._passes_through = True

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write a log for `prefixlint replay`. It holds the prompts, and no header or key."""
        Path(path).write_bytes(self._log())

    def assert_stable(
        self, *, source: str | os.PathLike[str] | None = None, show_text: bool = False, ignore: Iterable[str] = ()
    ) -> None:
        """Fail where `prefixlint replay` would. The arguments are its flags."""
        __tracebackhide__ = True
        rules = (ignore,) if isinstance(ignore, str) else tuple(ignore)
        wishes = Wishes(None if source is None else Path(source), show_text, options=Options(ignore=rules))
        reviewed = review(read_stream(io.BytesIO(self._log()), os.path.abspath(_UNSAVED)), wishes)
        if not reviewed.replay.requests:
            raise AssertionError("no request was recorded; a mock of the SDK's own methods sends none")
        if reviewed.result.failing:
            raise AssertionError(f"the prompt cache is not stable\n\n{unstyle(render_review(reviewed))}")
        if reviewed.replay.requests == 1:
            warnings.warn("one request was recorded, so there is nothing to compare it with", stacklevel=2)

    def _log(self) -> bytes:
        return "".join(json.dumps(entry) + "\n" for entry in self._entries).encode()

    @contextmanager
    def _listen(self, outgoing: Outgoing) -> Iterator[Call]:
        is_answered_here = not (outgoing.is_mocked or self._passes_through)
        try:
            exchange = Exchange(Span("", 0), decode_fields(outgoing.body), outgoing.url)
            wire = wire_of(exchange) if is_model_url(outgoing.url) else None
        except UNREADABLE:
            wire = None
        if wire is None:
            yield Call(_side_answer(outgoing) if is_answered_here and outgoing.is_from_sdk else None)
            return

        body, start = json.loads(outgoing.body), time.time()
        entry = {VERSION_KEY: VERSION, "time": start, "url": outgoing.url, "request": body}
        self._entries.append(entry)
        call = Call(
            self._answer(wire.form, model_of(exchange, wire) or "", outgoing, body) if is_answered_here else None
        )
        try:
            yield call
        finally:
            entry |= {"latency": time.time() - start, "status": call.status or HTTPStatus.BAD_GATEWAY}
        # Only errors are kept: the usage that a mock makes up would outrank the cache model.
        if call.status != HTTPStatus.OK:
            with suppress(ValueError):
                entry["response"] = json.loads(call.reply)

    def _answer(self, wire: str, model: str, outgoing: Outgoing, body: dict[str, Any]) -> Canned:
        if wire not in ANSWERS or outgoing.url.endswith("-stream"):
            return _no_answer(outgoing)
        serial = next(self._serials)
        reply = self._replies.popleft() if self._replies else Reply(f"Reply {serial}.")
        is_streamed = bool(body.get("stream")) or outgoing.url.endswith(":streamGenerateContent")
        return Canned(HTTPStatus.OK, *ANSWERS[wire](reply, model, serial).body(is_streamed=is_streamed))


def _side_answer(outgoing: Outgoing) -> Canned:
    """For an SDK's calls that ask no model."""
    if not outgoing.url.endswith(("/count_tokens", "/input_tokens")):
        return _no_answer(outgoing)
    tokens = TokenCounter().about(outgoing.body.decode(errors="replace"), None)
    return Canned(HTTPStatus.OK, _JSON, json.dumps({"input_tokens": tokens}).encode())


def _no_answer(outgoing: Outgoing) -> Canned:
    """An error that the SDKs do not retry, as they would an exception."""
    error = {"type": "not_found_error", "message": f"prompt_cache has no canned reply for {outgoing.url}; mock it"}
    return Canned(HTTPStatus.NOT_FOUND, _JSON, json.dumps({"type": "error", "error": error}).encode())
