"""The `prompt_cache` fixture, with the real SDKs. They point at a loopback server, which must hear nothing."""

import asyncio
import subprocess
import sys
import threading
import urllib.request
from concurrent.futures import ThreadPoolExecutor

import anthropic
import httpx2
import openai
import pytest

HELLO = [{"role": "user", "content": "Hi"}]


@pytest.fixture(autouse=True)
def offline(server):
    yield
    assert not server.seen


def test_stable_requests_pass(prompt_cache, ask):
    client = anthropic.Anthropic()
    answers = [client.messages.create(**ask(question)).content[0].text for question in ("Why?", "When?")]
    assert answers == ["Reply 1.", "Reply 2."]
    assert prompt_cache.requests == [ask("Why?"), ask("When?")]
    prompt_cache.assert_stable()


def test_a_fault_fails_with_the_report_and_can_be_saved(prompt_cache, ask, replay, write):
    client = anthropic.Anthropic(api_key="sk-secret")
    for second in range(2):
        client.messages.create(**ask(before=f"Now: 09:00:0{second}\n"), extra_query={"key": "sk-secret"})
    with pytest.raises(AssertionError, match=r"request:2:1: warning\[clock-in-prefix\] `system\[0\]` differs"):
        prompt_cache.assert_stable()
    prompt_cache.assert_stable(ignore=["clock-in-prefix"])
    path = write({}) / "saved.jsonl"
    prompt_cache.save(path)
    assert replay(path)["faults"] == ["clock-in-prefix"]
    assert "sk-secret" not in path.read_text()


def test_too_few_requests_prove_nothing(prompt_cache, ask):
    with pytest.raises(AssertionError, match="no request was recorded"):
        prompt_cache.assert_stable()
    anthropic.Anthropic().messages.create(**ask())
    with pytest.warns(UserWarning, match="nothing to compare"):
        prompt_cache.assert_stable()


def claude(streams):
    messages, body = anthropic.Anthropic().messages, {"model": "claude-sonnet-4-6", "max_tokens": 9, "messages": HELLO}
    if streams:
        with messages.stream(**body) as stream:
            [block] = stream.get_final_message().content
    else:
        [block] = messages.create(**body).content
    return block.text if block.type == "text" else (block.name, block.to_json(indent=None))


def chat(streams):
    completions = openai.OpenAI().chat.completions
    if streams:
        with completions.stream(model="gpt-5", messages=HELLO) as stream:
            message = stream.get_final_completion().choices[0].message
    else:
        message = completions.create(model="gpt-5", messages=HELLO).choices[0].message
    return message.content or (message.tool_calls[0].function.name, message.tool_calls[0].function.arguments)


def responses(streams):
    if streams:
        with openai.OpenAI().responses.stream(model="gpt-5", input="Hi") as stream:
            response = stream.get_final_response()
    else:
        response = openai.OpenAI().responses.create(model="gpt-5", input="Hi")
    return response.output_text or (response.output[0].name, response.output[0].arguments)


@pytest.mark.parametrize("streams", [False, True])
@pytest.mark.parametrize("send", [claude, chat, responses])
def test_canned_replies(prompt_cache, send, streams):
    prompt_cache.reply_with_tool("find", {"item": "lamp"})
    prompt_cache.reply("Found it.")
    name, arguments = send(streams)
    assert name == "find"
    assert "lamp" in arguments
    assert send(streams) == "Found it."
    assert len(prompt_cache.requests) == 2


def test_a_fan_out_is_seen_unless_the_cache_is_warm(prompt_cache, ask):
    async def fan_out(before, *, warms):
        async with anthropic.AsyncAnthropic() as client:
            await client.messages.create(**ask(before=before) if warms else ask(system="Be brief."))
            await asyncio.gather(*(client.messages.create(**ask(f"Item {n}", before=before)) for n in range(4)))

    asyncio.run(fan_out("", warms=True))
    prompt_cache.assert_stable()
    asyncio.run(fan_out("Anew. ", warms=False))
    with pytest.raises(AssertionError, match="cold-fan-out"):
        prompt_cache.assert_stable()


def test_a_fan_out_over_threads_is_seen(prompt_cache, ask):
    together = threading.Barrier(3)

    def answer(_):
        together.wait()
        return httpx2.Response(200, json={"content": []})

    client = anthropic.Anthropic(http_client=httpx2.Client(transport=httpx2.MockTransport(answer)))
    with ThreadPoolExecutor(3) as pool:
        list(pool.map(lambda n: client.messages.create(**ask(f"Item {n}")), range(3)))
    with pytest.raises(AssertionError, match="cold-fan-out"):
        prompt_cache.assert_stable()


def test_a_library_that_cannot_be_answered_is_stopped(prompt_cache, server):
    with pytest.raises(pytest.fail.Exception, match="with urllib, so it was not sent"):
        urllib.request.urlopen(f"{server.url}/v1/messages", b"{}")


def test_the_users_own_mock_answers(prompt_cache, ask):
    mine = {"content": [{"type": "text", "text": "Mine."}], "usage": {"input_tokens": 1, "cache_read_input_tokens": 99}}
    transport = httpx2.MockTransport(lambda _: httpx2.Response(200, json=mine))
    client = anthropic.Anthropic(http_client=httpx2.Client(transport=transport))
    for second in range(2):
        assert client.messages.create(**ask(before=f"Now: 09:00:0{second}\n")).content[0].text == "Mine."
    with pytest.raises(AssertionError, match="clock-in-prefix"):
        prompt_cache.assert_stable()


def test_a_wrapper_around_a_real_transport_is_no_mock(prompt_cache, ask):
    class Wrapper(httpx2.BaseTransport):
        def __init__(self):
            self.inner = httpx2.HTTPTransport()

        def handle_request(self, request):
            return self.inner.handle_request(request)

    client = anthropic.Anthropic(http_client=httpx2.Client(transport=Wrapper()))
    assert client.messages.create(**ask()).content[0].text == "Reply 1."


def test_the_other_calls_of_an_sdk_stay_offline(prompt_cache):
    assert anthropic.Anthropic().messages.count_tokens(model="claude-sonnet-4-6", messages=HELLO).input_tokens > 0
    with pytest.raises(openai.NotFoundError, match="no canned reply"):
        openai.OpenAI().embeddings.create(model="text-embedding-3-small", input="Hi")
    assert prompt_cache.requests == []


def test_passing_through_to_a_server_of_ones_own(prompt_cache, ask, server):
    prompt_cache.pass_through()
    server.answers.append((200, {"content": [{"type": "text", "text": "Served."}]}))
    assert anthropic.Anthropic().messages.create(**ask()).content[0].text == "Served."
    assert prompt_cache.requests == [server.seen.pop()[1]]


def test_a_run_that_does_not_use_it_loads_next_to_nothing(write):
    test = """
        import sys

        def test_modules(request):
            assert request.config.pluginmanager.has_plugin("prefixlint")
            loaded = {name for name in sys.modules if name.startswith(("prefixlint", "httpx", "msgspec"))}
            assert loaded == {"prefixlint", "prefixlint.traffic", "prefixlint.traffic.plugin"}
    """
    write({"test_plain.py": test})
    command = [sys.executable, "-m", "pytest", "-q", "--disable-plugin-autoload", "-p", "prefixlint"]
    done = subprocess.run(command, capture_output=True, text=True, check=False)
    assert done.returncode == 0, done.stdout
