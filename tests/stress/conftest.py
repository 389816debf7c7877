import json
from textwrap import dedent, indent

import pytest

APP = """\
import collections, copy, functools, hashlib, itertools, json, math, os, random, re, string, textwrap, tomllib
from datetime import datetime, timedelta
from pathlib import Path
import anthropic, jinja2, yaml

HERE = Path(__file__).parent
GUIDE = (HERE / "guide.md").read_text()
{above}

def ask(question):
{inside}
    system = f"Now: {{datetime.now()}}\\n{{GUIDE}}{{odd}}"
    return anthropic.Anthropic().messages.create(
        model="claude-sonnet-4-6",
        system=[{{"type": "text", "text": system, "cache_control": {{"type": "ephemeral"}}}}],
        messages=[{{"role": "user", "content": question}}],
    )
"""


def app_with(code='odd = ""', place="request"):
    code = dedent(code).strip("\n")
    body = indent(code, "    ")
    above, inside = {
        "request": ("", body),
        "helper": (f"def build(question):\n{body}\n    return odd", "    odd = build(question)"),
        "module": (f"question = input()\n{code}", ""),
    }[place]
    return APP.format(above=above, inside=inside)


@pytest.fixture
def app():
    """A module with one fault, a clock. The code sets `odd`, which ends the prompt."""
    return app_with


@pytest.fixture
def project(write, handbook):
    """Write a repository that holds the guide, and return its folder."""
    return lambda files: write({".git/HEAD": "", "guide.md": handbook, **files})


@pytest.fixture
def report(run):
    """The rules and files of the findings, and the reason for each skipped file."""

    def report(*arguments):
        result = run("check", "--output-format", "json", *arguments)
        assert result.exit_code in {0, 1, 2}, result.output
        data = json.loads(result.stdout)
        assert not data["errors"]
        found = [(finding["rule"], finding["path"]) for finding in data["findings"]]
        return found, {file["path"]: file["reason"] for file in data["skipped"]}

    return report
