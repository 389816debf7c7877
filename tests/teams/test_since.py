import re
import shutil

import pytest

from prefixlint.rules.pages import page

SINCE = ("--since", "HEAD")
MARKER = ', "cache_control": {"type": "ephemeral"}'
REMOVED = [1, "breakpoint-removed", "missing-breakpoint"]


@pytest.fixture(autouse=True)
def history(shop, commit):
    commit()


def test_a_fault_is_new_even_if_the_line_that_it_stands_on_is_not(edit, commit, verdict):
    edit("prompts.py", 'def system():\n    header = "Support desk"', 'def title():\n    return "Desk"\n\ndef system():')
    edit("prompts.py", "{header}", "{title()}")
    commit()
    edit("prompts.py", '"Desk"', "datetime.now()")
    assert verdict(*SINCE) == [1, "clock-in-prefix"]


def test_an_old_fault_passes_though_its_line_and_file_have_moved(git, edit, add_clock, commit, report):
    add_clock()
    commit()
    edit("prompts.py", "import uuid", "import os\nimport uuid")
    edit("app.py", "import prompts", "import texts as prompts")
    git("mv", "prompts.py", "texts.py")
    document = report(*SINCE)
    assert (document["exit"], document["findings"], document["summary"]["older"]) == (0, [], 1)
    assert report("--since", "HEAD~1")["exit"] == 1


def test_the_prompt_files_of_the_commit_are_read_too(write, commit, verdict):
    write({"policy.md": "Be brief."})
    assert verdict(*SINCE) == [1, "prefix-below-minimum"]
    commit()
    assert verdict(*SINCE) == [0]


def test_a_lost_marker_fails_unless_a_comment_owns_to_it(edit, verdict):
    edit("app.py", MARKER, "")
    assert verdict() == [0, "missing-breakpoint"]
    assert verdict(*SINCE) == REMOVED
    edit("app.py", "max_tokens=500,", "max_tokens=500,  # prefixlint: ignore[breakpoint-removed] runs once a day")
    assert verdict(*SINCE) == verdict() == [0, "missing-breakpoint"]


def test_a_marker_lost_in_a_helper_fails_the_hook(write, edit, commit, verdict):
    write({"blocks.py": f'def block(text):\n    return {{"type": "text", "text": text{MARKER}}}'})
    edit("app.py", f'{{"type": "text", "text": prompts.system(){MARKER}}}', "blocks.block(prompts.system())")
    edit("app.py", "import prompts", "import blocks, prompts")
    assert verdict(*SINCE) == [0]
    commit()
    edit("blocks.py", MARKER, "")
    assert verdict(*SINCE, "--force-exclude", "blocks.py") == REMOVED


def test_a_flag_that_turns_a_fault_on_fails_the_hook(write, edit, commit, verdict):
    write({"flags.py": "SHOW_TIME = False", "sub/other.py": ""})
    edit("prompts.py", "import uuid", "import flags")
    edit("prompts.py", '"Support desk"', 'datetime.now() if flags.SHOW_TIME else "Desk"')
    commit()
    write({"flags.py": "SHOW_TIME = True"})
    assert verdict(*SINCE, "--force-exclude", "flags.py") == [1, "clock-in-prefix"]
    assert verdict(*SINCE, "sub") == [0]


def test_the_rule_s_page_is_true(write, handbook, commit, verdict):
    example, remedy = re.findall(r"```python\n(.*?)```", page("breakpoint-removed"), re.DOTALL)
    write({"app.py": remedy, "handbook.md": handbook})
    commit()
    write({"app.py": example})
    assert verdict(*SINCE) == REMOVED


def test_dropping_a_useless_marker_is_no_loss(write, edit, commit, verdict):
    write({"policy.md": "Be brief."})
    commit()
    edit("app.py", MARKER, "")
    assert verdict(*SINCE) == [0]


def test_a_marker_that_moves_out_of_sight_does_not_fail(edit, report):
    edit("app.py", f'[{{"type": "text", "text": prompts.system(){MARKER}}}]', "vendor.cached(prompts.system())")
    document = report(*SINCE)
    assert document["exit"] == 0
    assert [(each["rule"], each["certain"]) for each in document["findings"]] == [("breakpoint-removed", False)]


