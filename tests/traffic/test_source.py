"""`--source`."""

import pytest

APP = """
    from pathlib import Path

    import anthropic
    import shop

    RULES = Path("rules.md").read_text()

    def answer(question):
        first = shop.greeting()
        second = {value}
        opening = f"Greet them with {{first}}.\\n"
        opening += f"Keep this in mind: {{second}}.\\n"
        return anthropic.Anthropic().messages.create(
            model="claude-sonnet-4-6",
            max_tokens=100,
            system=[{{"type": "text", "text": opening + RULES, "cache_control": {{"type": "ephemeral"}}}}],
            messages=[{{"role": "user", "content": question}}],
        )
"""


@pytest.fixture
def traced(replay, ask, write, handbook):
    def traced(value, texts, *, greetings=("hello",) * 3):
        write({"app.py": APP.format(value=value), "rules.md": handbook, "clock.py": "from time import strftime"})
        openings = (f"Greet them with {a}.\nKeep this in mind: {b}.\n" for a, b in zip(greetings, texts, strict=True))
        return replay([ask(before=opening) for opening in openings], "--source", ".")

    return traced


def lines_of(finding, path):
    return {step["line"] for step in (finding, *finding["trail"]) if step["path"] == path}


TIMES = ["09:00:01", "09:00:02", "09:00:03"]


def test_text_that_check_cannot_see_is_traced_to_its_own_hole(traced, run):
    [finding] = traced("shop.latest_note()", TIMES)["findings"]
    assert (finding["rule"], finding["path"]) == ("clock-in-prefix", "app.py")
    assert 12 in lines_of(finding, "app.py")
    assert 11 not in lines_of(finding, "app.py")
    assert lines_of(finding, "log.jsonl") == {1, 2}
    assert run("check").exit_code == 0

    [finding] = traced("shop.latest_note()", ["calm"] * 3, greetings=TIMES)["findings"]
    assert 11 in lines_of(finding, "app.py")


def test_a_known_origin_is_named(traced, write):
    write({"shop.py": "import time\n\ndef note():\n    return time.strftime('%H:%M:%S')\n"})
    [finding] = traced("shop.note()", TIMES)["findings"]
    assert 4 in lines_of(finding, "shop.py")


def test_a_log_inside_the_project_is_not_quoted(traced, run):
    traced("shop.latest_note()", TIMES)
    output = run("replay", "log.jsonl", "--source", ".").stdout
    assert "Keep this in mind: {second}" in output
    assert '"request"' not in output


def test_a_comment_on_the_trail_suppresses_it(traced, write, replay):
    traced("shop.latest_note()", TIMES)
    comment = "  # prefixlint: ignore[clock-in-prefix] runs daily"
    write({"app.py": APP.format(value="shop.latest_note()").replace('{second}.\\n"', '{second}.\\n"' + comment)})
    report = replay("log.jsonl", "--source", ".")
    assert (report["faults"], report["summary"]["suppressed"]) == ([], 1)


def test_another_project_is_not_blamed(replay, ask, write):
    write({"app.py": APP.format(value="shop.note()"), "rules.md": "Write verse about the sea, in couplets.\n" * 300})
    [finding] = replay([ask(before=f"Now: {time}\n") for time in TIMES], "--source", ".")["findings"]
    assert finding["path"] == "log.jsonl"
    assert "no request in the source resembles this one" in finding["notes"]


def test_an_id_in_a_tool_call_is_traced_whatever_the_order_of_its_fields(replay, write, handbook):
    app = """
        import uuid
        from pathlib import Path

        import anthropic

        def answer():
            call = str(uuid.uuid4())
            result = {"type": "tool_result", "tool_use_id": call, "content": Path("rules.md").read_text()}
            anthropic.Anthropic().messages.create(
                model="claude-sonnet-4-6",
                max_tokens=100,
                messages=[{"role": "user", "content": [{**result, "cache_control": {"type": "ephemeral"}}]}],
            )
    """
    write({"app.py": app, "rules.md": handbook})
    result = {"type": "tool_result", "content": handbook, "cache_control": {"type": "ephemeral"}}
    turns = ({"role": "user", "content": [result | {"tool_use_id": call}]} for call in ("9f2c41d7", "03be77a5"))
    [finding] = replay([{"model": "claude-sonnet-4-6", "messages": [turn]} for turn in turns], "--source", ".")[
        "findings"
    ]
    assert finding["rule"] == "random-in-prefix"
    assert 7 in lines_of(finding, "app.py")
