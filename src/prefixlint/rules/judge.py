"""Asks every rule, and keeps one finding for each cause."""

from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence

from prefixlint.cache.models import ModelTable
from prefixlint.cache.tokens import TokenCounter
from prefixlint.finding import Finding, Severity
from prefixlint.losses.evidence import Evidence
from prefixlint.request import Trace
from prefixlint.rules.breakpoint_after_changing_content import breakpoint_after_changing_content
from prefixlint.rules.cache_expires_unread import cache_expires_unread
from prefixlint.rules.changing_state_in_prefix import changing_state_in_prefix
from prefixlint.rules.clock_in_prefix import clock_in_prefix
from prefixlint.rules.cold_fan_out import cold_fan_out
from prefixlint.rules.history_rewritten import history_rewritten
from prefixlint.rules.invalid_breakpoint import invalid_breakpoint
from prefixlint.rules.lookback_overrun import lookback_overrun
from prefixlint.rules.missing_breakpoint import missing_breakpoint
from prefixlint.rules.prefix_below_minimum import prefix_below_minimum
from prefixlint.rules.prefix_near_minimum import prefix_near_minimum
from prefixlint.rules.process_value_in_prefix import process_value_in_prefix
from prefixlint.rules.random_in_prefix import random_in_prefix
from prefixlint.rules.request_data_in_prefix import request_data_in_prefix
from prefixlint.rules.setting_changes import setting_changes
from prefixlint.rules.too_many_breakpoints import too_many_breakpoints
from prefixlint.rules.tools_change import tools_change
from prefixlint.rules.ttl_order import ttl_order
from prefixlint.rules.unknown_model import unknown_model
from prefixlint.rules.unordered_text import unordered_text
from prefixlint.rules.unordered_tools import unordered_tools
from prefixlint.rules.unsorted_json import unsorted_json
from prefixlint.rules.volatile_cache_key import volatile_cache_key

RULES: tuple[Callable[[Evidence], Iterator[Finding]], ...] = (
    too_many_breakpoints,
    ttl_order,
    invalid_breakpoint,
    unsorted_json,
    unordered_tools,
    unordered_text,
    clock_in_prefix,
    random_in_prefix,
    process_value_in_prefix,
    tools_change,
    setting_changes,
    history_rewritten,
    changing_state_in_prefix,
    request_data_in_prefix,
    breakpoint_after_changing_content,
    prefix_below_minimum,
    prefix_near_minimum,
    unknown_model,
    lookback_overrun,
    cold_fan_out,
    cache_expires_unread,
    volatile_cache_key,
    missing_breakpoint,
)
"""Where several fit one cause, the first names it."""

_SEVERITIES = (Severity.INFO, Severity.WARNING, Severity.ERROR)


def judge(traces: Sequence[Trace], table: ModelTable, counter: TokenCounter) -> list[Finding]:
    evidence = Evidence(traces, table, counter)
    findings = (finding for rule in RULES for finding in rule(evidence))
    # A value is one cause whichever rules name it, and values of one kind on one line are mended together.
    by_value = _strongest(
        findings, lambda each: each.span if each.rule.endswith("-in-prefix") else _line_and_rule(each)
    )
    return _strongest(by_value, _line_and_rule)


def _line_and_rule(finding: Finding) -> Hashable:
    return finding.span[:2], finding.rule


def _strongest(findings: Iterable[Finding], cause_of: Callable[[Finding], Hashable]) -> list[Finding]:
    kept: dict[Hashable, Finding] = {}
    for finding in findings:
        key = cause_of(finding), finding.is_pedantic
        if key not in kept or _weight(finding) > _weight(kept[key]):
            kept[key] = finding
    return list(kept.values())


def _weight(finding: Finding) -> tuple[int, bool, int]:
    return _SEVERITIES.index(finding.severity), finding.is_certain, len(finding.notes)
