from contextlib import suppress

import anthropic
import instructor
import openai
from instructor.core import InstructorRetryException
from pydantic import BaseModel

MARK = {"type": "ephemeral"}
QUESTION = {"role": "user", "content": "Why {{ topic }}?"}


class Answer(BaseModel):
    text: str


# The recorder's reply is no `Answer`.
unparsed = suppress(InstructorRetryException)
options = {"response_model": Answer, "max_retries": 0, "max_tokens": 9}


def case_context():
    system = {"role": "system", "content": [{"type": "text", "text": "On {{ topic }}.", "cache_control": MARK}]}
    with unparsed:
        client = instructor.from_provider("anthropic/claude-sonnet-4-6")
        client.create(messages=[QUESTION, system], context={"topic": "tea"}, **options)


def case_marker_on_a_system_message():
    messages = [{"role": "system", "content": "Rules.", "cache_control": MARK}, QUESTION]
    with unparsed:
        client = instructor.from_anthropic(anthropic.Anthropic())
        client.messages.create(model="claude-sonnet-4-6", messages=messages, cache_control=MARK, **options)


def case_openai():
    with unparsed:
        client = instructor.from_openai(openai.OpenAI())
        client.chat.completions.create(model="gpt-4.1", messages=[QUESTION], **options)
