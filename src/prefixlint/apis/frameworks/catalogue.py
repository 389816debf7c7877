"""The frameworks that are understood, and how to find the calls by which a project sends requests through them."""

import os
import re
from collections.abc import Iterator
from importlib import import_module
from typing import NamedTuple

from prefixlint.apis.entrances import Entrance
from prefixlint.project.project import Project

_MOST_NAMES = 24
_LONGEST_BODY = 20_000
_ROUNDS = 3
"""How many assignments or functions may lie between a constructor and a name that is looked for."""
_NO_AGENT = rb"(?<!asyncio)(?<!subprocess)(?<!uvicorn)(?<!anyio)(?<!\bapp)(?<!\bmcp)"


class Framework(NamedTuple):
    module: str
    package: bytes
    """A pattern for the name that is imported."""
    word: bytes
    """A file that imports it has this word."""
    makers: bytes
    """A pattern for what makes the objects that send."""
    methods: bytes
    """A pattern for the methods that send."""
    is_callable: bool = False
    """The objects send when they are called."""
    servers: bytes = b""
    """A pattern for the functions that are handed an agent, and run it for their clients."""
    exports: bytes = b""
    """A pattern for what makes the agents that a server outside the project runs."""


_RUNNABLES = rb"Chat[A-Z]\w+|init_chat_model|create_\w*(?:agent|chain)|AgentExecutor|\w+\.compile"
_EXPORTS = rb"create_(?:react_)?agent"
_ARGUMENTS = rb"\((?:[^()]++|\((?:[^()]++|\([^()]*+\))*+\))*+\)"
_INVOKE = rb"a?invoke|a?stream(?:_events)?|a?batch"
_CHAT = rb"a?(?:stream_)?(?:chat(?:_with_tools)?|complete)|a?(?:structured_)?predict|a?stream|run"

FRAMEWORKS = (
    Framework("agno", rb"agno", b"agno", rb"Agent|Team", rb"a?run|a?print_response|a?cli_app", servers=rb"AgentOS"),
    Framework("instructor", rb"instructor", b"instructor", rb"instructor\.\w+", rb"create(?:_\w+)?"),
    Framework("langchain", rb"langchain\w*", b"langchain", _RUNNABLES, _INVOKE, exports=_EXPORTS),
    Framework("langchain", rb"langgraph", b"langgraph", _RUNNABLES, _INVOKE, exports=_EXPORTS),
    Framework("llama_index", rb"llama_index", b"llama_index", rb"Anthropic|OpenAI|FunctionAgent", _CHAT),
    Framework(
        "openai_agents", rb"agents", b"from agents", rb"Runner", rb"run(?:_sync|_streamed)?", servers=rb"run_demo_loop"
    ),
    Framework("openai_agents", rb"agents", b"agents.Runner", rb"Runner", rb"run(?:_sync|_streamed)?"),
    Framework(
        "pydantic_ai",
        rb"pydantic_ai",
        b"pydantic_ai",
        rb"Agent",
        rb"run(?:_sync|_stream\w*)?|iter|to_(?:web|a2a|ag_ui|cli(?:_sync)?)",
        servers=rb"dispatch_request",
    ),
    Framework(
        "strands",
        rb"strands",
        b"strands",
        rb"Agent",
        rb"(?:invoke|stream)_async|structured_output\w*",
        is_callable=True,
    ),
)


def framework_entrances(project: Project) -> Iterator[Entrance]:
    """Imports the module of each framework that the project imports."""
    for framework in FRAMEWORKS:
        if users := _files_that_import(framework, project):
            import_module(f"{__package__}.{framework.module}")
            yield from _entrances(framework, b"\n".join(project.contents[path] for path in users), project)


def _entrances(framework: Framework, code: bytes, project: Project) -> Iterator[Entrance]:
    """`code` is that of the files that import the framework."""
    methods = rb"\.(?<=%b\.)(?:%b)\b(?=\s*[(,)])" % (_NO_AGENT, framework.methods)
    sending = re.compile(methods)
    yield Entrance(framework.word, sending)
    functions = [framework.servers]
    if framework.exports and (not sending.search(code) or project.text(os.path.join(project.root, "langgraph.json"))):
        functions.append(framework.exports)
    if framework.is_callable:
        functions.append(rb"(?:%b)(?=%b\()" % (framework.makers, _ARGUMENTS))
    yield from (Entrance(framework.word, re.compile(rb"\b(?:%b)(?=\()" % each)) for each in functions if each)
    # The object is often made in one file, and used in another that never names the framework.
    for name in _holders(framework, code):
        yield Entrance(name, re.compile(methods + rb"|\b%b(?=\()" % name) if framework.is_callable else sending)


def _files_that_import(framework: Framework, project: Project) -> list[str]:
    paths = project.mentioning(framework.word)
    if not paths:
        return []
    statement = re.compile(rb"(?:from|import) (%b)\b" % framework.package)
    found = ((path, statement.search(project.contents[path])) for path in paths)
    return [path for path, match in found if match and not project.imports.resolve(path, match[1].decode())]


def _holders(framework: Framework, code: bytes) -> list[bytes]:
    """The names of the variables that hold the framework's objects, and of the functions that return them."""
    names: dict[bytes, None] = {}
    known = framework.makers
    for _ in range(_ROUNDS):
        count = len(names)
        for use in re.finditer(rb"(?:%b)\b" % known, code):
            start = code.rfind(b"\n", 0, use.start()) + 1
            if name := _holder(code, start, code[start : use.start()]):
                names[name] = None
        if len(names) == count or len(names) >= _MOST_NAMES:
            break
        known = b"|".join(list(names)[count:])
    return list(names)[:_MOST_NAMES]


def _holder(code: bytes, line: int, before: bytes) -> bytes | None:
    """`before` is what precedes a use on its line."""
    if re.fullmatch(rb".*\) -> ", before):
        start = max(code.rfind(b"def ", 0, line + len(before)), 0)
        return (found := re.match(rb"def (\w+)", code[start:line] + before)) and found[1]
    before = before[-200:]
    if found := re.search(rb"(\w+)(?:\s*:[^=]+)? = (?:await |.* \| )?(?:\w+\.)*$|(\w+): $", before):
        return found[1] or found[2]
    if found := re.fullmatch(rb"(\s+)(?:(return )|\| )(?:.* \| )?(?:\w+\.)*", before):
        # The function that returns it, or the assignment whose parentheses hold the chain.
        opener = rb"(?:async )?def (\w+)" if found[2] else rb"(?:\w+\.)*(\w+) = \($"
        pattern = re.compile(rb"^[ \t]{0,%d}%b" % (len(found[1]) - 1, opener), re.MULTILINE)
        return next(reversed(pattern.findall(code, max(line - _LONGEST_BODY, 0), line)), None)
    return None
