import os
from dataclasses import replace

import pytest
from click import unstyle

from prefixlint.check import Result
from prefixlint.finding import InternalError, Loss, Skipped
from prefixlint.ranking import by_loss
from prefixlint.report.summary import summary
from prefixlint.report.text import render_concise, render_full
from prefixlint.span import Span


def full(result, **options):
    return unstyle(render_full(result, **options)).splitlines()


def test_the_full_format(result):
    assert full(result(notes=("a date alone is fine",), help="send it after the marker:\n  system=[a, b]")) == [
        "prompts.py:1:13: error[clock-in-prefix] the time is inside the cached prefix",
        "   prompts.py:1 | clock = now()",
        "                |         ^^^^^ changes every minute",
        '       app.py:1 | "text": system(),         becomes system[0]',
        '       app.py:2 | "cache_control": MARK,    caches up to here',
        (
            "  cost: about 6,000 tokens miss the cache every minute, at 1.25x the input price instead of 0.1x"
            " (claude-sonnet-4-6)"
        ),
        "  note: a date alone is fine",
        "  fix:  send it after the marker:",
        "          system=[a, b]",
        (
            '  intended? add "# prefixlint: ignore[clock-in-prefix] reason" to any line above.'
            "  More: prefixlint rule clock-in-prefix"
        ),
        "",
        "1 error. Checked 2 files and 1 request (1 fully understood); skipped nothing.",
    ]


def test_an_unknown_size_is_not_spoken_of(result):
    assert not any("cost" in line or "tokens" in line for line in full(result(loss=None), calls_per_day=10))


def test_money_needs_a_call_rate_and_a_price(result):
    assert "$" not in render_full(result())
    assert "$" not in render_full(result(loss=Loss(900, "every minute")), calls_per_day=1000)
    assert "$0.0207 more for each miss, or $20.74 a day if all 1,000" in render_full(result(), calls_per_day=1000)


def test_columns_count_characters_and_carets_count_cells(result):
    headline, code, carets, *_ = full(result('x = "안녕" + now()'))
    assert headline.startswith("prompts.py:1:12:")
    assert carets.index("^") == code.index("now()") + 2


def test_a_long_line_is_clipped_around_the_span(result):
    _, code, carets, *_ = full(result(f'x = "SECRET {"a" * 5000}" + now() + "{"b" * 5000} SECRET"'))
    assert len(code) < 130
    assert "SECRET" not in code
    assert carets.index("^^^^^ ") == code.index("now()")


def test_control_characters_are_spelt_out(result):
    lines = full(result('x = "\x1b[2J\u202e" + now()', message="one\n::error::two"))
    assert all(line.isprintable() for line in lines)
    assert lines[0].endswith(r"one\n::error::two")
    assert r"\x1b[2J\u202e" in lines[1]
    assert lines[2].index("^") == lines[1].index("now()")


def test_a_file_that_cannot_be_read_still_gives_its_place(result):
    assert full(replace(result(), sources={}))[1] == "   prompts.py:1 |"


def test_concise_names_skips_and_errors_and_quiet_drops_the_rest(result):
    path = os.path.abspath("old.py")
    report = replace(result(), skipped=[Skipped(path, "bad syntax")], errors=[InternalError(Span(path, 3), "oops")])
    lines = unstyle(render_concise(report)).splitlines()
    assert lines == [
        "prompts.py:1:13: error[clock-in-prefix] the time is inside the cached prefix",
        "old.py:3:1: internal error: oops",
        "old.py: skipped: bad syntax",
        "1 error, 1 internal error. Checked 2 files and 1 request (1 fully understood); skipped 1 file.",
    ]
    assert unstyle(render_concise(report, quiet=True)).splitlines() == lines[:2]


def test_the_last_line_accounts_for_everything(result):
    report = replace(result(is_certain=False), failing=0, uncertain=1, suppressed=2, elsewhere=3, files_left_out=4)
    report.requests.append(report.requests[0]._replace(is_fully_understood=False))
    assert summary(report) == (
        "1 error (1 uncertain, failing only under --pedantic; 2 suppressed; 3 in other files). "
        "Checked 2 files and 2 requests (1 fully understood, 1 only in part); "
        "left out 4 files of tests, examples and docs; skipped nothing."
    )


@pytest.mark.parametrize(("files", "start"), [(3, "Found no request to a model in 3 files"), (0, "Found no Python")])
def test_finding_no_request_does_not_read_as_a_pass(files, start):
    assert summary(Result(files_checked=files)).startswith(start)


def test_the_costliest_loss_comes_first(result):
    losses = [Loss(2000, "", "dear", 1.25, 0.1, 15), Loss(9000, "", "cheap", 1.25, 0.1, 1), Loss(500, ""), None]
    findings = [result(loss=loss).findings[0] for loss in reversed(losses)]
    assert [finding.loss for finding in sorted(findings, key=by_loss)] == losses
