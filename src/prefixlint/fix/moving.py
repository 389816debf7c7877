"""Moves changing text to a block after the marker. That is unsafe, since the model then reads it in another place."""

import ast
import re
from collections.abc import Iterator, Sequence

import libcst as cst

from prefixlint.finding import Finding
from prefixlint.fix.blocks import MARKER_KEY, entry, quoter, text_block
from prefixlint.fix.code import Code
from prefixlint.fix.commas import appended
from prefixlint.fix.proposal import Fix
from prefixlint.fix.uses import variable

_TITLE = "Move the changing text to a block after the marker"
_LONGEST_LABEL = 80
_BREAK = re.compile(r"(?:(?<!\\)\\n|(?<![\\\r])\r?\n)+|(?<=[.!?]) +")
"""The end of a line or a sentence, in the source of a string."""

type Parts = Sequence[cst.BaseFormattedStringContent]


def move_text(finding: Finding, code: Code) -> Iterator[Fix]:
    value = code.at(finding.span)
    if value is None:
        return
    scope = code.scope(value)
    for blocks in ast.walk(scope):
        if not isinstance(blocks, ast.List) or code.scope(blocks) is not scope:
            continue
        markers = [index for index, block in enumerate(blocks.elts) if entry(block, MARKER_KEY)]
        for index, block in enumerate(blocks.elts[: markers[-1] + 1] if markers else ()):
            text = entry(block, "text")
            if text is None or not _holds(code, text, value):
                continue
            yield from _split_block(code, blocks, index, value)
            if index not in markers:
                reordered = _last(cst.ensure_type(code.concrete(blocks), cst.List), index)
                yield Fix("Move the changing block after the marker", False, code.rewritten((blocks, reordered)))


def _holds(code: Code, node: ast.expr, value: ast.expr) -> bool:
    """Whether the value goes into the expression, directly or by way of variables."""
    pending, seen = [node], {node}
    while pending:
        for each in ast.walk(pending.pop()):
            if each is value:
                return True
            if isinstance(each, ast.Name):
                fresh = [assigned for assigned in variable(code, each).values if assigned not in seen]
                seen.update(fresh)
                pending += fresh
    return False


def _last(blocks: cst.List, index: int) -> cst.List:
    """The commas stay where they are, since they hold the layout."""
    values = [element.value for element in blocks.elements]
    values.append(values.pop(index))
    pairs = zip(blocks.elements, values, strict=True)
    return blocks.with_changes(elements=[element.with_changes(value=value) for element, value in pairs])


def _split_block(code: Code, blocks: ast.List, index: int, value: ast.expr) -> Iterator[Fix]:
    text = entry(blocks.elts[index], "text")
    assert text is not None
    holder = text
    if isinstance(text, ast.Name):
        found = variable(code, text)
        if found.has_other_values or len(found.values) != 1 or found.reads != [text]:
            return
        holder = found.values[0]
    if code.scope(holder) is not code.scope(blocks) or not (halves := _split(code, holder, value)):
        return
    kept, moved = halves
    if isinstance(kept, cst.SimpleString) and not kept.evaluated_value.strip():
        return  # The API refuses an empty block.
    new = cst.Element(text_block(moved, quoter(code, blocks)))
    if holder is text:
        yield Fix(_TITLE, False, code.rewritten((blocks, appended(_with_text(code, blocks, index, kept), new))))
    else:
        yield Fix(
            _TITLE,
            False,
            code.rewritten((holder, kept), code.changed(blocks, cst.List, lambda old: appended(old, new))),
        )


def _with_text(code: Code, blocks: ast.List, index: int, text: cst.BaseExpression) -> cst.List:
    block, concrete = blocks.elts[index], cst.ensure_type(code.concrete(blocks), cst.List)
    assert isinstance(block, ast.Dict)
    position = next(at for at, each in enumerate(block.values) if each is entry(block, "text"))
    old = cst.ensure_type(concrete.elements[index].value, cst.Dict).elements[position].value
    # The old text may have needed its brackets to run over several lines.
    return cst.ensure_type(concrete.deep_replace(old, text.with_changes(lpar=old.lpar, rpar=old.rpar)), cst.List)


def _split(code: Code, text: ast.expr, value: ast.expr) -> tuple[cst.BaseExpression, cst.BaseExpression] | None:
    """The text without the sentence that holds the value, and that sentence."""
    concrete = code.concrete(text)
    match text, concrete:
        case ast.JoinedStr(pieces), cst.FormattedString() | cst.ConcatenatedString():
            fields = [piece for piece in pieces if isinstance(piece, ast.FormattedValue)]
            changing = next(at for at, field in enumerate(fields) if _holds(code, field, value))
            string, field = [
                (each, part)
                for each in _strings(concrete)
                for part in each.parts
                if isinstance(part, cst.FormattedStringExpression)
            ][changing]
            kept, moved = _cut(string.parts, string.parts.index(field))
            rest = concrete.deep_replace(string, _string(string, kept))
            return cst.ensure_type(rest, cst.BaseExpression), _string(string, moved)  # type: ignore[type-abstract]
        case ast.BinOp(left, ast.Add(), right), cst.BinaryOperation() as total:
            if _holds(code, left, value):
                inner = _split(code, left, value)
                return (total.with_changes(left=inner[0]), inner[1]) if inner else (total.right, total.left)
            if inner := _split(code, right, value):
                return total.with_changes(right=inner[0]), inner[1]
            match left, total.left:
                case ast.BinOp(op=ast.Add(), right=ast.Constant(value=str(label))), cst.BinaryOperation() as head if (
                    len(label) <= _LONGEST_LABEL
                ):
                    return head.left, total.with_changes(left=head.right)
            return total.left, total.right
    return None


def _strings(node: cst.BaseExpression) -> Iterator[cst.FormattedString]:
    if isinstance(node, cst.ConcatenatedString):
        yield from _strings(node.left)
        yield from _strings(node.right)
    elif isinstance(node, cst.FormattedString):
        yield node


def _string(like: cst.FormattedString, parts: Parts) -> cst.BaseExpression:
    if all(isinstance(part, cst.FormattedStringText) for part in parts):
        text = "".join(cst.ensure_type(part, cst.FormattedStringText).value for part in parts)
        if "{" not in text and "}" not in text:
            return cst.SimpleString(re.sub("[fF]", "", like.start) + text + like.end)
    return like.with_changes(parts=parts)


def _cut(parts: Parts, index: int) -> tuple[Parts, Parts]:
    """Cut at the breaks on both sides of a field, and never take another field along."""
    before, after = list(parts[:index]), list(parts[index + 1 :])
    lead = cst.ensure_type(before.pop(), cst.FormattedStringText).value if _is_text(before[-1:]) else ""
    tail = cst.ensure_type(after.pop(0), cst.FormattedStringText).value if _is_text(after[:1]) else ""
    start = max((found.end() for found in _BREAK.finditer(lead)), default=0)
    closing = _BREAK.search(tail)
    end = closing.start() if closing else len(tail)
    kept_lead, kept_tail = lead[:start], tail[end:]
    if not (before or kept_lead) and closing:
        kept_tail = tail[closing.end() :]
    kept = [*before, cst.FormattedStringText(kept_lead.rstrip(" ") + kept_tail), *after]
    return kept, [cst.FormattedStringText(lead[start:]), parts[index], cst.FormattedStringText(tail[:end])]


def _is_text(parts: Parts) -> bool:
    return any(isinstance(part, cst.FormattedStringText) for part in parts)
