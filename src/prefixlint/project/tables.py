"""Typed access to a table of settings, with errors that a user can act on."""

import math
import os
from collections.abc import Collection, Mapping
from pathlib import Path
from typing import NoReturn

from prefixlint.errors import UserError, unknown


def settings_error(path: Path, problem: str) -> UserError:
    return UserError(f"{os.path.relpath(path)}: {problem}")


class Table:
    """A TOML table whose readers name the file and the key when a value is wrong."""

    def __init__(self, path: Path, prefix: str, values: Mapping[str, object]) -> None:
        self.path = path
        self.prefix = prefix
        self.values = values

    def fail(self, key: str, problem: str) -> NoReturn:
        raise settings_error(self.path, f"`{self.prefix}{key}` {problem}")

    def allow_only(self, keys: Collection[str]) -> None:
        for key in self.values:
            if key not in keys:
                place = f"in `{self.prefix.removesuffix('.')}`: " if self.prefix else ""
                raise settings_error(self.path, place + unknown("key", key, keys))

    def table(self, key: str) -> Table:
        value = self.values.get(key, {})
        shown = key if key.replace("-", "_").isidentifier() else f'"{key}"'
        if not isinstance(value, dict):
            self.fail(shown, "must be a table")
        return Table(self.path, f"{self.prefix}{shown}.", value)

    def flag(self, key: str) -> bool:
        value = self.values.get(key, False)
        if not isinstance(value, bool):
            self.fail(key, "must be true or false")
        return value

    def string(self, key: str) -> str | None:
        value = self.values.get(key)
        if value is not None and not (isinstance(value, str) and value):
            self.fail(key, "must be a string that is not empty")
        return value

    def choice(self, key: str, choices: Collection[str]) -> str | None:
        value = self.string(key)
        if value is not None and value not in choices:
            self.fail(key, f"must be one of {', '.join(choices)}, not `{value}`")
        return value

    def strings(self, key: str) -> tuple[str, ...]:
        value = self.values.get(key, [])
        if not isinstance(value, list) or not all(isinstance(item, str) for item in value):
            self.fail(key, "must be a list of strings")
        return tuple(value)

    def number(self, key: str, *, whole: bool = False) -> float:
        value = self.values.get(key, 0)
        kinds = (int,) if whole else (int, float)
        if not isinstance(value, int | float) or type(value) not in kinds or not 0 <= value < math.inf:
            self.fail(key, f"must be a {'whole ' if whole else ''}number, 0 or more")
        return value

    def function_names(self, key: str) -> tuple[str, ...]:
        return tuple(self.function_name(key, name) for name in self.strings(key))

    def function_name(self, key: str, name: str) -> str:
        if "." not in name or not all(word.isidentifier() for word in name.split(".")):
            self.fail(key, f"takes dotted names such as `myapp.llm.ask`, not `{name}`")
        return name
