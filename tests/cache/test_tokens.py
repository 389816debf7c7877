import base64
import json
import math
import random
import subprocess
import sys

import pytest

from prefixlint.cache.exact import count_with_ctok
from prefixlint.cache.models import ModelTable
from prefixlint.cache.tokens import Interval, TokenCounter
from prefixlint.request import Block, Part, Section

SONNET = ModelTable().lookup("claude-sonnet-4-6")
OPUS = ModelTable().lookup("claude-opus-4-8")
SCHEMA = json.dumps({"name": "find", "description": "Find an order.", "input_schema": {"type": "object"}})
TEXTS = {
    "repeated": "Follow the policy. " * 300,
    "one letter": "x" * 3000,
    "digits": "1234567890" * 200,
    "punctuation": "!?" * 1000,
    "base64": base64.b64encode(random.Random(0).randbytes(1500)).decode(),
    "JSON": json.dumps([{"id": index, "sku": f"A-{index * 7919}", "open": True} for index in range(80)]),
    "Korean": "고객의 질문에 정중하게 답하고 환불 규정을 안내하세요. " * 40,
    "Chinese": "请礼貌地回答顾客的问题并说明退款规定。" * 40,
    "Japanese": "お客様の質問には丁寧に答えてください。" * 40,
    "Russian": "Отвечай клиенту вежливо и объясняй правила возврата. " * 40,
    "emoji": "🙂🚀" * 300,
    "surrogate": "broken \ud800 text " * 50,
    "short": "Hi",
}


def system(*texts, **more):
    return Block(Section.SYSTEM, "system", tuple(Part(text) for text in texts), **more)


@pytest.mark.parametrize("model", [SONNET, OPUS], ids=lambda model: model.tokenizer)
@pytest.mark.parametrize("name", TEXTS)
def test_the_estimate_holds_the_truth(name, model):
    size = TokenCounter().block(system(TEXTS[name]), model)
    assert size.low <= count_with_ctok(TEXTS[name], model.tokenizer) <= size.high


def test_a_long_prefix_is_long_and_its_middle_is_the_estimate():
    counter, text = TokenCounter(), "Follow the policy. " * 2000
    interval = counter.prefix([system(text)], SONNET)
    assert interval.low > 4096
    assert interval.middle == counter.about(text, SONNET) == pytest.approx(8000, rel=0.15)


@pytest.mark.parametrize(("repeats", "is_short"), [(245, True), (265, False)])
def test_ctok_decides_near_the_minimum(repeats, is_short):
    interval = TokenCounter().prefix([system("Follow the policy. " * repeats)], SONNET)
    assert (interval.high < 1024) if is_short else (interval.low >= 1024)


@pytest.mark.parametrize(
    "block",
    [
        system("Hello", None),
        system(is_opaque=True),
        system("https://example.com/a.png", type="image"),
        Block(Section.TOOLS, "tools[0]", (Part('{"type": "bash_20250124", "name": "bash"}'),)),
    ],
)
def test_what_cannot_be_seen_is_open_ended(block):
    interval = TokenCounter().prefix([system("Follow the policy. " * 10), block], SONNET)
    assert interval.high == math.inf
    assert 30 <= interval.low <= interval.middle < 70


def test_tools_add_the_hidden_prompt_once_and_to_the_high_end_only():
    tool = Block(Section.TOOLS, "tools[0]", (Part(SCHEMA),))
    counter = TokenCounter()
    size = counter.block(tool, SONNET)
    assert counter.prefix([tool, tool], SONNET) == (2 * size.low, 2 * size.high + 589)


def test_the_middle_of_a_plain_interval():
    assert (Interval(10, 20).middle, Interval(10, math.inf).middle) == (15, 10)


def test_a_clear_case_loads_no_vocabulary():
    program = """
import sys
from prefixlint.cache.models import ModelTable
from prefixlint.cache.tokens import TokenCounter
from prefixlint.request import Block, Part, Section
for repeats in (10, 2000):
    block = Block(Section.SYSTEM, "", (Part("Follow the policy. " * repeats),))
    TokenCounter().prefix([block], ModelTable().lookup("claude-sonnet-4-6"))
print(sorted({"ctok", "tiktoken", "anthropic"} & sys.modules.keys()))
"""
    assert subprocess.check_output([sys.executable, "-c", program], text=True).strip() == "[]"
