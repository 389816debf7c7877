"""Checks on a provider's address and key, which an SDK would refuse without naming them. Neither is ever printed."""

import os
from contextlib import suppress
lazy from urllib.parse import urlsplit

from prefixlint.errors import UserError


def check_address(variable: str) -> None:
    if not (address := os.environ.get(variable)):
        return
    with suppress(ValueError):
        url = urlsplit(address)
        host, _port = url.hostname, url.port  # Reading a port that is no number raises.
        if host and url.scheme in {"http", "https"} and _is_plain(address):
            return
    raise UserError(f"{variable} is not an address of the form http(s)://host:port/path")


def check_keys(variable: str, *keys: str | None) -> None:
    if not all(key.isascii() and _is_plain(key) for key in keys if key):
        raise UserError(f"{variable} holds a space, a line break or a character that no key has")


def _is_plain(text: str) -> bool:
    return text.isprintable() and text == text.strip()
