"""The formats of logs, the providers' bodies, and bad input."""

import base64
import gzip
import io
import json
from pathlib import Path

import pytest
import yaml
from hypothesis import given, settings
from hypothesis import strategies as st

from prefixlint.cache.models import ModelTable
from prefixlint.traffic.logs.aws_events import chunk
from prefixlint.traffic.logs.convert import Converter
from prefixlint.traffic.logs.files import read_stream
from prefixlint.traffic.logs.usage import Usage, usage_in
from prefixlint.traffic.replay import Replay

URL = "https://api.example/v1/messages"
MARKER = {"cache_control": {"type": "ephemeral"}}
USAGE = {"usage": {"input_tokens": 9, "cache_creation_input_tokens": 6000}}
STREAM = f"event: message_start\ndata: {json.dumps({'message': USAGE})}\n\n"
seeded = settings(max_examples=120, derandomize=True, deadline=None, database=None)


def lines(entries):
    return "".join(json.dumps(entry) + "\n" for entry in entries)


def har(bodies):
    content = {"text": base64.b64encode(STREAM.encode()).decode(), "encoding": "base64"}
    entries = [
        {
            "startedDateTime": f"2027-01-05T09:00:0{n}.000Z",
            "request": {"method": "POST", "url": f"{URL}?beta=true", "postData": {"text": json.dumps(body)}},
            "response": {"status": 200, "content": content},
        }
        for n, body in enumerate(bodies)
    ]
    return {"log": {"entries": [{"request": {"method": "GET", "url": "https://cdn.example/a.js"}}, *entries]}}


def cassette(bodies, reply):
    response = {"status": {"code": 200}, "body": {"string": reply}}
    requests = ({"method": "POST", "uri": URL, "body": json.dumps(body)} for body in bodies)
    return {"interactions": [{"request": request, "response": response} for request in requests], "version": 1}


FORMATS = {
    "bare bodies": lines,
    "ISO times": lambda bodies: lines({"time": "2027-01-05T09:00:00Z", "request": body} for body in bodies),
    "BOM, CRLF and blank lines": lambda bodies: "\ufeff" + lines(bodies).replace("\n", "\r\n\r\n"),
    "no last newline": lambda bodies: lines(bodies).rstrip(),
    "an indented array": lambda bodies: json.dumps(bodies, indent=2),
    "a Claude batch": lambda bodies: json.dumps({"requests": [{"custom_id": "a", "params": b} for b in bodies]}),
    "an OpenAI batch": lambda bodies: lines({"custom_id": "a", "url": "/v1/messages", "body": b} for b in bodies),
    "a Bedrock batch": lambda bodies: lines({"recordId": "a", "modelInput": body} for body in bodies),
    "HAR": lambda bodies: json.dumps(har(bodies), indent=2),
    "HAR on one line": lambda bodies: json.dumps(har(bodies)),
    "a YAML cassette": lambda bodies: yaml.safe_dump(cassette(bodies, gzip.compress(json.dumps(USAGE).encode()))),
    "a cassette of a Bedrock stream": lambda bodies: yaml.safe_dump(cassette(bodies, chunk({"message": USAGE}) * 2)),
    "times as text": lambda bodies: lines({"time": "1800000000.5", "request": body} for body in bodies),
    "joined files with a BOM each": lambda bodies: "".join("\ufeff" + lines([body]) for body in bodies),
    "a JSON cassette": lambda bodies: json.dumps(cassette(bodies, STREAM), indent=4),
}


@pytest.mark.parametrize("pack", [bytes, gzip.compress])
@pytest.mark.parametrize("name", FORMATS)
def test_each_format_gives_the_same_result(replay, ask, write, name, pack):
    path = write({}) / "traffic"
    path.write_bytes(pack(FORMATS[name]([ask(before=f"Now: 09:00:0{n}\n") for n in range(3)]).encode()))
    report = replay(path)
    assert (report["faults"], report["hits"], report["skipped"]) == (["clock-in-prefix"], [False] * 3, [])
    if "HAR" in name or "cassette" in name:
        assert report["summary"]["recorded"]["written"] == 18_000


def chat(model, text, **part):
    system = {"role": "system", "content": [{"type": "text", "text": text, **part}]}
    return {"model": model, "messages": [system, {"role": "user", "content": "Hi"}]}


