from pathlib import Path
from textwrap import dedent

import pytest

from prefixlint.check import check

MODEL = """
from pathlib import Path
import anthropic

GUIDE = (Path(__file__).parent / "guide.md").read_text()
MARKER = {"type": "ephemeral"}

def ask(system, question="Hello", model="claude-sonnet-4-6"):
    return anthropic.Anthropic().messages.create(
        model=model,
        system=[{"type": "text", "text": system, "cache_control": MARKER}],
        messages=[{"role": "user", "content": question}],
    ).content[0].text
"""
CHAT = """
def chat(messages, system=GUIDE):
    return anthropic.Anthropic().messages.create(
        model="claude-sonnet-4-6",
        system=[{"type": "text", "text": system, "cache_control": MARKER}],
        messages=messages,
        cache_control=MARKER,
    ).content[0].text
"""


@pytest.fixture
def check_app(write, handbook):
    """Check an `app.py` that can use `ask`, `chat` and `GUIDE`. A request must be reached from it, more than once."""

    def check_app(code, files=frozendict(), *, may_skip=False):
        # Left with no caller, `chat` would count as traffic that keeps the guide cached.
        model = MODEL + CHAT * ("chat(" in code)
        app = "from model import *\n" + dedent(code)
        write({"model.py": model, "app.py": app, "guide.md": handbook, **files})
        result = check([Path()])
        assert not result.errors
        assert may_skip or not result.skipped
        assert any(len(trace.requests) > 1 and trace.requests[0].callers[1:] for trace in result.analyses[0].traces)
        return result

    return check_app


@pytest.fixture
def rules(check_app):
    return lambda *given: sorted({finding.rule for finding in check_app(*given).findings})
