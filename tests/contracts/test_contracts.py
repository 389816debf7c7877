"""Each function in `programs/` is run with the real library, and what it sent is held against what prefixlint rebuilt.

The libraries are in the dependency group `contracts`: `pip install -e . --group contracts && pytest -m contracts`.
"""

import ast
import re
import runpy
from pathlib import Path

import pytest

from prefixlint.check import check

pytestmark = [pytest.mark.contracts, pytest.mark.filterwarnings("ignore")]
MARKERS = {"cache_control": "5m", "cachePoint": "5m", "prompt_cache_breakpoint": "30m"}


def programs():
    """Each function as a script of its own."""
    for path in sorted(Path(__file__).with_name("programs").glob("*.py")):
        body = ast.parse(path.read_text()).body
        cases = [node for node in body if isinstance(node, ast.FunctionDef) and node.name.startswith("case_")]
        shared = [node for node in body if node not in cases]
        for case in cases:
            yield pytest.param(ast.unparse(ast.Module(shared + case.body)), id=f"{path.stem}-{case.name[5:]}")


def lifetime(holder):
    return next((holder[key].get("ttl", ttl) for key, ttl in MARKERS.items() if holder.get(key)), None)


def sent_blocks(body):
    """Role, text and marker of each block, in the order of the cache. A tool's text is its name."""
    blocks = []

    def add(role, content):
        for item in content if isinstance(content, list) else [content] if content else []:
            if isinstance(item, str):
                blocks.append([role, item, None])
            elif item.keys() == {"cachePoint"}:
                blocks[-1][2] = lifetime(item)
            else:
                name = (item.get("toolSpec") or item.get("function") or item).get("name")
                blocks.append([role, name if role == "tool" else item["text"], lifetime(item)])

    add("tool", body.get("tools") or body.get("toolConfig", {}).get("tools"))
    add("system", body.get("system") or body.get("instructions") or body.get("systemInstruction", {}).get("parts"))
    messages = body.get("messages") or body.get("contents") or body.get("input")
    for message in [{"role": "user", "content": messages}] if isinstance(messages, str) else messages:
        role = {"developer": "system", "model": "assistant"}.get(message["role"], message["role"])
        add(role, message.get("content") or message["parts"])
    blocks[-1][2] = blocks[-1][2] or lifetime(body)
    return blocks


def rebuilt_blocks(request, sent):
    """The same for a `Request`. Where its text fits what was sent, unknown parts aside, it is that text."""
    blocks = []
    for block, (_, text, _) in zip(request.blocks, [*sent, *[("", "", "")] * len(request.blocks)], strict=False):
        pattern = "".join(".*" if part.text is None else re.escape(part.text) for part in block.parts)
        own = "".join("…" if part.text is None else part.text for part in block.parts)
        fits = f'"{text}"' in own if block.section == "tools" else re.fullmatch(pattern, text, re.DOTALL)
        role = {"tools": "tool", "system": "system"}.get(block.section, block.role)
        is_sent = block.marker and not block.marker.implicit and request.family != "named"
        blocks.append([role, text if fits else own, block.marker.ttl if is_sent else None])
    return blocks


@pytest.mark.parametrize("program", list(programs()))
def test_the_request_is_rebuilt_as_the_library_sends_it(program, write, recorded):
    folder = write({"app.py": program})
    runpy.run_path(str(folder / "app.py"))
    result = check([Path()])
    assert not result.errors
    # A graph's node is also checked by itself, with a history that is not seen.
    runs = (trace.requests for trace in result.analyses[0].traces)
    rebuilt = max((run for run in runs if not any(block.is_opaque for block in run[0].blocks)), key=len)
    # The recorder calls no tool, so it ends an agent's run where prefixlint goes on.
    assert len(rebuilt) >= len(recorded) > 0
    for body, request in zip(recorded, rebuilt, strict=False):
        sent = sent_blocks(body)
        assert rebuilt_blocks(request, sent) == sent
