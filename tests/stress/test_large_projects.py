"""No fault is lost because a project has many callers, requests or packages."""

import json
from copy import replace
from textwrap import indent

import pytest

from prefixlint import analysis
from prefixlint.check import Options, check, check_projects, open_project
from prefixlint.fix import apply
from prefixlint.project.islands import islands
from prefixlint.project.project import Project
from prefixlint.scope import find_scopes

MANY = 40
SEND = """\
def ask({}text):
    return anthropic.Anthropic().messages.create(
        model="claude-sonnet-4-6",
        system=[{{"type": "text", "text": text, "cache_control": {{"type": "ephemeral"}}}}],
        messages=[{{"role": "user", "content": input()}}],
    )
"""
LLM = f"import anthropic\n{SEND.format('')}"
MODEL = f"import anthropic\nclass Model:\n{indent(SEND.format('self, '), '    ')}model = Model()"
DESK = """\
import time
{}
def answer():
    return {}(f"{{time.time()}}" + open("guide.md").read())
"""
CALLERS = {
    "a function": (LLM, "from shop.llm import ask", "ask"),
    "a function of a module": (LLM, "from shop import llm", "llm.ask"),
    "a function that its package hands on": (LLM, "from shop import ask", "ask"),
    "a method of a shared object": (MODEL, "from shop.llm import model", "model.ask"),
    "helpers of one name": (LLM, "from shop.llm import ask\ndef reply(text):\n    return ask(text)", "reply"),
    "requests of their own": ("", LLM, "ask"),
}


@pytest.mark.parametrize("name", CALLERS)
def test_each_of_many_callers_is_followed(project, report, name):
    llm, opening, callee = CALLERS[name]
    desks = {f"shop/desk{n:02}.py": DESK.format(opening, callee) for n in range(MANY)}
    project({"shop/__init__.py": "from shop.llm import *", "shop/llm.py": llm, **desks})
    assert report() == ([("clock-in-prefix", path) for path in desks], {})


@pytest.mark.parametrize(
    "line",
    ["import b", "import os, b as c", "from b.inner import x", "if x:\n    import b.inner", "from space.c import x"],
)
def test_an_import_joins_two_packages(write, line):
    files = {"a/__init__.py": line, "b/__init__.py": "", "b/plain/x.py": "", "space/c/__init__.py": "import b"}
    root = write({**files, "other/__init__.py": "import os\nfrom . import b"})
    found = islands(Project(root, list(root.rglob("*.py"))))
    assert found == [tuple(str(root / name) for name in files), (str(root / "other/__init__.py"),)]


@pytest.fixture
def monorepo(project, app):
    files = {"one/app.py": app("from broken import odd"), "one/broken.py": "odd = (", "one/guide.md": "Short."}
    shop = {"two/shop/__init__.py": "", "two/shop/llm.py": LLM, "two/main.py": DESK.format(*CALLERS["a function"][1:])}
    return project({**files, **shop, "padding/long.py": "# So that files are parsed on demand.\n" * 3000})


@pytest.mark.usefixtures("monorepo")
def test_a_project_that_is_checked_in_parts_has_the_same_report(run, monkeypatch):
    whole = json.loads(run("check", "--output-format", "json").stdout)
    assert (len(whole["findings"]), len(whole["requests"]), len(whole["skipped"])) == (2, 2, 1)
    monkeypatch.setattr(analysis, "WHOLE_BYTES", 0)
    assert json.loads(run("check", "--output-format", "json").stdout) == whole


@pytest.mark.parametrize(("name", "text"), [("two/main.py", ""), ("guide.md", "Short.")])
def test_an_edit_reaches_its_part(monorepo, monkeypatch, name, text):
    monkeypatch.setattr(analysis, "WHOLE_BYTES", 0)
    [scope] = find_scopes([monorepo], Options())
    projects = [(scope, project := open_project(scope))]
    before = check_projects(projects).findings
    assert project.edit(str(monorepo / name), text)
    afresh = check([monorepo], overlays={str(monorepo / name): text})
    assert before != check_projects(projects).findings == afresh.findings


def test_many_fixes_take_few_analyses_and_one_that_fails_is_left_out(project, app, run, monkeypatch):
    desks = {f"desk{n:02}.py": app().replace("datetime.now()", "list({'books', 'maps'})") for n in range(MANY)}
    root = project(desks)
    analyses = []
    judge = analysis.judge
    monkeypatch.setattr(analysis, "judge", lambda *given: analyses.append(given) or judge(*given))
    assert run("check", "--fix").exit_code == 0
    assert len(analyses) < 5
    assert all("sorted(" in (root / name).read_text() for name in desks)

    project(desks)
    proposals = apply.proposals

    def with_one_idle(finding, text_of):
        path = finding.span.path
        idle = [replace(fix, edits={path: text_of(path) + "# Idle.\n"}) for fix in proposals(finding, text_of)]
        return idle if path.endswith("desk07.py") else proposals(finding, text_of)

    monkeypatch.setattr(apply, "proposals", with_one_idle)
    assert run("check", "--fix").exit_code == 1
    assert [name for name, text in desks.items() if (root / name).read_text() == text] == ["desk07.py"]


@pytest.mark.parametrize(
    "arm", ["    elif mode == '{}':\n        text = {}\n", "    if mode == '{}':\n        return {}\n"]
)
def test_a_clock_is_found_far_down_a_chain_of_modes(project, app, report, arm):
    arms = "".join(arm.format(n, "str(datetime.now())" if n == MANY - 3 else f"'Mode {n}'") for n in range(MANY))
    heading = f"def heading(mode):\n    text = ''\n    if mode == 'none':\n        pass\n{arms}    return text\n"
    project({"app.py": app().replace("datetime.now()", "heading(os.environ['MODE'])") + heading})
    assert report() == ([("clock-in-prefix", "app.py")], {})