PROVIDERS = {
    "openai.chat on GPT-5": lambda text: chat("gpt-5", text),
    "openai.chat with a breakpoint": lambda text: chat("gpt-5.6", text, prompt_cache_breakpoint={"mode": "explicit"}),
    "openai.chat on DeepSeek": lambda text: chat("deepseek-chat", text),
    "openai.chat on OpenRouter": lambda text: chat("anthropic/claude-sonnet-4.6", text, **MARKER),
    "openai.responses on GPT-5": lambda text: {"model": "gpt-5", "instructions": text, "input": "Hi"},
    "bedrock.converse with a point": lambda text: {
        "modelId": "us.anthropic.claude-sonnet-4-6",
        "system": [{"text": text}, {"cachePoint": {"type": "default"}}],
        "messages": [{"role": "user", "content": [{"text": "Hi"}]}],
    },
    "anthropic.messages on Bedrock": lambda text: {
        "url": "https://bedrock-runtime.example/model/us.anthropic.claude-haiku-4-5-20251001-v1%3A0/invoke",
        "request": {
            "anthropic_version": "bedrock-2023-05-31",
            "system": [{"type": "text", "text": text, **MARKER}],
            "messages": [{"role": "user", "content": "Hi"}],
        },
    },
    "bedrock.converse in Bedrock's own log": lambda text: {
        "schemaType": "ModelInvocationLog",
        "timestamp": "2027-01-05T09:00:00Z",
        "modelId": "arn:aws:bedrock:us-east-1:1:inference-profile/us.anthropic.claude-sonnet-4-6",
        "input": {
            "inputBodyJson": {
                "system": [{"text": text}, {"cachePoint": {"type": "default"}}],
                "messages": [{"role": "user", "content": [{"text": "Hi"}]}],
            }
        },
    },
    "bedrock.converse on Nova by invoke_model": lambda text: {
        "url": "/model/us.amazon.nova-pro-v1:0/invoke",
        "request": {
            "system": [{"text": text, "cachePoint": {"type": "default"}}],
            "messages": [{"role": "user", "content": [{"text": "Hi"}]}],
        },
    },
    "anthropic.messages on Vertex": lambda text: {
        "url": "https://api.example/v1/projects/a/publishers/anthropic/models/claude-haiku-4-5@20251001:rawPredict",
        "request": {
            "anthropic_version": "vertex-2023-10-16",
            "system": [{"type": "text", "text": text, **MARKER}],
            "messages": [{"role": "user", "content": "Hi"}],
        },
    },
    "anthropic.messages on DeepSeek": lambda text: {
        "model": "deepseek-chat",
        "system": text,
        "messages": [{"role": "user", "content": "Hi"}],
    },
    "openai.chat on Azure": lambda text: {
        "url": "https://api.example/openai/deployments/gpt-5/chat/completions?api-version=1",
        "request": {"messages": chat("", text)["messages"]},
    },
    "openai.chat on Mistral": lambda text: chat("mistral-large-latest", text),
    "openai.chat on Ollama": lambda text: {"url": "/api/chat", "request": chat("llama3.3", text)},
    "openai.chat on Cohere": lambda text: {"url": "/v2/chat", "request": chat("command-a-03-2025", text)},
    "gemini as the SDK is called": lambda text: {
        "model": "gemini-2.5-pro",
        "contents": "Hi",
        "config": {"system_instruction": text},
    },
    "gemini as an interaction": lambda text: {
        "url": "https://api.example/v1beta/interactions",
        "request": {"model": "gemini-2.5-pro", "system_instruction": text, "input": "Hi"},
    },
    "gemini by its address": lambda text: {
        "url": "https://api.example/v1beta/models/gemini-2.5-pro:generateContent",
        "request": {
            "systemInstruction": {"parts": [{"text": text}]},
            "contents": [{"role": "user", "parts": [{"text": "Hi"}]}],
        },
    },
}


@pytest.mark.parametrize("name", PROVIDERS)
def test_each_provider(replay, write, handbook, name):
    def replayed(*texts):
        write({"log": lines(map(PROVIDERS[name], texts))})
        return replay("log")

    stable = replayed(handbook, handbook)
    assert (stable["findings"], stable["hits"]) == ([], [False, True])
    assert stable["requests"][0]["api"] == name.split()[0]
    assert stable["requests"][0]["models"]
    assert replayed(*(f"At 09:00:0{n}. {handbook}" for n in range(2)))["faults"] == ["clock-in-prefix"]


