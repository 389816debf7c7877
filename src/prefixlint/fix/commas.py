"""Adds to and takes from the items between brackets, keeping their layout and comments."""

from collections.abc import Sequence

import libcst as cst

type Item = cst.Arg | cst.BaseElement | cst.BaseDictElement
type Bracketed = cst.Call | cst.List | cst.Dict

_TIGHT_EQUAL = cst.AssignEqual(cst.SimpleWhitespace(""), cst.SimpleWhitespace(""))


def keyword(name: str, source: str) -> cst.Arg:
    return cst.Arg(cst.parse_expression(source), cst.Name(name), _TIGHT_EQUAL)


def appended[Node: Bracketed](node: Node, new: Item) -> Node:
    """The new item gets a line of its own if the others have theirs."""
    items = _items(node)
    if not items:
        return _with_items(node, [new])
    last = items[-1]
    gaps = [_opening(node), *(_gap(item) for item in items[:-1])]
    closing = _closing(node)
    between: cst.BaseParenthesizableWhitespace = cst.SimpleWhitespace(" ")
    if isinstance(gaps[-1], cst.ParenthesizedWhitespace):
        between = cst.ParenthesizedWhitespace(last_line=gaps[-1].last_line)
        if isinstance(closing, cst.ParenthesizedWhitespace):
            # A comment at the end of the last line stays beside the item that it is about.
            between = between.with_changes(first_line=closing.first_line)
            closing = closing.with_changes(first_line=cst.TrailingWhitespace())
    trailing = cst.Comma() if isinstance(_comma(last), cst.Comma) else cst.MaybeSentinel.DEFAULT
    last = last.with_changes(comma=cst.Comma(whitespace_after=between))
    if isinstance(last, cst.Arg):
        last = last.with_changes(whitespace_after_arg=cst.SimpleWhitespace(""))
    return _closed(node, [*items[:-1], last, new.with_changes(comma=trailing)], closing)


def without[Node: Bracketed](node: Node, index: int) -> Node:
    """The comments beside the item go with it, and a fix that loses one is not offered."""
    items = _items(node)
    gone = items.pop(index)
    if index < len(items) or not items:
        return _with_items(node, items)
    trailing = cst.Comma() if isinstance(_comma(gone), cst.Comma) else cst.MaybeSentinel.DEFAULT
    return _closed(node, [*items[:-1], items[-1].with_changes(comma=trailing)], _closing(node))


def _items(node: Bracketed) -> list[Item]:
    return list(node.args if isinstance(node, cst.Call) else node.elements)


def _with_items[Node: Bracketed](node: Node, items: Sequence[Item]) -> Node:
    field = "args" if isinstance(node, cst.Call) else "elements"
    return cst.ensure_type(node.with_changes(**{field: items}), type(node))


def _comma(item: Item) -> object:
    return getattr(item, "comma", None)


def _gap(item: Item) -> cst.BaseParenthesizableWhitespace:
    comma = _comma(item)
    return comma.whitespace_after if isinstance(comma, cst.Comma) else cst.SimpleWhitespace("")


def _opening(node: Bracketed) -> cst.BaseParenthesizableWhitespace:
    if isinstance(node, cst.Call):
        return node.whitespace_before_args
    return (node.lbracket if isinstance(node, cst.List) else node.lbrace).whitespace_after


def _closing(node: Bracketed) -> cst.BaseParenthesizableWhitespace:
    if isinstance(node, cst.Call):
        last = node.args[-1]
        return _gap(last) if isinstance(last.comma, cst.Comma) else last.whitespace_after_arg
    return (node.rbracket if isinstance(node, cst.List) else node.rbrace).whitespace_before


def _closed[Node: Bracketed](node: Node, items: list[Item], closing: cst.BaseParenthesizableWhitespace) -> Node:
    if isinstance(node, cst.Call):
        return _with_items(node, [*items[:-1], items[-1].with_changes(whitespace_after_arg=closing)])
    end = (
        {"rbracket": cst.RightSquareBracket(closing)}
        if isinstance(node, cst.List)
        else {"rbrace": cst.RightCurlyBrace(closing)}
    )
    return cst.ensure_type(_with_items(node, items).with_changes(**end), type(node))
