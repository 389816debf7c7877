"""The places where a system prompt or a tool list is made. In a large program the request is too far from them."""

import ast
import re
from collections.abc import Iterator
from typing import NamedTuple

from prefixlint.discover.references import Spot, matches, spots_on
from prefixlint.evaluate.road import Hop
from prefixlint.evaluate.syntax import last_name, statements_in
from prefixlint.project.project import Project
from prefixlint.project.source import Source
from prefixlint.request import Section

_SYSTEM_KEYWORDS = frozenset({"system", "system_prompt", "system_message", "system_instruction", "instructions"})
_CONTENT_KEYWORDS = ("content", "text")
_BUILDER = re.compile(r"system_(?:prompt|message|instruction|text)$")
_BUILDER_DEF = re.compile(rb"def \w*system_(?:prompt|message|instruction|text)\(")
_PATTERNS = {
    b"system": re.compile(rb"""system(?:["'](?!\s*[:\]])|(?:_prompt|_message|_instruction)?=(?![=]))"""),
    b"SYSTEM": re.compile(rb"SYSTEM\b(?<=\.SYSTEM)"),
    b"SystemMessage(": re.compile(rb"SystemMessage\("),
    b"instructions=": re.compile(rb"instructions=(?!=)"),
    b"tools=": re.compile(rb"tools=(?<!\wtools=)(?!=)"),
}


class PromptSite(NamedTuple):
    hop: Hop
    """At the expression that gives the text or the tools."""
    section: Section


def find_prompts(project: Project) -> list[PromptSite]:
    found: dict[ast.AST, PromptSite] = {}
    for word, pattern in _PATTERNS.items():
        for path in project.mentioning(word):
            for source, line, _ in matches(project, path, pattern):
                for spot in spots_on(source, line):
                    found |= {site.hop.node: site for site in _made_by(spot)}
    for path in project.mentioning(b"system"):
        for source, line, _ in matches(project, path, _BUILDER_DEF):
            found |= {site.hop.node: site for site in _returned(source, line)}
    return sorted((site for site in found.values() if _may_change(site.hop.node)), key=lambda site: site.hop.span)


def _made_by(spot: Spot) -> Iterator[PromptSite]:
    node = spot.hop.node
    named: dict[object, ast.expr] = {}
    positional: list[ast.expr] = []
    if isinstance(node, ast.Dict):
        named = {
            key.value: value for key, value in zip(node.keys, node.values, strict=True) if type(key) is ast.Constant
        }
    elif isinstance(node, ast.Call):
        named, positional = {keyword.arg: keyword.value for keyword in node.keywords}, node.args
        for name, value in named.items():
            if name in _SYSTEM_KEYWORDS or name == "tools":
                yield PromptSite(spot.hop._replace(node=value), Section.TOOLS if name == "tools" else Section.SYSTEM)
    is_message = isinstance(node, ast.Call) and "message" in last_name(node).lower()
    if is_message and positional and _is_system_role(positional[0]):
        positional = positional[1:]
    elif not (_is_system_role(named.get("role")) or (is_message and last_name(node).endswith("SystemMessage"))):
        return
    content = next((named[name] for name in _CONTENT_KEYWORDS if name in named), positional[0] if positional else None)
    if content is not None:
        yield PromptSite(spot.hop._replace(node=content), Section.SYSTEM)


def _is_system_role(node: ast.expr | None) -> bool:
    return (isinstance(node, ast.Constant) and node.value == "system") or getattr(node, "attr", "") == "SYSTEM"


def _returned(source: Source, line: int) -> Iterator[PromptSite]:
    """What a function such as `build_system_prompt` returns last."""
    for node in ast.walk(next(each for each in source.tree.body if line <= (each.end_lineno or 0))):
        if isinstance(node, (ast.FunctionDef, ast.AsyncFunctionDef)) and node.lineno == line:
            returns = [each.value for each in statements_in(node.body) if isinstance(each, ast.Return) and each.value]
            if returns and _BUILDER.search(node.name):
                spots = spots_on(source, returns[-1].lineno)
                yield from (PromptSite(spot.hop, Section.SYSTEM) for spot in spots if spot.hop.node is returns[-1])
            return


def _may_change(node: ast.expr) -> bool:
    return not isinstance(node, ast.Constant) and not (isinstance(node, ast.List) and not node.elts)
