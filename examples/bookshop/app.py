"""The support desk of a bookshop. Each email is sorted, and then answered."""

import sys

import llm
import prompts
import tools
import triage


def reply_to(email):
    if triage.topic_of(email) == "order":
        return llm.ask(prompts.order_desk(), email, tools=tools.definitions())
    return llm.ask(prompts.front_desk(), email)


if __name__ == "__main__":
    for line in sys.stdin:
        print(reply_to(line).content)
