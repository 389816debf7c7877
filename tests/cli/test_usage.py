import os
import subprocess
import sys

import pytest

from prefixlint import __version__
from prefixlint.check import Result
from prefixlint.cli.check_steps import Outcome
from prefixlint.finding import InternalError
from prefixlint.rules.pages import rule_names
from prefixlint.span import Span


@pytest.fixture
def check_gives(monkeypatch):
    """Make the check return a result, or raise an exception."""

    def check_gives(outcome):
        def run_check(*_):
            if isinstance(outcome, BaseException):
                raise outcome
            return Outcome(outcome)

        monkeypatch.setattr("prefixlint.cli.check.run_check", run_check)

    return check_gives


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        (["check", "missing.py"], "`missing.py` does not exist"),
        (["check", "--nope"], "--nope"),
        (["--nope"], "--nope"),
        (["chek"], "unknown command `chek`; did you mean `check`?"),
        (["bad"], "did you mean `prefixlint check bad`?"),
        (["help"], "did you mean `--help`?"),
        (["rule", "clock"], "did you mean `clock-in-prefix`?"),
        (["rule", "TTL-ORDER"], "did you mean `ttl-order`?"),
        (["check", "--select", ""], "`--select` names no rule"),
        (["check", "-o", "app.py"], "the name of code or settings"),
        (["replay", "log.jsonl", "--html", "pyproject.toml"], "the name of code or settings"),
        (["check", "--write-baseline", "a.json", "-o", "./a.json"], "would be overwritten"),
        (["replay", "log.jsonl", "--html", "a.html", "-o", "a.html"], "would be overwritten"),
        (["group"], "unknown command `group`"),
        (["check", "--select", "clock-in-prefx"], "`--select`: unknown rule `clock-in-prefx`; did you mean `clock-"),
        (["check", "--output-format", "xml"], "--output-format"),
        (["check", "--calls-per-day", "-1"], "--calls-per-day"),
        (["check", "--select"], "--select"),
        (["check", "--fail-on", "never"], "--fail-on"),
        (["check", "--per-file-ignores", "ttl-order"], "takes `PATTERN:RULE`"),
        (["check", "--per-file-ignores", "a.py:nope"], "`--per-file-ignores`: unknown rule `nope`"),
        (["check", "--config", "none.toml"], "there is no file `none.toml`"),
        (["check", "--config", "a.toml", "--isolated"], "`--config` and `--isolated` cannot be used together"),
        (["check", "--write-baseline", "a.json", "--since", "HEAD"], "`--write-baseline` and `--since` cannot"),
        (["check", "--unsafe-fixes"], "needs `--fix` or `--diff`"),
        (["check", "--statistics", "--output-format", "sarif"], "has no `sarif` format"),
        (["check", "-", "bad"], "standard input cannot be checked together"),
        (["check", "--isolated", "--since", "HEAD"], "needs a git repository"),
        (["check", "--since", ""], "an empty name"),
        (["check", "--isolated", "--baseline", "none.json"], "`none.json` does not exist"),
        (["rule", "../cli"], "unknown rule `../cli`"),
        (["check", "bad"], "bad/prefixlint.toml: in `ignore`: unknown rule `nope`"),
    ],
)
def test_bad_usage_is_one_line_and_exit_2(write, run, arguments, words):
    write({"bad/prefixlint.toml": 'ignore = ["nope"]'})
    done = run(*arguments)
    assert (done.exit_code, done.stdout) == (2, "")
    (line,) = done.stderr.splitlines()
    assert line.startswith("error: ")
    assert words in line


def test_version_and_help(run):
    assert run("-V").stdout == run("check", "-V").stdout == f"prefixlint {__version__}\n"
    commands = {line.split()[0] for line in run("--help").stdout.partition("Commands:\n")[2].splitlines()}
    assert commands >= {"check", "cost", "models", "rule"}


def test_it_runs_as_a_module():
    printed = subprocess.check_output([sys.executable, "-m", "prefixlint", "-V"], text=True)
    assert printed == f"prefixlint {__version__}\n"


def test_rule_lists_and_explains(run):
    assert [line.split()[0] for line in run("rule").stdout.splitlines()] == sorted(rule_names())
    assert "## Use instead" in run("rule", "ttl-order").stdout


def test_exit_codes(run, check_gives):
    check_gives(Result(failing=1))
    assert (run("check").exit_code, run("check", "--exit-zero").exit_code) == (1, 0)
    check_gives(Result(errors=[InternalError(Span("/app.py", 1), "oops")]))
    assert run("check", "--exit-zero").exit_code == 2


def test_a_crash_is_not_taken_for_findings(run, check_gives):
    check_gives(KeyError("oops"))
    done = run("check")
    assert done.exit_code == 2
    assert "a bug in prefixlint" in done.stderr


def test_ctrl_c_ends_quietly(run, check_gives):
    check_gives(KeyboardInterrupt())
    done = run("check")
    assert (done.exit_code, done.output) == (130, "")


def test_a_closed_pipe_ends_quietly(spawn):
    reader, writer = os.pipe()
    os.close(reader)
    process = spawn("rule", stdout=writer)
    os.close(writer)
    assert (process.communicate()[1], process.returncode) == ("", 141)


def test_colour_follows_the_flag_and_then_the_environment(run, check_gives, monkeypatch):
    check_gives(Result(errors=[InternalError(Span("/app.py", 1), "oops")]))
    assert "\x1b[" not in run("check").stdout
    monkeypatch.setenv("FORCE_COLOR", "1")
    assert "\x1b[" in run("check").stdout
    assert "\x1b[" not in run("check", "--color", "never").stdout
    monkeypatch.setenv("NO_COLOR", "1")
    assert "\x1b[" not in run("check").stdout
    assert "\x1b[" in run("check", "--color", "always").stdout


def test_the_report_can_go_to_a_file(write, run, check_gives):
    root = write({})
    check_gives(Result(files_checked=1))
    assert run("check", "-o", "report.txt").output == ""
    assert (root / "report.txt").read_text() == run("check").stdout
    assert "`no/report.txt` cannot be written" in run("check", "-o", "no/report.txt").stderr
