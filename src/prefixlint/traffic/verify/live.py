"""Sends a probe with the provider's own SDK. The address and the key come from the environment, never from a log."""

from http import HTTPStatus
from importlib import import_module
from typing import Any

from prefixlint.errors import UserError
from prefixlint.traffic.usage import Usage, usage_in
from prefixlint.traffic.verify.probe import PATHS, Probe
from prefixlint.traffic.wires import MESSAGES

_OVERLOADED = 529
_LONGEST_REASON = 200


class Sender:
    def __init__(self, probe: Probe, timeout: float) -> None:
        self._probe, self._timeout = probe, timeout
        name, client = ("anthropic", "Anthropic") if probe.wire is MESSAGES else ("openai", "OpenAI")
        self._variable = f"{name.upper()}_API_KEY"
        try:
            self._sdk = import_module(name)
        except ModuleNotFoundError:
            raise UserError(f"verify needs the `{name}` package for this request: pip install {name}") from None
        no_key = UserError(f"verify needs a key: set {self._variable}")
        try:
            # A retry after a timeout could be billed, and would read what the lost call wrote.
            self._client = getattr(self._sdk, client)(timeout=timeout, max_retries=0)
        except getattr(self._sdk, f"{client}Error"):
            raise no_key from None
        self._secrets = [key for field in ("api_key", "auth_token") if (key := getattr(self._client, field, None))]
        if not (self._secrets or getattr(self._client, "credentials", None)):
            raise no_key
        if not all(key.isascii() and key.isprintable() and key == key.strip() for key in self._secrets):
            raise UserError(f"{self._variable} holds a space, a line break or a character that no key has")

    @property
    def host(self) -> str:
        return str(self._client.base_url.netloc.decode())

    def send(self) -> Usage:
        """The SDK's exceptions are dropped, since they hold the request with its key."""
        body, sdk = dict(self._probe.body), self._sdk
        betas = body.pop("betas", None)
        headers = {"anthropic-beta": ",".join(map(str, betas))} if isinstance(betas, list) else {}
        try:
            reply = self._client.post(PATHS[self._probe.wire], body=body, cast_to=str, options={"headers": headers})
        except sdk.APITimeoutError:
            problem = f"gave no answer in {self._timeout:g} s; the call may still be billed. Raise --timeout"
        except sdk.APIConnectionError:
            problem = "cannot be reached: check the network"
        except sdk.APIStatusError as error:
            problem = f"answered {error.status_code}: {self._explain(error.status_code, error.body)}"
        else:
            if usage := usage_in(reply):
                return usage
            problem = "answered with no usage, so nothing can be said of the cache"
        raise UserError(f"{self.host} {problem}")

    def _explain(self, status: int, body: Any) -> str:
        if status in (HTTPStatus.UNAUTHORIZED, HTTPStatus.FORBIDDEN):
            return f"the key in {self._variable} was not accepted"  # The answer may quote part of it.
        if status == HTTPStatus.TOO_MANY_REQUESTS:
            return "a rate limit or a quota is used up; try again later"
        if status in (_OVERLOADED, HTTPStatus.SERVICE_UNAVAILABLE):
            return "the API is overloaded; try again later"
        match body:
            case {"error": {"message": str(reason)}} | {"message": str(reason)}:
                for secret in self._secrets:
                    reason = reason.replace(secret, "[key]")
                return " ".join(reason.split())[:_LONGEST_REASON]
        return "it gave no reason"
