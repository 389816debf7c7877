"""A comment suppresses nothing."""

from collections.abc import Sequence

from prefixlint.errors import unknown
from prefixlint.finding import Finding, Severity
from prefixlint.rules.pages import rule_names
from prefixlint.span import Span

RULE = "unused-ignore"
_REMOVE = "remove the comment, or put it on a line that the finding shows"


def unused_ignore(span: Span, unused: Sequence[str], *, is_whole: bool, is_certain: bool) -> Finding:
    """`is_whole` says that the comment names no other rule."""
    strangers = [name for name in unused if name not in rule_names()]
    names = ", ".join(f"`{name}`" for name in unused)
    if not unused:
        message = "the comment names no rule in `ignore[...]`, so it suppresses nothing"
        help_ = "write `ignore[rule-name]`, or `file-ignore[rule-name]` for the whole file"
    elif strangers:
        message, help_ = unknown("rule", strangers[0], rule_names()), "`prefixlint rule` lists the names"
    else:
        message = f"no finding of {names} passes through here" + (
            "" if is_certain else ", so the comment may be unused"
        )
        help_ = _REMOVE if is_whole else f"take {names} out of the comment"
    is_certain = is_certain or not unused or bool(strangers)
    return Finding(RULE, Severity.WARNING, span, message, help_, "suppresses nothing", is_certain=is_certain)
