"""The places where a system prompt or a tool list is made. In a large program the request is too far from them."""

import ast
import os
import re
from collections.abc import Iterator
from typing import NamedTuple

from prefixlint.discover.references import Spot, matches, spots_on
from prefixlint.evaluate.road import Hop
from prefixlint.evaluate.syntax import DEFINITIONS, DEFS, Def, last_name, root_name, statements_in
from prefixlint.project.project import Project
from prefixlint.project.source import Source
from prefixlint.request import Section

KEYWORDS = frozenset({"system", "system_prompt", "system_message", "system_instruction", "instructions", "tools"})
_CONTENT_KEYWORDS = ("content", "text")
_BUILDERS = {
    Section.SYSTEM: (b"system_", re.compile(rb"def \w*system_(?:prompt|message|instructions?|text)\(")),
    Section.TOOLS: (b"tool_", re.compile(rb"def \w*tool_(?:schemas|definitions|specs|defs)\(")),
}
"""The functions whose names say what they make, each with a word that is quick to look for."""
_TOOL_BUILDER_WORDS = (b"tool_schemas(", b"tool_definitions(", b"tool_specs(", b"tool_defs(")
_FILLS_TEMPLATE = frozenset({"format", "render", "substitute", "safe_substitute"})
_TOOLS = b"tools="
_PATTERNS = {
    b"system": re.compile(rb"""system(?:["'](?!\s*[:\]])(?<!== .system.)|(?:_prompt|_message|_instruction)?=(?!=))"""),
    b".SYSTEM": re.compile(rb"\.SYSTEM\b"),
    b"SystemMessage(": re.compile(rb"SystemMessage\("),
    b"instructions=": re.compile(rb"instructions=(?<!\winstructions=)(?!instructions\b|=)"),
    _TOOLS: re.compile(rb"tools=(?<!\wtools=)(?!=|None|\[\])"),
}
PROMPT_WORDS = (*_PATTERNS, *_TOOL_BUILDER_WORDS)
_ONLY_SHOWS = re.compile(
    r"(?:Info|Status|Result|Response|Output|Event|Summary|Stats|Report|Record|Entry|Metadata|Manifest|View|Card|MCP|Server)$"
    r"|(?:^|_)(?:log|debug|info|print|render|display|show|count|estimate|emit|record|trace|span)(?:$|_)"
)
"""Classes and functions that take a prompt or tools to describe or measure them, and send nothing."""
_ABOUT_PROMPTS = re.compile(r"prompt|system|instruction", re.IGNORECASE)
_ABOUT_AGENTS = re.compile(r"agent|chat|context|core|loop|run|session|service|engine")


class PromptSite(NamedTuple):
    hop: Hop
    """At the expression that gives the text or the tools."""
    section: Section
    is_first: bool = True
    """False for a system message that follows another."""
    is_built: bool = False
    """It is what a function such as `build_system_prompt` returns."""


def prompt_files(project: Project, section: Section) -> list[str]:
    """The files that may hold a prompt site, the likeliest to hold the main one first."""
    words = [word for word in _PATTERNS if (word == _TOOLS) == (section is Section.TOOLS)]
    words += _TOOL_BUILDER_WORDS if section is Section.TOOLS else ()

    def rank(path: str) -> tuple[bool, bool, int, str]:
        below = path.removeprefix(project.imports.package_of(path))
        is_named_for_it = section is Section.SYSTEM and _ABOUT_PROMPTS.search(below)
        is_builder = is_named_for_it or _has_builder(project, path, section)
        return not is_builder, not _ABOUT_AGENTS.search(os.path.basename(path)), below.count(os.sep), path

    return sorted({path for word in words for path in project.mentioning(word)}, key=rank)


def _has_builder(project: Project, path: str, section: Section) -> bool:
    word, pattern = _BUILDERS[section]
    return project.recall_of(path, pattern, lambda data: word in data and bool(pattern.search(data)))


def prompts_in(project: Project, path: str) -> list[PromptSite]:
    def find(_data: bytes) -> list[PromptSite]:
        found = [
            PromptSite(hop, section, is_built=True)
            for section, (_, pattern) in _BUILDERS.items()
            for source, line, _ in matches(project, path, pattern)
            for hop in _returned(source, line)
        ]
        for pattern in _PATTERNS.values():
            for source, line, _ in matches(project, path, pattern):
                found += (site for spot in spots_on(source, line) for site in _made_by(spot, project))
        sites = {site.hop.node: site for site in found if _may_change(site.hop)}
        return sorted(sites.values(), key=lambda site: site.hop.span)

    return project.recall_of(path, prompts_in, find)


