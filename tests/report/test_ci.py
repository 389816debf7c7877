"""The formats that CI services read."""

import json
import re
from dataclasses import replace
from urllib.parse import unquote

import pytest

from prefixlint.finding import InternalError, Severity, Skipped
from prefixlint.report.formats import render
from prefixlint.span import Span


@pytest.fixture(autouse=True)
def root(write):
    return write({".git/HEAD": "", "app/__init__.py": ""})


def annotations(text):
    """Read as the runner does: the first `::` ends the properties."""
    for level, properties, message in re.findall(r"^::(\w+) (.*?)::(.*)$", text, re.MULTILINE):
        pairs = (pair.split("=", 1) for pair in properties.split(","))
        yield level, {key: unquote(value) for key, value in pairs}, unquote(message)


def sarif_run(result):
    return json.loads(render(result, "sarif"))["runs"][0]


def test_an_annotation_has_the_place_the_trail_and_the_remedy(result):
    text = render(result(), "github")
    ((level, properties, message),) = annotations(text)
    assert level == "error"
    assert properties == {
        "title": "prefixlint (clock-in-prefix)",
        "file": "prompts.py",
        "line": "1",
        "col": "13",
        "endColumn": "18",
    }
    assert message.startswith("prompts.py:1: the time is inside the cached prefix\n")
    assert "app.py:2: caches up to here\ncost: about 6,000 tokens" in message
    assert message.endswith("fix: send it after the marker")
    assert text.splitlines()[-1].startswith("1 error. Checked 2 files")


def test_users_text_cannot_start_a_workflow_command(result, root):
    name = "a,line=9::b%0A.py"
    report = result(message="100%0A\n::stop-commands::x\x1b[2J", span=Span(str(root / name), 3))
    report.skipped.append(Skipped(str(root / "\n::error::.py"), "\r::debug::"))
    text = render(report, "github")
    assert len(text.splitlines()) == 3
    (_, properties, message), (level, _, _) = annotations(text)
    assert (properties["file"], properties["line"], level) == (name, "3", "notice")
    assert r"100%0A\n::stop-commands::x\x1b[2J" in message


def test_paths_start_at_the_top_of_the_repository(result, root, monkeypatch):
    monkeypatch.chdir(root / "app")
    assert next(annotations(render(result(), "github")))[1]["file"] == "prompts.py"
    assert json.loads(render(result(), "gitlab"))[0]["location"] == {"path": "prompts.py", "lines": {"begin": 1}}


def test_gitlab_gets_a_fingerprint_of_its_own_for_each_finding(result):
    report = result()
    (first,) = report.findings
    report.findings.append(replace(first, span=first.span._replace(line=2), severity=Severity.INFO))
    issues = json.loads(render(report, "gitlab"))
    assert [issue["severity"] for issue in issues] == ["critical", "info"]
    assert len({issue["fingerprint"] for issue in issues}) == 2
    assert (issues[0]["check_name"], issues[0]["description"]) == (first.rule, first.message)


def test_sarif_has_the_flow_and_the_rule_s_page(result):
    run = sarif_run(result("    é = now()"))
    (rule,), (found,) = run["tool"]["driver"]["rules"], run["results"]
    assert rule["id"] == found["ruleId"] == "clock-in-prefix"
    assert "## Use instead" in rule["help"]["markdown"]
    region = found["locations"][0]["physicalLocation"]["region"]
    assert region == {"startLine": 1, "startColumn": 9, "endLine": 1, "endColumn": 14}
    steps = [step["location"] for step in found["codeFlows"][0]["threadFlows"][0]["locations"]]
    assert [step["physicalLocation"]["artifactLocation"]["uri"] for step in steps] == ["prompts.py", "app.py", "app.py"]
    assert steps[1]["message"]["text"] == "becomes system[0]"


def test_users_text_makes_no_link_or_placeholder_in_sarif(result, root):
    (found,) = sarif_run(result(message="`a[0](1)` {0}", span=Span(str(root / "é #1.py"), 1)))["results"]
    assert found["message"]["text"].startswith(r"`a\[0\](1)` {{0}}")
    assert found["locations"][0]["physicalLocation"]["artifactLocation"]["uri"] == "%C3%A9%20%231.py"


def test_sarif_says_what_was_not_checked(result, root):
    report = result()
    report.skipped.append(Skipped(str(root / "old.py"), "syntax error"))
    report.errors.append(InternalError(Span(str(root / "app.py"), 1), "oops"))
    (invocation,) = sarif_run(report)["invocations"]
    assert not invocation["executionSuccessful"]
    assert [note["level"] for note in invocation["toolExecutionNotifications"]] == ["error", "warning"]
