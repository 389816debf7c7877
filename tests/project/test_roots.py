import os
from pathlib import Path

import pytest

from prefixlint.project.roots import group_by_root


def roots(*paths, **options):
    return {os.path.relpath(root) for root in group_by_root(map(Path, paths), **options)}


@pytest.mark.parametrize("mark", ["pyproject.toml", "prefixlint.toml", ".git/HEAD"])
def test_the_root_is_the_nearest_marked_folder(write, mark):
    write({f"app/{mark}": "", "app/pkg/llm.py": ""})
    assert roots("app/pkg/llm.py") == roots("app/pkg") == {"app"}


def test_with_no_mark_it_is_the_working_directory_or_the_common_folder(write, monkeypatch):
    top = write({"app/a/x.py": "", "app/b/y.py": "", "other/z.py": ""})
    assert roots("app/a/x.py") == {"."}
    monkeypatch.chdir(top / "other")
    assert roots("../app/a/x.py", "../app/b") == {"../app"}


def test_a_monorepo_is_read_whole_from_its_top_and_in_part_from_a_package(write, monkeypatch):
    top = write({".git/HEAD": "", "a/pyproject.toml": "", "a/x.py": "", "b/pyproject.toml": "", "b/y.py": ""})
    assert roots("a/x.py", "b/y.py") == {"."}
    monkeypatch.chdir(top / "a")
    assert roots("x.py", "../b/y.py") == {".", "../b"}


def test_a_named_example_is_a_project_by_itself(write):
    write({"pyproject.toml": "", "examples/shop/pkg/app.py": "", "app/__init__.py": "", "app/examples/few.py": ""})
    assert roots("examples/shop") == roots("examples/shop/pkg/app.py") == {"examples/shop"}
    assert roots("app/examples") == {"."}


def test_the_hook_does_not_make_a_project_of_an_example(write):
    write({"pyproject.toml": "", "examples/shop/pyproject.toml": "", "examples/shop/app.py": ""})
    assert roots("examples/shop/app.py", force_exclude=True) == {"."}
