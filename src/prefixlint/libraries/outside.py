"""Answers from outside the program that are known to change: subprocesses, searches, signed URLs and tool servers."""

import ast
import re
from itertools import takewhile

from prefixlint.evaluate.arguments import Call
from prefixlint.evaluate.clock import formatted_clock
from prefixlint.evaluate.iteration import samples_of
from prefixlint.evaluate.printing import to_text
from prefixlint.evaluate.registry import matcher, model
from prefixlint.evaluate.symbols import origins_of
from prefixlint.evaluate.values import MISSING, OUTSIDE, Missing, Seq, Unknown, Value
from prefixlint.request import Kind

_CHANGING_PROGRAMS = frozenset({"ps", "uptime", "free", "df", "top"})
_GIT_OPTIONS_WITH_VALUE = frozenset({"-C", "-c", "--git-dir", "--work-tree"})
_MCP = re.compile(r"mcp|session|server|client", re.IGNORECASE)
_NOT_OUTPUT = ("returncode", "args", "wait", "poll")


def _words(command: list[Value], call: Call) -> list[str]:
    """An unknown argument is one word, `?`."""
    texts = (to_text(piece, call.place) for piece in command)
    return " ".join("".join("?" if part.text is None else part.text for part in text.parts) for text in texts).split()


def _shows_the_work_tree(arguments: list[str]) -> bool:
    """Of git. A diff between two revisions stays the same while the program works."""
    while arguments and arguments[0].startswith("-"):
        arguments = arguments[2 if arguments[0] in _GIT_OPTIONS_WITH_VALUE else 1 :]
    revisions = [word for word in takewhile("--".__ne__, arguments[1:]) if not word.startswith("-")]
    return arguments[:1] == ["status"] or (arguments[:1] == ["diff"] and revisions in ([], ["HEAD"]))


def _output_of(words: list[str], call: Call) -> Unknown:
    program, *arguments = words or [""]
    if program == "date" and all(word in {"-u", "--utc"} for word in takewhile(lambda w: "+" not in w, arguments)):
        return formatted_clock(call.place.changing(Kind.CLOCK), " ".join(arguments).partition("+")[2] or "%c")
    after_git = (words[index + 1 :] for index, word in enumerate(words) if word == "git")
    if program in _CHANGING_PROGRAMS or any(map(_shows_the_work_tree, after_git)):
        return call.place.changing(Kind.STATE)
    return call.unknown(OUTSIDE)


def _process(command: list[Value], call: Call) -> Value:
    output = _output_of(_words(command, call), call)
    if output.origins:
        call.run.facts[output.key] = True  # Output that is empty changes nothing.
    output.members = {name: call.place.unknown(OUTSIDE, name) for name in _NOT_OUTPUT}
    return output


@model(*(f"subprocess.{name}" for name in ("run", "check_output", "getoutput", "getstatusoutput", "Popen")))
@model("os.popen", "asyncio.create_subprocess_shell")
def _subprocess(call: Call) -> Value:
    command = call.get(0, "args")
    return _process(command.items if type(command) is Seq else [command], call)


@model("asyncio.create_subprocess_exec")
def _subprocess_exec(call: Call) -> Value:
    return _process(call.args, call)


@model("git.Repo().git.status", "psutil.cpu_percent", "psutil.getloadavg", "os.getloadavg")
def _status(call: Call) -> Value:
    return call.place.changing(Kind.STATE)


@model("psutil.virtual_memory", "psutil.swap_memory", "psutil.disk_usage", "shutil.disk_usage")
def _usage(call: Call) -> Value:
    usage, total = call.place.changing(Kind.STATE), call.place.unknown(OUTSIDE, "total")
    usage.members = {"total": total, 0: total}
    return usage


@model("git.Repo().git.diff")
def _git_diff(call: Call) -> Value:
    return _output_of(["git", "diff", *_words(call.args, call)], call)


@matcher(
    "generate_presigned_url", "generate_signed_url", "create_signed_url", "presigned_get_object", "generate_blob_sas"
)
def _signed_url(_callee: Unknown, call: Call) -> Value:
    """The signature covers the moment of signing."""
    return call.place.changing(Kind.CLOCK)


@matcher("search", "similarity_search", "asimilarity_search", "retrieve", "get_relevant_documents", "query", "recall")
def _retrieved(callee: Unknown, call: Call) -> Value | Missing:
    """What a search finds changes as the question does."""
    origins = tuple(origin for origin in origins_of(call.values) if origin.kind in {Kind.INPUT, Kind.ITEM})
    if not origins:
        return MISSING
    found = call.derived(callee)
    found.origins, found.name = origins, "retrieved"
    call.run.facts.setdefault(found.key, True)
    return found


@matcher("list_tools", "load_mcp_tools")
def _server_tools(callee: Unknown, call: Call) -> Value | Missing:
    """The protocol promises no order. Its clients are asynchronous, and a program's own registries seldom are."""
    function = call.place.frame.function
    if function and type(function.node) is ast.FunctionDef and not _MCP.search(call.place.label):
        return MISSING
    tools = call.derived(callee)
    tools.name, tools.origins = "tools", ()
    samples_of(tools, call.place).order = call.place.origin(Kind.ORDER, fresh=False)._replace(guessed=True)
    tools.members = {"tools": tools.samples}
    return tools
