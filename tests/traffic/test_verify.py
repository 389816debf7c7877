"""The real SDKs, against a loopback server."""

import pytest
from click.testing import CliRunner

from prefixlint.cli.group import cli

KEY = "sk-test-0123456789"
MARKER = {"type": "ephemeral"}


def claude(written, read):
    return 200, {"usage": {"input_tokens": 4, "cache_creation_input_tokens": written, "cache_read_input_tokens": read}}


def gpt(read):
    return 200, {"usage": {"prompt_tokens": 6000, "prompt_tokens_details": {"cached_tokens": read}}}


def error(status, message):
    return status, {"type": "error", "error": {"type": "error", "message": message}}


@pytest.fixture
def verify(server, monkeypatch, log, ask):
    monkeypatch.setenv("ANTHROPIC_API_KEY", KEY)
    monkeypatch.setenv("OPENAI_API_KEY", KEY)
    log([ask(stream=True)])

    def verify(*answers, arguments=("log.jsonl", "--yes"), typed=None):
        server.answers += answers
        result = CliRunner().invoke(cli, ["verify", *arguments], input=typed)
        assert KEY not in result.output
        assert "Traceback" not in result.output
        return result

    return verify


def test_the_second_call_reads_what_the_first_wrote_and_read(verify, server, ask):
    result = verify(claude(9814, 16422), claude(0, 26236))
    assert result.exit_code == 0
    assert "first:  wrote 9,814, read 16,422" in result.stdout
    assert "The cache works: the second call read 26,236" in result.stdout
    assert server.seen == [("/v1/messages", ask(max_tokens=0))] * 2


@pytest.mark.parametrize(
    ("answers", "words"),
    [
        ([claude(9814, 16422)] * 2, "should have read 26,236 tokens, and read 16,422"),
        ([claude(0, 0)] * 2, "both cache fields are zero: the prefix may be under the minimum of 1,024"),
    ],
)
def test_a_miss_exits_with_1(verify, answers, words):
    result = verify(*answers)
    assert result.exit_code == 1
    assert words in result.stdout


@pytest.mark.parametrize(("typed", "sent"), [("y\n", 2), ("n\n", 0), ("\n", 0), ("", 0)])
def test_it_shows_the_cost_and_asks_first(verify, server, typed, sent):
    result = verify(claude(6000, 0), claude(0, 6000), arguments=["log.jsonl"], typed=typed)
    assert f"to {server.url.removeprefix('http://')}" in result.stdout
    assert "The input costs about $0.02" in result.stdout
    assert (len(server.seen), result.exit_code) == (sent, 0 if sent else 2)


@pytest.mark.parametrize(
    ("answer", "words"),
    [
        (error(401, f"Incorrect key {KEY[:12]}"), "401: the key in ANTHROPIC_API_KEY was not accepted"),
        (error(429, "Slow down"), "429: a rate limit"),
        (error(529, "Overloaded"), "529: the API is overloaded"),
        (error(400, f"Bad \x1b[2J field for {KEY}"), r"400: Bad \x1b[2J field for [key]"),
        ((None, None), "no answer in 0.5 s"),
        ((200, {"id": "msg_1"}), "no usage"),
        ((200, "<html>Sign in</html>"), "no usage"),
    ],
)
def test_a_failure_is_one_line_and_is_not_retried(verify, server, answer, words):
    result = verify(answer, arguments=["log.jsonl", "-y", "--timeout", "60" if answer[0] else "0.5"])
    assert (result.exit_code, len(server.seen)) == (2, 1)
    assert words in result.stderr
    assert KEY[:12] not in result.output


@pytest.mark.parametrize(("key", "words"), [("", "set ANTHROPIC_API_KEY"), (f"{KEY}\r", "a line break")])
def test_a_missing_or_damaged_key(verify, server, monkeypatch, key, words):
    monkeypatch.setenv("ANTHROPIC_API_KEY", key)
    assert words in verify().stderr
    assert not server.seen


@pytest.mark.parametrize(
    ("fields", "limit"),
    [({"tool_choice": {"type": "any"}}, 1), ({"thinking": {"type": "enabled", "budget_tokens": 1024}}, 1025)],
)
def test_the_smallest_output_that_the_request_allows(verify, server, log, ask, fields, limit):
    log([ask(), ask(**fields)])
    verify(claude(6000, 0), claude(0, 6000), arguments=["log.jsonl:2", "-y"])
    assert server.seen[0][1] == ask(**fields, max_tokens=limit)


