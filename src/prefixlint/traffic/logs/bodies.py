"""Takes out of a body the differences of spelling that never reach the prompt."""

from typing import Any

from prefixlint.traffic.logs.wires import GEMINI, INTERACTIONS, Wire

_AS_IN_RESPONSES = frozendict(system_instruction="instructions", previous_interaction_id="previous_response_id")
_NESTING = ("content", "parts")


def normalised(body: dict[str, Any], wire: Wire) -> dict[str, Any]:
    if wire is INTERACTIONS:
        body = {_AS_IN_RESPONSES.get(name, name): value for name, value in body.items()}
    elif wire is GEMINI and isinstance(config := body.get("config"), dict):
        body = config | body  # The SDK's arguments were logged, and not what it sent.
    return body | {name: _parsed(body[name]) for name in ("tools", wire.history) if name in body}


def _parsed(items: Any) -> Any:
    """A tool or a block is parsed into fields, so their order and their nulls are not in the prompt.

    What a field holds, such as a schema, is rendered as it came.
    """
    if not isinstance(items, list):
        return items
    return [
        {key: _parsed(item[key]) if key in _NESTING else item[key] for key in sorted(item) if item[key] is not None}
        if isinstance(item, dict)
        else item
        for item in items
    ]
