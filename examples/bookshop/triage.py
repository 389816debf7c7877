from llm import client
from prompts import POLICY

MODEL = "claude-haiku-4-5"
INSTRUCTIONS = f"{POLICY}\nAnswer with one word: `order` if the email is about an order, else `other`."


def topic_of(email):
    reply = client.messages.create(
        model=MODEL,
        max_tokens=5,
        system=[{"type": "text", "text": INSTRUCTIONS, "cache_control": {"type": "ephemeral"}}],
        messages=[{"role": "user", "content": email}],
    )
    return reply.content[0].text.strip()
