import json
import shutil

import pytest
from lsprotocol import types

pytestmark = pytest.mark.asyncio

CLOCK = ["clock-in-prefix"]


def add_clock(editor, before=""):
    editor.replace("prompts.py", "Be brief.", before + "{datetime.now()}")


async def test_a_fault_comes_and_goes_with_the_unsaved_buffer(editor):
    editor.open("prompts.py")
    assert await editor.rules("prompts.py") == []

    add_clock(editor)
    [diagnostic] = await editor.diagnostics("prompts.py")
    assert (diagnostic.code, diagnostic.source) == ("clock-in-prefix", "prefixlint")
    assert diagnostic.severity == types.DiagnosticSeverity.Error
    assert [line.split()[0] for line in diagnostic.message.split("\n")] == ["`datetime.now()`", "cost:", "fix:"]
    sent = diagnostic.related_information[-1]
    assert sent.location.uri == editor.uri("app.py")
    assert editor.text_at("app.py", sent.location.range).startswith("anthropic.Anthropic().messages.create(")

    editor.close("prompts.py")
    assert await editor.rules("prompts.py") == []


async def test_an_unsaved_prompt_file_faults_a_file_that_is_not_open(editor, handbook):
    editor.open("policy.md")
    editor.change("policy.md", "Be kind.")
    assert await editor.rules("app.py") == ["prefix-below-minimum"]
    editor.change("policy.md", handbook)
    assert await editor.rules("app.py") == []


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16"])
async def test_columns_are_in_the_units_that_the_editor_asks_for(start, encoding):
    editor = await start(encoding=encoding)
    editor.open("prompts.py")
    editor.replace("prompts.py", "def system", "# Neither \f nor \u2028 ends a line.\ndef system")
    add_clock(editor, before="Grüße 日本 🙂 ")
    [diagnostic] = await editor.diagnostics("prompts.py")
    assert editor.text_at("prompts.py", diagnostic.range) == "datetime.now()"

    editor.apply((await editor.actions("prompts.py", diagnostic.range))[-1])
    assert editor.texts["prompts.py"].endswith('🙂 {datetime.now()}"  # prefixlint: ignore[clock-in-prefix]\n')
    assert await editor.rules("prompts.py") == []


async def test_half_typed_code_keeps_the_diagnostic_on_its_expression(editor):
    editor.open("prompts.py")
    add_clock(editor)
    # In one burst, so the text that parsed may never have been checked.
    editor.replace("prompts.py", "def system", "def greet(\n\n\ndef system")
    editor.replace("prompts.py", "return f", "return str(f")
    [diagnostic] = await editor.diagnostics("prompts.py")
    assert editor.text_at("prompts.py", diagnostic.range) == "datetime.now()"
    assert await editor.actions("prompts.py", diagnostic.range) == []

    editor.open("app.py", "def ask(")
    assert await editor.rules("prompts.py") == CLOCK


async def test_a_burst_of_edits_ends_with_the_verdict_on_the_last(editor):
    editor.open("prompts.py")
    clean = editor.texts["prompts.py"]
    for number in range(100):
        editor.change("prompts.py", f"{clean}# {number}\n")
    add_clock(editor)
    assert await editor.rules("prompts.py") == CLOCK


async def test_settings_are_reloaded_and_wrong_ones_are_named_once(editor, write):
    editor.open("prompts.py")
    add_clock(editor)
    assert await editor.rules("prompts.py") == CLOCK

    write({"pyproject.toml": '[tool.prefixlint]\nignor = ["clock-in-prefix"]'})
    for _ in range(2):
        editor.notice("pyproject.toml", "Changed")
        assert await editor.rules("prompts.py") == CLOCK
    [shown] = editor.client.messages
    assert "pyproject.toml" in shown.message
    assert "did you mean `ignore`" in shown.message

    editor.open("pyproject.toml")
    editor.replace("pyproject.toml", "ignor", "ignore")
    editor.save("pyproject.toml")
    assert await editor.rules("prompts.py") == []


async def test_files_that_change_on_disk_are_followed(editor, project, write, handbook):
    editor.open("prompts.py")
    assert await editor.rules("app.py") == []

    write({"policy.md": "Be kind."})
    editor.notice("policy.md", "Changed")
    assert await editor.rules("app.py") == ["prefix-below-minimum"]

    write({"desk/second.py": (project / "app.py").read_text()})
    editor.notice("desk", "Created")
    assert await editor.rules("desk/second.py") == ["prefix-below-minimum"]

    shutil.rmtree(project / "desk")
    editor.notice("desk", "Deleted")
    assert await editor.rules("desk/second.py") == []


async def test_a_save_catches_up_with_changes_that_nobody_told_of(editor, project, write):
    editor.open("prompts.py")
    add_clock(editor)
    assert await editor.rules("prompts.py") == CLOCK
    write({"app.py": ""})
    editor.save("prompts.py")
    assert await editor.rules("prompts.py") == []


