"""What a provider says that a request read and wrote, or why it failed."""

import re
from collections.abc import Iterator
from contextlib import suppress
from enum import Enum, auto
from http import HTTPStatus
from typing import Any, NamedTuple

import msgspec

_TELLS = re.compile(r'usage|"error"')
_REFUSAL = re.compile(r"invalid_request|INVALID_ARGUMENT|ValidationException")
_ABOUT_CACHING = re.compile(r"cache|breakpoint|\bttl\b|prefix", re.IGNORECASE)


class Failure(Enum):
    CACHING = auto()
    """The API refused the request for its markers, or for a prefix that has changed."""
    OTHER = auto()


class Usage(NamedTuple):
    read: int = 0
    written: int = 0
    plain: int = 0

    @property
    def total(self) -> int:
        return self.read + self.written + self.plain


def usage_in(response: Any) -> Usage | None:
    """A response is a decoded body, the text of one, or a stream of events as text or as a list."""
    # A stream may give its usage more than once, and the fullest account is the true one.
    return max(filter(None, map(_usage_of, _events(response))), key=lambda usage: usage.total, default=None)


def failure_in(response: Any, status: Any = None) -> Failure | None:
    """A HAR file gives the status 0 to a request that had no answer."""
    events = (event for event in _events(response) if isinstance(event, dict))
    errors = [error for event in events if (error := event.get("error") or event.get("Error"))]
    if not errors and not (isinstance(status, int) and not 0 < status < HTTPStatus.MULTIPLE_CHOICES):
        return None
    words = str(errors or response)
    is_refusal = status == HTTPStatus.BAD_REQUEST or _REFUSAL.search(words)
    return Failure.CACHING if is_refusal and _ABOUT_CACHING.search(words) else Failure.OTHER


def _events(response: Any) -> Iterator[Any]:
    if isinstance(response, str):
        is_document = response.lstrip().startswith(("{", "["))
        lines = (line[5:] for line in response.split("\n") if line.startswith("data:") and _TELLS.search(line))
        for text in [response] if is_document else lines:
            with suppress(ValueError, RecursionError):
                yield from _events(msgspec.json.decode(text))
    else:
        yield from response if isinstance(response, list) else [response]


def _usage_of(event: Any) -> Usage | None:
    match event:
        case {"usage": dict(usage)} | {"usageMetadata": dict(usage)} | {"usage_metadata": dict(usage)}:
            return _counts(usage)
        case {"message": dict(inner)} | {"interaction": dict(inner)}:
            return _usage_of(inner)
        case {"response": dict(inner)} | {"metadata": dict(inner)} | {"body": dict(inner)}:
            return _usage_of(inner)
    return None


def _counts(usage: dict[str, Any]) -> Usage | None:
    """Claude and Bedrock leave reads and writes out of the input count. The others include them."""
    details = usage.get("input_tokens_details") or usage.get("prompt_tokens_details") or usage.get("tokens")
    fields = usage | details if isinstance(details, dict) else usage

    def count(*names: str) -> int:
        return next((fields[name] for name in names if type(fields.get(name)) is int and fields[name] > 0), 0)

    read = count(
        "cache_read_input_tokens",
        "cacheReadInputTokens",
        "cacheReadInputTokenCount",
        "cached_tokens",
        "total_cached_tokens",
        "prompt_cache_hit_tokens",
        "cachedContentTokenCount",
        "cached_content_token_count",
    )
    written = count(
        "cache_creation_input_tokens", "cacheWriteInputTokens", "cacheWriteInputTokenCount", "cache_write_tokens"
    )
    whole = count("prompt_tokens", "promptTokenCount", "prompt_token_count", "total_input_tokens")
    whole = whole or (count("input_tokens") if details else 0)
    found = Usage(read, written, max(0, whole - read - written) if whole else count("input_tokens", "inputTokens"))
    return found if found.total else None
