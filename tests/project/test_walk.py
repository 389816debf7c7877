import os
import subprocess
from pathlib import Path

import pytest

from prefixlint.project.walk import find_files


def names(paths):
    return {os.path.relpath(path) for path in paths}


def empty(*paths):
    return dict.fromkeys(paths, "")


def test_environments_and_build_output_are_not_source(write):
    source = ["app.py", "pkg/__init__.py", "pkg/build/steps.py", "env/prompts.py"]
    others = ["any/pyvenv.cfg", "any/x.py", "c/conda-meta/history", "c/x.py", "node_modules/x.py", "build/lib/app.py"]
    files = find_files(write(empty(*source, *others)))
    assert names(files.counted) == set(source)
    assert not files.left_out


def test_tests_examples_and_docs_are_left_out_but_modules_named_like_them_are_not(write):
    asides = ["tests/a.py", "examples/x/app.py", "docs/conf.py", "test_it.py", "conftest.py", "app/tests/b.py"]
    source = ["app/__init__.py", "app/tools/docs/search.py", "prompts/examples.py", "app/ab_test.py", "src/docs/a.py"]
    files = find_files(write({**empty(*asides, *source), "app/test_llm.py": "def test_ask(): ..."}))
    assert names(files.counted) == set(source)
    assert names(files.left_out) == {*asides, "app/test_llm.py"}


def test_only_the_path_below_the_root_is_judged(write):
    assert names(find_files(write(empty("tests/x/app.py")) / "tests/x").counted) == {"tests/x/app.py"}


@pytest.mark.parametrize("named", ["tests", "tests/helper.py"])
def test_what_is_named_counts_unless_exclusion_is_forced(write, named):
    root = write(empty("app.py", "tests/helper.py"))
    files = find_files(root, [root / named])
    assert (names(files.counted), files.left_out) == ({"app.py", "tests/helper.py"}, set())
    assert names(find_files(root, [root / named], force_exclude=True).counted) == {"app.py"}


@pytest.mark.parametrize(
    "lines",
    [
        "*.py[cod]\ngen/\n/top.py\n# a.py",
        "gen/*\n!gen/keep.py",
        "gen/**\n!gen/keep.py",
        "/*\n!/lib/\nlib/*/",
        "gen\n!gen/keep.py",
        "*\n!*/\n!a.py",
        "**/gen/**\n[a-b].py",
        "lib/**/a.py\nt?p.py  ",
        "!\nbad\\\n[z-a].py\n\\#hash.py\nwith\\ space.py",
    ],
)
def test_gitignore_is_read_as_git_reads_it(write, lines):
    files = ["a.py", "top.py", "#hash.py", "with space.py", "gen/a.py", "gen/keep.py", "lib/top.py", "lib/gen/a.py"]
    root = write({**empty(*files, "lib/own.py"), ".gitignore": lines, "lib/.gitignore": "own.py\n!top.py"})
    subprocess.run(["git", "init", "-q"], check=True)
    command = ["git", "ls-files", "-z", "--others", "--exclude-per-directory=.gitignore", "*.py"]
    kept = subprocess.run(command, check=True, capture_output=True, text=True).stdout.split("\0")[:-1]
    assert names(find_files(root).counted) == set(kept)
    assert len(find_files(root, respect_gitignore=False).counted) == len(files) + 1


def test_a_named_folder_is_read_though_git_ignores_it(write):
    top = write({".git/HEAD": "", ".gitignore": "scratch/\n*_pb2.py", **empty("scratch/a.py", "scratch/a_pb2.py")})
    assert names(find_files(top, [top / "scratch"]).counted) == {"scratch/a.py"}
    assert names(find_files(top / "scratch", boundary=top).counted) == {"scratch/a.py"}


def test_odd_files_are_named_as_skipped(write):
    root = write(empty("project/app.py", "project/folder.py/x.py", "outside.py")) / "project"
    (root / "loop").symlink_to(root)
    (root / "self.py").symlink_to("self.py")
    (root / "dangling.py").symlink_to("nowhere.py")
    (root / "out.py").symlink_to("../outside.py")
    (root / "alias.py").symlink_to("app.py")
    os.mkfifo(root / "pipe.py")
    os.mkfifo(root / ".gitignore")
    files = find_files(root)
    assert names(files.counted) == {"project/app.py", "project/alias.py", "project/folder.py/x.py"}
    assert {Path(path).name: reason for path, reason in files.skipped} == {
        "self.py": "a link that leads nowhere",
        "dangling.py": "a link that leads nowhere",
        "out.py": "a link that leaves the repository",
        "pipe.py": "not a regular file",
    }
