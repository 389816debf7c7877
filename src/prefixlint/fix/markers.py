"""Adds a marker, moves one, or changes its lifetime. All are unsafe, since they change the bill."""

import ast
from collections.abc import Callable, Iterator

import libcst as cst

from prefixlint.finding import EARLIER_SHORT_TTL, Finding
from prefixlint.fix.blocks import MARKER_KEY, entry, index_of, marked, quoter, text_block
from prefixlint.fix.code import Change, Code
from prefixlint.fix.commas import appended, keyword, without
from prefixlint.fix.proof import Kinds, Proof
from prefixlint.fix.proposal import Fix
from prefixlint.span import Span


def order_ttls(finding: Finding, read: Callable[[str], Code]) -> Iterator[Fix]:
    for step in finding.trail:
        if step.note == EARLIER_SHORT_TTL and step.span.path.endswith(".py"):
            yield from _set_ttl(read(step.span.path), step.span, "1h", "Give the earlier marker a lifetime of 1h")
    yield from _set_ttl(read(finding.span.path), finding.span, "5m", "Give this marker a lifetime of 5m")


def _set_ttl(code: Code, span: Span, ttl: str, title: str) -> Iterator[Fix]:
    marker = code.at(span)
    if marker and isinstance(assignment := code.parents[marker], ast.Assign):
        marker = assignment.value
    if not isinstance(marker, ast.Dict) or not entry(marker, "type"):
        return
    quoted = quoter(code, marker)
    match entry(marker, "ttl"):
        case None:
            element = cst.DictElement(quoted("ttl"), quoted(ttl))
            yield Fix(title, False, code.rewritten(code.changed(marker, cst.Dict, lambda old: appended(old, element))))
        case ast.Constant(value="5m" | "1h") as old:
            yield Fix(title, False, code.rewritten((old, quoted(ttl))))


def add_marker(finding: Finding, code: Code) -> Iterator[Fix]:
    call = code.at(finding.span)
    if not isinstance(call, ast.Call) or not ast.unparse(call.func).endswith((".messages.create", ".messages.stream")):
        return
    quoted = quoter(code, call)
    source = f"{{{quoted('type').value}: {quoted('ephemeral').value}}}"
    if change := _mark_system(code, call, cst.parse_expression(source)):
        yield Fix("Put a marker on the system prompt", False, code.rewritten(change))
    if all(each.arg not in {MARKER_KEY, None} for each in call.keywords):
        change = code.changed(call, cst.Call, lambda old: appended(old, keyword(MARKER_KEY, source)))
        yield Fix("Cache up to the newest message", False, code.rewritten(change))


def move_marker(finding: Finding, code: Code) -> Iterator[Fix]:
    marker = code.at(finding.span)
    block = code.parents[marker] if marker else None
    if not marker or not isinstance(block, ast.Dict) or entry(block, MARKER_KEY) is not marker:
        return
    index = index_of(block, MARKER_KEY)
    assert index is not None
    removal = code.changed(block, cst.Dict, lambda old: without(old, index))
    blocks = code.parents[block]
    earlier = blocks.elts[: blocks.elts.index(block)] if isinstance(blocks, ast.List) else []
    for target in reversed(earlier):
        if change := _mark_block(code, target, code.concrete(marker)):
            yield Fix(f"Move the marker to the block on line {target.lineno}", False, code.rewritten(removal, change))
    call = next((node for node in code.above(block) if isinstance(node, ast.Call)), None)
    is_in_system = any(isinstance(node, ast.keyword) and node.arg == "system" for node in code.above(block))
    if call and not is_in_system and (change := _mark_system(code, call, code.concrete(marker))):
        yield Fix("Move the marker to the system prompt", False, code.rewritten(removal, change))


def _mark_block(code: Code, block: ast.expr, marker: cst.BaseExpression) -> Change | None:
    if not entry(block, "type") or entry(block, MARKER_KEY):
        return None
    return code.changed(block, cst.Dict, lambda old: marked(old, marker, quoter(code, block)))


def _mark_system(code: Code, call: ast.Call, marker: cst.BaseExpression) -> Change | None:
    match next((each.value for each in call.keywords if each.arg == "system"), None):
        case ast.List([*_, last]):
            return _mark_block(code, last, marker)
        case ast.expr() as text if Proof(code).kind(text) == Kinds.TEXT:
            quoted = quoter(code, call)
            return text, cst.List([cst.Element(marked(text_block(code.concrete(text), quoted), marker, quoted))])
    return None