def test_openai_and_that_the_address_in_a_log_is_not_used(verify, server, log, handbook):
    body = {"model": "gpt-5", "messages": [{"role": "user", "content": handbook}]}
    log([{"url": f"{server.url}/elsewhere/chat/completions", "request": body}])
    assert verify(gpt(0), gpt(5888)).exit_code == 0
    assert server.seen[1] == ("/v1/chat/completions", body | {"max_completion_tokens": 16})


@pytest.mark.parametrize(
    ("body", "words"),
    [
        ({"model": "gemini-2.5-pro", "input": "Hi"}, "verify cannot send to"),
        ({"contents": [{"parts": [{"text": "Hi"}]}]}, "names no model"),
        ({"model": "gpt-5", "input": "Hi", "conversation": "conv_1"}, "could change something"),
        ({"level": "info"}, "line 1: not a request"),
    ],
)
def test_what_is_not_sent(verify, server, log, body, words):
    log([body])
    assert words in verify().stderr
    assert not server.seen


@pytest.mark.parametrize(("model", "url"), [("deepseek-chat", ""), ("gpt-5", "https://our.example/chat/completions")])
def test_a_prompt_for_another_host_does_not_go_to_the_default_one(verify, log, monkeypatch, model, url):
    monkeypatch.delenv("OPENAI_BASE_URL")
    log([{"url": url, "request": {"model": model, "messages": [{"role": "user", "content": "Hi"}]}}])
    # Nothing is confirmed, so nothing is sent even if this fails.
    assert "set OPENAI_BASE_URL to where it should go" in verify(arguments=["log.jsonl"], typed="n\n").stderr


SITE = """
    import time
    from pathlib import Path

    import anthropic

    def answer(question):
        return anthropic.Anthropic().messages.create(
            model="claude-sonnet-4-6",
            max_tokens=500,
            tools=[{"name": "find", "input_schema": {"type": "object"}}],
            output_config={"effort": "low"},
            system=[{"type": "text", "text": Path("rules.md").read_text(), "cache_control": {"type": "ephemeral"}}],
            messages=[{"role": "user", "content": question}],
        )
"""


def test_a_request_site(verify, server, write, handbook):
    write({"app.py": SITE, "rules.md": handbook})
    assert verify(claude(6000, 0), claude(0, 6000), arguments=["app.py:9", "-y"]).exit_code == 0
    assert server.seen[0][1] == {
        "model": "claude-sonnet-4-6",
        "max_tokens": 0,
        "tools": [{"name": "find", "input_schema": {"type": "object"}}],
        "output_config": {"effort": "low"},
        "system": [{"type": "text", "text": handbook, "cache_control": MARKER | {"ttl": "5m"}}],
        "messages": [{"role": "user", "content": "Say OK."}],
    }


def test_a_request_site_for_openai(verify, server, write, handbook):
    call = 'openai.OpenAI().responses.create(model="gpt-5", instructions=RULES, input=question, prompt_cache_key="a")'
    write({"app.py": f"import openai\nRULES = {handbook!r}\ndef answer(question):\n    return {call}\n"})
    assert verify(gpt(0), gpt(5888), arguments=["app.py", "-y"]).exit_code == 0
    path, body = server.seen[0]
    assert (path, body["prompt_cache_key"], body["max_output_tokens"]) == ("/v1/responses", "a", 16)
    assert body["input"][0] == {"role": "system", "content": [{"type": "input_text", "text": handbook}]}


@pytest.mark.parametrize(
    ("target", "words"), [("app.py", "not fully known, from `system[0]` on"), ("app.py:1", "no request is sent")]
)
def test_a_site_whose_prefix_is_not_known_is_not_sent(verify, server, write, handbook, target, words):
    write({"app.py": SITE.replace('"text": Path', '"text": time.ctime() + Path'), "rules.md": handbook})
    assert words in verify(arguments=[target, "-y"]).stderr
    assert not server.seen


@pytest.mark.parametrize("address", ["127.0.0.1:{port}", "http://127.0.0.1:PORT"])
def test_a_malformed_address_is_named(verify, server, monkeypatch, address):
    monkeypatch.setenv("ANTHROPIC_BASE_URL", address.format(port=server.server_port))
    result = verify()
    assert (result.exit_code, server.seen) == (2, [])
    assert "ANTHROPIC_BASE_URL is not an address" in result.stderr