async def test_the_verdict_is_that_of_the_hook(editor, project, write, run):
    faulty = (project / "app.py").read_text().replace("system()", '"Be kind."')
    names = ["short.py", "tests/test_short.py", "examples/demo/short.py", "vendored/short.py", "quiet/short.py"]
    write(dict.fromkeys(names, faulty))
    write(
        {
            "pyproject.toml": '[tool.prefixlint]\nexclude = ["vendored"]',
            "examples/demo/pyproject.toml": "",
            "quiet/prefixlint.toml": 'ignore = ["prefix-below-minimum"]',
        }
    )
    for name in names:
        editor.open(name)
    shown = [(name, rule) for name in names for rule in await editor.rules(name)]
    report = json.loads(run("check", "--force-exclude", "--output-format=json", *names).stdout)
    assert shown == [(finding["path"], finding["rule"]) for finding in report["findings"]]
    assert shown == [("short.py", "prefix-below-minimum")]


async def test_a_folder_opened_through_a_link_keeps_its_spelling(start, project, tmp_path_factory):
    link = tmp_path_factory.mktemp("links") / "my project"
    link.symlink_to(project)
    editor = await start(link)
    editor.open("policy.md", "Be kind.")
    assert await editor.rules("app.py") == ["prefix-below-minimum"]


async def test_odd_buffers_do_not_stop_the_server(editor):
    untitled = types.TextDocumentItem("untitled:1", "python", 1, "x = 1")
    editor.client.text_document_did_open(types.DidOpenTextDocumentParams(untitled))
    editor.open("not/saved/yet.py", "x = 1")
    editor.open("app.py")
    editor.change("app.py", "\0")
    editor.open("prompts.py")
    editor.replace("prompts.py", "POLICY = ", "POLICY = " + "'' + " * 2000)
    add_clock(editor)
    await editor.diagnostics("prompts.py")
    editor.replace("prompts.py", "'' + ", "")
    assert await editor.rules("prompts.py") == CLOCK
    assert editor.client.messages == []


async def test_a_file_that_is_reloaded_gets_its_diagnostics_again(editor):
    editor.open("policy.md", "Be kind.")
    editor.open("app.py")
    assert await editor.rules("app.py") == ["prefix-below-minimum"]
    editor.close("app.py")
    editor.client.diagnostics.clear()
    editor.open("app.py")
    assert await editor.rules("app.py") == ["prefix-below-minimum"]


async def test_the_baseline_of_the_settings_is_followed(editor, write, run):
    write({"policy.md": "Be kind."})
    run("check", "--write-baseline", "known.json")
    write({"pyproject.toml": '[tool.prefixlint]\nbaseline = "known.json"'})
    editor.open("app.py")
    assert await editor.rules("app.py") == []

    editor.open("policy.md")
    write({"policy.md": "Be kind. " * 2000})
    run("check", "--write-baseline", "known.json")
    editor.notice("known.json", "Changed")
    assert await editor.rules("app.py") == ["prefix-below-minimum"]

    write({"known.json": "{"})
    editor.save("policy.md")
    assert await editor.rules("app.py") == ["prefix-below-minimum"]
    [shown] = editor.client.messages
    assert "known.json" in shown.message


@pytest.mark.parametrize(("encoding", "first_line"), [("latin-1", "# coding: latin-1"), ("utf-8-sig", "")])
async def test_a_file_in_another_encoding_has_the_same_columns_open_or_closed(editor, project, encoding, first_line):
    text = first_line + "\n" + (project / "prompts.py").read_text().replace("Be brief.", "Grüße {datetime.now()}")
    (project / "prompts.py").write_bytes(text.replace("\n", "\r\n").encode(encoding))
    editor.open("app.py")
    [closed] = await editor.diagnostics("prompts.py")
    editor.open("prompts.py", text + "# Unsaved.\n")
    [opened] = await editor.diagnostics("prompts.py")
    assert opened.range == closed.range
    assert editor.text_at("prompts.py", opened.range) == "datetime.now()"


async def test_a_notebook_is_checked_as_saved(editor, project, write):
    code = (project / "app.py").read_text().replace("system()", '"Be kind."')
    cell = {"cell_type": "code", "source": code.splitlines(keepends=True)}
    editor.open("app.py")
    # Running a notebook moves its code down the file, and changes none of it.
    for outputs in ([], [{"output_type": "stream", "text": ["Done."]}]):
        write({"trial.ipynb": json.dumps({"cells": [{"outputs": outputs, **cell}]}, indent=1)})
        editor.notice("trial.ipynb", "Changed" if outputs else "Created")
        [diagnostic] = await editor.diagnostics("trial.ipynb")
        assert diagnostic.message.startswith("cell 1")
        assert "ephemeral" in (project / "trial.ipynb").read_text().split("\n")[diagnostic.range.start.line]
