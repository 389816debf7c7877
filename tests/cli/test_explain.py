import json

import pytest

APP = """
import os, time, anthropic, vendor
from pathlib import Path

GUIDE = (Path(__file__).parent / "guide.md").read_text()
turns = 0

def ask(system, question, model="claude-sonnet-4-6"):
    return anthropic.Anthropic().messages.create(
        model=model,
        system=[{{"type": "text", "text": system, "cache_control": {{"type": "ephemeral"}}}}],
        messages=[{{"role": "user", "content": question}}],
    )

def main():
    global turns
    turns += 1
    ask({arguments})
"""


@pytest.fixture
def explain(write, handbook, run):
    def explain(arguments, *flags, more=""):
        write({"app.py": APP.format(arguments=arguments) + more, "guide.md": handbook, "idle.py": ""})
        return run("explain", *flags)

    return explain


def requests(result):
    assert result.exit_code == 0
    return json.loads(result.stdout)["requests"]


def test_a_sound_request_is_drawn_in_cache_order(explain):
    result = explain("GUIDE, input()")
    assert result.exit_code == 0
    size = f"{requests(explain('GUIDE, input()', '--output-format=json'))[0]['blocks'][0]['tokens']:,}"
    assert result.stdout.splitlines() == [
        "app.py:8: anthropic.messages, claude-sonnet-4-6 (minimum 1,024 tokens)",
        "  by way of main (app.py:14) > ask (app.py:17)",
        "  block             tokens  lifetime   from",
        f"  system[0]         {size}   fixed      guide.md:1",
        f"  == marker (5m), app.py:10: about {size} tokens, over the minimum",
        "  messages[0] user  ?       request    app.py:11",
        "                              request  app.py:17 `input`: sent by the user",
        f"  After an earlier request of the same process, it reads through system[0], about {size} known tokens.",
        "",
        "1 request explained. `prefixlint check` lists the faults.",
    ]


@pytest.mark.parametrize(
    ("value", "lifetime", "why", "is_read"),
    [
        ("time.time()", "request", "a clock", False),
        ("time.strftime('%Y-%m-%d')", "day", "a clock", True),
        ("os.getpid()", "process", "belongs to the process", True),
        ("','.join({'a', 'b'})", "process", "its order varies", True),
        ("turns", "request", "differs from the request before", False),
        ("vendor.motto()", "unknown", "unmodelled call", True),
    ],
)
def test_each_value_has_its_lifetime_and_its_reason(explain, value, lifetime, why, is_read):
    (request,) = requests(explain(f"GUIDE + str({value}), input()", "--output-format=json"))
    system = request["blocks"][0]
    assert system["lifetime"] == lifetime
    assert [(each["lifetime"], each["why"], each["line"]) for each in system["values"]] == [(lifetime, why, 17)]
    assert bool(request["tokens_read"]) == is_read


def test_a_prompt_with_no_caller_is_not_said_to_miss(explain):
    text = explain("GUIDE, input()", "app.py:20", more="\ndef relay(prompt):\n    ask(prompt, 'Hello')\n").stdout
    assert "`prompt`: no caller" in text
    assert "depends on whether the unknown text stays the same" in text


@pytest.mark.parametrize(
    ("arguments", "said"),
    [
        ("'Be brief.', input()", "under the minimum"),
        ("vendor.motto(), input()", "of unknown size"),
        ("GUIDE, input(), vendor.model", "model unknown"),
        ("GUIDE, input(), 'house-blend'", "house-blend (not in the table of models)"),
    ],
)
def test_what_is_short_or_unknown_is_named(explain, arguments, said):
    assert said in explain(arguments).stdout


@pytest.mark.parametrize("form", ["text", "json"])
def test_prompt_text_is_printed_only_when_asked(explain, form):
    arguments = "'Secret\\x1b[2J' + GUIDE, input()"
    assert "Secret" not in explain(arguments, "--output-format", form).stdout
    shown = explain(arguments, "--output-format", form, "--show-text").stdout
    assert "Secret" in shown
    assert "<<input>>" in shown
    assert "\x1b" not in shown


@pytest.mark.parametrize(
    ("place", "callers"),
    [
        ("app.py", [17, 20]),
        ("app.py:10", [17, 20]),
        ("app.py:17", [17]),
        ("app.py:20:5", [20]),
        ("guide.md:30", [17]),
        ("app.py:1", []),
        ("idle.py", []),
    ],
)
def test_a_place_picks_the_requests_that_pass_through_it(explain, place, callers):
    more = "\ndef other():\n    ask('Be brief.', input())\n"
    found = requests(explain("GUIDE, input()", place, "--output-format=json", more=more))
    assert [request["callers"][-1]["line"] for request in found] == callers


def test_finding_nothing_is_said(explain):
    assert explain("GUIDE, input()", "idle.py").stdout == "No request passes through `idle.py`.\n"


@pytest.mark.parametrize("place", ["absent.py", "absent.py:3", ".:3"])
def test_a_bad_place_is_one_line(explain, place):
    result = explain("GUIDE, input()", place)
    assert (result.exit_code, result.stdout, result.stderr.count("\n")) == (2, "", 1)
