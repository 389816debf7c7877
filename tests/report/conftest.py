import os
from dataclasses import replace

import pytest

from prefixlint.check import Result
from prefixlint.finding import Finding, Loss, RequestSite, Severity
from prefixlint.span import Span, Step


@pytest.fixture
def result():
    """Make a result with one finding, whose first line and fields a test can choose."""
    prompts, app = os.path.abspath("prompts.py"), os.path.abspath("app.py")

    def result(line="    clock = now()", **fields):
        column = line.encode().index(b"now()")
        span = Span(prompts, 1, column, 1, column + 5)
        finding = Finding(
            "clock-in-prefix",
            Severity.ERROR,
            span,
            "the time is inside the cached prefix",
            "send it after the marker",
            label="changes every minute",
            trail=(Step(span), Step(Span(app, 1), "becomes system[0]"), Step(Span(app, 2), "caches up to here")),
            loss=Loss(6012, "every minute", "claude-sonnet-4-6", 1.25, 0.1, 3),
        )
        return Result(
            findings=[replace(finding, **fields)],
            requests=[RequestSite(Span(app, 1), "anthropic.messages", ("claude-sonnet-4-6",), 1, True)],
            files_checked=2,
            failing=1,
            sources={prompts: [line], app: ['"text": system(),', '"cache_control": MARK,']},
        )

    return result
