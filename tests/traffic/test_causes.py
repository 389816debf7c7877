"""Which misses are faults, and what each is called."""

import json
from itertools import chain

import pytest

from prefixlint.traffic.misses.looks import Look, difference

MARKER = {"cache_control": {"type": "ephemeral"}}


def tool(name):
    return {"name": name, "description": f"Runs {name}.", "input_schema": {"type": "object"}}


def turns(count, who="Ann"):
    """The history at a user's turn."""
    pairs = ((f"{who} asks thing {'x' * n}. " * 20, f"Answer {'y' * n} for {who}.") for n in range(1, count + 1))
    return list(chain.from_iterable(pairs))[:-1]


def usage(read=0, written=0):
    return {"usage": {"input_tokens": 9, "cache_read_input_tokens": read, "cache_creation_input_tokens": written}}


@pytest.mark.parametrize(
    ("old", "new", "look"),
    [
        ("2027-01-05 09:00:00", "2027-01-05 09:00:07.123456", Look.TIME),
        ("Tuesday 9:59 AM", "Tuesday 10:00 AM", Look.TIME),
        ("1799139600.25", "1799139661.5", Look.TIME),
        ("12:34", "12:43", Look.TIME),
        ("2027-01-05", "2027-01-06", Look.DATE),
        ("0f8fad5b-d9cb-469f-a165-70867728950e", "7c9e6679-7425-40de-944b-e07fc1f90ae7", Look.ID),
        ("REF-A90D5D10", "REF-40CDD883", Look.ID),
        ("kVq_x8Zr-Tb2", "kPwm4Hc9sLeA", Look.ID),
        ("red, green, blue", "blue, red, green", Look.ORDER),
        ("9", "10", Look.NUMBER),
        ("JohnSmith", "MaryJones", Look.TEXT),
        ("Alexandra", "Guinevere", Look.TEXT),
    ],
)
def test_what_a_difference_looks_like(old, new, look):
    assert difference(f"It is {old} and so on.", f"It is {new} and so on.").look is look


def test_a_time_is_a_fault_at_once_and_is_placed_by_character(replay, ask):
    report = replay([ask(before="Now: 09:00:01\n"), ask(before="Now: 09:00:11\n")])
    [finding] = report["findings"]
    assert report["faults"] == ["clock-in-prefix"]
    assert finding["message"] == "`system[0]` differs at character 12, and the difference looks like a time"
    assert [step["line"] for step in finding["trail"]] == [1, 2]
    assert report["requests"][1]["miss"]["character"] == 12


@pytest.mark.parametrize(
    ("texts", "rule"),
    [
        (["Trace 9f2c41d7.", "Trace 03be77a5."], "random-in-prefix"),
        (["Use cat, dog, emu.", "Use emu, cat, dog."], "unordered-text"),
        (['{"cat": 1, "dog": 2}', '{"dog": 2, "cat": 1}'], "unsorted-json"),
        (["For Ann.", "For Bob.", "For Cy."], "request-data-in-prefix"),
        (["Step 1 of many.", "Step 2 of many.", "Step 3 of many."], "changing-state-in-prefix"),
    ],
)
def test_changing_system_text(replay, ask, texts, rule):
    assert replay([ask(before=text) for text in texts])["faults"] == [rule]


@pytest.mark.parametrize("texts", [["For Ann.", "For Bob."], ["On 2027-01-05.", "On 2027-01-06.", "On 2027-01-07."]])
def test_one_edit_or_a_date_is_no_fault(replay, ask, texts):
    report = replay([ask(before=text) for text in texts])
    assert (report["faults"], report["hits"]) == ([], [False] * len(texts))


def test_a_time_after_the_last_marker_is_no_fault(replay, ask):
    report = replay([ask(f"At 09:00:0{n}, hello") for n in range(3)])
    assert (report["findings"], report["hits"]) == ([], [False, True, True])


