"""What the senders of all SDKs share. The address and the key come from the environment, never from a log."""

from abc import ABC, abstractmethod
from http import HTTPStatus
from importlib import import_module
from typing import Any

from prefixlint.access import check_keys
from prefixlint.errors import UserError
from prefixlint.traffic.logs.usage import Usage, usage_in
from prefixlint.traffic.verify.probe import Probe

_OVERLOADED = 529
_LONGEST_REASON = 200


class Sender(ABC):
    """None retries: a retry after a timeout could be billed, and would read what the lost call wrote."""

    host: str
    key_name: str
    """Where the user keeps the key."""
    secrets: tuple[str, ...] = ()

    def __init__(self, probe: Probe, timeout: float) -> None:
        self.probe, self.timeout = probe, timeout

    @abstractmethod
    def post(self) -> Any:
        """The reply. An SDK's exception holds the request with its key, so it is replaced and never chained."""

    def send(self) -> Usage:
        if usage := usage_in(self.post()):
            return usage
        raise UserError(f"{self.host} answered with no usage, so nothing can be said of the cache")

    def check_keys(self, *keys: str | None) -> None:
        self.secrets = tuple(filter(None, keys))
        check_keys(self.key_name, *keys)

    def no_key(self) -> UserError:
        return UserError(f"verify needs a key: set {self.key_name}")

    def timed_out(self) -> UserError:
        problem = f"gave no answer in {self.timeout:g} s; the call may still be billed. Raise --timeout"
        return UserError(f"{self.host} {problem}")

    def unreachable(self) -> UserError:
        return UserError(f"{self.host} cannot be reached: check the network")

    def refused(self, status: int, body: Any) -> UserError:
        return UserError(f"{self.host} answered {status}: {self._explain(status, body)}")

    def _explain(self, status: int, body: Any) -> str:
        if status in (HTTPStatus.UNAUTHORIZED, HTTPStatus.FORBIDDEN):
            return f"the key in {self.key_name} was not accepted"  # The answer may quote part of it.
        if status == HTTPStatus.TOO_MANY_REQUESTS:
            return "a rate limit or a quota is used up; try again later"
        if status in (_OVERLOADED, HTTPStatus.SERVICE_UNAVAILABLE):
            return "the API is overloaded; try again later"
        match body:
            case {"error": {"message": str(reason)}} | {"message": str(reason)} | {"Message": str(reason)}:
                for secret in self.secrets:
                    reason = reason.replace(secret, "[key]")
                return " ".join(reason.split())[:_LONGEST_REASON]
        return "it gave no reason"


def sdk_named(module: str, package: str) -> Any:
    try:
        return import_module(module)
    except ModuleNotFoundError:
        raise UserError(f"verify needs the `{package}` package for this request: pip install {package}") from None
