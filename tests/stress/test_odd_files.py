"""Whatever a repository holds, the fault is found or its file is named as skipped."""

import json
import os

import pytest

CLOCK = [("clock-in-prefix", "app.py")]
PADDING = {"padding.py": "# Enough that files are parsed only when a question needs them.\n" * 2000}
RENDER = 'odd = jinja2.Environment(loader=jinja2.FileSystemLoader(HERE)).get_template("t.j2").render()'
LOAD = 'odd = yaml.safe_load(open("a.yaml"))\nodd = json.dumps([odd, question], sort_keys=True) + str(odd)'
ALIASES = "a0: &a0 [x]\n" + "".join(f"a{n + 1}: &a{n + 1} [{f'*a{n}, ' * 9}]\n" for n in range(30))
MERGES = "a0: &a0 {x: 1}\n" + "".join(f"a{n + 1}: &a{n + 1} {{<<: *a{n}, k{n}: 1}}\n" for n in range(10_000))


def notebook(*cells, **more):
    return json.dumps({"cells": [{"cell_type": "code", "source": cell} for cell in cells], **more})


def grow(path, size):
    """The file is sparse, so it takes no room."""
    path.touch()
    os.truncate(path, size)


SAVED = {
    "a byte order mark": lambda code: code.encode("utf-8-sig"),
    "CRLF": lambda code: code.replace("\n", "\r\n").encode(),
    "CR": lambda code: code.replace("\n", "\r").encode(),
    "Latin-1": lambda code: f"# coding: latin-1\n# café\n{code}".encode("latin-1"),
    "new syntax": lambda code: f"{code}type Name = str\nlazy import csv\ndef first[T](items: list[T]): ...\n".encode(),
    "22,000 functions": lambda code: (code + "".join(f"def f{n}(x):\n  return x\n" for n in range(22_000))).encode(),
    "open comments": lambda code: (code + "# prefixlint: ignore[" * 30_000).encode(),
    "many comments on a line": lambda code: (code + "# prefixlint: ignore[unused-ignore] " * 30_000).encode(),
}
UNREADABLE = {
    "syntax error on line": lambda code: f"{code}def (".encode(),
    "null bytes": lambda code: f"{code}\0".encode(),
    "saved as UTF-16": lambda code: code.encode("utf-16"),
    "not a text encoding": lambda code: f"# coding: zlib\n{code}".encode(),
    "nested too deeply": lambda code: (code + "x = " + "-" * 100_000 + "1").encode(),
    "more than 8 MB of code": lambda code: (code + "x = [" + "1," * 15_000_000 + "]").encode(),
    "larger than 32 MB": lambda code: code.encode() + b"#" * 32_000_000,
}


@pytest.mark.parametrize("name", SAVED)
def test_source_is_read_however_it_was_saved(project, app, report, name):
    (project(PADDING) / "app.py").write_bytes(SAVED[name](app()))
    found, skipped = report("--select", "clock-in-prefix")
    assert (found, skipped) == (CLOCK, {})


@pytest.mark.parametrize("reason", UNREADABLE)
def test_source_that_cannot_be_read_is_named_and_the_rest_is_checked(project, app, report, reason):
    (project({"app.py": app(), **PADDING}) / "other.py").write_bytes(UNREADABLE[reason](app()))
    found, skipped = report()
    assert found == CLOCK
    assert reason in skipped["other.py"]


BESIDE = {
    "nested aliases": (LOAD, {"a.yaml": ALIASES}),
    "an alias as a key": (LOAD, {"a.yaml": ALIASES + "*a30 : 1\n"}),
    "a chain of merges": (LOAD, {"a.yaml": MERGES}),
    "a template that includes itself": (RENDER, {"t.j2": 'x{% include "t.j2" %}{% include "t.j2" %}'}),
    "a template that extends itself": (RENDER, {"t.j2": '{% extends "t.j2" %}'}),
    "a template that imports itself": (RENDER, {"t.j2": '{% import "t.j2" as t %}{{ t.x }}'}),
    "a prompt of 5 MB": ("odd = 1", {"guide.md": "Be kind. " * 560_000}),
    "an import cycle": (
        "from a import X, Y\nodd = X + Y",
        {"a.py": "from b import *\nfrom b import X", "b.py": "from a import *\nfrom a import X"},
    ),
    "a chain of imports": ("from m0 import odd", {f"m{n}.py": f"from m{n + 1} import odd" for n in range(500)}),
    "a lattice of star imports": (
        "from m0 import odd",
        {f"m{n}.py": f"from m{n + 1} import *\nfrom m{n + 2} import *" for n in range(80)},
    ),
    "a glob that backtracks": ('odd = len(list(HERE.glob("*a" * 30 + "b")))', {"a" * 100: ""}),
    "a glob of many levels": ('odd = len(list(HERE.glob("**/a/" * 15 + "b")))', {"a/" * 40 + "x": ""}),
    "an ignored name that backtracks": ("odd = 1", {".gitignore": "*a" * 30 + "*b", "a" * 100 + "b.py": ""}),
    "an ignored path that backtracks": ("odd = 1", {".gitignore": "**/a/" * 30 + "b", "a/" * 60 + "bb.py": ""}),
    "a long line in .gitignore": ("odd = 1", {".gitignore": "[" * 300_000}),
    "odd requirements": (
        'odd = 1\nimport agno.agent\nagno.agent.Agent().run("Hello")',
        {"requirements.txt": "agno[" * 100_000 + "\nagno" + " " * 200_000},
    ),
    "open quotes in SQL": (
        'import sqlite3\nodd = sqlite3.connect("x").execute("select " + "`" * 200_000).fetchall()',
        {},
    ),
    "open comments in SQL": (
        'import sqlite3\nodd = sqlite3.connect("x").execute("select a from t " + "/* " * 100_000).fetchall()',
        {},
    ),
}