def test_it_says_when_a_request_is_no_longer_understood(edit, run):
    edit("prompts.py", '"Support desk"', "vendor.header()")
    assert "app.py:5: no longer understood: this request was fully understood at HEAD" in run("check", *SINCE).stdout
    edit("app.py", "anthropic.Anthropic().messages.create", "vendor.send")
    done = run("check", *SINCE)
    assert done.exit_code == 0
    assert "app.py: no longer understood: a request with a marker was sent from `answer`" in done.stdout


def test_it_works_below_the_top_and_with_inner_settings(
    shop, write, shop_files, add_clock, edit, commit, verdict, monkeypatch
):
    write({"north/prefixlint.toml": "", **{f"north/{name}": text for name, text in shop_files.items()}})
    add_clock("north/prompts.py")
    assert verdict(*SINCE) == [1, "clock-in-prefix"]
    commit()
    assert verdict(*SINCE) == [0]
    edit("north/app.py", MARKER, "")
    from_the_top = verdict(*SINCE)
    monkeypatch.chdir(shop / "north")
    assert verdict(*SINCE) == from_the_top
    assert from_the_top.count("breakpoint-removed") == 1


def test_broken_settings_in_that_commit_do_not_stop_the_run(write, commit, verdict):
    write({"prefixlint.toml": "nonsense = 1"})
    commit()
    write({"prefixlint.toml": ""})
    assert verdict(*SINCE) == [0]


@pytest.mark.parametrize("ref", ["nowhere", "--output=written", "HEAD:app.py", "HEAD~9"])
def test_an_unknown_commit_is_one_line_and_exit_2(run, ref):
    done = run("check", f"--since={ref}")
    assert (done.exit_code, done.stderr) == (2, f"error: `--since`: git knows no commit `{ref}`\n")


def test_before_the_first_commit_everything_is_new(git, add_clock, verdict):
    git("switch", "--orphan", "new")
    git("restore", "--source", "main", ".")
    assert verdict("--since", "HEAD") == [0]
    add_clock()
    assert verdict("--since", "HEAD") == [1, "clock-in-prefix"]


def test_without_git_it_says_so(run, monkeypatch):
    monkeypatch.setenv("PATH", "")
    assert "needs git, which cannot be started" in run("check", *SINCE).stderr


@pytest.fixture
def trap(tmp_path_factory):
    """A program that leaves a file beside itself when it is run."""
    program = tmp_path_factory.mktemp("trap") / "program"
    program.write_text('#!/bin/sh\necho > "$0.ran"\nexit 1\n')
    program.chmod(0o755)
    return program


def test_nothing_of_the_repository_is_run_and_nothing_in_it_changes(shop, write, git, commit, add_clock, verdict, trap):
    write({".gitattributes": "* filter=own diff=own", "conftest.py": f"open({str(trap)!r} + '.ran', 'w')"})
    commit()
    for key in ("core.fsmonitor", "core.pager", "filter.own.smudge", "filter.own.clean", "diff.own.textconv"):
        git("config", key, str(trap))
    for hook in ("post-checkout", "post-index-change", "reference-transaction"):
        shutil.copy(trap, shop / ".git/hooks" / hook)
    add_clock()
    before = {path: path.stat().st_mtime_ns for path in shop.rglob("*")}
    assert verdict(*SINCE) == [1, "clock-in-prefix"]
    assert {path: path.stat().st_mtime_ns for path in shop.rglob("*")} == before
    assert not trap.with_suffix(".ran").exists()
    git("status", check=False)
    assert trap.with_suffix(".ran").exists()


def test_a_missing_object_is_not_fetched(shop, git, run, trap):
    blob = git("rev-parse", "HEAD:app.py").stdout.strip()
    (shop / ".git/objects" / blob[:2] / blob[2:]).unlink()
    git("config", "remote.origin.url", f"ext::{trap}")
    git("config", "remote.origin.promisor", "true")
    git("config", "protocol.ext.allow", "always")
    done = run("check", *SINCE)
    assert (done.exit_code, len(done.stderr.splitlines())) == (2, 1)
    assert not trap.with_suffix(".ran").exists()
