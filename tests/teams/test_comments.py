"""Suppressions, from the file to the verdict."""

import pytest

IGNORE = "prefixlint: ignore[clock-in-prefix] wanted"
CLEAN, UNUSED = [0], [1, "unused-ignore"]
RENDERING = """
    from datetime import datetime
    from pathlib import Path
    from jinja2 import Environment, FileSystemLoader

    TEMPLATES = Environment(loader=FileSystemLoader(Path(__file__).parent))

    def system():
        return TEMPLATES.get_template("system.j2").render(now=datetime.now())
"""

pytestmark = pytest.mark.usefixtures("shop")


def test_a_comment_on_the_clock_is_reported_once_the_clock_is_gone(edit, add_clock, verdict):
    edit("prompts.py", '"Support desk"', f'"Support desk"  # {IGNORE}')
    assert verdict() == verdict("prompts.py") == UNUSED
    assert verdict("app.py") == verdict("--ignore", "unused-ignore") == CLEAN
    add_clock()
    assert verdict() == verdict("--ignore", "clock-in-prefix") == CLEAN


@pytest.mark.parametrize("line", [f"{{{{ now }}}} {{# {IGNORE} #}}", f"{{# {IGNORE} #}}\n{{{{ now }}}}"])
def test_a_template_takes_a_comment_and_hears_when_it_is_unused(write, edit, verdict, report, line):
    write({"prompts.py": RENDERING, "system.j2": "{{ now }}\n{% include 'policy.md' %}"})
    assert verdict() == [1, "clock-in-prefix"]
    edit("system.j2", "{{ now }}", line)
    assert verdict() == CLEAN
    edit("system.j2", "{{ now }}", "Hello")
    assert [(each["rule"], each["path"], each["line"]) for each in report()["findings"]] == [
        ("unused-ignore", "system.j2", 1)
    ]


@pytest.mark.parametrize(
    ("comment", "words"),
    [
        ("ignore[clock-in-prefx]", "did you mean `clock-in-prefix`?"),
        ("ignore", "names no rule"),
        ("disable=clock-in-prefix", "names no rule in `ignore[...]`"),
        ("ignore[clock-in-prefix, ttl-order]", "no finding of `ttl-order`"),
    ],
)
def test_a_wrong_comment_says_what_is_wrong(edit, report, comment, words):
    edit("prompts.py", '"Support desk"', f"str(datetime.now())  # prefixlint: {comment}")
    (message,) = [each["message"] for each in report()["findings"] if each["rule"] == "unused-ignore"]
    assert words in message


def test_a_comment_may_be_needed_where_the_request_is_not_understood(edit, verdict):
    edit("prompts.py", '"Support desk"', f"vendor.header()  # {IGNORE}")
    assert verdict() == [0, "unused-ignore"]


def test_a_comment_may_be_needed_where_a_file_was_skipped(write, edit, verdict):
    edit("prompts.py", '"Support desk"', f'"Support desk"  # {IGNORE}')
    write({"caller.py": "def ("})
    assert verdict() == [0, "unused-ignore"]


def test_a_comment_can_ask_to_be_kept(edit, verdict):
    edit("prompts.py", '"Support desk"', '"Support desk"  # prefixlint: ignore[clock-in-prefix, unused-ignore]')
    assert verdict() == CLEAN


def test_one_comment_covers_a_file(edit, add_clock, verdict):
    add_clock()
    edit("prompts.py", "import uuid", "# prefixlint: file-ignore[clock-in-prefix]\n\nimport uuid")
    assert verdict() == CLEAN
