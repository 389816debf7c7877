"""The catalogue of rules. Each has a page beside this file: its name, a one-line summary, and then its sections."""

from functools import cache
from pathlib import Path

_FOLDER = Path(__file__).parent


@cache
def rule_names() -> frozenset[str]:
    return frozenset(path.stem for path in _FOLDER.iterdir() if path.suffix == ".md")


def page(name: str) -> str:
    """In Markdown."""
    return (_FOLDER / f"{name}.md").read_text(encoding="utf-8")


def summary(name: str) -> str:
    _title, first_paragraph, *_ = page(name).split("\n\n")
    return first_paragraph
