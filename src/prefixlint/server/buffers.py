"""The files that are open in the editor, and the last text of each that parsed."""

import json
import os
import tomllib
from collections.abc import Callable, Mapping
from contextlib import suppress
from pathlib import Path

lazy import jinja2
lazy import yaml

from prefixlint.project.encoding import decode, encode
from prefixlint.project.source import Source


class Buffer:
    def __init__(self, path: str, uri: str) -> None:
        self.path = path
        self.uri = uri
        self.version = 0
        self.text = ""
        self.checked = ""
        """What the analysis is given: `text`, unless that is half typed."""
        self._has_parsed = False
        self._drafts: list[str] = []

    def change(self, text: str, version: int) -> None:
        self.text, self.version = text, version
        self._drafts.append(text)

    def settle(self) -> None:
        """Choose the text to check. Of a burst of edits, usually only the last is parsed."""
        drafts, self._drafts = self._drafts, []
        parsed = next((text for text in reversed(drafts) if _parses(self.path, text)), None)
        if parsed is None and not self._has_parsed:
            # An editor restores unsaved text when it starts, so a buffer can be half typed from the first.
            saved = saved_text(self.path)
            parsed = saved if saved and _parses(self.path, saved) else None
        if parsed is not None:
            self.checked, self._has_parsed = parsed, True
        elif not self._has_parsed:
            self.checked = self.text


def saved_text(path: str) -> str:
    """As an editor would hold it: with its own line endings, and no byte order mark. Empty if it cannot be read."""
    with suppress(OSError):
        if os.path.isfile(path):
            data = Path(path).read_bytes()
            return (decode(data) if path.endswith(".py") else data.decode(errors="replace")).removeprefix("\ufeff")
    return ""


def _parse_yaml(text: str) -> object:
    return list(yaml.parse(text, getattr(yaml, "CSafeLoader", yaml.SafeLoader)))


def _parse_jinja(text: str) -> object:
    return jinja2.Environment(extensions=["jinja2.ext.do", "jinja2.ext.loopcontrols"]).parse(text)


_PARSERS: Mapping[str, Callable[[str], object]] = {
    ".py": lambda text: Source("", encode(text)),
    ".json": json.loads,
    ".toml": tomllib.loads,
    **dict.fromkeys((".yaml", ".yml"), _parse_yaml),
    **dict.fromkeys((".j2", ".jinja", ".jinja2"), _parse_jinja),
}


def _parses(path: str, text: str) -> bool:
    try:
        _PARSERS.get(Path(path).suffix, str)(text)
    except Exception:  # Each parser has errors of its own, and any of them can run out of stack.
        return False
    return True
