"""The frameworks that are understood, and how to find the calls by which a project sends requests through them."""

import re
from collections.abc import Iterator
from importlib import import_module
from typing import NamedTuple

from prefixlint.apis.entrances import Entrance
from prefixlint.project.project import Project

_MOST_NAMES = 16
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


_RUNNABLES = rb"Chat[A-Z]\w+|init_chat_model|create_\w*agent|AgentExecutor|\w+\.compile"
_INVOKE = rb"a?invoke|a?stream(?:_events)?|a?batch"
_CHAT = rb"a?(?:stream_)?(?:chat(?:_with_tools)?|complete)|run"

FRAMEWORKS = (
    Framework("agno", rb"agno", b"agno", rb"Agent|Team", rb"a?run|a?print_response"),
    Framework("instructor", rb"instructor", b"instructor", rb"instructor\.\w+", rb"create(?:_\w+)?"),
    Framework("langchain", rb"langchain\w*", b"langchain", _RUNNABLES, _INVOKE),
    Framework("langchain", rb"langgraph", b"langgraph", _RUNNABLES, _INVOKE),
    Framework("llama_index", rb"llama_index", b"llama_index", rb"Anthropic|OpenAI|FunctionAgent", _CHAT),
    Framework("openai_agents", rb"agents", b"Runner", rb"Runner", rb"run(?:_sync|_streamed)?"),
    Framework("pydantic_ai", rb"pydantic_ai", b"pydantic_ai", rb"Agent", rb"run(?:_sync|_stream\w*)?|iter"),
    Framework("strands", rb"strands", b"strands", rb"Agent", rb"invoke_async|stream_async", is_callable=True),
)


def framework_entrances(project: Project) -> Iterator[Entrance]:
    """Imports the module of each framework that the project imports."""
    for framework in FRAMEWORKS:
        if users := _files_that_import(framework, project):
            import_module(f"{__package__}.{framework.module}")
            methods = rb"\.(?<=%b\.)(?:%b)\b(?=\s*[(,)])" % (_NO_AGENT, framework.methods)
            yield Entrance(framework.word, re.compile(methods))
            # The object is often made in one file, and used in another that never names the framework.
            for name in _holders(framework, b"\n".join(project.contents[path] for path in users)):
                called = rb"|\b%b(?=\()" % name if framework.is_callable else b""
                yield Entrance(name, re.compile(methods + called))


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
    if re.fullmatch(rb"\s*return (?:\w+\.)*|.*\) -> ", before):
        found = re.match(rb"def (\w+)", code[max(code.rfind(b"def ", 0, line + len(before)), 0) : line + len(before)])
    else:
        found = re.search(rb"(\w+)(?:\s*:[^=]+)? = (?:await |[\w.]+ \| )*(?:\w+\.)*$", before[-200:])
        found = found or re.search(rb"(\w+): $", before[-200:])
    return found[1] if found else None
