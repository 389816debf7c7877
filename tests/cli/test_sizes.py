import json

import pytest

START = """
import os, time, anthropic
from pathlib import Path

GUIDE = (Path(__file__).parent / "guide.md").read_text()
MARKER = {"type": "ephemeral"}

def send(system, messages, model="claude-sonnet-4-6"):
    system = [{"type": "text", "text": system, "cache_control": MARKER}]
    return anthropic.Anthropic().messages.create(model=model, system=system, messages=messages).content

def ask(system, model="claude-sonnet-4-6"):
    send(system, [{"role": "user", "content": input()}], model)
"""


@pytest.fixture
def report(write, handbook, run):
    def report(code, *arguments):
        write({"app.py": START + code, "guide.md": handbook})
        return json.loads(run(*arguments, "--output-format=json").stdout)

    return report


def test_a_small_loss_on_every_request_outranks_a_large_and_rare_one(report):
    code = """
def rare():
    ask(f"{os.getpid()} {GUIDE * 4}")
def hourly():
    ask(time.strftime("%H") + GUIDE * 4)
def small():
    ask(f"{time.time()} {GUIDE}")
def on_an_unlisted_model():
    ask(f"{time.time()} {GUIDE * 2}", os.environ["MODEL"])
"""
    losses = [finding["loss"] for finding in report(code, "check", "--sort=loss")["findings"]]
    assert [(loss["how_often"], loss["model"]) for loss in losses] == [
        ("on every request", None),
        ("on every request", "claude-sonnet-4-6"),
        ("every hour", "claude-sonnet-4-6"),
        ("in each new process", "claude-sonnet-4-6"),
    ]


def test_money_appears_only_with_a_call_rate(report):
    code = "def main():\n    ask(f'{time.time()} {GUIDE}')"
    assert "usd" not in json.dumps(report(code, "check"))
    (finding,) = report(code, "check", "--calls-per-day=1000")["findings"]
    assert finding["loss"]["usd_per_day_if_all_miss"] == pytest.approx(finding["loss"]["tokens"] * 1.15 * 3 / 1000)


def test_an_entry_that_always_expires_is_lost_on_every_request(report):
    (finding,) = report("while True:\n    ask(GUIDE)\n    time.sleep(900)", "check")["findings"]
    assert (finding["rule"], finding["loss"]["how_often"]) == ("cache-expires-unread", "on every request")


@pytest.mark.parametrize(("model", "can_be_refused"), [("claude-fable-5-2", True), ("claude-sonnet-4-6", False)])
def test_a_model_that_binds_thinking_can_refuse_a_changed_prefix(report, model, can_be_refused):
    code = f"""
history = []
while True:
    history.append({{"role": "user", "content": input()}})
    history.append({{"role": "assistant", "content": send(f"{{time.time()}} {{GUIDE}}", history, {model!r})}})
"""
    (finding,) = (each for each in report(code, "check")["findings"] if each["rule"] == "clock-in-prefix")
    assert ("can also be refused" in " ".join(finding["notes"])) == can_be_refused


def test_cost_prices_each_prompt_of_a_program(report):
    code = "def sound():\n    ask(GUIDE)\ndef spoilt():\n    ask(f'{GUIDE} {time.time()}')"
    sound, spoilt = report(code, "cost", ".", "--calls=11")["requests"]
    assert [plan["multiple"] for plan in sound["plans"]] == [11, 2.25, 3]
    assert (sound["tokens_read"], spoilt["tokens_read"]) == (sound["tokens"], 0)
