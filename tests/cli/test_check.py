"""From files to verdict, through the real analysis."""

import json

import pytest

from prefixlint.check import analyse_paths, check

APP = """
    import anthropic
    import prompts

    def answer(question):
        return anthropic.Anthropic().messages.create(
            model="claude-sonnet-4-6",
            max_tokens=500,
            system=[{"type": "text", "text": prompts.system(), "cache_control": {"type": "ephemeral"}}],
            messages=[{"role": "user", "content": question}],
        )
"""
PROMPTS = """
    from datetime import datetime
    from pathlib import Path

    def system():
        return f"{datetime.now()}" + Path(__file__).with_name("system.md").read_text()
"""


@pytest.fixture(autouse=True)
def root(write, handbook):
    return write({"app.py": APP, "prompts.py": PROMPTS, "system.md": handbook, "other.py": "", "pyproject.toml": ""})


@pytest.fixture
def verdict(run):
    def verdict(*arguments):
        done = run("check", "--output-format", "json", *arguments)
        report = json.loads(done.stdout)
        assert [request["path"] for request in report["requests"]] == ["app.py"]
        return done.exit_code, [finding["rule"] for finding in report["findings"]]

    return verdict


FAULTY, CLEAN = (1, ["clock-in-prefix"]), (0, [])


@pytest.mark.parametrize("named", [".", "app.py", "prompts.py", "system.md", "pyproject.toml"])
def test_any_file_on_the_trail_brings_the_finding(verdict, named):
    assert verdict("--force-exclude", named) == FAULTY


@pytest.mark.parametrize(
    ("name", "text", "setting"),
    [
        ("config.py", 'MODEL = "claude-haiku-4-5"', "config.MODEL"),
        ("config.json", '{"model": "claude-haiku-4-5"}', 'json.load(open("config.json"))["model"]'),
    ],
)
def test_the_file_that_names_the_model_brings_the_finding(write, handbook, verdict, name, text, setting):
    app = APP.replace("import prompts", "import config, json, prompts").replace('"claude-sonnet-4-6"', setting)
    write(
        {name: text, "app.py": app, "system.md": handbook[:8000], "prompts.py": PROMPTS.replace("{datetime.now()}", "")}
    )
    assert verdict("--force-exclude", name) == (1, ["prefix-below-minimum"])


def test_the_module_that_holds_a_short_prompt_brings_the_finding(write, verdict):
    write({"texts.py": 'BRIEF = "Be brief."', "prompts.py": "import texts\ndef system():\n    return texts.BRIEF"})
    assert verdict("--force-exclude", "texts.py") == (1, ["prefix-below-minimum"])


def test_a_file_off_the_trail_passes_and_hears_of_the_rest(verdict, run):
    assert verdict("other.py") == CLEAN
    assert "(1 in other files)" in run("check", "other.py").stdout


def test_a_rule_can_be_turned_off(verdict):
    assert verdict("--ignore", "ttl-order,clock-in-prefix") == verdict("--select", "ttl-order") == CLEAN


@pytest.mark.parametrize(("name", "text", "end"), [("app.py", APP, "}}],"), ("prompts.py", PROMPTS, "read_text()")])
def test_a_comment_at_either_end_suppresses(write, verdict, name, text, end):
    write({name: text.replace(end, f"{end}  # prefixlint: ignore[clock-in-prefix] wanted")})
    assert verdict() == CLEAN


def test_a_guess_fails_only_under_pedantic(write, verdict):
    app = APP.replace("(question)", "(question, request_id)").replace("system()", "system(request_id)")
    prompts = PROMPTS.replace("system()", "system(request_id)").replace("datetime.now()", "request_id")
    write({"app.py": app, "prompts.py": prompts})
    assert verdict() == (0, ["request-data-in-prefix"])
    assert verdict("--pedantic") == (1, ["request-data-in-prefix"])


def test_a_named_file_that_does_not_parse_is_skipped_and_the_run_goes_on(write, run):
    write({"other.py": "def ("})
    done = run("check", "other.py", "prompts.py")
    assert done.exit_code == 1
    assert "other.py: skipped: " in done.stdout
    assert done.stdout.endswith("skipped 1 file.\n")


def test_model_settings_reach_the_analysis(write, verdict, run):
    write({"prompts.py": PROMPTS.replace("{datetime.now()}", "Hello")})
    assert verdict() == CLEAN
    write({"prefixlint.toml": "models.claude-sonnet-4-6.minimum-tokens = 50000"})
    assert verdict() == (1, ["prefix-below-minimum"])
    write({"prefixlint.toml": 'models.desk.like = "nothing"'})
    done = run("check")
    assert done.exit_code == 2
    assert done.stderr.startswith("error: prefixlint.toml: in `models`: `like` of `desk`")


def test_exact_with_no_key_is_one_line(root, write, run, monkeypatch):
    write({"prompts.py": PROMPTS.replace("{datetime.now()}", "Hello")})
    for name in ("ANTHROPIC_API_KEY", "ANTHROPIC_AUTH_TOKEN"):
        monkeypatch.delenv(name, raising=False)
    monkeypatch.setenv("HOME", str(root))
    monkeypatch.setenv("ANTHROPIC_BASE_URL", "http://127.0.0.1:0")
    done = run("check", "--exact")
    assert done.exit_code == 2
    (line,) = done.stderr.splitlines()
    assert "ANTHROPIC_API_KEY" in line


def test_an_unsaved_buffer_stands_in_for_its_file(root):
    mended = (root / "prompts.py").read_text().replace("{datetime.now()}", "Hello")
    result = check([root], overlays={str(root / "prompts.py"): mended})
    assert (result.findings, len(result.requests)) == ([], 1)


def test_analyse_paths_filters_nothing(root):
    assert [finding.rule for finding in analyse_paths([root / "other.py"]).findings] == ["clock-in-prefix"]


def test_a_check_writes_nothing(root, verdict):
    before = set(root.rglob("*"))
    assert verdict() == FAULTY
    assert set(root.rglob("*")) == before


def test_a_named_file_that_nothing_read_is_not_called_clean(write, run):
    write({"bot.ts": "", "inner/prefixlint.toml": "", "inner/a.py": "", ".git/HEAD": ""})
    assert "bot.ts: skipped: not a .py file" in run("check", "bot.ts").stdout
    assert "skipped nothing" in run("check", "system.md", "pyproject.toml", "inner/prefixlint.toml").stdout
    assert "skipped nothing" in run("check", "--force-exclude", "bot.ts").stdout


@pytest.mark.parametrize("command", ["explain", "cost"])
def test_a_command_with_no_verdict_names_skipped_files_and_needs_no_baseline(write, run, command):
    write({"other.py": "def (", "pyproject.toml": '[tool.prefixlint]\nbaseline = "not-yet.json"'})
    done = run(command, "app.py:5:12")
    assert (done.exit_code, done.stdout[:8]) == (0, "app.py:5")
    assert done.stderr.startswith("other.py: skipped: syntax error")
