import pytest

from prefixlint.finding import Finding, Severity
from prefixlint.span import Span, Step
from prefixlint.suppressions import Suppressions

IGNORE = "prefixlint: ignore[unsorted-json, ttl-order] on purpose"


def is_suppressed(text, line=1, end_line=0, path="/app.py"):
    trail = (Step(Span(path, line, 0, end_line)),)
    finding = Finding("ttl-order", Severity.ERROR, Span("/other.py", 1), "", "", trail=trail)
    return Suppressions(lambda name: text.splitlines() if name == path else []).covers(finding)


@pytest.mark.parametrize(
    ("text", "line", "expected"),
    [
        (f"x = 1  # {IGNORE}", 1, True),
        (f"x = 1  # noqa: E501  # {IGNORE}", 1, True),
        (f"# {IGNORE}\nx = 1", 2, True),
        (f"y = 1  # {IGNORE}\nx = 1", 2, False),
        (f"x = 1\n# {IGNORE}", 1, False),
        ("x = 1  # prefixlint: ignore[ttl]", 1, False),
        ("x = 1  # prefixlint: ignore", 1, False),
        (f'x = "# {IGNORE}"', 1, False),
        (f'x = f"""\n{{now}}  # {IGNORE}\n"""', 2, False),
        (f'x = f"""\n{{now}}\n"""  # {IGNORE}', 2, True),
        (f'x = """\n%s\n""" % f"{{now}}"  # {IGNORE}', 2, True),
        (f'x = 1  # {IGNORE}\ny = "half typed', 1, True),
    ],
)
def test_in_python_only_a_comment_counts(text, line, expected):
    assert is_suppressed(text, line) is expected


def test_any_line_of_a_span_will_do():
    assert is_suppressed(f"send(\n    a,\n    b,  # {IGNORE}\n)", 1, end_line=4)


@pytest.mark.parametrize(
    ("path", "text", "expected"),
    [
        ("/a.j2", f"{{{{ now }}}} {{#- {IGNORE} #}}", True),
        ("/a.j2", f"# {IGNORE}", False),
        ("/a.md", f"{{now}} <!-- {IGNORE} -->", True),
        ("/a.md", f"# {IGNORE}", False),
        ("/a.yaml", f"model: x  # {IGNORE}", True),
        ("/a.toml", f'model = "x"  # {IGNORE}', True),
    ],
)
def test_other_files_use_their_own_comments(path, text, expected):
    assert is_suppressed(text, path=path) is expected
