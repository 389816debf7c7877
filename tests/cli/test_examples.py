import json
from pathlib import Path

import pytest


@pytest.fixture(autouse=True)
def _in_the_repository(repository, monkeypatch):
    monkeypatch.chdir(repository)


def test_the_example_has_three_faults(run):
    done = run("check", "examples/bookshop", "--output-format", "json")
    assert [(Path(finding["path"]).name, finding["rule"]) for finding in json.loads(done.stdout)["findings"]] == [
        ("prompts.py", "clock-in-prefix"),
        ("tools.py", "unordered-tools"),
        ("triage.py", "prefix-below-minimum"),
    ]
    assert done.exit_code == 1


def test_its_twin_has_none(run):
    done = run("check", "examples/bookshop_mended", "--output-format", "json")
    report = json.loads(done.stdout)
    assert (done.exit_code, report["findings"]) == (0, [])
    assert [Path(request["path"]).name for request in report["requests"]] == ["llm.py", "triage.py"]


def test_the_readme_shows_a_real_finding(run, repository):
    shown = (repository / "README.md").read_text().partition("```text\n")[2].partition("```")[0]
    assert "error[clock-in-prefix]" in shown
    assert shown in run("check", "examples/bookshop").stdout


def test_checking_it_imports_no_heavy_library(spawn):
    output, log = spawn("check", "examples/bookshop", flags=["-v"]).communicate()
    assert "clock-in-prefix" in output
    imported = {line.split("'")[1].partition(".")[0] for line in log.splitlines() if line.startswith("import '")}
    assert "click" in imported
    assert not imported & {"libcst", "anthropic", "tiktoken", "pygls", "rich"}
