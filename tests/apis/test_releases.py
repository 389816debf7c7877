import json
from pathlib import Path

import pytest

from prefixlint.check import check

APP = """
from datetime import datetime
from pathlib import Path
from pydantic_ai import Agent

GUIDE = Path(__file__).with_name("guide.md").read_text()
agent = Agent("anthropic:claude-sonnet-4-6", instructions=GUIDE, model_settings={"anthropic_cache_instructions": True})

@agent.instructions
def now():
    return f"It is {datetime.now()}"

def ask(question):
    return agent.run_sync(question)
"""
LOCK = '[[package]]\nname = "pydantic-ai-slim"\nversion = "{}"\n'


@pytest.fixture
def checked(write, handbook):
    def checked(files):
        write({"app.py": APP, "guide.md": handbook, **files})
        result = check([Path()])
        assert not result.errors
        assert len(result.requests) == 1
        return result

    return checked


@pytest.mark.parametrize(
    "files",
    [
        {"uv.lock": LOCK.format("1.70.0")},
        {"poetry.lock": LOCK.format("1.70.2").replace("\n", "\r\n")},
        {"Pipfile.lock": json.dumps({"default": {"pydantic-ai": {"hashes": [], "version": "==1.70.0"}}})},
        {"requirements.txt": "httpx\nPydantic_AI[logfire] == 1.70.0  # not 2\n"},
        {"pyproject.toml": '[project]\ndependencies = ["pydantic-ai>=1.2,<1.71"]\n'},
        {"pyproject.toml": '[tool.poetry.dependencies]\npydantic-ai = "~1.70"\n'},
        {"uv.lock": LOCK.format("1.70.0"), "requirements.txt": "pydantic-ai==2.85.0\n"},
    ],
)
def test_an_older_tested_release_is_judged_by_its_own_layout(checked, files):
    result = checked(files)
    assert [finding.rule for finding in result.findings] == ["clock-in-prefix"]
    assert result.failing == 1


@pytest.mark.parametrize(
    "files",
    [
        {},
        {"uv.lock": LOCK.format("2.85.0")},
        {"requirements.txt": "pydantic-ai>=1.70\n"},
        {"requirements.txt": "pydantic-ai\n3to2==1.0\n"},
        {"requirements.txt": "pydantic-ai<9\n# pydantic-ai==1.70.0\npydantic-ai-extras==1.70.0\n"},
    ],
)
def test_the_latest_layout_applies_where_nothing_holds_it_back(checked, files):
    result = checked(files)
    assert not result.findings
    assert result.requests[0].is_fully_understood


def test_nothing_fails_the_run_on_a_release_that_was_not_tested(checked):
    result = checked({"requirements.txt": "pydantic-ai~=1.4\n"})
    (finding,) = result.findings
    assert any("pydantic-ai-slim 1.x is outside the tested releases" in note for note in finding.notes)
    assert not result.failing
    assert not result.requests[0].is_fully_understood


def test_only_the_frameworks_that_a_project_imports_are_loaded(write, handbook, spawn):
    write({"app.py": APP, "guide.md": handbook})
    _, imports = spawn("check", flags=["-v"]).communicate()
    assert "frameworks.pydantic_ai_draft" in imports
    assert not any(f"frameworks.{name}" in imports for name in ("agno", "langchain", "strands"))