@pytest.mark.parametrize(
    "response",
    [
        {"usage": {"input_tokens": 10, "cache_read_input_tokens": 90}},
        {"usage": {"prompt_tokens": 100, "prompt_tokens_details": {"cached_tokens": 90}}},
        [{"response": {"usage": {"input_tokens": 100, "input_tokens_details": {"cached_tokens": 90}}}}],
        {"usage": {"prompt_tokens": 100, "prompt_cache_hit_tokens": 90}},
        {"usage": {"inputTokens": 10, "cacheReadInputTokens": 90}},
        {"usageMetadata": {"promptTokenCount": 100, "cachedContentTokenCount": 90}},
        [{"interaction": {"usage": {"total_input_tokens": 100, "total_cached_tokens": 90}}}],
        {"usage": {"inputTokens": 10, "cacheReadInputTokenCount": 90}},
        {"usage": {"tokens": {"input_tokens": 100}, "cached_tokens": 90}},
    ],
)
def test_each_provider_counts_in_its_own_way(response):
    assert usage_in(response) == Usage(read=90, plain=10)


def test_a_top_level_marker_is_refused_by_invoke_model(replay, handbook):
    entry = PROVIDERS["anthropic.messages on Bedrock"](handbook)
    assert replay([entry | {"request": entry["request"] | MARKER}])["faults"] == ["invalid-breakpoint"]


@pytest.mark.parametrize("status", [0, 307, 429, 529])
def test_a_request_that_was_not_served_writes_nothing_for_its_retry(replay, ask, status):
    report = replay([{"request": ask(), "status": status}, ask(), ask()])
    assert (report["findings"], report["hits"], report["summary"]["failed"]) == ([], [False, False, True], 1)


@pytest.mark.parametrize("name", ["bare bodies", "HAR", "a YAML cassette"])
def test_a_piece_past_the_limit_is_refused(run, write, ask, monkeypatch, name):
    for limit in ("LARGEST_JSON", "LARGEST_YAML"):
        monkeypatch.setattr(f"prefixlint.traffic.logs.files.{limit}", 5000)
    write({"log": FORMATS[name]([ask()] * 2)})
    result = run("replay", "log")
    assert result.exit_code == 2
    assert "MB in one piece" in result.stderr


def test_a_log_of_version_1_can_be_read():
    """These bytes are as the fixture wrote them. They must stay readable."""
    line = (
        b'{"prefixlint": 1, "time": 1800000000.5, "url": "https://api.example/v1/messages", "request": {"model": '
        b'"claude-sonnet-4-6", "messages": [{"role": "user", "content": "Hi"}]}, "latency": 0.25, "status": 200}\n'
    )
    [entry] = read_stream(io.BytesIO(line), "log")
    assert (entry.time, entry.latency, entry.url, entry.failure) == (1800000000.5, 0.25, URL, None)


def test_logs_are_merged_and_put_in_the_order_of_time(run, log, ask):
    first = log([{"request": ask(), "time": time} for time in (400, 0)], name="first")
    second = log([{"request": ask(), "time": 200}], name="second")
    report = json.loads(run("replay", str(first), str(second), "--output-format", "json").stdout)
    assert [(each["path"], each["line"]) for each in report["requests"]] == [("first", 2), ("second", 1), ("first", 1)]
    assert report["summary"]["predicted"]["hits"] == 2


def test_standard_input(spawn, ask):
    process = spawn("replay", "-", stdin=-1)
    assert "1 of 2 requests hit" in process.communicate(lines([ask()] * 2))[0]


def test_bad_lines_are_counted_and_named_and_the_rest_is_read(run, write, ask):
    good = lines([ask()])
    odd = lines([{"level": "info"}, 7, {"time": "noon", "request": ask()}, {"prefixlint": 2, "request": ask()}])
    write({"log": f"secret\n{good}{good[:50]}\n{{\n{odd}{good}"})
    result = run("replay", "log")
    assert result.exit_code == 0
    for words in (
        "lines 1, 3-4: not JSON",
        "lines 5-6: not a request",
        "line 7: its time is neither",
        "line 8: written by a newer prefixlint",
        "skipped 7 lines",
        "1 of 2 requests hit",
    ):
        assert words in result.stdout
    assert "secret" not in result.output


def test_a_file_that_is_cut_short_is_read_as_far_as_it_goes(replay, write, ask):
    path = write({}) / "log.gz"
    path.write_bytes(gzip.compress(lines(ask(f"Question {n}") for n in range(20)).encode())[:-40])
    report = replay(path)
    assert report["summary"]["requests"] >= 10
    assert "cut short" in report["skipped"][0]["reason"]


