import pytest
from lsprotocol import types

pytestmark = pytest.mark.asyncio

IGNORE = "# prefixlint: ignore[clock-in-prefix]"
START = types.Range(types.Position(0, 0), types.Position(0, 0))
UNSORTED = """
    from pathlib import Path

    POLICY = Path(__file__).with_name("policy.md").read_text()

    def system():
        desks = {"Bücher 🙂", "returns", "orders"}
        languages = {"English", "German", "French"}
        return "🙂" + ", ".join(desks) + " or ".join(languages) + POLICY  # Kept.
"""


async def offers(editor, name):
    """The quick fixes for the first diagnostic of a file, by title."""
    first, *_ = await editor.diagnostics(name)
    return {action.title: action for action in await editor.actions(name, first.range, ["quickfix"])}


@pytest.mark.parametrize("ending", ["\n", "\r\n"])
async def test_a_safe_fix_is_preferred_and_changes_only_its_expression(editor, project, write, ending):
    write({"prompts.py": UNSORTED})
    before = (project / "prompts.py").read_text(encoding="utf-8").replace("\n", ending)
    editor.open("prompts.py", before)
    offered = await offers(editor, "prompts.py")
    assert list(offered) == ["Sort `desks`", "Ignore unordered-text here"]
    assert offered["Sort `desks`"].is_preferred

    editor.apply(offered["Sort `desks`"])
    assert editor.texts["prompts.py"] == before.replace("join(desks)", "join(sorted(desks))")
    [left] = await editor.diagnostics("prompts.py")
    assert editor.text_at("prompts.py", left.range) == '" or ".join(languages)'
    assert await editor.actions("prompts.py", START, ["quickfix"]) == []


async def test_a_fix_that_moves_prompt_text_is_called_unsafe_and_left_out_of_fix_all(editor):
    editor.open("app.py")
    editor.replace("app.py", "import anthropic", "import anthropic, time")
    editor.replace("app.py", "system()", 'f"{system()} It is {time.ctime()}."')
    assert await editor.actions("app.py", START, ["source.fixAll"]) == []
    move, _ = (await offers(editor, "app.py")).values()
    assert move.title.endswith("(unsafe)")
    assert not move.is_preferred

    editor.apply(move)
    assert editor.texts["app.py"].index("time.ctime()") > editor.texts["app.py"].index("cache_control")
    assert await editor.rules("app.py") == []
    assert "tokens cached" in (await editor.lenses("app.py"))[0].command.title


async def test_fix_all_makes_every_safe_fix_and_writes_nothing(editor, project, write):
    write({"prompts.py": UNSORTED})
    editor.open("prompts.py")
    [fix_all] = await editor.actions("prompts.py", START, ["source.fixAll"])
    assert fix_all.kind == "source.fixAll.prefixlint"
    assert "unordered-text" in await editor.rules("prompts.py")

    editor.apply(fix_all)
    assert editor.texts["prompts.py"].count("sorted(") == 2
    assert await editor.rules("prompts.py") == []
    assert await editor.actions("prompts.py", START, ["source.fixAll"]) == []
    assert "sorted(" not in (project / "prompts.py").read_text(encoding="utf-8")


async def test_a_fix_that_would_leave_the_fault_is_not_offered(editor):
    editor.open("app.py")
    editor.replace("app.py", "import anthropic", "import anthropic, time")
    editor.replace("app.py", "system()", 'f"{system()} It is {time.ctime()}."')
    assert len(await offers(editor, "app.py")) == 2

    # With a later marker, the clock is in a cached prefix wherever in the system prompt it goes.
    editor.replace("app.py", "model=", 'cache_control={"type": "ephemeral"}, model=')
    editor.replace("app.py", '[{"role": "user", "content": question}]', "HISTORY")
    editor.replace("app.py", "def ask(question):", "HISTORY = []\ndef ask(question):\n    HISTORY.append(question)")
    editor.replace("app.py", "append(question)", 'append({"role": "user", "content": question})')
    assert list(await offers(editor, "app.py")) == ["Ignore clock-in-prefix here"]


async def test_sorting_a_set_that_another_file_fills_is_unsafe(editor, write):
    prompts = """
        from pathlib import Path

        DESKS = {"returns", "orders"}

        def system():
            return Path(__file__).with_name("policy.md").read_text() + str(list(DESKS))
    """
    write({"prompts.py": prompts, "plugin.py": ""})
    editor.open("prompts.py")
    assert "Sort `DESKS`" in await offers(editor, "prompts.py")
    editor.open("plugin.py", "from prompts import DESKS\nDESKS.add(None)")
    assert "Sort `DESKS` (unsafe)" in await offers(editor, "prompts.py")


@pytest.mark.parametrize(
    "expected",
    [
        f'return f"{{POLICY}} {{datetime.now()}}"  # Its own comment.  {IGNORE}',
        f'return f"""{{POLICY}}\n{{datetime.now()}}\nBe brief."""  {IGNORE}',
        f'{IGNORE}\n    return POLICY + str(datetime.now()) + \\\n        "Be brief."',
    ],
    ids=["after a comment", "after a long string", "above a backslash"],
)
async def test_ignore_here_silences_the_command_line_too_and_leaves_the_prompt_alone(editor, run, expected):
    editor.open("prompts.py")
    editor.replace("prompts.py", 'return f"{POLICY} Be brief."', expected.replace(IGNORE, "").strip())
    editor.apply((await offers(editor, "prompts.py"))["Ignore clock-in-prefix here"])
    assert editor.texts["prompts.py"].endswith(f"def system():\n    {expected}\n")
    assert await editor.rules("prompts.py") == []

    editor.save("prompts.py")
    result = run("check")
    assert result.exit_code == 0
    assert "1 request" in result.stdout


async def test_an_unsaved_template_is_checked_and_ignored_from_the_code(editor, write):
    prompts = """
        from datetime import datetime
        from pathlib import Path
        from jinja2 import Environment, FileSystemLoader

        TEMPLATES = Environment(loader=FileSystemLoader(Path(__file__).parent))

        def system():
            return TEMPLATES.get_template("system.j2").render(now=datetime.now())
    """
    write({"prompts.py": prompts, "system.j2": "{% include 'policy.md' %}\nBe brief.\n"})
    editor.open("system.j2")
    assert "tokens cached" in (await editor.lenses("app.py"))[0].command.title

    line = "Grüße 🙂, it is {{ now }}."
    editor.replace("system.j2", "Be brief.", line)
    [diagnostic] = await editor.diagnostics("system.j2")
    assert diagnostic.code == "clock-in-prefix"
    assert editor.text_at("system.j2", diagnostic.range) == line

    editor.replace("system.j2", "Grüße", "{% if\nGrüße")
    [diagnostic] = await editor.diagnostics("system.j2")
    assert editor.text_at("system.j2", diagnostic.range) == line
    editor.replace("system.j2", "{% if\n", "")

    template = editor.texts["system.j2"]
    editor.apply((await offers(editor, "system.j2"))["Ignore clock-in-prefix in prompts.py"])
    assert editor.texts["system.j2"] == template
    assert await editor.rules("system.j2") == []