def test_interleaved_conversations_and_prompts_are_told_apart(replay, ask):
    poet = [{"type": "text", "text": "Write verse about the sea, in couplets.\n" * 300, **MARKER}]
    speakers = [("Ann", {}), ("Bob", {"system": poet}), ("Cy", {"tool_choice": {"type": "none"}})]
    report = replay([ask(*turns(n, who), marks_last=True, **own) for n in range(1, 5) for who, own in speakers])
    assert report["findings"] == []
    assert [request["conversation"] for request in report["requests"]] == [1, 2, 3] * 4
    assert [request["prompt"] for request in report["requests"]] == [1, 2, 1] * 4


@pytest.mark.parametrize(
    ("change", "rule", "place"),
    [
        ({"tools": [tool("b"), tool("a")]}, "unordered-tools", "tools[0]"),
        ({"tools": [tool("a")]}, "tools-change", "tools[1]"),
        ({"model": "claude-opus-4-6"}, "setting-changes", "model"),
        ({"tool_choice": {"type": "any"}}, "setting-changes", "tool_choice"),
    ],
)
def test_one_change_within_a_conversation_is_a_fault(replay, ask, change, rule, place):
    tools = {"tools": [tool("a"), tool("b")]}
    report = replay([ask(*turns(1), **tools), ask(*turns(2), **tools), ask(*turns(3), **tools | change)])
    assert report["faults"] == [rule]
    assert report["findings"][0]["cause"]["place"] == place


def test_a_sliding_window_is_a_fault(replay, ask):
    assert replay([ask(*turns(n)[-5:]) for n in range(1, 8)])["faults"] == ["history-rewritten"]


