"""Answers from outside the program that are known to change: subprocesses, searches, signed URLs and tool servers."""

import re

from prefixlint.evaluate.arguments import Call
from prefixlint.evaluate.iteration import samples_of
from prefixlint.evaluate.printing import to_text
from prefixlint.evaluate.registry import matcher, model
from prefixlint.evaluate.symbols import origins_of
from prefixlint.evaluate.values import MISSING, OUTSIDE, Missing, Unknown, Value
from prefixlint.request import Kind

_CHANGING_COMMAND = re.compile(r"\bgit\W+(?:-\S+\W+)*(?:status|diff)\b|^\W*(?:ps|uptime|free|df|top)\b")
_DATE_COMMAND = re.compile(r"^\W*date\W*$")


@model("subprocess.run", "subprocess.check_output", "subprocess.getoutput", "subprocess.Popen", "os.popen")
def _subprocess(call: Call) -> Value:
    command = "".join(part.text or "" for part in to_text(call.get(0, "args"), call.place).parts)
    if _DATE_COMMAND.search(command):
        return call.place.changing(Kind.CLOCK)
    return call.place.changing(Kind.STATE) if _CHANGING_COMMAND.search(command) else call.unknown(OUTSIDE)


@matcher("generate_presigned_url", "generate_signed_url", "presigned_get_object", "generate_blob_sas")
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
    return found


@matcher("list_tools", "load_mcp_tools")
def _server_tools(callee: Unknown, call: Call) -> Value:
    """The protocol promises no order."""
    tools = call.derived(callee)
    tools.name, tools.origins = "tools", ()
    samples_of(tools, call.place).order = call.place.origin(Kind.ORDER, fresh=False)._replace(guessed=True)
    tools.members = {"tools": tools.samples}
    return tools
