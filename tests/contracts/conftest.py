"""A loopback server that stands in for every provider, and keeps what it is sent."""

import json
import socket
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

TEXT = "Noted."
USAGE = {"input_tokens": 1, "output_tokens": 1}
QUIET = {
    "AGNO_TELEMETRY": "false",
    "AWS_EC2_METADATA_DISABLED": "true",
    "LANGSMITH_TRACING": "false",
    "LITELLM_LOCAL_MODEL_COST_MAP": "True",
    "NO_GCE_CHECK": "true",
    "OPENAI_AGENTS_DISABLE_TRACING": "1",
    "OTEL_SDK_DISABLED": "true",
    "AWS_DEFAULT_REGION": "us-east-1",
    "NO_PROXY": "127.0.0.1",
}
KEYS = ("ANTHROPIC_API_KEY", "OPENAI_API_KEY", "GOOGLE_API_KEY", "AWS_ACCESS_KEY_ID", "AWS_SECRET_ACCESS_KEY")
ADDRESSES = (
    *("RECORDER", "ANTHROPIC_BASE_URL", "ANTHROPIC_API_BASE", "OPENAI_BASE_URL", "GOOGLE_GEMINI_BASE_URL"),
    *("AWS_ENDPOINT_URL", "ANTHROPIC_BEDROCK_BASE_URL", "ANTHROPIC_VERTEX_BASE_URL", "AWS_BEDROCK_RUNTIME_ENDPOINT"),
)


def reply_to(path, body):
    model = body.get("model", "")
    if path.endswith("/converse"):
        return {
            "output": {"message": {"role": "assistant", "content": [{"text": TEXT}]}},
            "stopReason": "end_turn",
            "usage": {"inputTokens": 1, "outputTokens": 1, "totalTokens": 2},
            "metrics": {"latencyMs": 1},
        }
    if path.endswith("cachedContents"):
        return {"name": "cachedContents/1"}
    if path.endswith("generateContent"):
        return {"candidates": [{"content": {"role": "model", "parts": [{"text": TEXT}]}, "finishReason": "STOP"}]}
    if path.endswith("completions"):
        choice = {"index": 0, "finish_reason": "stop", "message": {"role": "assistant", "content": TEXT}}
        return {"id": "c", "object": "chat.completion", "created": 1, "model": model, "choices": [choice]}
    if path.endswith("responses"):
        content = [{"type": "output_text", "text": TEXT, "annotations": []}]
        output = [{"id": "m", "type": "message", "role": "assistant", "status": "completed", "content": content}]
        return {"id": "r", "object": "response", "created_at": 1, "model": model, "output": output, "tools": []}
    message = {"id": "m", "type": "message", "role": "assistant", "model": model, "usage": USAGE}
    return message | {"content": [{"type": "text", "text": TEXT}], "stop_reason": "end_turn"}


def as_events(message):
    """A reply of the Messages API, streamed."""
    events = [
        {"type": "message_start", "message": message | {"content": []}},
        {"type": "content_block_start", "index": 0, "content_block": {"type": "text", "text": ""}},
        {"type": "content_block_delta", "index": 0, "delta": {"type": "text_delta", "text": TEXT}},
        {"type": "content_block_stop", "index": 0},
        {"type": "message_delta", "delta": {"stop_reason": "end_turn"}, "usage": USAGE},
        {"type": "message_stop"},
    ]
    return "".join(f"event: {event['type']}\ndata: {json.dumps(event)}\n\n" for event in events)


class Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        self.server.bodies.append(body)
        reply = reply_to(self.path.partition("?")[0], body)
        data = (as_events(reply) if body.get("stream") else json.dumps(reply)).encode()
        self.send_response(200)
        self.send_header("Content-Type", "text/event-stream" if body.get("stream") else "application/json")
        self.send_header("Content-Length", str(len(data)))
        self.end_headers()
        self.wfile.write(data)

    def log_message(self, *_):
        pass


@pytest.fixture(scope="session")
def server():
    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield server
        server.shutdown()


@pytest.fixture
def recorded(server, monkeypatch):
    """The bodies that arrive during a test. Every library is pointed here, and no other name can be looked up."""
    look_up = socket.getaddrinfo

    def only_loopback(host, *rest, **options):
        assert host in {"127.0.0.1", b"127.0.0.1"}, f"a library tried to reach {host}"
        return look_up(host, *rest, **options)

    monkeypatch.setattr(socket, "getaddrinfo", only_loopback)
    address = f"http://127.0.0.1:{server.server_port}"
    for name, value in (QUIET | dict.fromkeys(KEYS, "dummy") | dict.fromkeys(ADDRESSES, address)).items():
        monkeypatch.setenv(name, value)
    server.bodies = []
    return server.bodies