def _made_by(spot: Spot, project: Project) -> Iterator[PromptSite]:
    node = spot.hop.node
    for keyword in node.keywords if isinstance(node, ast.Call) and not _ONLY_SHOWS.search(last_name(node)) else ():
        # A template's field is text, whatever it is called, and only some templates are prompts.
        is_field = last_name(node) in _FILLS_TEMPLATE
        if keyword.arg in KEYWORDS and (not is_field or _ABOUT_PROMPTS.search(ast.unparse(node).partition("(")[0])):
            section = Section.TOOLS if keyword.arg == "tools" and not is_field else Section.SYSTEM
            yield PromptSite(spot.hop._replace(node=keyword.value), section)
    if (content := _system_content(node)) is not None:
        before = _messages_before(spot)
        if before is None:
            where = spot.hop.source.path.removeprefix(project.root) + getattr(spot.hop.function, "name", "")
            is_opening = _ABOUT_PROMPTS.search(where) or _is_named_system(spot.hop.statement)
        else:
            is_opening = all(_system_content(message) is not None for message in before)
        if is_opening:
            yield PromptSite(spot.hop._replace(node=content), Section.SYSTEM, is_first=not before)


def _system_content(node: ast.expr) -> ast.expr | None:
    """The content, if the expression makes a system message."""
    named: dict[object, ast.expr] = {}
    positional: list[ast.expr] = []
    if isinstance(node, ast.Dict):
        pairs = zip(node.keys, node.values, strict=True)
        named = {key.value: value for key, value in pairs if type(key) is ast.Constant}
    elif isinstance(node, ast.Call):
        named, positional = {keyword.arg: keyword.value for keyword in node.keywords}, node.args
    is_message = isinstance(node, ast.Call) and "message" in last_name(node).lower()
    if is_message and positional and _is_system_role(positional[0]):
        positional = positional[1:]
    elif not (_is_system_role(named.get("role")) or (is_message and last_name(node).endswith("SystemMessage"))):
        return None
    return next((named[name] for name in _CONTENT_KEYWORDS if name in named), positional[0] if positional else None)


def _is_system_role(node: ast.expr | None) -> bool:
    return (isinstance(node, ast.Constant) and node.value == "system") or getattr(node, "attr", "") == "SYSTEM"


def _messages_before(spot: Spot) -> list[ast.expr] | None:
    """What its list already holds, where the function shows that. Many programs put system messages in mid-history."""
    hop, parent = spot.hop, spot.parents[-1]
    if isinstance(parent, ast.List):
        around = spot.parents[-2]
        if isinstance(around, ast.BinOp) and around.right is parent:
            return [around.left]
        is_added = isinstance(around, ast.AugAssign) or (isinstance(around, ast.Call) and last_name(around) == "extend")
        return None if is_added else parent.elts[: parent.elts.index(hop.node)]
    match parent:
        case ast.Call(ast.Attribute(attr="insert"), [ast.Constant(0), _]):
            return []
        case ast.Call(ast.Attribute(ast.Name(name), "append")) if hop.function:
            earlier = (each for each in statements_in(hop.function.body) if each.lineno < hop.statement.lineno)
            return _items_put_in(name, list(earlier))
        case _:
            return None


def _items_put_in(name: str, statements: list[ast.stmt]) -> list[ast.expr] | None:
    items: list[ast.expr] | None = None
    for statement in statements:
        match statement:
            case ast.Assign([ast.Name(target)], value) | ast.AnnAssign(ast.Name(target), _, value) if target == name:
                items = list(value.elts) if isinstance(value, ast.List) else None
            case ast.Expr(ast.Call(ast.Attribute(ast.Name(target)), [*_, value])) if target == name:
                items = None if items is None else [*items, value]
            case ast.AugAssign(ast.Name(target)) if target == name:
                items = None
    return items


def _is_named_system(statement: ast.stmt) -> bool:
    return isinstance(statement, ast.Assign) and "sys" in (root_name(statement.targets[0]) or "").lower()


def _returned(source: Source, line: int) -> Iterator[Hop]:
    """What a function such as `build_system_prompt` returns last."""
    for node in _definitions(source.tree.body, line):
        returns = [each.value for each in statements_in(node.body) if isinstance(each, ast.Return) and each.value]
        if returns and node.lineno == line:
            spots = spots_on(source, returns[-1].lineno)
            yield from (spot.hop for spot in spots if spot.hop.node is returns[-1])


def _definitions(block: list[ast.stmt], line: int) -> Iterator[Def]:
    for node in statements_in([each for each in block if each.lineno <= line <= (each.end_lineno or 0)]):
        if isinstance(node, DEFS):
            yield node
        if isinstance(node, DEFINITIONS):
            yield from _definitions(node.body, line)


def _may_change(hop: Hop) -> bool:
    """A parameter such as `system` that is only handed on is looked at where it is first given."""
    match hop.node:
        case ast.Constant() | ast.List([]):
            return False
        case ast.Name(name) | ast.BoolOp(values=[ast.Name(name), ast.Constant() | ast.List([])]) if hop.function:
            return name not in KEYWORDS or name not in hop.parameters or hop.assigns(name)
        case _:
            return True
