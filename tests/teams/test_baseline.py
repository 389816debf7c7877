import json
import os

import pytest

WITH = ("--baseline", "known.json")


@pytest.fixture(autouse=True)
def baseline(shop, add_clock, run):
    add_clock()
    done = run("check", "--write-baseline", "known.json")
    assert (done.exit_code, done.stderr) == (0, "Wrote 1 finding to known.json.\n")
    return shop / "known.json"


def test_the_file_has_a_version_and_neither_lines_nor_prompt_text(baseline):
    entry = {"path": "prompts.py", "rule": "clock-in-prefix", "symbol": "system", "names": "datetime now"}
    assert json.loads(baseline.read_text()) == {
        "format": "prefixlint-baseline",
        "version": 1,
        "findings": [entry | {"level": "error", "count": 1}],
    }


def test_it_survives_moved_lines_new_layout_and_a_moved_file(shop, edit, report):
    edit("prompts.py", "str(datetime.now())", "str(\n        datetime.now( )\n    )")
    edit("prompts.py", "import uuid", "import os\n\n\nimport uuid")
    (shop / "prompts.py").rename(shop / "texts.py")
    edit("app.py", "import prompts", "import texts as prompts")
    document = report(*WITH)
    assert (document["exit"], document["summary"]["baselined"], document["notices"]) == (0, 1, [])


@pytest.mark.parametrize(
    ("old", "new", "rule"),
    [
        ("    return", '    header += f" {datetime.now()}"\n    return', "clock-in-prefix"),
        ("    return", '    header += f" {uuid.uuid4()}"\n    return', "random-in-prefix"),
        ("str(datetime.now())", "str(datetime.now()) + str(uuid.uuid4())", "clock-in-prefix random-in-prefix"),
    ],
)
def test_it_lets_no_new_fault_by(edit, verdict, old, new, rule):
    edit("prompts.py", old, new)
    assert verdict(*WITH) == [1, *rule.split()]


def test_it_does_not_cover_a_finding_that_has_grown_graver(edit, verdict):
    edit("known.json", '"error"', '"info"')
    assert verdict(*WITH) == [1, "clock-in-prefix"]


def test_a_stale_entry_is_named_until_the_file_is_written_again(baseline, edit, run):
    edit("prompts.py", "str(datetime.now())", '"Desk"')
    done = run("check", *WITH)
    assert done.exit_code == 0
    assert "prompts.py: stale baseline entry: `clock-in-prefix` in `system` is gone" in done.stdout
    assert "stale" not in run("check", "app.py", *WITH).stdout
    run("check", "--write-baseline", "known.json")
    assert json.loads(baseline.read_text())["findings"] == []


@pytest.mark.parametrize("narrowing", [["other.py"], ["--select", "ttl-order"], ["--exclude", "prompts.py"]])
def test_a_narrower_run_drops_no_entry(baseline, write, run, narrowing):
    write({"other.py": ""})
    before = baseline.read_text()
    assert run("check", *narrowing, "--write-baseline", "known.json").exit_code == 0
    assert baseline.read_text() == before


def test_the_setting_applies_from_any_folder(shop, write, verdict, monkeypatch):
    write({"prefixlint.toml": 'baseline = "known.json"', "sub/notes.txt": ""})
    monkeypatch.chdir(shop / "sub")
    assert verdict("..") == [0]
    assert verdict("..", "--no-baseline") == [1, "clock-in-prefix"]


def test_a_commit_that_only_empties_the_baseline_is_checked(baseline, verdict):
    baseline.write_text(json.dumps(json.loads(baseline.read_text()) | {"findings": []}))
    assert verdict("--force-exclude", "known.json", *WITH) == [1, "clock-in-prefix"]


@pytest.mark.parametrize(
    ("old", "new", "words"),
    [
        ("]", "", "is damaged: Expecting"),
        ("[", "[\n<<<<<<< HEAD", "merge conflict"),
        ('"version": 1', '"version": 2', "needs a later prefixlint"),
        ('"count": 1', '"count": -1', "entry 1"),
        ('"error"', "[]", "entry 1"),
        ("prefixlint-baseline", "other", "`format`"),
    ],
)
def test_damage_is_one_line_and_exit_2(edit, run, old, new, words):
    edit("known.json", old, new)
    done = run("check", *WITH)
    (line,) = done.stderr.splitlines()
    assert (done.exit_code, done.stdout) == (2, "")
    assert "`known.json`" in line
    assert words in line


def test_a_damaged_one_is_replaced_and_another_file_is_not(shop, edit, run, verdict):
    edit("known.json", "[", "[\n<<<<<<< HEAD")
    run("check", "--write-baseline", "known.json")
    assert verdict(*WITH) == [0]
    before = (shop / "app.py").read_text()
    assert "is not a baseline" in run("check", "--write-baseline", "app.py").stderr
    assert (shop / "app.py").read_text() == before


@pytest.mark.parametrize(("failure", "code"), [(KeyboardInterrupt(), 130), (OSError(28, "No space left"), 2)])
def test_a_write_that_is_cut_short_leaves_the_old_file(shop, baseline, edit, run, monkeypatch, failure, code):
    def fsync(_):
        raise failure

    edit("prompts.py", "str(datetime.now())", '"Desk"')
    before = baseline.read_text(), set(shop.iterdir())
    monkeypatch.setattr(os, "fsync", fsync)
    assert run("check", "--write-baseline", "known.json").exit_code == code
    assert (baseline.read_text(), set(shop.iterdir())) == before
