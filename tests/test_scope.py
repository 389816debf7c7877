import os
from pathlib import Path

import pytest

from prefixlint.finding import Finding, Severity
from prefixlint.options import Options
from prefixlint.scope import find_scopes
from prefixlint.span import Span, Step


def scope(*paths, **options):
    (only,) = find_scopes(map(Path, paths or ["."]), Options(**options))
    return only


def finding(path="app.py", *trail, rule="ttl-order", **fields):
    steps = tuple(Step(Span(os.path.abspath(name), 1)) for name in trail)
    return Finding(rule, Severity.ERROR, Span(os.path.abspath(path), 1), "", "", trail=steps, **fields)


def counted(scope):
    return {os.path.relpath(path) for path in scope.files.counted}


@pytest.mark.parametrize(
    ("settings", "flags", "is_on"),
    [
        ("", {}, True),
        ('select = ["unsorted-json"]', {}, False),
        ('select = []\nextend-select = ["ttl-order"]', {}, True),
        ('select = ["ALL"]\nignore = ["ttl-order"]', {}, False),
        ('ignore = ["ttl-order"]', {"select": ("ttl-order",)}, True),
        ('ignore = ["ttl-order"]', {"extend_select": ("ttl-order",)}, True),
        ('select = ["ttl-order"]', {"ignore": ("ttl-order",)}, False),
        ("", {"select": ("unsorted-json",)}, False),
    ],
)
def test_flags_win_over_settings_in_choosing_rules(write, settings, flags, is_on):
    write({"prefixlint.toml": settings, "app.py": ""})
    assert scope(**flags).wants(finding()) is is_on


def test_pedantic_findings_are_shown_only_on_request(write):
    write({"app.py": ""})
    assert not scope().wants(finding(is_pedantic=True))
    write({"prefixlint.toml": "pedantic = true"})
    assert scope().wants(finding(is_pedantic=True))
    assert not scope(pedantic=False).wants(finding(is_pedantic=True))


@pytest.mark.parametrize(
    ("named", "is_touched"),
    [
        ("prompts.py", True),
        ("app.py", True),
        ("docs/system.md", True),
        ("docs", True),
        ("pyproject.toml", True),
        ("other.py", False),
        ("doc", False),
    ],
)
@pytest.mark.parametrize("force_exclude", [False, True])
def test_a_finding_is_reported_for_any_file_on_its_trail(write, named, is_touched, force_exclude):
    write(dict.fromkeys(["prompts.py", "app.py", "other.py", "docs/system.md", "doc/x.md", "pyproject.toml"], ""))
    found = scope(named, force_exclude=force_exclude)
    assert counted(found) == {"prompts.py", "app.py", "other.py"}
    assert found.touches(finding("prompts.py", "docs/system.md", "app.py")) is is_touched


def test_the_exclude_flag_replaces_the_setting_and_the_others_add(write):
    write({"prefixlint.toml": 'exclude = ["a.py"]\nextend-exclude = ["./b.py"]', "a.py": "", "b.py": "", "c.py": ""})
    assert counted(scope()) == {"c.py"}
    assert counted(scope(exclude=("c.py",))) == {"a.py"}
    assert counted(scope(extend_exclude=("c.py",))) == set()


def test_a_flag_s_pattern_starts_from_the_working_directory(write, monkeypatch):
    monkeypatch.chdir(write({"pyproject.toml": "", "app/old/a.py": "", "app/b.py": ""}) / "app")
    assert counted(scope(exclude=("old/a.py",))) == counted(scope(exclude=("./old/",))) == {"b.py"}


def test_an_excluded_file_counts_when_named_unless_exclusion_is_forced(write):
    write({"prefixlint.toml": 'exclude = ["old"]', "old/a.py": "", "old/a.j2": "", "app.py": ""})
    assert not scope().wants(finding("old/a.j2"))
    assert scope("old").wants(finding("old/a.j2"))
    assert counted(scope("old")) == counted(scope("old/a.py")) == {"app.py", "old/a.py"}
    assert scope("old/a.py", force_exclude=True).is_empty
    assert not scope("old/a.j2", force_exclude=True).wants(finding("old/a.j2"))