def test_a_window_is_a_fault_even_if_every_other_request_reads(replay, ask):
    assert replay([ask(*turns(n)[max(0, n // 2 * 4 - 8) :]) for n in range(1, 12)])["faults"] == ["history-rewritten"]


def test_compaction_is_no_fault(replay, ask):
    report = replay([ask(*turns(n)[(n - 1) // 6 * 8 :]) for n in range(1, 18)])
    assert report["faults"] == []
    assert [finding["cause"]["misses"] for finding in report["findings"]] == [2]


def test_an_entry_may_expire_once(replay, ask):
    once, always = replay([ask()] * 2, gap=400), replay([ask()] * 3, gap=400)
    assert (once["faults"], once["findings"][0]["rule"]) == ([], "cache-expires-unread")
    assert always["faults"] == ["cache-expires-unread"]


def test_markers_that_are_missing_misplaced_or_too_early(replay, ask, handbook):
    short = [{"type": "text", "text": "Be brief.", **MARKER}]
    for fields, rule in [
        ({"system": handbook}, "missing-breakpoint"),
        ({"system": handbook, **MARKER}, "breakpoint-after-changing-content"),
        ({"system": short}, "prefix-below-minimum"),
    ]:
        assert replay([ask(question, **fields) for question in ("Why?", "When?", "How?")])["faults"] == [rule]


def test_a_turn_of_many_blocks_overruns_the_lookback(replay, ask):
    assert replay([ask(*turns(n)) for n in (2, 14, 26)])["faults"] == ["lookback-overrun"]


def test_requests_that_start_before_any_answer_all_write(replay, ask):
    together = replay([{"request": ask(), "latency": 2}] * 3, gap=0.5)
    assert (together["faults"], together["hits"]) == (["cold-fan-out"], [False] * 3)
    assert replay([{"request": ask(), "latency": 0.4}] * 3, gap=0.5)["hits"] == [False, True, True]
    assert replay([ask()] * 3, gap=0.001)["hits"] == [False, True, True]


def test_recorded_writes_in_quick_succession_show_a_fan_out(replay, ask):
    writes = [{"request": ask(), "response": usage(written=6000)}] * 3
    quick, slow = replay(writes, gap=1), replay(writes, gap=30)
    assert (quick["faults"], quick["hits"]) == (["cold-fan-out"], [False] * 3)
    assert (slow["faults"], slow["hits"]) == ([], [False, True, True])


def test_a_refused_request_is_a_fault_and_writes_nothing(replay, ask):
    crowded = ask(messages=[{"role": "user", "content": [{"type": "text", "text": "Hi", **MARKER}] * 4}])
    report = replay([crowded, crowded, ask()])
    assert (report["faults"], report["hits"]) == (["too-many-breakpoints"], [False] * 3)
    assert report["summary"]["refused"] == 2


@pytest.mark.parametrize(
    ("kind", "message", "faults"),
    [
        ("invalid_request_error", "cache_control is not supported here", ["invalid-breakpoint"]),
        ("invalid_request_error", "Your credit balance is too low", []),
        ("overloaded_error", "Overloaded", []),
    ],
)
def test_a_recorded_error(replay, ask, kind, message, faults):
    report = replay([{"request": ask(), "response": {"error": {"type": kind, "message": message}}}, ask()])
    assert (report["faults"], report["hits"]) == (faults, [False, False])


def test_what_the_provider_reports_outranks_the_model(replay, ask):
    report = replay([{"request": ask(), "response": usage(read=6000)}] * 3, gap=400)
    assert report["findings"] == []
    assert report["summary"]["recorded"]["hits"] == 3


@pytest.mark.parametrize(
    ("usages", "verdict"),
    [
        ([usage(), usage()], "both cache fields zero"),
        ([usage(written=6000)] * 2, "writes and never reads"),
        ([usage(written=6000), usage(read=6000)], "healthy"),
    ],
)
def test_the_verdict_on_recorded_usage(replay, ask, usages, verdict):
    report = replay([{"request": ask(), "response": each} for each in usages])
    assert report["summary"]["recorded"]["verdict"] == verdict


def test_the_bill_and_the_savings_largest_first(replay, ask):
    assert replay([ask()] * 10)["summary"]["bill_multiple"] == pytest.approx((1.25 + 9 * 0.1) / 10, abs=0.002)
    verse = "Write verse about the sea, in couplets.\n" * 200
    small = [ask(system=[{"type": "text", "text": f"{verse}Run {run}.", **MARKER}]) for run in ("9f2c41d7", "03be77a5")]
    report = replay([*small, *(ask(before=f"Now: 09:00:0{n}\n") for n in range(4))])
    assert report["faults"] == ["clock-in-prefix", "random-in-prefix"]
    assert report["summary"]["bill_multiple"] == pytest.approx(1.25, abs=0.002)
    saved = sum(finding["cause"]["share_of_bill"] for finding in report["findings"])
    mended = replay([small[0]] * 2 + [ask()] * 4)["summary"]["bill_multiple"]
    assert 1.25 * (1 - saved) == pytest.approx(mended, abs=0.02)


@pytest.mark.parametrize("output_format", ["full", "concise", "json", "github", "gitlab", "sarif"])
def test_every_format_names_the_fault_and_quotes_no_prompt(run, log, ask, output_format):
    path = log([ask(before=f"Hush 09:00:0{n}\n") for n in range(2)])
    result = run("replay", str(path), "--output-format", output_format)
    assert result.exit_code == 1
    assert "clock-in-prefix" in result.stdout
    assert "Hush" not in result.output
    if output_format in ("json", "gitlab", "sarif"):
        json.loads(result.stdout)


def test_quoted_text_stays_text(run, log, ask):
    path = log([ask(before=f"\x1b[2J\n::error::\u202e 09:00:0{n}\n") for n in range(2)])
    output = run("replay", str(path), "--show-text", "--color", "never").stdout
    assert r"now: '\x1b[2J\n::error::\u202e 09:00:01" in output


def test_rules_can_be_turned_off(replay, ask, write):
    bodies = [ask(before=f"Now: 09:00:0{n}\n") for n in range(2)]
    assert replay(bodies, "--ignore", "clock-in-prefix")["faults"] == []
    write({"prefixlint.toml": 'ignore = ["clock-in-prefix"]'})
    report = replay(bodies)
    assert (report["faults"], report["hits"]) == ([], [False, False])