@pytest.mark.parametrize(
    ("data", "words"),
    [
        (b"", "found no request"),
        (b"hello\n", "line 1: not JSON"),
        (b'{"model": "text-embedding-3-small", "input": "Hi"}\n', "line 1: not a request"),
        ('{"messages": []}\n'.encode("utf-16"), "UTF-16"),
        (b"interactions: !!python/name:os.getcwd\n", "found no request"),
        (b'{\n  "requests": [\n    {"a": 1,}\n  ]\n}\n', "line 3: not JSON"),
        (b'{\n  "messages": []\n}\n' * 2, "line 4: more follows an indented JSON value"),
        (b"[" * 100_000, "not JSON"),
    ],
    ids=lambda value: repr(value[:12]),
)
def test_a_log_with_no_request_is_never_a_pass(run, write, data, words):
    (write({}) / "log").write_bytes(data)
    result = run("replay", "log", "--exit-zero")
    assert result.exit_code == 2
    assert words in result.stderr


def test_a_missing_log_and_a_report_that_would_overwrite_one(run, log, ask):
    path = log([ask()])
    assert "`absent` cannot be read" in run("replay", "absent").stderr
    assert "would be overwritten" in run("replay", str(path), "--html", f"./{path}").stderr
    assert Path(path).read_text().startswith("{")


KEYS = (
    "model modelId messages contents input system instructions tools toolConfig role content parts text type "
    "cache_control cachePoint ttl request response time latency url status usage input_tokens error tool_calls "
    "systemInstruction cachedContent previous_response_id thinking requests log entries interactions method uri body "
    "config schemaType inputBodyJson output system_instruction toolUse generationConfig"
)
WORDS = "user assistant system text ephemeral 1h tool_result claude-sonnet-4-6 gpt-5.6 POST /v1/messages"
keys = st.sampled_from(KEYS.split())
values = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | st.text(max_size=4) | st.sampled_from(WORDS.split()),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(keys, inner, max_size=4),
    max_leaves=8,
)


def places(value):
    if isinstance(value, dict | list):
        for key in value if isinstance(value, dict) else range(len(value)):
            yield value, key
            yield from places(value[key])


@seeded
@given(st.sampled_from(list(PROVIDERS)), st.data())
def test_a_damaged_entry_is_replayed_or_named(name, data):
    good = PROVIDERS[name]("Be kind.")
    entry = {"time": 1.5, "response": USAGE, **(good if "request" in good else {"request": good})}
    damaged = json.loads(json.dumps(entry))
    for _ in range(3):
        holder, key = data.draw(st.sampled_from(list(places(damaged))))
        holder[data.draw(st.just(key) | keys) if isinstance(holder, dict) else key] = data.draw(values)
    replay = Replay(read_stream(io.BytesIO(lines([entry, damaged, damaged]).encode()), "log"), ModelTable())
    assert replay.requests + replay.bad_entries.count == 3 or {"requests", "interactions"} & damaged.keys()


@seeded
@given(st.sampled_from(list(FORMATS)), st.integers(0, 2000), st.integers(0, 20), st.binary(max_size=4))
def test_a_damaged_file_raises_nothing(name, start, length, noise):
    data = FORMATS[name]([chat("gpt-5", "Be kind.")] * 2).encode()
    start %= len(data)
    replay = Replay(read_stream(io.BytesIO(data[:start] + noise + data[start + length :]), "log"), ModelTable())
    assert replay.requests <= 2


blocks = st.builds(
    lambda text, is_marked: {"type": "text", "text": text, **(MARKER if is_marked else {})},
    st.sampled_from(["a", "b", ""]),
    st.booleans(),
)
messages = st.fixed_dictionaries(
    {"role": st.sampled_from(["user", "assistant", "system"]), "content": st.just("a") | st.lists(blocks, max_size=2)}
)


@seeded
@given(st.lists(st.lists(messages, max_size=3), min_size=2, max_size=3), st.sampled_from(["claude-opus-5", "gpt-5.6"]))
def test_remembered_blocks_give_the_same_request_as_a_fresh_reading(parts, model):
    converter, history = Converter(), [{"role": "user", "content": "a"}]
    for part in parts:
        history = [*history[len(part) % 2 :], *part, {"role": "user", "content": "b"}]
        body = {"model": model, "tools": [{"name": "a", **MARKER}], "messages": history, **MARKER}
        [exchange] = read_stream(io.BytesIO(json.dumps(body).encode()), "log")
        remembered, fresh = converter.request(exchange), converter.whole(exchange)
        assert [(b.label, b.message, b.fingerprint, b.marker) for b in remembered.blocks] == [
            (b.label, b.message, b.fingerprint, b.marker) for b in fresh.blocks
        ]
