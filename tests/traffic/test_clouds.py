"""The fixture and `verify` with boto3, google-genai and plain HTTP clients, all pointed at a loopback server."""

import asyncio
import json
from importlib import import_module

import pytest

pytestmark = pytest.mark.contracts

KEY = "secret-0123456789"
CLAUDE = "us.anthropic.claude-sonnet-4-6"
HELLO = [{"role": "user", "content": [{"text": "Hi"}]}]


@pytest.fixture(autouse=True)
def keys(server, monkeypatch):
    for name in ("AWS_ACCESS_KEY_ID", "AWS_SECRET_ACCESS_KEY", "GEMINI_API_KEY"):
        monkeypatch.setenv(name, KEY)


@pytest.fixture
def bedrock(keys):
    return import_module("boto3").Session().client("bedrock-runtime")


@pytest.fixture
def gemini(keys):
    return import_module("google.genai").Client()


def conversed(text):
    return {"modelId": CLAUDE, "system": [{"text": text}, {"cachePoint": {"type": "default"}}], "messages": HELLO}


def invoked(body):
    return {"anthropic_version": "bedrock-2023-05-31"} | {key: body[key] for key in body if key != "model"}


def test_the_fixture_answers_converse(prompt_cache, bedrock, handbook, server):
    prompt_cache.reply_with_tool("find", {"item": "lamp"})
    [block] = bedrock.converse(**conversed(handbook))["output"]["message"]["content"]
    assert block["toolUse"]["input"] == {"item": "lamp"}
    events = list(bedrock.converse_stream(**conversed(handbook))["stream"])
    assert events[1]["contentBlockDelta"]["delta"] == {"text": "Reply 2."}
    prompt_cache.assert_stable()
    for second in range(2):
        bedrock.converse(**conversed(f"Now: 09:00:0{second}\n{handbook}"))
    with pytest.raises(AssertionError, match="clock-in-prefix"):
        prompt_cache.assert_stable()
    assert not server.seen


def test_the_fixture_answers_invoke_model(prompt_cache, bedrock, ask, server):
    call = {"modelId": CLAUDE, "body": json.dumps(invoked(ask()))}
    assert json.load(bedrock.invoke_model(**call)["body"])["content"][0]["text"] == "Reply 1."
    events = bedrock.invoke_model_with_response_stream(**call)["body"]
    assert [json.loads(event["chunk"]["bytes"]) for event in events][2]["delta"]["text"] == "Reply 2."
    client = import_module("anthropic").AnthropicBedrock(base_url=server.url, aws_region="us-east-1")
    with client.messages.stream(**ask(model=CLAUDE)) as stream:
        assert stream.get_final_text() == "Reply 3."
    with pytest.raises(bedrock.exceptions.ClientError, match="no canned reply"):
        bedrock.invoke_model(modelId="amazon.titan-embed-text-v2:0", body='{"inputText": "Hi"}')
    prompt_cache.assert_stable()
    assert (len(prompt_cache.requests), server.seen) == (3, [])


def test_a_stubber_answers(prompt_cache, bedrock, handbook):
    with import_module("botocore.stub").Stubber(bedrock) as stubber:
        stubber.add_client_error("converse", "ThrottlingException", http_status_code=429)
        with pytest.raises(bedrock.exceptions.ThrottlingException):
            bedrock.converse(**conversed(handbook))
    assert prompt_cache.requests[0]["messages"] == HELLO


def test_the_fixture_answers_gemini(gemini, prompt_cache, handbook, server):
    def call(second):
        config = {"system_instruction": f"Now: 09:00:0{second}\n{handbook}"}
        return {"model": "gemini-2.5-pro", "contents": "Hi", "config": config}

    assert gemini.models.generate_content(**call(0)).text == "Reply 1."
    assert [piece.text for piece in gemini.models.generate_content_stream(**call(0))] == ["Reply 2."]
    prompt_cache.assert_stable()
    assert asyncio.run(gemini.aio.models.generate_content(**call(1))).text == "Reply 3."
    with pytest.raises(AssertionError, match="clock-in-prefix"):
        prompt_cache.assert_stable()
    assert not server.seen


def test_the_fixture_answers_requests_and_lets_other_calls_by(prompt_cache, ask, server):
    post = import_module("requests").post
    assert post(f"{server.url}/v1/messages", json=ask()).json()["content"][0]["text"] == "Reply 1."
    server.answers.append((200, {"id": 7}))
    assert post(f"{server.url}/api/chat", json={"messages": ["Hi"]}).json() == {"id": 7}
    assert prompt_cache.requests == [ask()]


def test_aiohttp_is_stopped(prompt_cache, ask, server):
    async def post():
        async with import_module("aiohttp").ClientSession() as session:
            await session.post(f"{server.url}/v1/messages", json=ask())

    with pytest.raises(pytest.fail.Exception, match="with aiohttp, so it was not sent"):
        asyncio.run(post())
    assert not server.seen


@pytest.fixture
def entries(handbook, ask):
    image = {"image": {"format": "png", "source": {"bytes": "AAAA"}}}
    instruction = {"systemInstruction": {"parts": [{"text": handbook}]}}
    return {
        "converse": conversed(handbook) | {"messages": [{"role": "user", "content": [image]}]},
        "invoke": {"url": f"/model/{CLAUDE}/invoke", "request": invoked(ask())},
        "gemini": {
            "url": "/v1beta/models/gemini-2.5-pro:streamGenerateContent",
            "request": instruction | {"contents": [{"role": "user", "parts": [{"text": "Hi"}]}]},
        },
    }


@pytest.mark.parametrize(
    ("name", "path", "limit", "reply"),
    [
        (
            "converse",
            f"/model/{CLAUDE}/converse",
            {"inferenceConfig": {"maxTokens": 1}},
            {"usage": {"inputTokens": 4, "cacheReadInputTokens": 6000}},
        ),
        (
            "invoke",
            f"/model/{CLAUDE}/invoke",
            {"max_tokens": 1},
            {"usage": {"input_tokens": 4, "cache_read_input_tokens": 6000}},
        ),
        (
            "gemini",
            "/v1/models/gemini-2.5-pro:generateContent",
            {"generationConfig": {"maxOutputTokens": 1}},
            {"usageMetadata": {"promptTokenCount": 6004, "cachedContentTokenCount": 6000}},
        ),
    ],
)
def test_verify_sends_the_recorded_body(run, log, server, entries, name, path, limit, reply):
    server.answers += [(200, reply)] * 2
    result = run("verify", str(log([entries[name]])), "--yes")
    assert "the second call read 6,000 of its 6,004" in result.output
    body = entries[name].get("request", entries[name])
    assert server.seen == [(path, {key: body[key] for key in body if key != "modelId"} | limit)] * 2


@pytest.mark.parametrize("name", ["converse", "invoke", "gemini"])
@pytest.mark.parametrize(
    ("status", "words"),
    [
        (401, "was not accepted"),
        (429, "a rate limit"),
        (529, "overloaded"),
        (400, "400: Bad [key]"),
        (None, "no answer in 0.5 s"),
        (200, "no usage"),
    ],
)
def test_a_failure_of_verify_is_one_line_and_is_not_retried(run, log, server, entries, name, status, words):
    server.answers.append((status, {"message": f"Bad {KEY}"}))
    result = run("verify", str(log([entries[name]])), "--yes", "--timeout", "60" if status else "0.5")
    assert (result.exit_code, len(server.seen)) == (2, 1)
    assert words in result.stderr
    assert KEY not in result.output
