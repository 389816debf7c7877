DESCRIPTIONS = {
    "find_order": "Show the books, the address and the state of an order.",
    "track_parcel": "Show where the parcel of an order was last scanned.",
    "start_return": "Email the customer a return label for an order.",
    "issue_refund": "Refund an order in full.",
}
NEEDS_A_MANAGER = {"issue_refund"}
SCHEMA = {"type": "object", "properties": {"order": {"type": "string"}}, "required": ["order"]}


def definitions():
    allowed = set(DESCRIPTIONS) - NEEDS_A_MANAGER
    return [{"name": name, "description": DESCRIPTIONS[name], "input_schema": SCHEMA} for name in sorted(allowed)]
