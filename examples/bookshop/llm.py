import anthropic

MODEL = "claude-sonnet-5-5"
client = anthropic.Anthropic()


def ask(instructions, email, tools=()):
    system = [{"type": "text", "text": instructions, "cache_control": {"type": "ephemeral"}}]
    return client.messages.create(
        model=MODEL,
        max_tokens=600,
        tools=list(tools),
        system=system,
        messages=[{"role": "user", "content": email}],
    )
