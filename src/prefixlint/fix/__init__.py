"""Rewrites that mend findings. `proposals` suggests them, and `trial` says which a new analysis confirms."""

from collections.abc import Callable

from prefixlint.finding import Finding
from prefixlint.fix.proposal import Fix
lazy from prefixlint.fix.code import Code, is_faithful
lazy from prefixlint.fix.markers import add_marker, move_marker, order_ttls
lazy from prefixlint.fix.moving import move_text
lazy from prefixlint.fix.sorting import sort

__all__ = ["Fix", "proposals"]


def proposals(finding: Finding, text_of: Callable[[str], str]) -> list[Fix]:
    """The best first. `text_of` gives the text of an absolute path, with its own line endings."""
    try:
        fixes = _proposals(finding, text_of) if finding.span.path.endswith(".py") else []
        return [fix for fix in fixes if all(is_faithful(text_of(path), new) for path, new in fix.edits.items())]
    except SyntaxError, RecursionError:
        return []  # The text has changed since the check, or nests more deeply than a rewrite can follow.


def _proposals(finding: Finding, text_of: Callable[[str], str]) -> list[Fix]:
    def read(path: str = finding.span.path) -> Code:
        return Code(path, text_of(path))

    match finding.rule:
        case "unordered-text" | "unordered-tools" | "unsorted-json":
            return list(sort(finding, read()))
        case "ttl-order":
            return list(order_ttls(finding, read))
        case "missing-breakpoint":
            return list(add_marker(finding, read()))
        case "breakpoint-after-changing-content":
            return list(move_marker(finding, read()))
        case rule if rule.endswith("-in-prefix"):
            return list(move_text(finding, read()))
        case _:
            return []