@pytest.mark.parametrize("name", BESIDE)
def test_the_fault_is_found_beside(project, app, report, name):
    code, files = BESIDE[name]
    project({"app.py": app(code), **files})
    assert report("--select", "clock-in-prefix") == (CLOCK, {})


@pytest.mark.parametrize(
    "files",
    [
        {"a.py": "import b\ndef now(n):\n  return b.now()", "b.py": "import a, time\ndef now():\n  return time.time()"},
        {"a.py": "import time\ndef now(n):\n  return then(n) if n else time.time()\ndef then(n):\n  return now(n - 1)"},
    ],
    ids=["an import cycle", "mutual recursion"],
)
def test_a_clock_is_found_behind(project, app, report, files):
    project({"app.py": "import a\n" + app().replace("datetime.now()", "a.now(1)"), **files})
    assert report() == (CLOCK, {})


def test_a_request_of_millions_of_blocks(project, app, report):
    blocks = '"content": [{"type": "text", "text": "Hello"}] * 5000}] * 5000'
    project({"app.py": app().replace('"content": question}]', blocks)})
    assert report("--select", "clock-in-prefix") == (CLOCK, {})


def test_links_that_go_round(project, app, report):
    root = project({"app.py": app('odd = len(list(HERE.glob("*/" * 30 + "z")))')})
    for name, target in {"a": ".", "b": ".", "c": "c", "self.py": "self.py", "gone.py": "nowhere"}.items():
        (root / name).symlink_to(target)
    assert report() == (CLOCK, dict.fromkeys(["gone.py", "self.py"], "a link that leads nowhere"))


def test_no_named_pipe_is_opened(project, app, report):
    root = project({"app.py": app('odd = open(HERE / "prompt.txt").read()')})
    for name in ("x.py", "x.ipynb", "prompt.txt", ".gitignore", "pyproject.toml", "uv.lock"):
        os.mkfifo(root / name)
    assert report() == (CLOCK, dict.fromkeys(["x.ipynb", "x.py"], "not a regular file"))


@pytest.mark.parametrize("name", [".gitignore", "package/test_data.py"])
def test_a_huge_file_that_steers_the_walk_is_not_read(project, app, report, name):
    grow(project({"app.py": app(), "package/__init__.py": ""}) / name, 10**11)
    assert report() == (CLOCK, {})


def test_huge_settings_are_refused(project, run):
    grow(project({}) / "pyproject.toml", 10**11)
    assert run("check").stderr == "error: pyproject.toml: cannot be read: larger than 32 MB\n"


def test_a_notebook_full_of_pictures_is_checked(project, app, report):
    project({"app.ipynb": notebook(app(), pictures="A" * 33_000_000)})
    assert report() == ([("clock-in-prefix", "app.ipynb")], {})


def test_an_empty_folder_is_no_pass(write, run):
    assert "nothing was checked" in run("check").output


@pytest.mark.parametrize("folder", ["my project", "고객 지원/提示词", "café [old] *"])
def test_any_path_works(project, app, report, handbook, monkeypatch, folder):
    code = app(RENDER.replace("t.j2", "안내 문.j2") + '+ "".join(p.read_text() for p in sorted(HERE.glob("*.md")))')
    code = code.replace("{datetime.now()}", "").replace("render()", "render(now=datetime.now())")
    files = {"앱 1.py": code, "안내 문.j2": "{{ now }}", "guide.md": handbook}
    root = project({f"{folder}/{name}": text for name, text in files.items()})
    assert report(f"{folder}/앱 1.py") == ([("clock-in-prefix", f"{folder}/안내 문.j2")], {})
    monkeypatch.chdir(root / folder)
    assert report() == ([("clock-in-prefix", "안내 문.j2")], {})


@pytest.mark.parametrize(("encoding", "text"), [("cp949", "환불 규정"), ("gbk", "退款规定"), ("utf-16", "café")])
@pytest.mark.parametrize(
    "reading",
    [
        '(HERE / "p.txt").read_text({!r})',
        'open("p.txt", encoding={!r}).read()',
        'codecs.open("p.txt", "r", {!r}).read()',
        'jinja2.Environment(loader=jinja2.FileSystemLoader(HERE, {!r})).get_template("p.txt").render()',
    ],
)
def test_a_prompt_is_read_in_the_encoding_that_the_code_names(project, app, run, reading, encoding, text):
    code = app(f"import codecs\nodd = {reading.format(encoding)}")
    (project({"app.py": code}) / "p.txt").write_text(text, encoding=encoding)
    assert text in run("explain", "--show-text").stdout


def test_a_prompt_saved_as_utf_16_and_read_as_utf_8_is_named(project, app, report):
    (project({"app.py": app('odd = open("p.txt").read()')}) / "p.txt").write_text("Be brief.", encoding="utf-16")
    assert report("--select", "clock-in-prefix") == (
        CLOCK,
        {"p.txt": "saved as UTF-16, and not opened with that encoding"},
    )
