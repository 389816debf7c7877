"""A body for a request site: the prefix that the source spells out, and a stand-in for the question."""

import json
from collections.abc import Sequence
from itertools import groupby, takewhile
from pathlib import Path
from typing import Any

from prefixlint.apis import anthropic, openai
from prefixlint.apis.markers import KEY
from prefixlint.cache.families import FAMILIES
from prefixlint.check import check_whole
from prefixlint.errors import UserError
from prefixlint.report.places import shown_place
from prefixlint.request import Block, Family, Request, Section
from prefixlint.span import Span
from prefixlint.traffic.logs.exchange import Exchange, decode_fields
from prefixlint.traffic.logs.wires import CHAT, MESSAGES, RESPONSES, Wire
from prefixlint.traffic.sent import block_text, text_of
from prefixlint.traffic.verify.probe import Body, Probe, probe_of

QUESTION = "Say OK."
_WIRES = frozendict({anthropic.MESSAGES: MESSAGES, openai.CHAT: CHAT, openai.RESPONSES: RESPONSES})
_CLAUDE_SETTINGS: dict[str, tuple[str, ...]] = {name: (name,) for name in ("tool_choice", "thinking", "speed")}
_CLAUDE_SETTINGS |= {"effort": ("output_config", "effort"), "output_format": ("output_config", "format")}
_INSTEAD = "record it with the `prompt_cache` fixture, and verify the log"


def site_probe(path: Path, line: int | None) -> Probe:
    """The line is that of the call that sends, or of a call that leads to it."""
    file = str(path.resolve())
    checked = check_whole([path])

    def place(span: Span) -> str:
        return shown_place({span.path: checked.project.lines(span.path)}, span)

    # Later requests of a run hold a model's replies, which are never known.
    firsts: dict[object, Request] = {}
    for request in (request for trace in checked.analysis.traces for request in trace.requests):
        if not request.is_linked and any(_is_at(span, file, line) for span in _calls(request)):
            firsts.setdefault((*_calls(request), request.model, *(b.fingerprint for b in _prefix(request))), request)
    if not firsts:
        raise UserError(f"no request is sent from `{path}`" + (f" at line {line}" if line else ""))

    known = {json.dumps(_body(request)): request for request in firsts.values() if not _obstacle(request)}
    if not known:
        request = next(iter(firsts.values()))
        raise UserError(f"the request at {place(request.span)} {_obstacle(request)}")
    request, *others = known.values()
    if others := [each for each in others if not _opens(request, each)]:
        places = dict.fromkeys(place(_calls(each)[0]) for each in (request, *others))
        remedy = f"name one of {', '.join(places)}" if len(places) > 1 else _INSTEAD
        raise UserError(f"{len(others) + 1} different requests are sent from there; {remedy}")
    wire = _WIRES[request.api]
    return probe_of(Exchange(request.span, decode_fields(json.dumps(_body(request))), wire.path), wire)


def _calls(request: Request) -> list[Span]:
    return [*(step.span for step in request.callers), request.span]


def _is_at(span: Span, file: str, line: int | None) -> bool:
    return span.path == file and (line is None or span.line <= line <= max(span.line, span.end_line))


def _opens(first: Request, other: Request) -> bool:
    """Whether the other is the same prompt, with another question or further on in its conversation."""
    heads = [[b.fingerprint for b in each.blocks if b.section is not Section.MESSAGES] for each in (first, other)]
    return bool(heads[0]) and heads[0] == heads[1] and first.model == other.model


def _is_known(block: Block) -> bool:
    return not block.is_opaque and all(part.is_fixed for part in block.parts)


def _prefix(request: Request) -> Sequence[Block]:
    """The known blocks at the start, up to the last marker among them where markers are needed."""
    known = list(takewhile(_is_known, request.blocks))
    if FAMILIES[request.family].needs_markers:
        return known[: max((index + 1 for index, block in enumerate(known) if block.marker), default=0)]
    return known


def _obstacle(request: Request) -> str:
    prefix = _prefix(request)
    if request.api not in _WIRES or request.platform or (request.api == anthropic.MESSAGES) != _is_claude(request):
        return f"is not sent straight to Anthropic or OpenAI; {_INSTEAD}"
    if bad := next(iter(request.bad_markers), None):
        return f"cannot be sent, since {bad.problem}"
    if FAMILIES[request.family].needs_markers and not any(request.markers()):
        return "has no marker, so nothing of it is cached"
    unsure = [name for name, setting in request.settings.items() if not all(part.is_fixed for part in setting.parts)]
    if unsure or not request.model:
        return f"has a `{unsure[0] if unsure else 'model'}` that is not known; {_INSTEAD}"
    if not prefix:
        block = next((block for block in request.blocks if not _is_known(block)), None)
        return f"has a prefix that is not fully known{f', from `{block.label}` on' if block else ''}; {_INSTEAD}"
    has_only_text = all(block.type.endswith("text") or block.section is Section.TOOLS for block in prefix)
    if not request.is_certain or not (has_only_text or _is_claude(request)):
        return f"could not be rebuilt exactly; {_INSTEAD}"
    return ""


def _is_claude(request: Request) -> bool:
    return request.family is Family.CLAUDE


def _body(request: Request) -> Body:
    wire = _WIRES[request.api]
    body: Body = {"model": request.model}
    messages: list[Body] = []
    for (section, role, _), group in groupby(_prefix(request), lambda each: (each.section, each.role, each.message)):
        content = [_content(block, wire) for block in group]
        if section is Section.TOOLS or (section is Section.SYSTEM and wire is MESSAGES):
            body[section] = content
        else:
            messages.append({"role": role or "system", "content": content})
    if not messages or messages[-1]["role"] != "user":
        messages.append({"role": "user", "content": QUESTION})
    for name, setting in request.settings.items():
        if keys := _setting_keys(name, wire):
            holder = body.setdefault(keys[0], {}) if len(keys) > 1 else body
            text = text_of(setting.parts)
            holder[keys[-1]] = json.loads(text) if text.startswith("{") or text in ("true", "false") else text
    return body | {wire.history: messages}


def _setting_keys(name: str, wire: Wire) -> tuple[str, ...]:
    if wire is MESSAGES:
        return _CLAUDE_SETTINGS.get(name, ())
    return openai.SETTINGS.get(name, ((),))[-1 if wire is RESPONSES else 0]


def _content(block: Block, wire: Wire) -> Any:
    if block.section is Section.TOOLS or not block.type.endswith("text"):
        content = json.loads(block_text(block))
    else:
        kind = "text" if wire is not RESPONSES else "output_text" if block.role == "assistant" else "input_text"
        content = {"type": kind, "text": block_text(block)}
    if (marker := block.marker) and wire is MESSAGES:
        content[KEY] = {"type": "ephemeral", "ttl": marker.ttl}
    elif marker and not marker.implicit:
        content[openai.BREAKPOINT] = {"mode": "explicit"}
    return content
