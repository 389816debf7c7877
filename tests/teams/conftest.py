"""A small shop with no fault, and the means to change it, commit it and check it."""

import json
import os
import subprocess
import sysconfig

import pytest

APP = """
    import anthropic
    import prompts

    def answer(question):
        return anthropic.Anthropic().messages.create(
            model="claude-sonnet-4-6",
            max_tokens=500,
            system=[{"type": "text", "text": prompts.system(), "cache_control": {"type": "ephemeral"}}],
            messages=[{"role": "user", "content": question}],
        )
"""
PROMPTS = """
    import uuid
    from datetime import datetime
    from pathlib import Path

    POLICY = Path(__file__).with_name("policy.md").read_text()

    def system():
        header = "Support desk"
        return f"{header} {POLICY}"
"""


@pytest.fixture
def shop_files(handbook):
    return {"app.py": APP, "prompts.py": PROMPTS, "policy.md": handbook}


@pytest.fixture
def shop(write, shop_files):
    return write({**shop_files, "pyproject.toml": ""})


@pytest.fixture
def edit(tmp_path):
    def edit(name, old, new):
        text = (tmp_path / name).read_text(encoding="utf-8")
        assert old in text
        (tmp_path / name).write_text(text.replace(old, new, 1), encoding="utf-8")

    return edit


@pytest.fixture
def add_clock(edit):
    return lambda name="prompts.py": edit(name, '"Support desk"', "str(datetime.now())")


@pytest.fixture
def report(run):
    """The JSON report, with the exit code under `exit`. A request must have been found."""

    def report(*arguments, **options):
        done = run("check", "--output-format", "json", *arguments, **options)
        assert done.exit_code != 2, done.output
        document = json.loads(done.stdout)
        assert document["requests"]
        return document | {"exit": done.exit_code}

    return report


@pytest.fixture
def verdict(report):
    """The exit code, followed by the rule of each finding."""

    def verdict(*arguments, **options):
        document = report(*arguments, **options)
        return [document["exit"], *(finding["rule"] for finding in document["findings"])]

    return verdict


@pytest.fixture
def git(tmp_path, monkeypatch):
    """Run git in a new repository in the working directory."""
    for name in [name for name in os.environ if name.startswith("GIT_")]:
        monkeypatch.delenv(name)
    monkeypatch.setenv("GIT_CONFIG_GLOBAL", os.devnull)
    monkeypatch.setenv("GIT_CONFIG_NOSYSTEM", "1")

    def git(*arguments, check=True):
        command = ["git", "-c", "user.name=Test", "-c", "user.email=test@example.invalid", *arguments]
        done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, check=False)
        assert not (check and done.returncode), done.stderr
        return done

    git("init", "--initial-branch", "main")
    return git


@pytest.fixture
def commit(git):
    def commit(*, check=True):
        git("add", "--all")
        return git("commit", "--message", "Change", check=check)

    return commit


@pytest.fixture
def on_path(monkeypatch):
    """Let a shell find the `prefixlint` under test."""
    monkeypatch.setenv("PATH", sysconfig.get_path("scripts"), prepend=os.pathsep)
