import json

import pytest

SETUP = "%pip install anthropic\nimport anthropic\nfrom datetime import datetime\nfiles = !ls\nanthropic.Anthropic?"
PROMPT = 'POLICY = open("policy.md").read()\n\ndef system():\n    return f"{datetime.now()} {POLICY}"'
SEND = """%%time
for question in ["Where is my lamp?", "And my rug?"]:
    !echo it's sent
    anthropic.Anthropic().messages.create(
        model="claude-sonnet-4-6",
        max_tokens=500,
        system=[{"type": "text", "text": system(), "cache_control": {"type": "ephemeral"}}],
        messages=[{"role": "user", "content": question}],
    )"""


@pytest.fixture
def notebook(write, handbook):
    def notebook(*sources, path="desk.ipynb", **layout):
        output = {"output_type": "display_data", "data": {"application/json": {"source": "chart"}}}
        cells = [
            {"cell_type": "markdown", "source": ["# The desk\n", '"source": none']},
            *({"cell_type": "code", "outputs": [output], "source": each.splitlines(True)} for each in sources),
        ]
        text = json.dumps({"cells": cells, "metadata": {}, "nbformat": 4}, **{"indent": 1, **layout})
        return write({path: text, path.replace("desk.ipynb", "policy.md"): handbook}) / path

    return notebook


@pytest.mark.parametrize("path", ["desk.ipynb", "notebooks/desk.ipynb"])
@pytest.mark.parametrize("indent", [1, None])
def test_a_finding_has_its_cell_and_line(notebook, report, run, path, indent):
    notebook(SETUP, PROMPT, "%%bash\necho 'one", SEND, path=path, indent=indent)
    document = report()
    (finding,), (request,) = document["findings"], document["requests"]
    assert [finding[key] for key in ("rule", "cell", "line", "column")] == ["clock-in-prefix", 3, 4, 15]
    assert (request["cell"], request["line"], request["understood"], document["skipped"]) == (5, 4, "fully", [])
    assert run("check", "--force-exclude", path).stdout.startswith(f"{path}:cell 3:4:15: error[clock-in-prefix]")


@pytest.mark.parametrize("command", ["explain", "cost"])
def test_other_commands_take_and_give_cells(notebook, run, command):
    notebook(SETUP, PROMPT, SEND)
    assert run(command, "desk.ipynb:cell 3:4:15").stdout.startswith("desk.ipynb:cell 4:4")
    (request,) = json.loads(run(command, "desk.ipynb", "--output-format", "json").stdout)["requests"]
    assert (request["cell"], request["line"]) == (4, 4)
    assert "no code on line 1 of cell 1" in run(command, "desk.ipynb:cell 1:1").stderr


def test_ci_gets_the_line_of_the_stored_file(notebook, run):
    file = notebook(SETUP, PROMPT + "  # Grüße", SEND)
    (issue,) = json.loads(run("check", "--output-format", "gitlab").stdout)
    assert "{datetime.now()}" in file.read_text().splitlines()[issue["location"]["lines"]["begin"] - 1]
    assert issue["description"].startswith("cell 3:4: ")


def test_a_comment_suppresses_and_a_baseline_survives_a_new_cell(notebook, run, verdict):
    notebook(SETUP, PROMPT + "  # prefixlint: ignore[clock-in-prefix]", SEND)
    assert verdict() == [0]
    notebook(SETUP, PROMPT, SEND)
    run("check", "--write-baseline", "known.json")
    notebook("x = 1", SETUP, PROMPT, SEND)
    assert verdict("--baseline", "known.json") == [0]


def test_a_notebook_imports_the_project_s_modules(notebook, shop, add_clock, verdict):
    add_clock()
    (shop / "app.py").unlink()
    notebook(SETUP, "  from prompts import system", SEND)
    assert verdict("desk.ipynb") == [1, "clock-in-prefix"]


@pytest.mark.parametrize(
    ("cell", "fault"),
    [("def (", "a syntax error on line 1"), ("!ls\n" * 201, "more than 200 magics")],
    ids=["syntax", "magics"],
)
def test_a_broken_cell_is_named_and_the_others_are_checked(notebook, report, cell, fault):
    notebook(SETUP, cell, PROMPT, SEND)
    document = report()
    assert (document["exit"], document["summary"]["files_checked"]) == (1, 1)
    assert document["skipped"] == [{"path": "desk.ipynb", "reason": f"cell 3 has {fault}"}]


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("{", "not valid JSON"),
        ("[]", "format 4"),
        ('{"cells": [{"cell_type": "Code"}]}', "format 4"),
        ('{"cells": [{"cell_type": "code", "source": 1}]}', "format 4"),
    ],
)
def test_a_damaged_notebook_is_skipped(shop, write, report, text, words):
    write({"old.ipynb": text})
    (skipped,) = report()["skipped"]
    assert words in skipped["reason"]


def test_a_fix_leaves_a_notebook_alone(notebook, run):
    file = notebook(SETUP, PROMPT.replace("{datetime.now()}", "{', '.join({'a', 'b'})}"), SEND)
    before = file.read_bytes()
    assert run("check", "--fix").exit_code == 1
    assert file.read_bytes() == before
