import json
import os
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import pytest

MARKER = {"cache_control": {"type": "ephemeral"}}
START = 1_800_000_000


@pytest.fixture
def ask(handbook):
    """A body for Claude. The turns alternate from the user's, and the system text and the last turn are marked."""

    def ask(*turns, before="", marks_last=None, **fields):
        messages = [{"role": ("user", "assistant")[i % 2], "content": text} for i, text in enumerate(turns or ["Hi"])]
        if len(messages) > 1 if marks_last is None else marks_last:
            messages[-1]["content"] = [{"type": "text", "text": messages[-1]["content"], **MARKER}]
        system = [{"type": "text", "text": before + handbook, **MARKER}]
        return {"model": "claude-sonnet-4-6", "max_tokens": 100, "system": system, "messages": messages} | fields

    return ask


@pytest.fixture
def log(write):
    """Write bodies as a log, some seconds apart. An entry that holds a `request` is written as it is."""

    def log(bodies, *, gap=10, name="log.jsonl"):
        timed = ({"time": START + gap * i, "request": body} for i, body in enumerate(bodies))
        entries = (entry | entry["request"] if "request" in entry["request"] else entry for entry in timed)
        write({name: "".join(json.dumps(entry) + "\n" for entry in entries)})
        return Path(name)

    return log


@pytest.fixture
def replay(run, log):
    """The JSON report for a file or for some bodies, with the exit code and the rules that fail the run."""

    def replay(given, *flags, **options):
        path = given if isinstance(given, str | Path) else log(given, **options)
        result = run("replay", str(path), "--output-format", "json", *flags)
        assert result.exit_code in (0, 1), result.output
        report = json.loads(result.stdout)
        faults = [finding["rule"] for finding in report["findings"] if finding["severity"] != "info"]
        hits = [bool(request["predicted"] and request["predicted"]["read"]) for request in report["requests"]]
        assert result.exit_code == bool(faults)
        return report | {"faults": faults, "hits": hits}

    return replay


class Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        self.server.seen.append((self.path, json.loads(self.rfile.read(int(self.headers["content-length"])))))
        status, answer = self.server.answers.pop(0)
        if status is None:
            self.server.is_closing.wait(5)
            return
        body = (answer if isinstance(answer, str) else json.dumps(answer)).encode()
        self.send_response(status)
        self.send_header("content-type", "text/html" if isinstance(answer, str) else "application/json")
        self.send_header("content-length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, *_):
        pass


@pytest.fixture
def server(monkeypatch, tmp_path):
    """A loopback server that every SDK is pointed at. It gives its `answers` in turn; no status means no answer."""
    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        server.seen, server.answers, server.is_closing = [], [], threading.Event()
        server.url = f"http://127.0.0.1:{server.server_port}"
        threading.Thread(target=server.serve_forever, args=(0.005,), daemon=True).start()
        for name in list(os.environ):
            if name.startswith(
                ("ANTHROPIC_", "OPENAI_", "AWS_", "GOOGLE_", "GEMINI_", "XDG_")
            ) or name.lower().endswith("_proxy"):
                monkeypatch.delenv(name)
        monkeypatch.setenv("HOME", str(tmp_path))
        monkeypatch.setenv("AWS_EC2_METADATA_DISABLED", "true")
        monkeypatch.setenv("AWS_DEFAULT_REGION", "us-east-1")
        for name in ("ANTHROPIC_BASE_URL", "AWS_ENDPOINT_URL", "GOOGLE_GEMINI_BASE_URL"):
            monkeypatch.setenv(name, server.url)
        monkeypatch.setenv("OPENAI_BASE_URL", f"{server.url}/v1")
        yield server
        server.is_closing.set()
        server.shutdown()
