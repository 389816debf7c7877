"""Counts from a real vocabulary. Each library here is slow to load, so none is imported until it is used."""

from functools import cached_property

lazy import anthropic
lazy import ctok  # type: ignore[import-untyped]
lazy import tiktoken

from prefixlint.access import check_address, check_keys

CTOK_VERSIONS = frozendict({"claude-pre-4.7": "3.0", "claude-4.7+": "4.8"})
MESSAGE_FRAME = 12
"""The most tokens that Claude adds around a lone message, which ctok and `count_tokens` both include."""


class ExactCountError(Exception):
    """`--exact` cannot count. The message is one line."""


def count_with_ctok(text: str, tokenizer: str) -> int:
    return int(ctok.token_count(_encodable(text), CTOK_VERSIONS[tokenizer]))


def count_with_tiktoken(text: str, encoding: str) -> int:
    try:
        vocabulary = tiktoken.get_encoding(encoding)
    except (OSError, ValueError) as error:
        raise ExactCountError(
            f"--exact cannot load tiktoken's {encoding} vocabulary ({type(error).__name__}): "
            "connect to the network once, or point TIKTOKEN_CACHE_DIR at a copy"
        ) from error
    return len(vocabulary.encode_ordinary(text))


class ClaudeCounter:
    """Asks Anthropic's `count_tokens`, which sends it the text."""

    @cached_property
    def _client(self) -> anthropic.Anthropic:
        check_address("ANTHROPIC_BASE_URL")
        client = anthropic.Anthropic(timeout=20, max_retries=1)
        check_keys("ANTHROPIC_API_KEY", client.api_key, client.auth_token)
        if not (client.api_key or client.auth_token or client.credentials):
            raise ExactCountError("--exact needs a key to count Claude's tokens: set ANTHROPIC_API_KEY")
        return client

    def count(self, text: str, model_name: str) -> int:
        try:
            messages: list[anthropic.types.MessageParam] = [{"role": "user", "content": _encodable(text)}]
            answer = self._client.messages.count_tokens(model=model_name, messages=messages)
        except anthropic.APIConnectionError as error:
            raise ExactCountError(f"--exact cannot reach {error.request.url.host}: check the network") from error
        except anthropic.APIStatusError as error:
            raise ExactCountError(
                f"--exact was refused a count for `{model_name}` (HTTP {error.status_code}): {_reason(error)}"
            ) from error
        except anthropic.AnthropicError as error:
            raise ExactCountError(f"--exact cannot count for `{model_name}`: {_one_line(error)}") from error
        # A proxy's login page arrives as a success too.
        if not isinstance(tokens := getattr(answer, "input_tokens", None), int):
            raise ExactCountError(f"--exact got an answer from {self._client.base_url.host} that holds no count")
        return tokens


def _reason(error: anthropic.APIStatusError) -> str:
    match error.body:
        case {"error": {"message": message}}:
            return _one_line(message)
        case _:
            return _one_line(error.message)


def _one_line(message: object) -> str:
    return " ".join(str(message).split())[:200]


def _encodable(text: str) -> str:
    """A Python literal can hold a lone surrogate, which UTF-8 cannot."""
    return text.encode(errors="replace").decode()
